#include "r1cs/gadgets/poseidon.h"

enum { A = CUZK_MATRIX_A, B = CUZK_MATRIX_B, C = CUZK_MATRIX_C };
enum { WIDTH = CUZK_POSEIDON_MAX_WIDTH, MAX_SOURCES = WIDTH + CUZK_POSEIDON_MAX_ROUNDS };

/* Mixing makes no variables, so each element of the state is a combination of S-box outputs: those of the last full
 * round, and of each partial round since. */
typedef struct {
    cuzk_ref sources[MAX_SOURCES];
    unsigned count;
    cuzk_fr weights[WIDTH][MAX_SOURCES];
} linear_state;

static void add_with_key(cuzk_builder *builder, unsigned matrix, cuzk_ref variable, cuzk_fr key) {
    cuzk_add(builder, matrix, variable, 1);
    cuzk_add_scaled(builder, matrix, CUZK_ONE, key);
}

/* Ends the row (a + key) B = result - result_key, for a new result. */
static cuzk_ref multiply(cuzk_builder *builder, cuzk_ref a, cuzk_fr key, cuzk_fr result_key) {
    const cuzk_ref result = cuzk_new_wide(builder);
    add_with_key(builder, A, a, key);
    add_with_key(builder, C, result, cuzk_fr_neg(result_key));
    cuzk_end_row(builder);
    return result;
}

/* (x + before)^5 + after */
static cuzk_ref s_box(cuzk_builder *builder, cuzk_ref x, cuzk_fr before, cuzk_fr after) {
    add_with_key(builder, B, x, before);
    const cuzk_ref square = multiply(builder, x, before, CUZK_FR_ZERO);
    cuzk_add(builder, B, square, 1);
    const cuzk_ref fourth = multiply(builder, square, CUZK_FR_ZERO, CUZK_FR_ZERO);
    cuzk_add(builder, B, fourth, 1);
    return multiply(builder, x, before, after);
}

/* A new variable that equals an element of the state. */
static cuzk_ref name_element(cuzk_builder *builder, const linear_state *state, unsigned element) {
    const cuzk_ref named = cuzk_new_wide(builder);
    for (unsigned k = 0; k < state->count; k++)
        cuzk_add_scaled(builder, A, state->sources[k], state->weights[element][k]);
    cuzk_add(builder, B, CUZK_ONE, 1);
    cuzk_add(builder, C, named, 1);
    cuzk_end_row(builder);
    return named;
}

static void mix_full(linear_state *state, const cuzk_poseidon_round *round, const cuzk_ref *outputs, unsigned width) {
    state->count = width;
    for (unsigned k = 0; k < width; k++) {
        state->sources[k] = outputs[k];
        for (unsigned i = 0; i < width; i++)
            state->weights[i][k] = round->dense->at[i][k];
    }
}

static void mix_partial(linear_state *state, const cuzk_poseidon_round *round, cuzk_ref output, unsigned width) {
    for (unsigned k = 0; k < state->count; k++) {
        cuzk_fr weight = CUZK_FR_ZERO;
        for (unsigned i = 1; i < width; i++)
            weight = cuzk_fr_add(weight, cuzk_fr_mul(round->row[i], state->weights[i][k]));
        state->weights[0][k] = weight;
    }
    for (unsigned i = 0; i < width; i++)
        state->weights[i][state->count] = round->column[i];
    state->sources[state->count++] = output;
}

cuzk_ref cuzk_poseidon_gadget(cuzk_builder *builder, cuzk_poseidon_kind kind, const cuzk_ref *inputs) {
    const cuzk_poseidon_constants *c = cuzk_poseidon_describe(kind);
    const unsigned width = c->width;
    linear_state state = {0};
    cuzk_ref outputs[WIDTH] = {CUZK_ONE};
    for (unsigned i = 1; i < width; i++)
        outputs[i] = s_box(builder, inputs[i - 1], c->first_keys[i], c->rounds[0].keys[i]);
    mix_full(&state, &c->rounds[0], outputs, width);
    for (unsigned i = 0; i < width; i++)
        state.weights[i][0] = cuzk_fr_mul(state.weights[i][0], c->tag_output);

    for (const cuzk_poseidon_round *round = c->rounds + 1; round < c->rounds + c->round_count; round++) {
        for (unsigned i = 0; i < (round->dense ? width : 1); i++)
            outputs[i] = s_box(builder, name_element(builder, &state, i), CUZK_FR_ZERO, round->keys[i]);
        if (round->dense)
            mix_full(&state, round, outputs, width);
        else
            mix_partial(&state, round, outputs[0], width);
    }
    const cuzk_ref digest = name_element(builder, &state, 1);

    uint32_t operands[1 + WIDTH] = {digest + 1 - c->trace_length, kind};
    for (unsigned i = 1; i < width; i++)
        operands[1 + i] = inputs[i - 1];
    cuzk_emit(builder, CUZK_OP_POSEIDON, operands, 1 + width);
    return digest;
}
