#include "r1cs/gadgets/words.h"

#include <string.h>

cuzk_word cuzk_word_of_bits(cuzk_builder *builder, const cuzk_bit bits[32]) {
    cuzk_word word = {.value = cuzk_new_register(builder)};
    memcpy(word.bits, bits, sizeof word.bits);
    uint32_t operands[2 + 3 * 32] = {word.value}, count = 2;
    for (unsigned i = 0; i < 32; i++) {
        const cuzk_ref variable = bits[i].variable;
        operands[1] |= (uint32_t)(bits[i].negated != cuzk_bit_is_constant(bits[i])) << i;
        if (cuzk_bit_is_constant(bits[i])) continue;
        /* Neighbours in the outside table need not be neighbours in the witness. */
        if (i && cuzk_ref_kind_of(variable) == CUZK_REF_BIT && variable == bits[i - 1].variable + 1) {
            operands[count - 2]++;
        } else {
            operands[count++] = variable;
            operands[count++] = 1;
            operands[count++] = i;
        }
    }
    cuzk_emit(builder, CUZK_OP_WORD_LOAD, operands, count);
    return word;
}

cuzk_word cuzk_word_constant(cuzk_builder *builder, uint32_t value) {
    cuzk_bit bits[32];
    for (unsigned i = 0; i < 32; i++)
        bits[i] = cuzk_bit_constant(value >> i & 1);
    return cuzk_word_of_bits(builder, bits);
}

static cuzk_word rotate_and_keep(cuzk_builder *builder, const cuzk_word *x, unsigned by, uint32_t keep) {
    cuzk_word word = {.value = cuzk_new_register(builder)};
    for (unsigned i = 0; i < 32; i++)
        word.bits[i] = keep >> i & 1 ? x->bits[(i + by) % 32] : cuzk_bit_constant(false);
    CUZK_EMIT(builder, CUZK_OP_WORD_ROTATE, word.value, x->value, by, keep);
    return word;
}

cuzk_word cuzk_word_rotate(cuzk_builder *builder, const cuzk_word *x, unsigned by) {
    return rotate_and_keep(builder, x, by, UINT32_MAX);
}

cuzk_word cuzk_word_shift(cuzk_builder *builder, const cuzk_word *x, unsigned by) {
    return rotate_and_keep(builder, x, by, UINT32_MAX >> by);
}

/* Runs a gate on each bit, and records which of them made variables. */
static cuzk_word bitwise(cuzk_builder *builder, cuzk_op op, const cuzk_word *x, const cuzk_word *y,
                         const cuzk_word *z) {
    cuzk_word word = {.value = cuzk_new_register(builder)};
    uint32_t first = 0, second = 0, negated = 0;
    for (unsigned i = 0; i < 32; i++) {
        const cuzk_bit a = x->bits[i], b = y->bits[i], c = z->bits[i];
        const cuzk_gate gate = op == CUZK_OP_WORD_XOR      ? cuzk_gate_xor(builder, a, b)
                               : op == CUZK_OP_WORD_CHOOSE ? cuzk_gate_choose(builder, a, b, c)
                                                           : cuzk_gate_majority(builder, a, b, c);
        word.bits[i] = gate.result;
        first |= (uint32_t)(gate.variables >= 1) << i;
        second |= (uint32_t)(gate.variables == 2) << i;
        negated |= (uint32_t)gate.result.negated << i;
    }
    const uint32_t operands[] = {word.value, first, negated, x->value, y->value, z->value, second};
    cuzk_emit(builder, op, operands, op == CUZK_OP_WORD_XOR ? 5 : op == CUZK_OP_WORD_CHOOSE ? 6 : 7);
    return word;
}

cuzk_word cuzk_word_xor(cuzk_builder *builder, const cuzk_word *x, const cuzk_word *y) {
    return bitwise(builder, CUZK_OP_WORD_XOR, x, y, y);
}

cuzk_word cuzk_word_choose(cuzk_builder *builder, const cuzk_word *x, const cuzk_word *y, const cuzk_word *z) {
    return bitwise(builder, CUZK_OP_WORD_CHOOSE, x, y, z);
}

cuzk_word cuzk_word_majority(cuzk_builder *builder, const cuzk_word *x, const cuzk_word *y, const cuzk_word *z) {
    return bitwise(builder, CUZK_OP_WORD_MAJORITY, x, y, z);
}

void cuzk_adder_flush(cuzk_builder *builder, cuzk_adder *adder) {
    if (!adder->result_count) return;
    for (unsigned k = 0; k < adder->addend_count; k++)
        for (unsigned i = 0; i < 32; i++)
            cuzk_add_bit(builder, CUZK_MATRIX_A, adder->addends[k].bits[i], 1, adder->addends[k].position + i);
    cuzk_add(builder, CUZK_MATRIX_B, CUZK_ONE, 1);
    cuzk_add_bits(builder, CUZK_MATRIX_C, adder->results, adder->result_count);
    cuzk_end_row(builder);
    adder->addend_count = adder->result_count = 0;
}

/* False unless every bit is constant. */
static bool sum_constants(uint32_t *sum, const cuzk_word *addends, unsigned count) {
    for (unsigned k = 0; k < count; k++) {
        for (unsigned i = 0; i < 32; i++) {
            if (!cuzk_bit_is_constant(addends[k].bits[i])) return false;
            *sum += (uint32_t)!addends[k].bits[i].negated << i;
        }
    }
    return true;
}

cuzk_word cuzk_word_sum(cuzk_builder *builder, cuzk_adder *adder, const cuzk_word *addends, unsigned count) {
    uint32_t constant = 0;
    if (sum_constants(&constant, addends, count)) return cuzk_word_constant(builder, constant);

    const unsigned length = 32 + cuzk_log2_up(count);
    cuzk_bit bits[64];
    cuzk_free_bits(builder, bits, length);
    if (adder->result_count + length > CUZK_ADDER_BITS) cuzk_adder_flush(builder, adder);

    cuzk_word word = {.value = cuzk_new_register(builder)};
    memcpy(word.bits, bits, sizeof word.bits);
    uint32_t operands[2 + CUZK_MAX_ADDENDS] = {word.value, length};
    for (unsigned k = 0; k < count; k++) {
        operands[2 + k] = addends[k].value;
        memcpy(adder->addends[adder->addend_count].bits, addends[k].bits, sizeof word.bits);
        adder->addends[adder->addend_count++].position = adder->result_count;
    }
    memcpy(adder->results + adder->result_count, bits, length * sizeof *bits);
    adder->result_count += length;
    cuzk_emit(builder, CUZK_OP_WORD_SUM, operands, 2 + count);
    return word;
}
