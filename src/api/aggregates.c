#include "api/context.h"
#include "api/error.h"
#include "api/request.h"
#include "filecoin/aggregation.h"

#include <stdlib.h>

typedef struct {
    cuzk_request_format format;
    const cuzk_sector *sectors;
    size_t count;

    cuzk_workers workers;
    cuzk_aggregation *aggregation;
    const cuzk_vk *vk;
    const cuzk_srs *verifying_srs;
} gathered;

static cuzk_status decode_sector(void *context, const cuzk_workers *workers, cuzk_claim **claim, size_t index) {
    const gathered *job = context;
    const cuzk_sector *sector = &job->sectors[index];
    if (!sector->request) return CUZK_FAIL(CUZK_ERR_INPUT, "request %zu is null", index);
    const cuzk_status status = cuzk_parse_claim(workers, claim, job->format, sector->request, sector->request_length);
    return status == CUZK_OK ? status : CUZK_FAIL_WITHIN(status, "request %zu", index);
}

/* Requests are slow to decode, so the SRS is looked for first. */
static cuzk_status gather(cuzk_context *context, gathered *job) {
    const cuzk_sector_list list = {.count = job->count, .decode = decode_sector, .context = job};
    CUZK_TRY(cuzk_context_workers(context, &job->workers));
    CUZK_TRY(cuzk_context_verifying_srs(context, &job->workers, &job->verifying_srs));
    CUZK_TRY(cuzk_aggregation_new(&job->workers, &job->aggregation, &list));
    return cuzk_context_vk(context, &job->workers, &job->vk, cuzk_aggregation_circuit(job->aggregation));
}

static cuzk_status list_proofs(cuzk_bytes *proofs, const gathered *job) {
    for (size_t i = 0; i < job->count; i++) {
        if (!job->sectors[i].proof) return CUZK_FAIL(CUZK_ERR_INPUT, "the proof of request %zu is null", i);
        proofs[i] = (cuzk_bytes){job->sectors[i].proof, job->sectors[i].proof_length};
    }
    return CUZK_OK;
}

static cuzk_status prove(const cuzk_context *context, uint8_t **aggregate, size_t *length, const gathered *job) {
    const size_t partitions = cuzk_aggregation_partitions(job->aggregation);
    cuzk_srs *srs = NULL;
    cuzk_bytes *proofs = calloc(job->count, sizeof *proofs);
    uint8_t *bytes = malloc(cuzk_snarkpack_bytes(partitions));
    cuzk_status status = proofs && bytes ? list_proofs(proofs, job) : CUZK_OUT_OF_MEMORY();
    if (status == CUZK_OK) status = cuzk_context_load_srs(context, &job->workers, &srs, partitions);
    if (status == CUZK_OK)
        status = cuzk_aggregation_prove(&job->workers, bytes, job->aggregation, job->vk, srs, proofs);
    if (status == CUZK_OK) {
        *aggregate = bytes;
        *length = cuzk_snarkpack_bytes(partitions);
    } else {
        free(bytes);
    }
    cuzk_srs_free(srs);
    free(proofs);
    return status;
}

cuzk_error *cuzk_aggregate(cuzk_context *context, uint8_t **aggregate, size_t *aggregate_length,
                           cuzk_request_format format, const cuzk_sector *sectors, size_t sector_count) {
    if (aggregate) *aggregate = NULL;
    if (aggregate_length) *aggregate_length = 0;
    if (!context || !aggregate || !aggregate_length || !sectors) return cuzk_null_argument();
    gathered job = {.format = format, .sectors = sectors, .count = sector_count};
    cuzk_status status = gather(context, &job);
    if (status == CUZK_OK) status = prove(context, aggregate, aggregate_length, &job);
    cuzk_aggregation_free(job.aggregation);
    return cuzk_error_of(status);
}

cuzk_error *cuzk_verify_aggregate(cuzk_context *context, bool *accepted, cuzk_request_format format,
                                  const cuzk_sector *sectors, size_t sector_count, const uint8_t *aggregate,
                                  size_t aggregate_length) {
    if (accepted) *accepted = false;
    if (!context || !accepted || !sectors || (!aggregate && aggregate_length)) return cuzk_null_argument();
    gathered job = {.format = format, .sectors = sectors, .count = sector_count};
    bool valid = false;
    cuzk_status status = gather(context, &job);
    if (status == CUZK_OK)
        status = cuzk_aggregation_verify(&job.workers, &valid, job.aggregation, job.vk, job.verifying_srs,
                                         (cuzk_bytes){aggregate, aggregate_length});
    *accepted = status == CUZK_OK && valid;
    cuzk_aggregation_free(job.aggregation);
    return cuzk_error_of(status);
}
