/* What an aggregate holds, and its bytes.
 *
 * A, B and C are the vectors of the proofs' points, with B[i] scaled by r^i, and s[i] = r^i. The commitment keys are
 * v, in G2, and w, in G1 and scaled by r^-i; there is one of each for either secret of the SRS. Each round halves every
 * vector, until single points are left. */
#ifndef CUZK_SNARKPACK_AGGREGATE_H
#define CUZK_SNARKPACK_AGGREGATE_H

#include "snarkpack/gt.h"
#include "snarkpack/snarkpack.h"

enum { CUZK_MAX_ROUNDS = 14 };
_Static_assert(1 << CUZK_MAX_ROUNDS == CUZK_SNARKPACK_MAX_PROOFS, "a round halves the proofs");

enum {
    CUZK_COMMITMENT_AB,                                        /* <A, v> <w, B>, for each secret */
    CUZK_COMMITMENT_C = CUZK_COMMITMENT_AB + CUZK_SRS_SECRETS, /* <C, v>, for each secret */
    CUZK_PRODUCT_AB = CUZK_COMMITMENT_C + CUZK_SRS_SECRETS,    /* <A, B> */
    CUZK_PAIRED_VALUES
};

typedef struct {
    cuzk_gt paired[CUZK_PAIRED_VALUES];
    blst_p1_affine sum_c; /* of s[i] C[i] */
} cuzk_inner_products;

/* The cross terms. The left takes the second halves of the vectors in G1 with the first halves of B, s and v. */
enum { CUZK_LEFT, CUZK_RIGHT, CUZK_SIDES };
typedef struct {
    cuzk_inner_products sides[CUZK_SIDES];
} cuzk_round;

typedef struct {
    blst_p1_affine a, c, w[CUZK_SRS_SECRETS];
    blst_p2_affine b, v[CUZK_SRS_SECRETS];
} cuzk_final_points;

typedef struct {
    unsigned round_count;
    cuzk_inner_products whole;
    cuzk_round rounds[CUZK_MAX_ROUNDS];
    cuzk_final_points final;
    /* KZG openings, which show that the final keys were folded honestly. */
    blst_p2_affine v_openings[CUZK_SRS_SECRETS];
    blst_p1_affine w_openings[CUZK_SRS_SECRETS];
} cuzk_aggregate_proof;

/* Fills cuzk_snarkpack_bytes(2^round_count) bytes. */
void cuzk_aggregate_encode(uint8_t *bytes, const cuzk_aggregate_proof *aggregate);

/* CUZK_ERR_INPUT unless the bytes are an aggregate of so many proofs, with every element in its group. */
cuzk_status cuzk_aggregate_decode(cuzk_aggregate_proof *aggregate, size_t proofs, const uint8_t *bytes, size_t length);

#endif
