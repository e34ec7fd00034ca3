#include "r1cs/gadgets/merkle.h"

#include "r1cs/gadgets/poseidon.h"
#include "r1cs/gadgets/sha256.h"

/* The index bits of the level that starts at bit `first`. */
static unsigned level_bits(cuzk_merkle_tree tree, unsigned first) {
    return tree.hash == CUZK_MERKLE_POSEIDON && first + 3 <= tree.index_bits ? 3 : 1;
}

static unsigned level_siblings(cuzk_merkle_tree tree, unsigned first) {
    return (1u << level_bits(tree, first)) - 1;
}

/* Child p is sibling p - 1 if the node's slot is below p, the node if it is p, and sibling p if it is above. The low
 * two bits of the slot choose as if it lay in p's half; the top bit then says whether it does. */
static void order_eight(cuzk_builder *builder, cuzk_ref children[8], cuzk_ref node, const cuzk_bit slot[3],
                        cuzk_ref siblings) {
    const cuzk_ref low = slot[0].variable, middle = slot[1].variable, top = slot[2].variable;
    const cuzk_ref first = cuzk_bit_and(builder, cuzk_bit_not(slot[0]), cuzk_bit_not(slot[1]));
    const cuzk_ref last = cuzk_bit_and(builder, slot[0], slot[1]);
    for (unsigned p = 0; p < 8; p++) {
        const cuzk_ref below = siblings + p - 1, above = siblings + p;
        cuzk_ref near;
        if (p % 4 == 0)
            near = cuzk_select(builder, first, node, above);
        else if (p % 4 == 1)
            near = cuzk_select(builder, middle, above, cuzk_select(builder, low, node, below));
        else if (p % 4 == 2)
            near = cuzk_select(builder, middle, cuzk_select(builder, low, above, node), below);
        else
            near = cuzk_select(builder, last, node, below);
        children[p] = p < 4 ? cuzk_select(builder, top, above, near) : cuzk_select(builder, top, near, below);
    }
}

/* The parent of a node, at the level that starts at bit `first` of the index. */
static cuzk_ref climb(cuzk_builder *builder, cuzk_merkle_tree tree, cuzk_ref node, const cuzk_bit *index,
                      unsigned first, cuzk_ref siblings) {
    if (level_bits(tree, first) == 3) {
        cuzk_ref children[8];
        order_eight(builder, children, node, index + first, siblings);
        return cuzk_poseidon_gadget(builder, CUZK_POSEIDON_8, children);
    }
    const cuzk_ref left = cuzk_select(builder, index[first].variable, siblings, node);
    const cuzk_ref right = cuzk_select(builder, index[first].variable, node, siblings);
    return tree.hash == CUZK_MERKLE_SHA256 ? cuzk_sha256_pair(builder, left, right)
                                           : cuzk_poseidon_pair(builder, CUZK_POSEIDON_2, left, right);
}

cuzk_ref cuzk_merkle_root(cuzk_builder *builder, cuzk_merkle_tree tree, cuzk_ref leaf, const cuzk_bit *index,
                          cuzk_ref siblings) {
    cuzk_ref node = leaf;
    for (unsigned first = 0; first < tree.index_bits; first += level_bits(tree, first)) {
        node = climb(builder, tree, node, index, first, siblings);
        siblings += level_siblings(tree, first);
    }
    return node;
}

cuzk_ref cuzk_merkle_root_at(cuzk_builder *builder, cuzk_merkle_tree tree, cuzk_ref leaf, const cuzk_bit *index,
                             cuzk_advice_address siblings) {
    unsigned count = 0;
    for (unsigned first = 0; first < tree.index_bits; first += level_bits(tree, first))
        count += level_siblings(tree, first);
    return cuzk_merkle_root(builder, tree, leaf, index, cuzk_wides_of_advice(builder, siblings, count));
}

cuzk_ref cuzk_merkle_root_public(cuzk_builder *builder, cuzk_merkle_tree tree, cuzk_ref leaf, cuzk_advice_address index,
                                 cuzk_advice_address siblings) {
    cuzk_bit bits[32];
    cuzk_ref node = leaf;
    for (unsigned first = 0; first < tree.index_bits; first += level_bits(tree, first)) {
        const unsigned count = level_siblings(tree, first);
        cuzk_bits_of_advice(builder, bits + first, index, first, level_bits(tree, first));
        node = climb(builder, tree, node, bits, first, cuzk_wides_of_advice(builder, siblings, count));
        siblings += count * (cuzk_advice_address)sizeof(cuzk_fr);
    }
    cuzk_pack_input(builder, bits, tree.index_bits);
    return node;
}
