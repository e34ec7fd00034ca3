#include "r1cs/gadgets/wides.h"

enum { A = CUZK_MATRIX_A, B = CUZK_MATRIX_B, C = CUZK_MATRIX_C };

/* Ends the open row with the terms b and c. */
static uint32_t end_with(cuzk_builder *builder, cuzk_ref b, cuzk_ref c) {
    cuzk_add(builder, B, b, 1);
    cuzk_add(builder, C, c, 1);
    return cuzk_end_row(builder);
}

static void equal_row(cuzk_builder *builder, cuzk_ref a, cuzk_ref c) {
    cuzk_add(builder, A, a, 1);
    end_with(builder, CUZK_ONE, c);
}

cuzk_ref cuzk_wides_of_advice(cuzk_builder *builder, cuzk_advice_address address, unsigned count) {
    cuzk_ref first = CUZK_ONE;
    for (unsigned i = 0; i < count; i++) {
        const cuzk_ref wide = cuzk_new_wide(builder);
        CUZK_EMIT(builder, CUZK_OP_ADVICE, wide, address + i * (cuzk_advice_address)sizeof(cuzk_fr));
        if (i == 0) first = wide;
    }
    return first;
}

cuzk_ref cuzk_public_advice(cuzk_builder *builder, cuzk_advice_address address) {
    const cuzk_ref wide = cuzk_wides_of_advice(builder, address, 1), input = cuzk_new_input(builder);
    equal_row(builder, input, wide);
    CUZK_EMIT(builder, CUZK_OP_COPY, input, wide);
    return wide;
}

static cuzk_ref define_as(cuzk_builder *builder, cuzk_ref factor, cuzk_ref result) {
    const uint32_t row = end_with(builder, factor, result);
    CUZK_EMIT(builder, CUZK_OP_PRODUCT, result, row);
    return result;
}

cuzk_ref cuzk_define(cuzk_builder *builder, cuzk_ref factor) {
    return define_as(builder, factor, cuzk_new_wide(builder));
}

cuzk_ref cuzk_product(cuzk_builder *builder, cuzk_ref a, cuzk_ref b) {
    cuzk_add(builder, A, a, 1);
    return cuzk_define(builder, b);
}

cuzk_ref cuzk_sum(cuzk_builder *builder, const cuzk_ref *addends, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        cuzk_add(builder, A, addends[i], 1);
    return cuzk_define(builder, CUZK_ONE);
}

cuzk_ref cuzk_pack(cuzk_builder *builder, const cuzk_bit *bits, unsigned count) {
    cuzk_add_bits(builder, A, bits, count);
    return cuzk_define(builder, CUZK_ONE);
}

void cuzk_pack_input(cuzk_builder *builder, const cuzk_bit *bits, unsigned count) {
    cuzk_add_bits(builder, A, bits, count);
    define_as(builder, CUZK_ONE, cuzk_new_input(builder));
}

void cuzk_unpack(cuzk_builder *builder, cuzk_bit *bits, cuzk_ref wide, unsigned count) {
    cuzk_bits_of_wide(builder, bits, wide, count);
    cuzk_add_bits(builder, A, bits, count);
    end_with(builder, CUZK_ONE, wide);
}

/* (if_clear - if_set) condition = if_clear - selected */
cuzk_ref cuzk_select(cuzk_builder *builder, cuzk_ref condition, cuzk_ref if_set, cuzk_ref if_clear) {
    const cuzk_ref selected = cuzk_new_wide(builder);
    cuzk_add(builder, A, if_clear, 1);
    cuzk_add(builder, A, if_set, -1);
    cuzk_add(builder, C, selected, -1);
    end_with(builder, condition, if_clear);
    CUZK_EMIT(builder, CUZK_OP_SELECT, selected, condition, if_set, if_clear);
    return selected;
}

/* Each bit, from the highest, halves the choices. */
cuzk_ref cuzk_select_among(cuzk_builder *builder, cuzk_ref *choices, const cuzk_bit *index, unsigned count) {
    while (count--)
        for (unsigned i = 0, half = 1u << count; i < half; i++)
            choices[i] = cuzk_select(builder, index[count].variable, choices[half + i], choices[i]);
    return choices[0];
}

void cuzk_require_equal(cuzk_builder *builder, cuzk_ref a, cuzk_ref b, cuzk_label fault) {
    equal_row(builder, a, b);
    CUZK_EMIT(builder, CUZK_OP_ASSERT_EQUAL, fault.offset, a, b);
}

void cuzk_expect_advice(cuzk_builder *builder, cuzk_ref wide, cuzk_advice_address address, cuzk_label fault) {
    CUZK_EMIT(builder, CUZK_OP_ASSERT_ADVICE, fault.offset, wide, address);
}
