/* Gadgets over single bits. A gate with a constant operand folds away, as it did when the keys were made.
 * The order of a gate's operands shows in its row. */
#ifndef CUZK_R1CS_GADGETS_BITS_H
#define CUZK_R1CS_GADGETS_BITS_H

#include "r1cs/builder.h"

/* A bit variable or its complement. The constants are CUZK_ONE and its complement. */
typedef struct {
    cuzk_ref variable;
    bool negated;
} cuzk_bit;

static inline cuzk_bit cuzk_bit_of(cuzk_ref variable) {
    return (cuzk_bit){variable, false};
}

static inline cuzk_bit cuzk_bit_constant(bool value) {
    return (cuzk_bit){CUZK_ONE, !value};
}

static inline cuzk_bit cuzk_bit_not(cuzk_bit bit) {
    return (cuzk_bit){bit.variable, !bit.negated};
}

static inline bool cuzk_bit_is_constant(cuzk_bit bit) {
    return bit.variable == CUZK_ONE;
}

/* Adds sign 2^exponent times a bit to the open row. */
void cuzk_add_bit(cuzk_builder *builder, unsigned matrix, cuzk_bit bit, int sign, unsigned exponent);

/* Adds the integer that `count` bits spell, lowest first. */
void cuzk_add_bits(cuzk_builder *builder, unsigned matrix, const cuzk_bit *bits, unsigned count);

/* New bits, from bit `first` of the uint32_t at an address. `count` is 1 to 64, and bits past its end are 0. */
void cuzk_bits_of_advice(cuzk_builder *builder, cuzk_bit *bits, cuzk_advice_address address, unsigned first,
                         unsigned count);

/* New bits with the values of a wide variable's lowest. No row ties them to it yet. */
void cuzk_bits_of_wide(cuzk_builder *builder, cuzk_bit *bits, cuzk_ref wide, unsigned count);

/* A new variable for the conjunction of two bits that are not constant. */
cuzk_ref cuzk_bit_and(cuzk_builder *builder, cuzk_bit a, cuzk_bit b);

/* The rest emit rows only. Their callers record the tape, a word at a time. */

/* New variables, each with the row that makes it 0 or 1. */
void cuzk_free_bits(cuzk_builder *builder, cuzk_bit *bits, unsigned count);

typedef struct {
    cuzk_bit result;
    unsigned variables; /* how many are new: the result's, and for a majority of three variables then that of b & c */
} cuzk_gate;

cuzk_gate cuzk_gate_xor(cuzk_builder *builder, cuzk_bit a, cuzk_bit b);

/* a ? b : c */
cuzk_gate cuzk_gate_choose(cuzk_builder *builder, cuzk_bit a, cuzk_bit b, cuzk_bit c);
cuzk_gate cuzk_gate_majority(cuzk_builder *builder, cuzk_bit a, cuzk_bit b, cuzk_bit c);

#endif
