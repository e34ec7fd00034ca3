/* Gadgets over full-size variables. */
#ifndef CUZK_R1CS_GADGETS_WIDES_H
#define CUZK_R1CS_GADGETS_WIDES_H

#include "r1cs/gadgets/bits.h"

enum { CUZK_FIELD_BITS = 255 };

/* `count` new variables with the values of the cuzk_fr array at an address. Returns the first. */
cuzk_ref cuzk_wides_of_advice(cuzk_builder *builder, cuzk_advice_address address, unsigned count);

/* One such variable, with a new input that equals it. */
cuzk_ref cuzk_public_advice(cuzk_builder *builder, cuzk_advice_address address);

/* Ends the open row, whose A is complete, with the variable `factor` as B and a new variable as C. */
cuzk_ref cuzk_define(cuzk_builder *builder, cuzk_ref factor);

cuzk_ref cuzk_product(cuzk_builder *builder, cuzk_ref a, cuzk_ref b);
cuzk_ref cuzk_sum(cuzk_builder *builder, const cuzk_ref *addends, unsigned count);

/* A new auxiliary, or a new input, for the integer that fewer than CUZK_FIELD_BITS bits spell, lowest first. */
cuzk_ref cuzk_pack(cuzk_builder *builder, const cuzk_bit *bits, unsigned count);
void cuzk_pack_input(cuzk_builder *builder, const cuzk_bit *bits, unsigned count);

/* New bits that spell a variable, which must fit in them, by the row (their sum) 1 = wide. */
void cuzk_unpack(cuzk_builder *builder, cuzk_bit *bits, cuzk_ref wide, unsigned count);

/* `condition` is a bit variable. */
cuzk_ref cuzk_select(cuzk_builder *builder, cuzk_ref condition, cuzk_ref if_set, cuzk_ref if_clear);

/* choices[the integer that `count` bit variables spell]. Overwrites the choices. */
cuzk_ref cuzk_select_among(cuzk_builder *builder, cuzk_ref *choices, const cuzk_bit *index, unsigned count);

/* The row a 1 = b, with the assertion that tells why it is broken. */
void cuzk_require_equal(cuzk_builder *builder, cuzk_ref a, cuzk_ref b, cuzk_label fault);

/* Only an assertion: the advice states a value that the circuit computes for itself. */
void cuzk_expect_advice(cuzk_builder *builder, cuzk_ref wide, cuzk_advice_address address, cuzk_label fault);

#endif
