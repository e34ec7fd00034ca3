#include "filecoin/sampling/trees.h"

#include "base/numbers.h"
#include "crypto/poseidon.h"

#include <stdlib.h>

enum { MAX_ARITY = 8, POOL = 1 << CUZK_POOL_BITS, NODES_PER_TASK = 128 };

static void keep_siblings(cuzk_opening *opening, cuzk_tree_shape shape, unsigned level, const cuzk_fr *children) {
    cuzk_fr *sibling = opening->siblings + cuzk_tree_siblings_below(shape, level);
    for (unsigned slot = 0; slot < cuzk_tree_arity(shape, level); slot++)
        if (slot != cuzk_tree_slot(shape, opening->index, level)) *sibling++ = children[slot];
}

static int by_index(const void *a, const void *b) {
    const uint32_t left = (*(cuzk_opening *const *)a)->index, right = (*(cuzk_opening *const *)b)->index;
    return (left > right) - (left < right);
}

/* Each opening's root holds its path's node at the level reached. */
cuzk_fr cuzk_sparse_tree(cuzk_opening **openings, size_t count, cuzk_tree_shape shape, cuzk_sample_random *random) {
    qsort(openings, count, sizeof(cuzk_opening *), by_index);
    for (size_t i = 0; i < count; i++)
        openings[i]->root = openings[i]->leaf;
    for (unsigned level = 0; level < cuzk_tree_levels(shape); level++) {
        const unsigned arity = cuzk_tree_arity(shape, level), shift = cuzk_tree_bits_below(shape, level + 1);
        for (size_t first = 0, end = 0; first < count;) {
            cuzk_fr children[MAX_ARITY];
            for (unsigned slot = 0; slot < arity; slot++)
                children[slot] = cuzk_sample_random_field(random);
            for (; end < count && openings[end]->index >> shift == openings[first]->index >> shift; end++)
                children[cuzk_tree_slot(shape, openings[end]->index, level)] = openings[end]->root;
            const cuzk_fr parent = cuzk_poseidon_hash(cuzk_poseidon_merkle(arity), children);
            for (; first < end; first++) {
                keep_siblings(openings[first], shape, level, children);
                openings[first]->root = parent;
            }
        }
    }
    return openings[0]->root;
}

static size_t places_at(const cuzk_pooled_layout *layout, unsigned depth) {
    return (size_t)1 << cuzk_min(depth, layout->region_bits + CUZK_POOL_BITS);
}

void cuzk_pooled_layout_draw(cuzk_pooled_layout *layout, cuzk_size size, unsigned region_bits,
                             cuzk_sample_random *random) {
    layout->log_nodes = cuzk_log_nodes(size);
    layout->region_bits = region_bits;
    for (unsigned depth = 0; depth < layout->log_nodes; depth++) {
        for (size_t place = 0; place < places_at(layout, depth); place++) {
            size_t left = 2 * place, right = left + 1;
            if (places_at(layout, depth + 1) == places_at(layout, depth)) {
                /* Two different nodes of the region's pool, so that a mistake of order shows. */
                const uint64_t pair = cuzk_sample_random_below(random, POOL * (POOL - 1));
                left = place / POOL * POOL + pair % POOL;
                right = left ^ (1 + pair / POOL);
            }
            layout->children[depth][place][0] = (uint16_t)left;
            layout->children[depth][place][1] = (uint16_t)right;
        }
    }
}

/* Goes down to depth `end` by the low bits of `turns`, the highest first. */
static size_t descend(const cuzk_pooled_layout *layout, unsigned depth, unsigned end, size_t place, uint32_t turns) {
    for (; depth < end; depth++)
        /* NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): no tree is deeper than 31 */
        place = layout->children[depth][place][turns >> (end - 1 - depth) & 1];
    return place;
}

static unsigned depth_of(const cuzk_pooled_tree *tree, unsigned level) {
    return tree->layout->log_nodes - cuzk_tree_bits_below(tree->shape, level);
}

/* The nodes of `level` under one place of the level above. */
static void gather(cuzk_fr *children, const cuzk_pooled_tree *tree, unsigned level, size_t parent) {
    const unsigned depth = depth_of(tree, level + 1), end = depth_of(tree, level);
    for (unsigned slot = 0; slot < cuzk_tree_arity(tree->shape, level); slot++)
        children[slot] = tree->nodes[level][descend(tree->layout, depth, end, parent, slot)];
}

static cuzk_fr hash_children(cuzk_tree_shape shape, unsigned level, const cuzk_fr *children) {
    if (shape.octal_levels) return cuzk_poseidon_hash(cuzk_poseidon_merkle(cuzk_tree_arity(shape, level)), children);
    uint8_t pair[64], digest[32];
    cuzk_fr_to_bytes(pair, children[0]);
    cuzk_fr_to_bytes(pair + 32, children[1]);
    blst_sha256(digest, pair, sizeof pair);
    return cuzk_fr_from_digest(digest);
}

typedef struct {
    cuzk_pooled_tree *tree;
    unsigned level; /* of the children */
    size_t parents;
} level_job;

static cuzk_status hash_parents(void *context, size_t task) {
    const level_job *job = context;
    for (size_t place = task * NODES_PER_TASK; place < cuzk_min(job->parents, (task + 1) * NODES_PER_TASK); place++) {
        cuzk_fr children[MAX_ARITY] = {0};
        gather(children, job->tree, job->level, place);
        job->tree->nodes[job->level + 1][place] = hash_children(job->tree->shape, job->level, children);
    }
    return CUZK_OK;
}

cuzk_status cuzk_pooled_tree_hash(const cuzk_workers *workers, cuzk_pooled_tree *tree) {
    for (unsigned level = 0; level < cuzk_tree_levels(tree->shape); level++) {
        level_job job = {tree, level, places_at(tree->layout, depth_of(tree, level + 1))};
        CUZK_TRY(cuzk_parallel(workers, cuzk_div_up(job.parents, NODES_PER_TASK), hash_parents, &job));
    }
    return CUZK_OK;
}

cuzk_status cuzk_pooled_tree_draw(const cuzk_workers *workers, cuzk_pooled_tree *tree, const cuzk_pooled_layout *layout,
                                  cuzk_tree_shape shape, cuzk_sample_random *random) {
    tree->layout = layout;
    tree->shape = shape;
    for (size_t place = 0; place < cuzk_pooled_leaves(layout); place++)
        tree->nodes[0][place] = cuzk_sample_random_field(random);
    return cuzk_pooled_tree_hash(workers, tree);
}

static size_t place_of(const cuzk_pooled_tree *tree, unsigned level, uint32_t position) {
    return descend(tree->layout, 0, depth_of(tree, level), 0, position);
}

cuzk_fr cuzk_pooled_node(const cuzk_pooled_tree *tree, unsigned level, uint32_t position) {
    return tree->nodes[level][place_of(tree, level, position)];
}

void cuzk_pooled_open(const cuzk_pooled_tree *tree, cuzk_opening *opening, uint32_t index) {
    opening->index = index;
    opening->leaf = cuzk_pooled_node(tree, 0, index);
    opening->root = cuzk_pooled_root(tree);
    for (unsigned level = 0; level < cuzk_tree_levels(tree->shape); level++) {
        cuzk_fr children[MAX_ARITY] = {0};
        gather(children, tree, level, place_of(tree, level + 1, index >> cuzk_tree_bits_below(tree->shape, level + 1)));
        keep_siblings(opening, tree->shape, level, children);
    }
}
