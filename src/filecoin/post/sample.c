/* The challenges follow from the randomness and the sector number alone, so sparse trees serve. */
#include "crypto/poseidon.h"
#include "filecoin/encoding/bincode.h"
#include "filecoin/post/statement.h"
#include "filecoin/sample_private.h"
#include "filecoin/sampling/trees.h"

#include <stdlib.h>

/* Sector numbers ascend, with gaps. */
enum { NUMBERS_PER_SECTOR = 8 };

typedef struct {
    const cuzk_sampler *sampler;
    uint64_t first_number;
    uint8_t *proofs;
} post_job;

static cuzk_status sample_sector(void *context, size_t position) {
    const post_job *job = context;
    const cuzk_circuit_id circuit = job->sampler->circuit;
    const unsigned challenges = cuzk_post_parameters_of(circuit).challenges;
    const cuzk_tree_shape tree = cuzk_replica_tree(circuit.size);
    cuzk_opening *openings = malloc(challenges * sizeof *openings), *list[CUZK_POST_MAX_CHALLENGES];
    if (!openings) return CUZK_OUT_OF_MEMORY();

    cuzk_sample_random random = cuzk_sample_random_fork(&job->sampler->random, position);
    const uint64_t number =
        job->first_number + position * NUMBERS_PER_SECTOR + cuzk_sample_random_below(&random, NUMBERS_PER_SECTOR);
    for (unsigned n = 0; n < challenges; n++) {
        list[n] = &openings[n];
        openings[n].index = cuzk_post_challenge(circuit.size, job->sampler->owned->request.randomness.data, number, n);
        openings[n].leaf = cuzk_sample_random_field_at(&random, openings[n].index);
    }
    const cuzk_fr comm_r_last = cuzk_sparse_tree(list, challenges, tree, &random);
    const cuzk_fr comm_c = cuzk_sample_random_field(&random);

    uint8_t *out = cuzk_bincode_write_u64(job->proofs + position * cuzk_post_proof_bytes(circuit), number);
    out = cuzk_bincode_write_field(out, cuzk_poseidon_hash2(CUZK_POSEIDON_2, comm_c, comm_r_last));
    out = cuzk_bincode_write_u64(cuzk_bincode_write_u64(out, 1), challenges);
    for (unsigned n = 0; n < challenges; n++)
        out = cuzk_bincode_write_opening(out, &openings[n], tree);
    cuzk_bincode_write_field(cuzk_bincode_write_field(out, comm_c), comm_r_last);
    free(openings);
    return CUZK_OK;
}

cuzk_status cuzk_post_sample(cuzk_sampler *sampler, size_t sectors) {
    cuzk_request *request = &sampler->owned->request;
    const cuzk_post_variant variant =
        sampler->circuit.kind == CUZK_KIND_WINNING_POST ? CUZK_POST_WINNING : CUZK_POST_WINDOW;
    request->registered_proof = variant * CUZK_SIZES + sampler->circuit.size;
    CUZK_TRY(cuzk_sampler_set_field(sampler, &request->randomness, cuzk_sample_random_field(&sampler->random)));
    post_job job = {sampler, request->sector_number,
                    cuzk_sampler_add_proofs(sampler, sectors, cuzk_post_proof_bytes(sampler->circuit))};
    request->sector_number = 0; /* only the vanilla proofs name the sectors */
    return job.proofs ? cuzk_parallel(sampler->workers, sectors, sample_sector, &job) : CUZK_OUT_OF_MEMORY();
}
