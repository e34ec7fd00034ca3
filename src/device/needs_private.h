/* The parts of a GPU's needs by which it divides its memory. */
#ifndef CUZK_DEVICE_NEEDS_PRIVATE_H
#define CUZK_DEVICE_NEEDS_PRIVATE_H

#include "device/needs.h"

enum {
    CUZK_VRAM_ALIGNMENT = 256,           /* of every array */
    CUZK_MOST_SHORT_TERMS = 8,           /* a row with more is also listed among the long ones */
    CUZK_LEAST_SCRATCH_BYTES = 16 << 20, /* any sum works in this, in short chunks */
};

/* What the rows take to read a witness in one piece. */
uint64_t cuzk_whole_witness_bytes(const cuzk_key_shape *shape);

/* The scratch memory beyond which a sum of so many points gets no faster. */
uint64_t cuzk_sum_scratch_bytes(uint64_t points, bool batch_affine);

/* Whether the lists of bits are the longer ones. The longer list of a query is summed first, since the pass over the
 * file that it needs then leaves the shorter in memory. */
static inline bool cuzk_bits_lead(const cuzk_key_shape *shape) {
    return shape->slots[CUZK_SLOTS_BIT] > shape->slots[CUZK_SLOTS_WIDE];
}

/* What the least workspace has for summing bits beside the quotients; 0 unless they lead. */
uint64_t cuzk_side_scratch_bytes(const cuzk_key_shape *shape);

#endif
