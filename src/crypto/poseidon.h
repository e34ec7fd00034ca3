/* Poseidon over the scalar field, as Filecoin uses it: x^5, eight full rounds and a Cauchy matrix. Thread-safe. */
#ifndef CUZK_CRYPTO_POSEIDON_H
#define CUZK_CRYPTO_POSEIDON_H

#include "crypto/field.h"

typedef enum {
    CUZK_POSEIDON_2, /* these three have the Merkle tag, 2^arity - 1 */
    CUZK_POSEIDON_8,
    CUZK_POSEIDON_11,
    CUZK_POSEIDON_CUSTOM_2, /* arity 2 with the tag 2^40, for SnapDeals' challenges and encoding factors */
    CUZK_POSEIDON_KINDS,
} cuzk_poseidon_kind;

/* The Merkle hash of this arity, which is 2, 8 or 11. */
static inline cuzk_poseidon_kind cuzk_poseidon_merkle(unsigned arity) {
    return arity == 2 ? CUZK_POSEIDON_2 : arity == 8 ? CUZK_POSEIDON_8 : CUZK_POSEIDON_11;
}

cuzk_fr cuzk_poseidon_hash(cuzk_poseidon_kind kind, const cuzk_fr *inputs);

static inline cuzk_fr cuzk_poseidon_hash2(cuzk_poseidon_kind kind, cuzk_fr left, cuzk_fr right) {
    return cuzk_poseidon_hash(kind, (const cuzk_fr[]){left, right});
}

enum {
    CUZK_POSEIDON_MAX_WIDTH = 12,
    CUZK_POSEIDON_HALF_ROUNDS = 4, /* full rounds before the partial ones, and again after them */
    CUZK_POSEIDON_MAX_ROUNDS = 2 * CUZK_POSEIDON_HALF_ROUNDS + 57,
    CUZK_POSEIDON_MAX_TRACE = 4 * (2 * CUZK_POSEIDON_HALF_ROUNDS * CUZK_POSEIDON_MAX_WIDTH + 57),
};

/* Hashes, and writes the variables of the circuit: for each S-box x, x^2, x^4 and x^5 + key, and last the digest.
 * The first round leaves out each x, and all of the tag's S-box. */
void cuzk_poseidon_trace(cuzk_fr *trace, cuzk_poseidon_kind kind, const cuzk_fr *inputs);

typedef struct {
    cuzk_fr at[CUZK_POSEIDON_MAX_WIDTH][CUZK_POSEIDON_MAX_WIDTH];
} cuzk_poseidon_matrix;

/* A round raises its elements (all, or in a partial round the first) to the fifth power, adds keys, and mixes. */
typedef struct {
    const cuzk_poseidon_matrix *dense; /* null in a partial round */
    cuzk_fr keys[CUZK_POSEIDON_MAX_WIDTH];
    cuzk_fr row[CUZK_POSEIDON_MAX_WIDTH];    /* a partial round's matrix is the identity but for this first row */
    cuzk_fr column[CUZK_POSEIDON_MAX_WIDTH]; /* and this first column */
} cuzk_poseidon_round;

typedef struct {
    unsigned width; /* the arity plus one: element 0 starts as the tag, and element 1 ends as the digest */
    unsigned round_count;
    unsigned trace_length;
    cuzk_fr first_keys[CUZK_POSEIDON_MAX_WIDTH]; /* added before the first round */
    cuzk_fr tag_output;                          /* of the tag's S-box in the first round, with its key */
    cuzk_poseidon_round rounds[CUZK_POSEIDON_MAX_ROUNDS];
    cuzk_poseidon_matrix mds, before_partial;
} cuzk_poseidon_constants;

/* Derived at first use, in a few milliseconds. */
const cuzk_poseidon_constants *cuzk_poseidon_describe(cuzk_poseidon_kind kind);

#endif
