/* Two ways to open a tree of a billion leaves without building it. */
#ifndef CUZK_FILECOIN_SAMPLING_TREES_H
#define CUZK_FILECOIN_SAMPLING_TREES_H

#include "base/pool.h"
#include "filecoin/opening.h"
#include "filecoin/sampling/random.h"

/* A sparse Poseidon tree has chosen leaves and random siblings, so it serves where the challenges do not depend on
 * its root. The openings come with their index and leaf, equal where the index is; this fills in the rest, returns
 * the root, and leaves the list sorted. */
cuzk_fr cuzk_sparse_tree(cuzk_opening **openings, size_t count, cuzk_tree_shape shape, cuzk_sample_random *random);

/* A pooled tree is whole, so any leaf can be opened once the root is known. But each depth has few distinct nodes,
 * whose children are drawn from the pool below. The top `region_bits` of an index name a region with pools of its own.
 * Depths count in bits from the root, so trees of either arity can share a layout and then share their leaves' places.
 */
enum { CUZK_POOL_BITS = 2, CUZK_MAX_REGION_BITS = 10, CUZK_MAX_POOLED = 1 << (CUZK_MAX_REGION_BITS + CUZK_POOL_BITS) };

typedef struct {
    unsigned log_nodes, region_bits;
    uint16_t children[CUZK_MAX_LEVELS][CUZK_MAX_POOLED][2]; /* by depth and place: their places in the next depth */
} cuzk_pooled_layout;

typedef struct {
    const cuzk_pooled_layout *layout;
    cuzk_tree_shape shape; /* hashed with Poseidon if it has octal levels, and else with SHA-256 */
    cuzk_fr nodes[CUZK_MAX_LEVELS + 1][CUZK_MAX_POOLED]; /* by level and place; the leaves are level 0 */
} cuzk_pooled_tree;

void cuzk_pooled_layout_draw(cuzk_pooled_layout *layout, cuzk_size size, unsigned region_bits,
                             cuzk_sample_random *random);

/* The distinct leaves. That at place i is in region i >> CUZK_POOL_BITS. */
static inline size_t cuzk_pooled_leaves(const cuzk_pooled_layout *layout) {
    return (size_t)1 << (layout->region_bits + CUZK_POOL_BITS);
}

/* Hashes a tree that has its layout, shape and leaves. */
cuzk_status cuzk_pooled_tree_hash(const cuzk_workers *workers, cuzk_pooled_tree *tree);

/* Gives a tree random leaves and hashes it. */
cuzk_status cuzk_pooled_tree_draw(const cuzk_workers *workers, cuzk_pooled_tree *tree, const cuzk_pooled_layout *layout,
                                  cuzk_tree_shape shape, cuzk_sample_random *random);

static inline cuzk_fr cuzk_pooled_root(const cuzk_pooled_tree *tree) {
    return tree->nodes[cuzk_tree_levels(tree->shape)][0];
}

/* A level's node, counted from the left in the whole tree. */
cuzk_fr cuzk_pooled_node(const cuzk_pooled_tree *tree, unsigned level, uint32_t position);

void cuzk_pooled_open(const cuzk_pooled_tree *tree, cuzk_opening *opening, uint32_t index);

#endif
