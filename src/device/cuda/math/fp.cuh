// The base field, in Montgomery form with R = 2^384 = 9.84 p. Products are not reduced: inputs below a p and b p give
// an output below (1 + a b / 9.84) p. A value is "loose" if it is below 2p; the named operations keep values loose.
#pragma once

#include "device/cuda/math/carry.cuh"

namespace cuzk {

using Fp = Words<12>;

constexpr u64 fp_minus_inverse = 0x89f3fffcfffcfffd; // -1/p modulo 2^64

CUZK_INLINE constexpr Fp fp_modulus_times(u32 k) {
    Fp multiple = {{0xffffaaab, 0xb9feffff, 0xb153ffff, 0x1eabfffe, 0xf6b0f624, 0x6730d2a0, 0xf38512bf, 0x64774b84,
                    0x434bacd7, 0x4b1ba7b6, 0x397fe69a, 0x1a0111ea}};
    u64 carry = 0;
    for (int i = 0; i < 12; i++) {
        carry += u64{multiple[i]} * k;
        multiple[i] = static_cast<u32>(carry);
        carry >>= 32;
    }
    return multiple;
}

template <u32 K> CUZK_INLINE Fp times_p() {
    constexpr Fp multiple = fp_modulus_times(K);
    return multiple;
}

// R^2 mod p
CUZK_INLINE constexpr Fp fp_r_squared() {
    return {{0x1c341746, 0xf4df1f34, 0x09d104f1, 0x0a76e6a6, 0x4c95b6d5, 0x8de5476c, 0x939d83c0, 0x67eb88a9, 0xb519952d,
             0x9a793e85, 0x92cae3aa, 0x11988fe5}};
}

template <class Field> CUZK_INLINE Field one();

template <> CUZK_INLINE Fp one<Fp>() {
    return {{0x0002fffd, 0x76090000, 0xc40c0002, 0xebf4000b, 0x53c758ba, 0x5f489857, 0x70525745, 0x77ce5853, 0xa256ec6d,
             0x5c071a97, 0xfa80e493, 0x15f65ec3}};
}

// For a < 2K p, the same residue below K p.
template <u32 K> CUZK_INLINE Fp below(const Fp &a) {
    return reduce_once(a, times_p<K>());
}

// A running sum is split over two arrays, indexed by word position: one holds 64-bit pairs that start at even positions
// and the other at odd ones, so that each product lands on a register pair. In row i, `even` is the array with a pair
// that starts at i. Adds (the words of a from `from` up) times b times 2^(32 i). All the multiplicands of one sum, p
// included, must add up to less than 2^384.
//
// Even and odd accumulators are the technique of Emmart, Luitjens, Weems and Woolley ("Optimizing modular
// multiplication for NVIDIA's Maxwell GPUs", 2016), which sppark and the ZPrize entries use too.
CUZK_INLINE void add_row(u32 *even, u32 *odd, int i, const Fp &a, u32 b, int from = 0, bool carry_in = false) {
    const int first_odd = from | 1, first_even = (from + 1) & ~1;
    UNROLL
    for (int j = 1; j < 12; j += 2)
        if (j >= first_odd) multiply_add(odd[i + j], odd[i + j + 1], a[j], b, j > first_odd || carry_in);
    UNROLL
    for (int j = 0; j < 12; j += 2)
        if (j >= first_even) multiply_add(even[i + j], even[i + j + 1], a[j], b, j > first_even);
    if (first_even < 12) odd[i + 12] = addc(odd[i + 12], 0);
}

// The sum of the rows that product_row(even, odd, i) adds, divided by R.
template <class ProductRow> CUZK_INLINE Fp montgomery(ProductRow product_row) {
    u32 halves[2][24] = {};
    UNROLL
    for (int i = 0; i < 12; i++) {
        u32 *even = halves[i & 1], *odd = halves[~i & 1];
        product_row(even, odd, i);
        if (i) even[i] = add_cc(even[i], odd[i]); // its carry enters the odd chain at word i + 1
        add_row(even, odd, i, times_p<1>(), even[i] * static_cast<u32>(fp_minus_inverse), 0, i > 0);
    }
    Fp upper[2];
    UNROLL
    for (int i = 0; i < 24; i++)
        upper[i / 12][i % 12] = halves[i / 12][12 + i % 12];
    return upper[0] + upper[1];
}

// a < 8.8p
CUZK_INLINE Fp mul(const Fp &a, const Fp &b) {
    return montgomery([&](u32 *even, u32 *odd, int i) { add_row(even, odd, i, a, b[i]); });
}

// a b + c d with one reduction; a + c < 8.8p
CUZK_INLINE Fp mul_sum(const Fp &a, const Fp &b, const Fp &c, const Fp &d) {
    return montgomery([&](u32 *even, u32 *odd, int i) {
        add_row(even, odd, i, a, b[i]);
        add_row(even, odd, i, c, d[i]);
    });
}

// Row i of a square multiplies a[i] by a[i] plus twice the words above it.
CUZK_INLINE void add_square_row(u32 *even, u32 *odd, int i, const Fp &a, Fp twice) {
    twice[i] = a[i];
    if (i < 11) twice[i + 1] &= ~1u;
    add_row(even, odd, i, twice, a[i], i);
}

// a < 4.4p
CUZK_INLINE Fp sqr(const Fp &a) {
    const Fp twice = a + a;
    return montgomery([&](u32 *even, u32 *odd, int i) { add_square_row(even, odd, i, a, twice); });
}

// a b + c^2 with one reduction; a + 2c < 8.8p
CUZK_INLINE Fp mul_plus_square(const Fp &a, const Fp &b, const Fp &c) {
    const Fp twice = c + c;
    return montgomery([&](u32 *even, u32 *odd, int i) {
        add_row(even, odd, i, a, b[i]);
        add_square_row(even, odd, i, c, twice);
    });
}

CUZK_INLINE Fp add(const Fp &a, const Fp &b) {
    return below<2>(a + b);
}

CUZK_INLINE Fp sub(const Fp &a, const Fp &b) {
    return subtract_modulo(a, b, times_p<2>());
}

// Cheaper, for a and b of at most p. The result is at most 2p.
CUZK_INLINE Fp sub_reduced(const Fp &a, const Fp &b) {
    return a + times_p<1>() - b;
}

// a b - c d
CUZK_INLINE Fp mul_difference(const Fp &a, const Fp &b, const Fp &c, const Fp &d) {
    return mul_sum(a, b, times_p<2>() - c, d);
}

// -a if `negate`, for a <= p; the result is at most p.
CUZK_INLINE Fp negate_if(bool negate, const Fp &a) {
    return pick(negate, times_p<1>() - a, a);
}

CUZK_INLINE Fp canonical(const Fp &a) {
    return below<1>(a);
}

// a - b - c, canonical, for b and c of at most p.
CUZK_INLINE Fp sub_both(const Fp &a, const Fp &b, const Fp &c) {
    return canonical(below<2>(a + times_p<2>() - b - c));
}

} // namespace cuzk
