#include "crypto/poseidon.h"

typedef unsigned __int128 uint128;

static const uint64_t modulus[4] = {0xffffffff00000001, 0x53bda402fffe5bfe, 0x3339d80809a1d805, 0x73eda753299d7d48};
static const uint64_t minus_inverse = 0xfffffffeffffffff; /* -1/r mod 2^64 */

/* One column of a long multiplication. */
typedef struct {
    uint128 low;
    uint64_t high;
} column;

static inline void column_add(column *sum, uint64_t a, uint64_t b) {
    sum->high += __builtin_add_overflow(sum->low, (uint128)a * b, &sum->low);
}

/* Takes the finished limb, and leaves the carry. */
static inline uint64_t column_next(column *sum) {
    const uint64_t limb = (uint64_t)sum->low;
    *sum = (column){sum->low >> 64 | (uint128)sum->high << 64, 0};
    return limb;
}

/* Reduces top 2^256 + value, which is a small multiple of r at most. */
static inline void reduce(cuzk_fr *value, uint64_t top) {
    for (;;) {
        cuzk_fr less;
        uint64_t borrow = 0;
#pragma GCC unroll 4
        for (unsigned i = 0; i < 4; i++) {
            const uint128 difference = (uint128)value->l[i] - modulus[i] - borrow;
            less.l[i] = (uint64_t)difference;
            borrow = (uint64_t)(difference >> 64) & 1;
        }
        if (borrow > top) return;
        top -= borrow;
        *value = less;
    }
}

/* The sum of a[i] b[i], with one Montgomery reduction for all its terms. Mixing is most of the hash's work. */
static void dot(cuzk_fr *out, const cuzk_fr *a, const cuzk_fr *b, unsigned count) {
    column sum = {0};
    uint64_t multiple[4];
    cuzk_fr result;
#pragma GCC unroll 7
    for (unsigned k = 0; k < 7; k++) {
        const unsigned first = k < 4 ? 0 : k - 3, last = k < 4 ? k : 3;
        for (unsigned i = 0; i < count; i++) {
#pragma GCC unroll 4
            for (unsigned j = first; j <= last; j++)
                column_add(&sum, a[i].l[j], b[i].l[k - j]);
        }
#pragma GCC unroll 4
        for (unsigned j = first; j <= last; j++) {
            if (j == k) multiple[k] = (uint64_t)sum.low * minus_inverse;
            column_add(&sum, multiple[j], modulus[k - j]);
        }
        const uint64_t limb = column_next(&sum);
        if (k >= 4) result.l[k - 4] = limb;
    }
    result.l[3] = column_next(&sum);
    reduce(&result, column_next(&sum));
    *out = result;
}

/* Writes x^2, x^4 and x^5 + key, and leaves the last in x. */
static cuzk_fr *s_box(cuzk_fr *trace, cuzk_fr *x, const cuzk_fr *key) {
    blst_fr_sqr(&trace[0], x);
    blst_fr_sqr(&trace[1], &trace[0]);
    blst_fr_mul(x, x, &trace[1]);
    blst_fr_add(x, x, key);
    trace[2] = *x;
    return trace + 3;
}

static void mix(cuzk_fr *state, const cuzk_poseidon_round *round, unsigned width) {
    cuzk_fr mixed[CUZK_POSEIDON_MAX_WIDTH];
    if (round->dense) {
        for (unsigned i = 0; i < width; i++)
            dot(&mixed[i], round->dense->at[i], state, width);
        for (unsigned i = 0; i < width; i++)
            state[i] = mixed[i];
        return;
    }
    for (unsigned i = 1; i < width; i++)
        blst_fr_mul(&mixed[i], &round->column[i], &state[0]);
    dot(&state[0], round->row, state, width);
    for (unsigned i = 1; i < width; i++)
        blst_fr_add(&state[i], &state[i], &mixed[i]);
}

void cuzk_poseidon_trace(cuzk_fr *trace, cuzk_poseidon_kind kind, const cuzk_fr *inputs) {
    const cuzk_poseidon_constants *c = cuzk_poseidon_describe(kind);
    cuzk_fr state[CUZK_POSEIDON_MAX_WIDTH] = {c->tag_output};
    for (unsigned i = 1; i < c->width; i++) {
        blst_fr_add(&state[i], &inputs[i - 1], &c->first_keys[i]);
        trace = s_box(trace, &state[i], &c->rounds[0].keys[i]);
    }
    for (unsigned r = 1; r < c->round_count; r++) {
        mix(state, &c->rounds[r - 1], c->width);
        for (unsigned i = 0; i < (c->rounds[r].dense ? c->width : 1); i++) {
            *trace = state[i];
            trace = s_box(trace + 1, &state[i], &c->rounds[r].keys[i]);
        }
    }
    dot(trace, c->mds.at[1], state, c->width);
}

cuzk_fr cuzk_poseidon_hash(cuzk_poseidon_kind kind, const cuzk_fr *inputs) {
    cuzk_fr trace[CUZK_POSEIDON_MAX_TRACE];
    cuzk_poseidon_trace(trace, kind, inputs);
    return trace[cuzk_poseidon_describe(kind)->trace_length - 1];
}
