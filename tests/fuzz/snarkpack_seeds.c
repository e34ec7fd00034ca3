/* The first inputs of fuzz_aggregate and fuzz_srs. */
#include "seeds.h"

#include "base/file.h"
#include "snarkpack/snarkpack.h"

enum { MOST_PROOFS = 4 };

static const cuzk_workers alone;

/* Every point of every proof is a generator. That is no valid proof, but it aggregates. */
static void seed_aggregate(const char *name, size_t count) {
    uint8_t proofs[MOST_PROOFS][CUZK_PROOF_BYTES];
    for (size_t i = 0; i < count; i++) {
        blst_p1_compress(proofs[i], blst_p1_generator());
        blst_p2_compress(proofs[i] + 48, blst_p2_generator());
        blst_p1_compress(proofs[i] + 144, blst_p1_generator());
    }
    const size_t length = cuzk_snarkpack_bytes(count);
    uint8_t *aggregate = malloc(length);
    cuzk_srs *srs = NULL;
    if (!aggregate) abort();
    must(cuzk_srs_generate(&alone, &srs, 1, MOST_PROOFS));
    must(cuzk_snarkpack_prove(&alone, aggregate, srs, (const uint8_t[32]){0}, proofs[0], count));
    end_seed(begin_seed("aggregate", name, ""), (cuzk_bytes){aggregate, length});
    cuzk_srs_free(srs);
    free(aggregate);
}

static void seed_srs(const char *path, size_t proofs) {
    must(cuzk_directory_make("srs"));
    if (access(path, F_OK) != 0) must(cuzk_srs_generate_file(&alone, path, 1, proofs));
}

void seed_snarkpack(void) {
    seed_aggregate("two", 2);
    seed_aggregate("four", MOST_PROOFS);
    seed_srs("srs/two", 2);
    seed_srs("srs/four", MOST_PROOFS);
}
