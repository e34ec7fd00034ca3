/* The inner-product SRS: the powers of two secrets, in both groups. One is read-only once made. */
#ifndef CUZK_SNARKPACK_SRS_H
#define CUZK_SNARKPACK_SRS_H

#include "groth16/key_file.h"

/* The chain's library goes no further. */
enum { CUZK_SRS_SECRETS = 2, CUZK_SNARKPACK_MAX_PROOFS = 1 << 14 };

/* As much of it as aggregating `proofs` needs, which is a power of two. A verifier needs that for 2. */
typedef struct {
    size_t proofs;
    blst_p1_affine *g1[CUZK_SRS_SECRETS]; /* 2 * proofs powers, from the 0th */
    blst_p2_affine *g2[CUZK_SRS_SECRETS]; /* `proofs` powers */
} cuzk_srs;

/* Checks the file's layout, and gives the most proofs that it serves. Any fault is CUZK_ERR_KEY. */
cuzk_status cuzk_srs_capacity(size_t *proofs, const cuzk_key_file *file);

/* Checks that each point is on its curve, but the subgroup only of those that a verifier uses. */
cuzk_status cuzk_srs_read(const cuzk_workers *workers, cuzk_srs **srs, const cuzk_key_file *file, size_t proofs);

/* A development SRS. Its secrets follow from the seed alone, so anyone who knows that can forge aggregates. */
cuzk_status cuzk_srs_generate(const cuzk_workers *workers, cuzk_srs **srs, uint64_t seed, size_t proofs);

/* Writes that as a file. If the name is taken, that is CUZK_ERR_INPUT, before any work. */
cuzk_status cuzk_srs_generate_file(const cuzk_workers *workers, const char *path, uint64_t seed, size_t proofs);

/* `srs` may be null. */
void cuzk_srs_free(cuzk_srs *srs);

#endif
