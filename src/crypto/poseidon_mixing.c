#include "crypto/poseidon_mixing.h"

#include <string.h>

enum { WIDTH = CUZK_POSEIDON_MAX_WIDTH, HALF = CUZK_POSEIDON_HALF_ROUNDS, TERMS = 3 * WIDTH };

/* An element of the state, as weights of `width` starting values and then of the pairs of `width` partial rounds. */
typedef struct {
    cuzk_fr of[TERMS];
} form;

static unsigned starting_pairs(unsigned width) {
    return (width + 1) / 2;
}

static void add_multiple(form *sum, cuzk_fr factor, const form *addend) {
    for (unsigned k = 0; k < TERMS; k++)
        sum->of[k] = cuzk_fr_add(sum->of[k], cuzk_fr_mul(factor, addend->of[k]));
}

static cuzk_poseidon_sum sum_of(const cuzk_fr *weights, unsigned pairs) {
    cuzk_poseidon_sum sum = {.pairs = pairs};
    memcpy(sum.weights, weights, 2 * pairs * sizeof *weights);
    return sum;
}

/* Takes the state through the t-th of a run of partial rounds. The S-box's input is known both as a value and as a
 * form, and that equation removes starting value t from the state. No kind has a zero where it divides. */
static void follow_round(form *state, const cuzk_poseidon_round *round, unsigned t, unsigned width) {
    const unsigned input = 2 * (starting_pairs(width) + t), output = input + 1;
    form zero = state[0];
    zero.of[input] = cuzk_fr_neg(CUZK_FR_ONE);
    const cuzk_fr scale = cuzk_fr_neg(cuzk_fr_inverse(zero.of[t]));
    memset(&state[0], 0, sizeof state[0]);
    state[0].of[output] = round->row[0];
    for (unsigned i = 1; i < width; i++) {
        add_multiple(&state[i], cuzk_fr_mul(scale, state[i].of[t]), &zero);
        add_multiple(&state[0], round->row[i], &state[i]);
        state[i].of[output] = round->column[i];
    }
}

static void derive_first_partial(cuzk_poseidon_sum *sums, const cuzk_poseidon_constants *c) {
    form state[WIDTH] = {0};
    for (unsigned i = 0; i < c->width; i++)
        memcpy(state[i].of, c->before_partial.at[i], c->width * sizeof(cuzk_fr));
    for (unsigned t = 0; t < c->width; t++) {
        const unsigned removed = t / 2;
        sums[t] = sum_of(state[0].of + 2 * removed, starting_pairs(c->width) - removed + t);
        follow_round(state, &c->rounds[HALF + t], t, c->width);
    }
}

static void derive_after_partial(cuzk_poseidon_sum *sums, const cuzk_poseidon_constants *c) {
    form state[WIDTH] = {0};
    for (unsigned i = 0; i < c->width; i++)
        state[i].of[i] = CUZK_FR_ONE;
    for (unsigned t = 0; t < c->width; t++)
        follow_round(state, &c->rounds[c->round_count - HALF - c->width + t], t, c->width);
    for (unsigned i = 0; i < c->width; i++)
        sums[i] = sum_of(state[i].of + 2 * starting_pairs(c->width), c->width);
}

void cuzk_poseidon_derive_mixing(cuzk_poseidon_mixing *mixing, const cuzk_poseidon_constants *constants) {
    for (unsigned i = 0; i < constants->width; i++)
        mixing->sums[CUZK_MIX_AFTER_FULL][i] = sum_of(constants->mds.at[i], starting_pairs(constants->width));
    derive_first_partial(mixing->sums[CUZK_MIX_FIRST_PARTIAL], constants);
    derive_after_partial(mixing->sums[CUZK_MIX_AFTER_PARTIAL], constants);
}
