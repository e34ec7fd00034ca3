/* Derives Poseidon's constants, in the form of appendix B of its paper: keys after the S-boxes, and sparse matrices in
 * the partial rounds. */
#include "crypto/poseidon.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { WIDTH = CUZK_POSEIDON_MAX_WIDTH, HALF = CUZK_POSEIDON_HALF_ROUNDS, FIELD_BITS = 255 };

typedef cuzk_poseidon_matrix matrix;

/* The 80 bits of the Grain shift register, the newest lowest. */
typedef unsigned __int128 grain;

static unsigned grain_step(grain *state) {
    const grain s = *state;
    const unsigned bit = (unsigned)(s >> 79 ^ s >> 66 ^ s >> 56 ^ s >> 41 ^ s >> 28 ^ s >> 17) & 1;
    *state = s << 1 | bit;
    return bit;
}

static grain grain_start(unsigned width, unsigned partial_rounds) {
    /* Value and length of: a prime field, the S-box, the sizes, and ones to fill. */
    const unsigned fields[][2] = {
        {1, 2}, {1, 4}, {FIELD_BITS, 12}, {width, 12}, {2 * HALF, 10}, {partial_rounds, 10}, {0x3fffffff, 30}};
    grain state = 0;
    for (unsigned i = 0; i < 7; i++)
        state = state << fields[i][1] | fields[i][0];
    for (unsigned i = 0; i < 160; i++)
        grain_step(&state);
    return state;
}

/* Bits come in pairs, and the second counts if the first is set. They spell integers, high bit first. */
static cuzk_fr grain_element(grain *state) {
    for (;;) {
        uint8_t bytes[32] = {0};
        for (int i = FIELD_BITS - 1; i >= 0;) {
            const unsigned keep = grain_step(state);
            bytes[i / 8] |= (grain_step(state) & keep) << i % 8;
            i -= (int)keep;
        }
        cuzk_fr element;
        if (cuzk_fr_from_bytes(&element, bytes)) return element;
    }
}

/* vector = m vector, over the indices from `first` up to `width`. */
static void multiply(cuzk_fr *vector, const matrix *m, unsigned first, unsigned width) {
    cuzk_fr product[WIDTH] = {0};
    for (unsigned i = first; i < width; i++)
        for (unsigned j = first; j < width; j++)
            product[i] = cuzk_fr_add(product[i], cuzk_fr_mul(m->at[i][j], vector[j]));
    memcpy(vector + first, product + first, (width - first) * sizeof *product);
}

/* Gauss-Jordan in place, over the same indices. No minor of a Cauchy matrix is zero, so no pivot is. */
static void invert(matrix *m, unsigned first, unsigned width) {
    for (unsigned p = first; p < width; p++) {
        const cuzk_fr scale = cuzk_fr_inverse(m->at[p][p]);
        m->at[p][p] = CUZK_FR_ONE;
        for (unsigned j = first; j < width; j++)
            m->at[p][j] = cuzk_fr_mul(m->at[p][j], scale);
        for (unsigned i = first; i < width; i++) {
            if (i == p) continue;
            const cuzk_fr factor = m->at[i][p];
            m->at[i][p] = CUZK_FR_ZERO;
            for (unsigned j = first; j < width; j++)
                m->at[i][j] = cuzk_fr_sub(m->at[i][j], cuzk_fr_mul(factor, m->at[p][j]));
        }
    }
}

/* Each round's keys move back through the matrix before them. In a partial round all but the first pass the S-box
 * too, and join the keys of the round before. */
static void derive_keys(cuzk_poseidon_constants *c) {
    grain state = grain_start(c->width, c->round_count - 2 * HALF);
    for (unsigned i = 0; i < c->width; i++)
        c->first_keys[i] = grain_element(&state);
    for (unsigned r = 0; r + 1 < c->round_count; r++)
        for (unsigned i = 0; i < c->width; i++)
            c->rounds[r].keys[i] = grain_element(&state);

    matrix inverse = c->mds;
    invert(&inverse, 0, c->width);
    for (unsigned r = c->round_count; r--;) {
        cuzk_poseidon_round *round = &c->rounds[r];
        multiply(round->keys, &inverse, 0, c->width);
        for (unsigned i = 1; !round->dense && i < c->width; i++) {
            round[-1].keys[i] = cuzk_fr_add(round[-1].keys[i], round->keys[i]);
            round->keys[i] = CUZK_FR_ZERO;
        }
    }
}

/* Write the symmetric matrix as [m v'; v N]. The k-th partial round from the end mixes by [m (N^-k v)'; N^(k-1) v I],
 * and hands diag(1, N^k), which commutes with its S-box, to the round before. */
static void derive_matrices(cuzk_poseidon_constants *c) {
    matrix inverse = c->mds, columns = c->mds;
    invert(&inverse, 1, c->width);
    cuzk_fr row[WIDTH];
    memcpy(row, c->mds.at[0], sizeof row);
    for (unsigned r = c->round_count - HALF - 1; r >= HALF; r--) {
        multiply(row, &inverse, 1, c->width);
        memcpy(c->rounds[r].row, row, sizeof row);
        memcpy(c->rounds[r].column, columns.at[0], sizeof row);
        for (unsigned j = 0; j < c->width; j++)
            multiply(columns.at[j], &c->mds, 1, c->width);
    }
    for (unsigned i = 0; i < c->width; i++)
        for (unsigned j = 0; j < c->width; j++)
            c->before_partial.at[i][j] = columns.at[j][i];
}

static void derive(cuzk_poseidon_constants *c, cuzk_poseidon_kind kind) {
    static const struct {
        unsigned arity, partial_rounds;
        uint64_t tag;
    } kinds[CUZK_POSEIDON_KINDS] = {{2, 55, 3}, {8, 57, 255}, {11, 57, 2047}, {2, 55, (uint64_t)1 << 40}};

    const unsigned width = kinds[kind].arity + 1, partial_rounds = kinds[kind].partial_rounds;
    c->width = width;
    c->round_count = 2 * HALF + partial_rounds;
    c->trace_length = 3 * (width - 1) + 4 * ((2 * HALF - 1) * width + partial_rounds) + 1;
    for (unsigned i = 0; i < width; i++)
        for (unsigned j = 0; j <= i; j++)
            c->mds.at[i][j] = c->mds.at[j][i] = cuzk_fr_inverse(cuzk_fr_from_u64(i + j + width));
    for (unsigned r = 0; r < HALF; r++)
        c->rounds[r].dense = c->rounds[c->round_count - 1 - r].dense = &c->mds;
    c->rounds[HALF - 1].dense = &c->before_partial;
    derive_keys(c);
    derive_matrices(c);
    const cuzk_fr tag = cuzk_fr_add(cuzk_fr_from_u64(kinds[kind].tag), c->first_keys[0]);
    c->tag_output = cuzk_fr_add(cuzk_fr_pow(tag, 5), c->rounds[0].keys[0]);
}

const cuzk_poseidon_constants *cuzk_poseidon_describe(cuzk_poseidon_kind kind) {
    static cuzk_poseidon_constants constants[CUZK_POSEIDON_KINDS];
    static atomic_bool ready[CUZK_POSEIDON_KINDS];
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!atomic_load(&ready[kind])) {
        pthread_mutex_lock(&lock);
        if (!atomic_load(&ready[kind])) derive(&constants[kind], kind);
        atomic_store(&ready[kind], true);
        pthread_mutex_unlock(&lock);
    }
    return &constants[kind];
}
