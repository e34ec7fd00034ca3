/* Inner pairing products: <P, Q> is the product of e(P[i], Q[i]). A pair with the identity counts as 1. */
#ifndef CUZK_SNARKPACK_PAIRINGS_H
#define CUZK_SNARKPACK_PAIRINGS_H

#include "base/pool.h"
#include "snarkpack/gt.h"

enum { CUZK_MAX_PARTNERS = 3, CUZK_MAX_PAIRING_PRODUCTS = 10 };

/* One vector in G2, and the vectors in G1 that are paired with it. The unused partners, at the end, are null. */
typedef struct {
    const blst_p2_affine *q;
    struct {
        const blst_p1_affine *p;
        cuzk_gt *product; /* of which <p, q> is a factor */
    } partners[CUZK_MAX_PARTNERS];
} cuzk_pairing_group;

/* Sets each product that the groups name to the product of its factors. Every vector has `length` points. */
cuzk_status cuzk_pairing_products(const cuzk_workers *workers, const cuzk_pairing_group *groups, size_t group_count,
                                  size_t length);

#endif
