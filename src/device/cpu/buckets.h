/* One thread's buckets of affine points. A point that meets another in its bucket leaves with it for the next batch
 * of additions, and their sum comes back as a new arrival. So pairs never conflict, however uneven the buckets are. */
#ifndef CUZK_DEVICE_CPU_BUCKETS_H
#define CUZK_DEVICE_CPU_BUCKETS_H

#include "device/cpu/curve.h"

typedef struct cuzk_buckets cuzk_buckets;

/* A multiple of 64. */
size_t cuzk_buckets_bytes(cuzk_group group, size_t capacity);

/* Lays empty buckets, numbered below `capacity`, over zeroed memory that is aligned to 64 bytes. */
cuzk_buckets *cuzk_buckets_at(void *memory, const cuzk_kernels *kernels, cuzk_group group, size_t capacity);

/* Adds each point to the bucket |digit|, with the digit's sign; 0 skips it. Points are read until the next fold. */
void cuzk_buckets_add(cuzk_buckets *buckets, const void *points, const int32_t *digits, size_t count);

/* Works toward one sum for each bit j: that of the buckets whose number has bit j. A bucket goes both to the sum of its
 * top bit and to the bucket of its other bits, which makes two additions for each. Call it for falling ranges of
 * buckets, from the last that is in use down to 1. */
void cuzk_buckets_fold(cuzk_buckets *buckets, size_t first, size_t end);

/* After the folds, adds the sum for bit j to sums[j], and leaves the buckets empty. */
void cuzk_buckets_collect(cuzk_buckets *buckets, cuzk_jacobian *sums, unsigned bits);

#endif
