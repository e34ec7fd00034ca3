/* The Merkle trees of a sector, and the opening of one leaf. */
#ifndef CUZK_FILECOIN_OPENING_H
#define CUZK_FILECOIN_OPENING_H

#include "crypto/field.h"
#include "filecoin/circuit_id.h"

enum { CUZK_MAX_LEVELS = 31, CUZK_MAX_SIBLINGS = 10 * 7 + 1 };

/* Levels count from the leaves: first those of arity 8, then those of arity 2. */
typedef struct {
    unsigned octal_levels, binary_levels;
    unsigned upper_levels; /* how many of the last levels an encoding lists apart, as its sub and top paths */
} cuzk_tree_shape;

/* A sector has 2^this nodes of 32 bytes. */
static inline unsigned cuzk_log_nodes(cuzk_size size) {
    return (const uint8_t[CUZK_SIZES]){6, 18, 24, 30, 31}[size];
}

/* The SHA-256 tree over the data. */
static inline cuzk_tree_shape cuzk_data_tree(cuzk_size size) {
    return (cuzk_tree_shape){.binary_levels = cuzk_log_nodes(size)};
}

/* The Poseidon trees over a replica and over its columns. */
static inline cuzk_tree_shape cuzk_replica_tree(cuzk_size size) {
    const unsigned bits = cuzk_log_nodes(size);
    return (cuzk_tree_shape){bits / 3, bits % 3, size >= CUZK_SIZE_32G ? size - CUZK_SIZE_512M : 0};
}

static inline unsigned cuzk_tree_levels(cuzk_tree_shape tree) {
    return tree.octal_levels + tree.binary_levels;
}

static inline unsigned cuzk_tree_arity(cuzk_tree_shape tree, unsigned level) {
    return level < tree.octal_levels ? 8 : 2;
}

/* The length of the encoded path that starts at `level`, or 0 if none does. */
static inline unsigned cuzk_tree_path_from(cuzk_tree_shape tree, unsigned level) {
    const unsigned base_levels = cuzk_tree_levels(tree) - tree.upper_levels;
    return level == 0 ? base_levels : level >= base_levels;
}

/* The bits of a leaf's index that the levels below `level` use. */
static inline unsigned cuzk_tree_bits_below(cuzk_tree_shape tree, unsigned level) {
    return level + 2 * (level < tree.octal_levels ? level : tree.octal_levels);
}

/* Where the siblings of `level` start in an opening. */
static inline unsigned cuzk_tree_siblings_below(cuzk_tree_shape tree, unsigned level) {
    return level + 6 * (level < tree.octal_levels ? level : tree.octal_levels);
}

/* Which child the path of leaf `index` is at `level`. */
static inline unsigned cuzk_tree_slot(cuzk_tree_shape tree, uint32_t index, unsigned level) {
    return index >> cuzk_tree_bits_below(tree, level) & (cuzk_tree_arity(tree, level) - 1);
}

/* As a request states it: nothing here says that the path hashes to the root. */
typedef struct {
    cuzk_fr leaf, root;
    cuzk_fr siblings[CUZK_MAX_SIBLINGS]; /* leaf level first; each level's in order, without the path's own slot */
    uint32_t index;
} cuzk_opening;

/* Fails unless it opens `node` and states `root`. */
cuzk_status cuzk_opening_check(const cuzk_opening *opening, uint32_t node, cuzk_fr root, const char *root_name);

#endif
