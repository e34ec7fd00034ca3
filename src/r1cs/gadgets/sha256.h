/* SHA-256 over field elements, as Filecoin hashes them: 32 little-endian bytes in, the low 254 bits of the digest out.
 */
#ifndef CUZK_R1CS_GADGETS_SHA256_H
#define CUZK_R1CS_GADGETS_SHA256_H

#include "r1cs/gadgets/wides.h"

/* 32 bytes of a message. Bit i is bit i % 8 of byte i / 8. */
typedef struct {
    cuzk_bit bits[256];
} cuzk_half_block;

/* New bits that spell a variable, by the row 0 0 = (their sum) - wide. */
void cuzk_half_block_of(cuzk_builder *builder, cuzk_half_block *half, cuzk_ref wide);

/* Hashes `count` halves, with the standard padding. Releases the registers. */
cuzk_ref cuzk_sha256_gadget(cuzk_builder *builder, const cuzk_half_block *const *message, unsigned count);

/* The parent of two nodes in a binary tree. */
cuzk_ref cuzk_sha256_pair(cuzk_builder *builder, cuzk_ref left, cuzk_ref right);

#endif
