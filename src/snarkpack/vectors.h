/* Arithmetic on vectors of affine points, in either group. */
#ifndef CUZK_SNARKPACK_VECTORS_H
#define CUZK_SNARKPACK_VECTORS_H

#include "base/pool.h"
#include "device/device.h"

/* out = addend + scalar * point. `addend` may be null, and `out` may be either input. */
void cuzk_point_multiply_add(cuzk_group group, void *out, const void *addend, const void *point, cuzk_fr scalar);

/* powers[i] = base^i */
void cuzk_fr_powers(cuzk_fr *powers, cuzk_fr base, size_t count);

typedef struct {
    cuzk_group group;
    void *points;
    cuzk_fr factor;
} cuzk_vector_step;

/* Multiplies point i of each vector by its factor^i. */
cuzk_status cuzk_vectors_scale(const cuzk_workers *workers, const cuzk_vector_step *vectors, size_t vector_count,
                               size_t length);

/* Adds to the first half of each vector its factor times its second half. */
cuzk_status cuzk_vectors_fold(const cuzk_workers *workers, const cuzk_vector_step *vectors, size_t vector_count,
                              size_t half);

typedef struct {
    cuzk_group group;
    void *out;
    const void *points;
    const cuzk_fr *scalars;
    size_t length; /* not 0 */
} cuzk_vector_sum;

/* Sets each `out` to the sum of scalars[i] * points[i]. */
cuzk_status cuzk_vectors_sum(const cuzk_workers *workers, const cuzk_vector_sum *sums, size_t sum_count);

#endif
