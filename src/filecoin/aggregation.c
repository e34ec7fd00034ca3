#include "filecoin/aggregation.h"

#include "filecoin/claim_private.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each holds a request, and a non-interactive one can take 1.5 GB. */
enum { DECODERS = 4 };

struct cuzk_aggregation {
    size_t sectors;
    unsigned partitions; /* of one sector */
    size_t input_count;  /* of one partition */
    const char *const *names;
    cuzk_porep_statement *statements;
    cuzk_fr *inputs;
};

typedef struct {
    char text[PATH_MAX];
} sector_name;

static sector_name name_of(const char *const *names, size_t index) {
    sector_name name;
    if (names)
        snprintf(name.text, sizeof name.text, "%s", names[index]);
    else
        snprintf(name.text, sizeof name.text, "request %zu", index);
    return name;
}

static const cuzk_fr *inputs_of(const cuzk_aggregation *aggregation, size_t partition) {
    return aggregation->inputs + partition * aggregation->input_count;
}

void cuzk_aggregation_free(cuzk_aggregation *aggregation) {
    if (!aggregation) return;
    free(aggregation->inputs);
    free(aggregation->statements);
    free(aggregation);
}

cuzk_circuit_id cuzk_aggregation_circuit(const cuzk_aggregation *aggregation) {
    return (cuzk_circuit_id){CUZK_KIND_POREP, aggregation->statements->size};
}

size_t cuzk_aggregation_partitions(const cuzk_aggregation *aggregation) {
    return aggregation->sectors * aggregation->partitions;
}

/* ---- Gathering the sectors ---- */

static cuzk_status check_is_porep(const cuzk_claim *claim, const char *const *names, size_t index) {
    if (claim->circuit.kind == CUZK_KIND_POREP) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_INPUT, "%s is a request of %s, but the chain takes aggregates only of PoRep",
                     name_of(names, index).text, cuzk_circuit_describe(claim->circuit)->name);
}

static cuzk_status take_sector(const cuzk_aggregation *aggregation, size_t index, const cuzk_claim *claim) {
    CUZK_TRY(check_is_porep(claim, aggregation->names, index));
    const uint64_t type = claim->statement.porep_id, first_type = aggregation->statements->porep_id;
    if (index > 0 && type != first_type)
        return CUZK_FAIL(
            CUZK_ERR_INPUT, "an aggregate is of one seal type, but %s has type %" PRIu64 " and %s has %" PRIu64,
            name_of(aggregation->names, index).text, type, name_of(aggregation->names, 0).text, first_type);
    const size_t count = aggregation->partitions * aggregation->input_count;
    aggregation->statements[index] = claim->statement;
    memcpy(aggregation->inputs + index * count, claim->inputs, count * sizeof(cuzk_fr));
    return CUZK_OK;
}

/* Makes room for all the sectors, and takes the first. */
static cuzk_status begin(cuzk_aggregation **out, const cuzk_claim *first, size_t sectors, const char *const *names) {
    CUZK_TRY(check_is_porep(first, names, 0));
    const size_t most = CUZK_SNARKPACK_MAX_PROOFS / first->partitions;
    if (sectors > most)
        return CUZK_FAIL(CUZK_ERR_INPUT, "an aggregate holds up to %zu sectors of this seal type, not %zu", most,
                         sectors);
    cuzk_aggregation *made = calloc(1, sizeof *made);
    if (!made) return CUZK_OUT_OF_MEMORY();
    *made = (cuzk_aggregation){.sectors = sectors,
                               .partitions = first->partitions,
                               .input_count = first->input_count,
                               .names = names,
                               .statements = calloc(sectors, sizeof(cuzk_porep_statement)),
                               .inputs = calloc(sectors * first->partitions * first->input_count, sizeof(cuzk_fr))};
    const cuzk_status status = made->statements && made->inputs ? take_sector(made, 0, first) : CUZK_OUT_OF_MEMORY();
    if (status == CUZK_OK)
        *out = made;
    else
        cuzk_aggregation_free(made);
    return status;
}

cuzk_status cuzk_aggregation_of_claim(cuzk_aggregation **aggregation, const cuzk_claim *claim) {
    static const char *const names[] = {"the request"};
    *aggregation = NULL;
    return begin(aggregation, claim, 1, names);
}

typedef struct {
    const cuzk_workers *workers;
    const cuzk_sector_list *sectors;
    cuzk_aggregation *aggregation;
    atomic_size_t next;
} gathering;

static cuzk_status decode_sectors(void *context, size_t decoder) {
    gathering *job = context;
    (void)decoder;
    cuzk_status status = CUZK_OK;
    for (size_t index; status == CUZK_OK && (index = job->next++) < job->sectors->count;) {
        cuzk_claim *claim = NULL;
        status = job->sectors->decode(job->sectors->context, job->workers, &claim, index);
        if (status == CUZK_OK) status = take_sector(job->aggregation, index, claim);
        cuzk_claim_free(claim);
    }
    job->next = job->sectors->count;
    return status;
}

cuzk_status cuzk_aggregation_new(const cuzk_workers *workers, cuzk_aggregation **aggregation,
                                 const cuzk_sector_list *sectors) {
    *aggregation = NULL;
    if (sectors->count == 0) return CUZK_FAIL(CUZK_ERR_INPUT, "an aggregate needs at least one sector");
    gathering job = {.workers = workers, .sectors = sectors, .next = 1};
    cuzk_claim *first = NULL;
    cuzk_status status = sectors->decode(sectors->context, workers, &first, 0);
    if (status == CUZK_OK) status = begin(&job.aggregation, first, sectors->count, sectors->names);
    cuzk_claim_free(first);
    if (status == CUZK_OK) status = cuzk_parallel(workers, DECODERS, decode_sectors, &job);
    if (status == CUZK_OK)
        *aggregation = job.aggregation;
    else
        cuzk_aggregation_free(job.aggregation);
    return status;
}

/* ---- Proving and verifying ---- */

/* The binding hashes each sector's seed, unless it is non-interactive, and its comm_r. */
static cuzk_status state(cuzk_snarkpack_statement *statement, const cuzk_aggregation *aggregation, const cuzk_vk *vk) {
    *statement = (cuzk_snarkpack_statement){.vk = vk,
                                            .proofs = cuzk_aggregation_partitions(aggregation),
                                            .inputs = aggregation->inputs,
                                            .input_count = aggregation->input_count};
    uint8_t *message = calloc(aggregation->sectors, 64), *end = message;
    if (!message) return CUZK_OUT_OF_MEMORY();
    for (size_t i = 0; i < aggregation->sectors; i++) {
        const cuzk_porep_statement *sector = &aggregation->statements[i];
        if (sector->variant != CUZK_SEAL_NON_INTERACTIVE) end = mempcpy(end, sector->seed, 32);
        cuzk_fr_to_bytes(end, sector->comm_r);
        end += 32;
    }
    blst_sha256(statement->binding, message, (size_t)(end - message));
    free(message);
    return CUZK_OK;
}

static size_t sector_proof_bytes(const cuzk_aggregation *aggregation) {
    return (size_t)aggregation->partitions * CUZK_PROOF_BYTES;
}

cuzk_status cuzk_aggregation_verify(const cuzk_workers *workers, bool *accepted, const cuzk_aggregation *aggregation,
                                    const cuzk_vk *vk, const cuzk_srs *srs, cuzk_bytes aggregate) {
    *accepted = false;
    if (aggregate.length == aggregation->sectors * sector_proof_bytes(aggregation))
        return CUZK_FAIL(CUZK_OK, "these are the partitions' own proofs, not their aggregate");
    cuzk_snarkpack_statement statement;
    CUZK_TRY(state(&statement, aggregation, vk));
    return cuzk_snarkpack_verify(workers, accepted, srs, &statement, aggregate.data, aggregate.length);
}

static cuzk_status join_proofs(uint8_t *joined, const cuzk_aggregation *aggregation, const cuzk_bytes *proofs) {
    const size_t length = sector_proof_bytes(aggregation);
    for (size_t i = 0; i < aggregation->sectors; i++) {
        if (proofs[i].length == cuzk_snarkpack_bytes(aggregation->partitions))
            return CUZK_FAIL(CUZK_ERR_INPUT,
                             "the proof of %s is an aggregate, which cannot be aggregated again: prove it with "
                             "--partition-proofs, or the request's partition_proofs",
                             name_of(aggregation->names, i).text);
        if (proofs[i].length != length)
            return CUZK_FAIL(CUZK_ERR_INPUT, "the proof of %s has %zu bytes, not %zu",
                             name_of(aggregation->names, i).text, proofs[i].length, length);
        memcpy(joined + i * length, proofs[i].data, length);
    }
    return CUZK_OK;
}

typedef struct {
    const cuzk_aggregation *aggregation;
    const cuzk_vk *vk;
    const uint8_t *joined;
} inquiry;

static cuzk_status check_partition(void *context, size_t index) {
    const inquiry *job = context;
    const cuzk_aggregation *aggregation = job->aggregation;
    bool accepted = false;
    CUZK_TRY(cuzk_proof_verify(&(cuzk_workers){0}, job->vk, &accepted, job->joined + index * CUZK_PROOF_BYTES,
                               inputs_of(aggregation, index), aggregation->input_count));
    if (accepted) return CUZK_OK;
    const size_t sector = index / aggregation->partitions;
    return CUZK_FAIL(CUZK_ERR_INPUT,
                     "the proof of %s, sector %" PRIu64 " of miner %" PRIu64
                     ", is not valid under this key: partition %zu fails",
                     name_of(aggregation->names, sector).text, aggregation->statements[sector].sector_number,
                     aggregation->statements[sector].miner_id, index % aggregation->partitions);
}

/* Checking each proof costs a third as much as aggregating it, so that is done only to find a fault. */
static cuzk_status prove_joined(const cuzk_workers *workers, uint8_t *aggregate, const cuzk_srs *srs, inquiry job) {
    cuzk_snarkpack_statement statement;
    CUZK_TRY(state(&statement, job.aggregation, job.vk));
    bool accepted = false;
    const cuzk_status status =
        cuzk_snarkpack_prove(workers, aggregate, srs, statement.binding, job.joined, statement.proofs);
    if (status == CUZK_OK)
        CUZK_TRY(cuzk_snarkpack_verify(workers, &accepted, srs, &statement, aggregate,
                                       cuzk_snarkpack_bytes(statement.proofs)));
    if (accepted || (status != CUZK_OK && status != CUZK_ERR_INPUT)) return status;
    CUZK_TRY(cuzk_parallel(workers, statement.proofs, check_partition, &job));
    CUZK_TRY(status);
    return CUZK_FAIL(CUZK_ERR_KEY, "every proof is valid but their aggregate is not, so the SRS is damaged");
}

cuzk_status cuzk_aggregation_prove(const cuzk_workers *workers, uint8_t *aggregate, const cuzk_aggregation *aggregation,
                                   const cuzk_vk *vk, const cuzk_srs *srs, const cuzk_bytes *proofs) {
    CUZK_TRY(cuzk_vk_check_input_count(vk, aggregation->input_count));
    uint8_t *joined = calloc(aggregation->sectors, sector_proof_bytes(aggregation));
    cuzk_status status = joined ? join_proofs(joined, aggregation, proofs) : CUZK_OUT_OF_MEMORY();
    if (status == CUZK_OK) status = prove_joined(workers, aggregate, srs, (inquiry){aggregation, vk, joined});
    free(joined);
    return status;
}

cuzk_status cuzk_claim_aggregate(const cuzk_workers *workers, uint8_t *aggregate, const cuzk_claim *claim,
                                 const cuzk_vk *vk, const cuzk_srs *srs, cuzk_bytes proofs) {
    cuzk_aggregation *sector = NULL;
    cuzk_status status = cuzk_aggregation_of_claim(&sector, claim);
    if (sector) status = cuzk_aggregation_prove(workers, aggregate, sector, vk, srs, &proofs);
    cuzk_aggregation_free(sector);
    return status;
}

cuzk_status cuzk_claim_verify_aggregate(const cuzk_workers *workers, bool *accepted, const cuzk_claim *claim,
                                        const cuzk_vk *vk, const cuzk_srs *srs, cuzk_bytes aggregate) {
    *accepted = false;
    cuzk_aggregation *sector = NULL;
    cuzk_status status = cuzk_aggregation_of_claim(&sector, claim);
    if (sector) status = cuzk_aggregation_verify(workers, accepted, sector, vk, srs, aggregate);
    cuzk_aggregation_free(sector);
    return status;
}
