/* Gadgets over 32-bit words. Their rows go bit by bit, and their tape word by word. */
#ifndef CUZK_R1CS_GADGETS_WORDS_H
#define CUZK_R1CS_GADGETS_WORDS_H

#include "r1cs/gadgets/bits.h"

typedef struct {
    cuzk_bit bits[32]; /* lowest first */
    uint32_t value;    /* its register, until cuzk_release_registers */
} cuzk_word;

cuzk_word cuzk_word_of_bits(cuzk_builder *builder, const cuzk_bit bits[32]);
cuzk_word cuzk_word_constant(cuzk_builder *builder, uint32_t value);

/* Right, by 1 to 31 bits. */
cuzk_word cuzk_word_rotate(cuzk_builder *builder, const cuzk_word *x, unsigned by);
cuzk_word cuzk_word_shift(cuzk_builder *builder, const cuzk_word *x, unsigned by);

cuzk_word cuzk_word_xor(cuzk_builder *builder, const cuzk_word *x, const cuzk_word *y);
cuzk_word cuzk_word_choose(cuzk_builder *builder, const cuzk_word *x, const cuzk_word *y, const cuzk_word *z);
cuzk_word cuzk_word_majority(cuzk_builder *builder, const cuzk_word *x, const cuzk_word *y, const cuzk_word *z);

enum { CUZK_ADDER_BITS = 253, CUZK_MAX_ADDENDS = 8 };

/* Sums share a row, side by side, for as long as they fit in a field element. Start with one that is all zero. */
typedef struct {
    struct {
        cuzk_bit bits[32];
        unsigned position;
    } addends[CUZK_ADDER_BITS / 32 * CUZK_MAX_ADDENDS];
    unsigned addend_count;
    cuzk_bit results[CUZK_ADDER_BITS]; /* with their carries */
    unsigned result_count;
} cuzk_adder;

/* Adds 2 to CUZK_MAX_ADDENDS words, modulo 2^32. */
cuzk_word cuzk_word_sum(cuzk_builder *builder, cuzk_adder *adder, const cuzk_word *addends, unsigned count);

/* Emits the row of the sums that still lack one. */
void cuzk_adder_flush(cuzk_builder *builder, cuzk_adder *adder);

#endif
