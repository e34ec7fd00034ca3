#include "filecoin/sample_private.h"

#include "filecoin/post/vanilla.h"

#include <inttypes.h>
#include <stdio.h>

/* The numbers of the protocol's Priority. */
enum { PRIORITY_NORMAL = 2, PRIORITY_HIGH, PRIORITY_CRITICAL };

enum { FIRST_MINER = 1000, MINERS = 4000000, SECTOR_NUMBERS = 1000000, REQUEST_ID_BYTES = 96 };

cuzk_status cuzk_sampler_set_field(cuzk_sampler *sampler, cuzk_bytes *field, cuzk_fr value) {
    uint8_t *bytes = cuzk_owned_request_alloc(sampler->owned, 32);
    if (!bytes) return CUZK_OUT_OF_MEMORY();
    cuzk_fr_to_bytes(bytes, value);
    *field = (cuzk_bytes){bytes, 32};
    return CUZK_OK;
}

uint8_t *cuzk_sampler_add_proofs(cuzk_sampler *sampler, size_t count, size_t bytes_each) {
    cuzk_bytes *proofs = cuzk_owned_request_alloc(sampler->owned, count * sizeof *proofs);
    uint8_t *bytes = cuzk_owned_request_alloc(sampler->owned, count * bytes_each);
    if (!proofs || !bytes) return NULL;
    for (size_t i = 0; i < count; i++)
        proofs[i] = (cuzk_bytes){bytes + i * bytes_each, bytes_each};
    sampler->owned->request.vanilla_proofs = proofs;
    sampler->owned->request.vanilla_proof_count = count;
    return bytes;
}

/* The id and priority that Curio gives each kind. */
static cuzk_status label_as_curio(cuzk_owned_request *owned) {
    cuzk_request *request = &owned->request;
    char *id = cuzk_owned_request_alloc(owned, REQUEST_ID_BYTES);
    if (!id) return CUZK_OUT_OF_MEMORY();
    request->request_id = id;
    const uint8_t *r = request->randomness.data;
    if (request->proof_kind == CUZK_KIND_WINDOW_POST) {
        request->priority = PRIORITY_HIGH;
        snprintf(id, REQUEST_ID_BYTES, "wdpost-%" PRIu64 "-0-[%d %d %d %d %d %d %d %d]", request->miner_id, r[0], r[1],
                 r[2], r[3], r[4], r[5], r[6], r[7]);
    } else if (request->proof_kind == CUZK_KIND_WINNING_POST) {
        request->priority = PRIORITY_CRITICAL;
        snprintf(id, REQUEST_ID_BYTES, "winpost-%" PRIu64 "-%02x%02x%02x%02x%02x%02x%02x%02x", request->miner_id, r[0],
                 r[1], r[2], r[3], r[4], r[5], r[6], r[7]);
    } else {
        request->priority = PRIORITY_NORMAL;
        snprintf(id, REQUEST_ID_BYTES, "%s-%" PRIu64 "-%" PRIu64,
                 request->proof_kind == CUZK_KIND_POREP ? "porep" : "snap", request->miner_id, request->sector_number);
    }
    return CUZK_OK;
}

static cuzk_status check_sectors(cuzk_circuit_id circuit, uint64_t sectors) {
    const char *name = cuzk_circuit_describe(circuit)->name;
    if (sectors == 0) return CUZK_OK;
    if (circuit.kind != CUZK_KIND_WINDOW_POST)
        return CUZK_FAIL(CUZK_ERR_INPUT, "only a WindowPoSt takes a number of sectors, and %s is not one", name);
    const unsigned most = cuzk_post_parameters_of(circuit).sectors;
    if (sectors > most)
        return CUZK_FAIL(CUZK_ERR_INPUT, "%s takes from 1 to %u sectors, not %" PRIu64, name, most, sectors);
    return CUZK_OK;
}

cuzk_status cuzk_sampler_run(cuzk_sampler *sampler, uint64_t sectors) {
    cuzk_owned_request *sample = sampler->owned;
    const cuzk_circuit_id circuit = sampler->circuit;
    sample->request.proof_kind = (int32_t)circuit.kind;
    sample->request.sector_size = cuzk_circuit_describe(circuit)->sector_bytes;
    sample->request.miner_id = FIRST_MINER + cuzk_sample_random_below(&sampler->random, MINERS);
    sample->request.sector_number = 1 + cuzk_sample_random_below(&sampler->random, SECTOR_NUMBERS);

    cuzk_status status;
    if (circuit.kind == CUZK_KIND_POREP)
        status = cuzk_porep_sample(sampler);
    else if (circuit.kind == CUZK_KIND_SNAP)
        status = cuzk_snap_sample(sampler);
    else
        status = cuzk_post_sample(sampler, sectors ? sectors : cuzk_post_parameters_of(circuit).sectors);
    if (status == CUZK_OK) status = label_as_curio(sample);
    if (status != CUZK_OK) cuzk_owned_request_free(sample);
    return status;
}

cuzk_status cuzk_sample_make(const cuzk_workers *workers, cuzk_owned_request *sample, cuzk_circuit_id circuit,
                             uint64_t seed, uint64_t sectors) {
    *sample = (cuzk_owned_request){0};
    CUZK_TRY(check_sectors(circuit, sectors));
    const char *name = cuzk_circuit_describe(circuit)->name;
    return cuzk_sampler_run(&(cuzk_sampler){workers, sample, circuit, cuzk_sample_random_new(name, seed), false},
                            sectors);
}

cuzk_status cuzk_sample_make_empty(const cuzk_workers *workers, cuzk_owned_request *sample, cuzk_circuit_id circuit,
                                   uint64_t seed) {
    *sample = (cuzk_owned_request){0};
    const char *name = cuzk_circuit_describe(circuit)->name;
    if (circuit.kind != CUZK_KIND_POREP)
        return CUZK_FAIL(CUZK_ERR_INPUT, "only a PoRep can be of an empty sector, and %s is not one", name);
    /* A stream of its own, so that it does not share its sector number and its id with the seed's other sample. */
    const cuzk_sample_random of_seed = cuzk_sample_random_new(name, seed);
    return cuzk_sampler_run(&(cuzk_sampler){workers, sample, circuit, cuzk_sample_random_fork(&of_seed, 1), true}, 0);
}
