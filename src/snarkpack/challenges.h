/* The Fiat-Shamir challenges, which the prover draws as it goes and the verifier draws again, in this order. */
#ifndef CUZK_SNARKPACK_CHALLENGES_H
#define CUZK_SNARKPACK_CHALLENGES_H

#include "snarkpack/aggregate.h"

/* None is 0 or 1. */
typedef struct {
    cuzk_fr commitments; /* their hash */
    cuzk_fr r;           /* proof i is weighted by r^i */
    unsigned round_count;
    cuzk_fr x[CUZK_MAX_ROUNDS]; /* folds the vectors in G1 */
    cuzk_fr y[CUZK_MAX_ROUNDS]; /* 1 / x; folds B, s and v */
    cuzk_fr z;                  /* where the keys' polynomials are opened */
} cuzk_challenges;

/* Needs only the commitments of the whole. */
void cuzk_challenges_begin(cuzk_challenges *challenges, const cuzk_aggregate_proof *aggregate,
                           const uint8_t binding[32]);

/* Draws x and y of the next round, from the whole and the rounds up to that one. */
void cuzk_challenges_add_round(cuzk_challenges *challenges, const cuzk_aggregate_proof *aggregate);

/* Draws z, from the last round and the final points. */
void cuzk_challenges_finish(cuzk_challenges *challenges, const cuzk_aggregate_proof *aggregate);

#endif
