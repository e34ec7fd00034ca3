/* Poseidon's mixing with no state between rounds: each S-box's input is a sum over the latest S-boxes' values.
 *
 * Those values come in pairs. A full round gives its outputs, and a zero if their number is odd. A partial round gives
 * its S-box's input and output. The last `width` partial rounds determine the state, and each next input follows from
 * them by the same weights. That takes one reduction a round, where the sparse matrices take `width`. */
#ifndef CUZK_CRYPTO_POSEIDON_MIXING_H
#define CUZK_CRYPTO_POSEIDON_MIXING_H

#include "crypto/poseidon.h"

/* A weighted sum over the latest pairs, the oldest first. */
typedef struct {
    unsigned pairs;
    cuzk_fr weights[2 * CUZK_POSEIDON_MAX_WIDTH];
} cuzk_poseidon_sum;

/* Each stage has `width` sums. */
typedef enum {
    CUZK_MIX_AFTER_FULL,    /* the state after a full round, unless a partial one follows */
    CUZK_MIX_FIRST_PARTIAL, /* the input of each of the first partial rounds */
    CUZK_MIX_AFTER_PARTIAL, /* the state after the last partial round; the first sum also gives the other inputs */
    CUZK_MIX_STAGES,
} cuzk_poseidon_stage;

typedef struct {
    cuzk_poseidon_sum sums[CUZK_MIX_STAGES][CUZK_POSEIDON_MAX_WIDTH];
} cuzk_poseidon_mixing;

void cuzk_poseidon_derive_mixing(cuzk_poseidon_mixing *mixing, const cuzk_poseidon_constants *constants);

#endif
