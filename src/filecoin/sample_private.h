/* What the samples of the four kinds share. */
#ifndef CUZK_FILECOIN_SAMPLE_PRIVATE_H
#define CUZK_FILECOIN_SAMPLE_PRIVATE_H

#include "filecoin/sample.h"
#include "filecoin/sampling/random.h"

/* The request starts with its kind, sector size, miner and sector number. */
typedef struct {
    const cuzk_workers *workers;
    cuzk_owned_request *owned;
    cuzk_circuit_id circuit;
    cuzk_sample_random random;
    bool empty; /* a PoRep's data is all zeros */
} cuzk_sampler;

/* Makes the whole request. On failure it is left empty. */
cuzk_status cuzk_sampler_run(cuzk_sampler *sampler, uint64_t sectors);

/* Each adds the proof type and the payload. */
cuzk_status cuzk_porep_sample(cuzk_sampler *sampler);
cuzk_status cuzk_post_sample(cuzk_sampler *sampler, size_t sectors);
cuzk_status cuzk_snap_sample(cuzk_sampler *sampler);

/* Sets a commitment or the randomness. */
cuzk_status cuzk_sampler_set_field(cuzk_sampler *sampler, cuzk_bytes *field, cuzk_fr value);

/* Sets vanilla_proofs, and returns their bytes to be filled, one proof after another. Null when out of memory. */
uint8_t *cuzk_sampler_add_proofs(cuzk_sampler *sampler, size_t count, size_t bytes_each);

#endif
