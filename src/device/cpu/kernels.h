/* The two inner loops of the CPU back end. Every sum and every generator multiple is made of batches of affine
 * additions, and every transform of tiles, so an instruction set has to supply only these. */
#ifndef CUZK_DEVICE_CPU_KERNELS_H
#define CUZK_DEVICE_CPU_KERNELS_H

#include "device/device.h"

/* *sum += *addend, or -= with `negate`. In a batch, no pair's sum is read or written by another pair. */
typedef struct {
    void *sum;
    const void *addend;
    uint32_t negate;
    uint32_t tag; /* the caller's */
} cuzk_pair;

enum {
    CUZK_MAX_PAIRS = 1024, /* that share one inversion */
    CUZK_PAIR_SCRATCH_BYTES = CUZK_MAX_PAIRS * 192,
    CUZK_MAX_TILE_LANES = 8,
    CUZK_MAX_TILE_LEVELS = 9,
    CUZK_TILE_SCRATCH_BYTES = 768 << CUZK_MAX_TILE_LEVELS,
};

/* One transform of 2^levels points in each lane. Lanes that coincide must have the same twiddles. */
typedef struct {
    cuzk_fr *values;
    size_t row_stride, lane_stride;
    unsigned levels;
} cuzk_tile;

/* At level l, block j of a lane has the twiddle first[l][lane] * factors[j]. */
typedef struct {
    cuzk_fr first[CUZK_MAX_TILE_LEVELS][CUZK_MAX_TILE_LANES];
    const cuzk_fr *factors;
} cuzk_tile_twiddles;

/* All scratch memory is aligned to 64 bytes. */
typedef struct {
    const char *name;

    /* By group. The two points of a pair differ in x, and neither is the identity. */
    void (*add_pairs[2])(const cuzk_pair *pairs, size_t count, void *scratch);

    unsigned tile_lanes;
    /* Leaves the twiddles in `scratch`, for any number of tiles. */
    void (*set_twiddles)(void *scratch, const cuzk_tile_twiddles *twiddles, unsigned levels);
    /* From level 0 on, the halves (a, b) of each block become (a + wb, a - wb). */
    void (*split_tile)(void *scratch, const cuzk_tile *tile);
    /* From the last level back, they become (a + b, w(a - b)). */
    void (*join_tile)(void *scratch, const cuzk_tile *tile);
} cuzk_kernels;

/* On blst alone. Its additions also take pairs whose result is a doubling. */
extern const cuzk_kernels cuzk_portable_kernels;

/* Null where the processor lacks the instructions. */
const cuzk_kernels *cuzk_ifma_kernels(void);
const cuzk_kernels *cuzk_fma_kernels(void);

/* cuzk_cpu_open, with the kernels given. */
cuzk_status cuzk_cpu_open_with(cuzk_device **device, const cuzk_device_options *options, const cuzk_kernels *kernels);

#endif
