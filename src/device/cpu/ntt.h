/* Transforms between coefficients, in natural order, and values, in bit-reversed order.
 *
 * A polynomial modulo X^2m - w^2 splits into its remainders modulo X^m - w and X^m + w. Number the nodes of that tree
 * so that b has the children 2b and 2b + 1. Then node b has the same w at every depth: the product, over the bits j of
 * b, of the root of unity of order 2^(j + 2). Node 0 is X^n - 1 and node 1 is X^n + 1, so the coset costs no scaling.
 */
#ifndef CUZK_DEVICE_CPU_NTT_H
#define CUZK_DEVICE_CPU_NTT_H

#include "device/cpu/slices.h"

/* The roots of X^n - 1, or of X^n + 1. */
typedef enum { CUZK_ON_DOMAIN, CUZK_ON_COSET } cuzk_ntt_points;

enum { CUZK_MAX_LOG_NTT = 31 };

/* The most memory that a transform takes beside its values, on any number of threads. */
size_t cuzk_ntt_bytes(unsigned log_size);

cuzk_status cuzk_ntt_evaluate(const cuzk_operation *operation, cuzk_fr *values, unsigned log_size,
                              cuzk_ntt_points points);

/* The coefficients come out multiplied by 2^log_size. */
cuzk_status cuzk_ntt_interpolate(const cuzk_operation *operation, cuzk_fr *values, unsigned log_size,
                                 cuzk_ntt_points points);

/* Swaps natural and bit-reversed order. */
cuzk_status cuzk_ntt_reorder(const cuzk_operation *operation, cuzk_fr *values, unsigned log_size);

static inline size_t cuzk_reverse_bits(size_t index, unsigned bits) {
    uint32_t word = __builtin_bswap32((uint32_t)index);
    word = (word & 0x0f0f0f0f) << 4 | (word >> 4 & 0x0f0f0f0f);
    word = (word & 0x33333333) << 2 | (word >> 2 & 0x33333333);
    word = (word & 0x55555555) << 1 | (word >> 1 & 0x55555555);
    return (uint64_t)word >> (32 - bits);
}

#endif
