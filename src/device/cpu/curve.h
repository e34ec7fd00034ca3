/* Points of either group, and scalars as signed digits. */
#ifndef CUZK_DEVICE_CPU_CURVE_H
#define CUZK_DEVICE_CPU_CURVE_H

#include "device/cpu/kernels.h"

/* All zero is the identity. */
typedef union {
    blst_p1 g1;
    blst_p2 g2;
} cuzk_jacobian;

cuzk_jacobian cuzk_jacobian_generator(cuzk_group group);
void cuzk_jacobian_add(cuzk_group group, cuzk_jacobian *sum, const cuzk_jacobian *addend);
void cuzk_jacobian_add_affine(cuzk_group group, cuzk_jacobian *sum, const void *addend);
void cuzk_jacobian_double(cuzk_group group, cuzk_jacobian *point);
void cuzk_jacobian_to_affine(cuzk_group group, void *out, const cuzk_jacobian *point);

void cuzk_affine_copy(cuzk_group group, void *out, const void *point, bool negate);

/* Starts to fetch a point that a later batch will use. */
static inline void cuzk_affine_prefetch(const void *point, size_t bytes) {
    for (size_t offset = 0; offset < bytes; offset += 64)
        __builtin_prefetch((const uint8_t *)point + offset, 0, 2);
    __builtin_prefetch((const uint8_t *)point + bytes - 1, 0, 2);
}

/* Adds up to CUZK_MAX_PAIRS pairs of any points: equal, opposite or the identity. It may reorder the pairs. */
void cuzk_add_pairs(const cuzk_kernels *kernels, cuzk_group group, cuzk_pair *pairs, size_t count, void *scratch);

/* A scalar as an integer of least magnitude, which is below 2^254, with its sign in bit 255. */
typedef blst_fr cuzk_signed_scalar;

/* Windows must cover this many bits, since the top one may take a carry. */
enum { CUZK_SCALAR_BITS = 255 };

/* From an integer below r, not in Montgomery form. */
cuzk_signed_scalar cuzk_signed_from_integer(blst_fr integer);
cuzk_signed_scalar cuzk_signed_from_fr(const cuzk_fr *value);

/* Booth's digit for the bits from `first` up to first + width <= CUZK_SCALAR_BITS: the window read as a signed number,
 * plus the bit below it. Its magnitude is at most 2^(width - 1), and it depends on no other window. */
static inline int32_t cuzk_signed_digit(const cuzk_signed_scalar *scalar, unsigned first, unsigned width) {
    uint64_t bits = scalar->l[0] << 1;
    if (first > 0) {
        const unsigned word = (first - 1) / 64, shift = (first - 1) % 64;
        bits = scalar->l[word] >> shift;
        if (shift + width >= 64) bits |= scalar->l[word + 1] << (64 - shift);
    }
    bits &= ((uint64_t)2 << width) - 1;
    const int32_t digit = (int32_t)((bits + 1) >> 1) - (int32_t)(bits & (uint64_t)1 << width);
    const int32_t sign = -(int32_t)(scalar->l[3] >> 63);
    return (digit ^ sign) - sign;
}

#endif
