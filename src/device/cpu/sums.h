/* Sums of many points, by buckets. */
#ifndef CUZK_DEVICE_CPU_SUMS_H
#define CUZK_DEVICE_CPU_SUMS_H

#include "device/cpu/curve.h"
#include "device/cpu/slices.h"

typedef struct {
    cuzk_group group;
    const void *points;
    size_t count;
} cuzk_bases;

/* Bits `first` up to first + width of every point's multiplier. */
typedef struct {
    unsigned first, width;
} cuzk_window;

/* Each point has a multiplier of `bits` bits, which is read a window at a time. */
typedef struct {
    unsigned bits;
    bool is_signed; /* a digit's magnitude is then at most 2^(width - 1); else it is below 2^width */
    void (*read_digits)(const void *context, int32_t *digits, cuzk_window window, size_t first, size_t count);
    const void *context;
} cuzk_multipliers;

/* The most memory that a sum of `count` points takes, on any number of threads. */
size_t cuzk_sum_bytes(size_t count);

/* sums[j] is the sum of the points whose digits have bit j, each with its digit's sign. */
cuzk_status cuzk_sum_by_bit(const cuzk_operation *operation, cuzk_jacobian *sums, cuzk_bases bases,
                            cuzk_multipliers multipliers);

cuzk_status cuzk_sum_multiples(const cuzk_operation *operation, cuzk_jacobian *sum, cuzk_bases bases,
                               const cuzk_signed_scalar *scalars);

#endif
