/* Merkle paths. Siblings come leaf level first, and each level's in order without the path's own node. */
#ifndef CUZK_R1CS_GADGETS_MERKLE_H
#define CUZK_R1CS_GADGETS_MERKLE_H

#include "r1cs/gadgets/wides.h"

/* A Poseidon tree has levels of arity 8 as far as they fit, and then binary ones. A SHA-256 tree is binary. */
typedef struct {
    enum { CUZK_MERKLE_POSEIDON, CUZK_MERKLE_SHA256 } hash;
    unsigned index_bits; /* at most 32 */
} cuzk_merkle_tree;

/* The root above a leaf, given the bit variables of its index and consecutive wide variables for its siblings. */
cuzk_ref cuzk_merkle_root(cuzk_builder *builder, cuzk_merkle_tree tree, cuzk_ref leaf, const cuzk_bit *index,
                          cuzk_ref siblings);

/* The same, after making the siblings' variables from advice. */
cuzk_ref cuzk_merkle_root_at(cuzk_builder *builder, cuzk_merkle_tree tree, cuzk_ref leaf, const cuzk_bit *index,
                             cuzk_advice_address siblings);

/* The root above a leaf whose index, a uint32_t, is advice too, and becomes an input. Each level makes the variables
 * for its own part of the advice. */
cuzk_ref cuzk_merkle_root_public(cuzk_builder *builder, cuzk_merkle_tree tree, cuzk_ref leaf, cuzk_advice_address index,
                                 cuzk_advice_address siblings);

#endif
