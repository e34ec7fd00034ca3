#include "r1cs/gadgets/bits.h"

enum { A = CUZK_MATRIX_A, B = CUZK_MATRIX_B, C = CUZK_MATRIX_C };

void cuzk_add_bit(cuzk_builder *builder, unsigned matrix, cuzk_bit bit, int sign, unsigned exponent) {
    if (bit.negated && cuzk_bit_is_constant(bit)) return;
    if (bit.negated) cuzk_add_power(builder, matrix, CUZK_ONE, sign, exponent);
    cuzk_add_power(builder, matrix, bit.variable, bit.negated ? -sign : sign, exponent);
}

void cuzk_add_bits(cuzk_builder *builder, unsigned matrix, const cuzk_bit *bits, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        cuzk_add_bit(builder, matrix, bits[i], 1, i);
}

/* Ends a row with the terms a, b and c. */
static uint32_t product_row(cuzk_builder *builder, cuzk_bit a, cuzk_bit b, cuzk_bit c) {
    cuzk_add_bit(builder, A, a, 1, 0);
    cuzk_add_bit(builder, B, b, 1, 0);
    cuzk_add_bit(builder, C, c, 1, 0);
    return cuzk_end_row(builder);
}

void cuzk_free_bits(cuzk_builder *builder, cuzk_bit *bits, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        bits[i] = cuzk_bit_of(cuzk_new_bit(builder));
        product_row(builder, cuzk_bit_not(bits[i]), bits[i], cuzk_bit_constant(false));
    }
}

void cuzk_bits_of_advice(cuzk_builder *builder, cuzk_bit *bits, cuzk_advice_address address, unsigned first,
                         unsigned count) {
    cuzk_free_bits(builder, bits, count);
    CUZK_EMIT(builder, CUZK_OP_BITS_OF_ADVICE, address, first, count);
}

void cuzk_bits_of_wide(cuzk_builder *builder, cuzk_bit *bits, cuzk_ref wide, unsigned count) {
    cuzk_free_bits(builder, bits, count);
    CUZK_EMIT(builder, CUZK_OP_BITS_OF_WIDE, wide, count);
}

/* If just one operand of a two-operand gate is negated, it goes in B. */
static bool swaps(cuzk_bit a, cuzk_bit b) {
    return a.negated && !b.negated;
}

static uint32_t and_row(cuzk_builder *builder, cuzk_bit a, cuzk_bit b, cuzk_bit both) {
    return swaps(a, b) ? product_row(builder, b, a, both) : product_row(builder, a, b, both);
}

cuzk_ref cuzk_bit_and(cuzk_builder *builder, cuzk_bit a, cuzk_bit b) {
    const cuzk_ref both = cuzk_new_bit(builder);
    const uint32_t row = and_row(builder, a, b, cuzk_bit_of(both));
    CUZK_EMIT(builder, CUZK_OP_BIT_PRODUCT, row);
    return both;
}

static cuzk_gate gate_and(cuzk_builder *builder, cuzk_bit a, cuzk_bit b) {
    if (cuzk_bit_is_constant(a)) return (cuzk_gate){a.negated ? a : b, 0};
    if (cuzk_bit_is_constant(b)) return (cuzk_gate){b.negated ? b : a, 0};
    const cuzk_bit both = cuzk_bit_of(cuzk_new_bit(builder));
    and_row(builder, a, b, both);
    return (cuzk_gate){both, 1};
}

static cuzk_gate gate_or(cuzk_builder *builder, cuzk_bit a, cuzk_bit b) {
    const cuzk_gate neither = gate_and(builder, cuzk_bit_not(a), cuzk_bit_not(b));
    return (cuzk_gate){cuzk_bit_not(neither.result), neither.variables};
}

/* 2x y = x + y - (x ^ y) over the variables; the negations pass to the result. */
cuzk_gate cuzk_gate_xor(cuzk_builder *builder, cuzk_bit a, cuzk_bit b) {
    if (cuzk_bit_is_constant(a)) return (cuzk_gate){a.negated ? b : cuzk_bit_not(b), 0};
    if (cuzk_bit_is_constant(b)) return (cuzk_gate){b.negated ? a : cuzk_bit_not(a), 0};
    const cuzk_ref x = swaps(a, b) ? b.variable : a.variable, y = swaps(a, b) ? a.variable : b.variable;
    const cuzk_ref differ = cuzk_new_bit(builder);
    cuzk_add_power(builder, A, x, 1, 1);
    cuzk_add(builder, B, y, 1);
    cuzk_add(builder, C, x, 1);
    cuzk_add(builder, C, y, 1);
    cuzk_add(builder, C, differ, -1);
    cuzk_end_row(builder);
    return (cuzk_gate){{differ, a.negated != b.negated}, 1};
}

/* (b - c) a = chosen - c. An `a` that is the constant 1 does not fold. */
cuzk_gate cuzk_gate_choose(cuzk_builder *builder, cuzk_bit a, cuzk_bit b, cuzk_bit c) {
    if (cuzk_bit_is_constant(a) && a.negated) return (cuzk_gate){c, 0};
    if (cuzk_bit_is_constant(b)) return b.negated ? gate_and(builder, cuzk_bit_not(a), c) : gate_or(builder, a, c);
    if (cuzk_bit_is_constant(c)) return c.negated ? gate_and(builder, a, b) : gate_or(builder, cuzk_bit_not(a), b);
    const cuzk_bit chosen = cuzk_bit_of(cuzk_new_bit(builder));
    cuzk_add_bit(builder, A, c, -1, 0);
    cuzk_add_bit(builder, C, c, -1, 0);
    product_row(builder, b, a, chosen);
    return (cuzk_gate){chosen, 1};
}

/* (2bc - b - c) a = bc - majority */
cuzk_gate cuzk_gate_majority(cuzk_builder *builder, cuzk_bit a, cuzk_bit b, cuzk_bit c) {
    if (cuzk_bit_is_constant(a)) return (a.negated ? gate_and : gate_or)(builder, b, c);
    if (cuzk_bit_is_constant(b)) return (b.negated ? gate_and : gate_or)(builder, a, c);
    if (cuzk_bit_is_constant(c)) return (c.negated ? gate_and : gate_or)(builder, a, b);
    const cuzk_ref majority = cuzk_new_bit(builder);
    const cuzk_bit both = gate_and(builder, b, c).result;
    cuzk_add_bit(builder, A, both, 1, 1);
    cuzk_add_bit(builder, A, b, -1, 0);
    cuzk_add_bit(builder, A, c, -1, 0);
    cuzk_add(builder, C, majority, -1);
    product_row(builder, cuzk_bit_constant(false), a, both);
    return (cuzk_gate){cuzk_bit_of(majority), 2};
}
