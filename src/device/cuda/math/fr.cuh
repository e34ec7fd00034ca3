// The scalar field, in Montgomery form with R = 2^256 and fully reduced: the same bytes as a cuzk_fr.
#pragma once

#include "device/cuda/math/carry.cuh"

namespace cuzk {

using Fr = Words<8>;

CUZK_INLINE constexpr Fr fr_modulus() {
    return {{0x00000001, 0xffffffff, 0xfffe5bfe, 0x53bda402, 0x09a1d805, 0x3339d808, 0x299d7d48, 0x73eda753}};
}

CUZK_INLINE Fr add(const Fr &a, const Fr &b) {
    return reduce_once(a + b, fr_modulus());
}

CUZK_INLINE Fr sub(const Fr &a, const Fr &b) {
    return subtract_modulo(a, b, fr_modulus());
}

// A running sum is split over two arrays, as in fp.cuh. Adds a b to the sum that starts at even[0], and clears the
// flag.
CUZK_INLINE void add_fr_row(u32 *even, u32 *odd, const Fr &a, u32 b) {
    UNROLL
    for (int j = 1; j < 8; j += 2)
        multiply_add(odd[j], odd[j + 1], a[j], b, j > 1);
    UNROLL
    for (int j = 0; j < 8; j += 2)
        multiply_add(even[j], even[j + 1], a[j], b, j > 0);
    // This top word never carries out. Passing the flag on all the same keeps ptxas from adding on the multiplier.
    odd[8] = addc_cc(odd[8], 0);
}

// Clears the sum's lowest word q by adding q (R - r), and returns q. The low two words of R - r are 2^32 - 1 and 0, so
// they only move q one place up.
CUZK_INLINE u32 clear_lowest_word(u32 *even, u32 *odd) {
    constexpr Fr r = fr_modulus();
    const u32 q = addc_cc(even[0], odd[0]);
    even[1] = addc_cc(even[1], q);
    UNROLL
    for (int j = 2; j < 8; j += 2)
        multiply_add(even[j], even[j + 1], ~r[j], q, true);
    odd[8] = addc_cc(odd[8], 0);
    UNROLL
    for (int j = 3; j < 8; j += 2)
        multiply_add(odd[j], odd[j + 1], ~r[j], q, true);
    return q;
}

// For the sum s of the rows that product_row(even, odd, i) adds, (s - q r) / 2^(32 Rows) with the q that makes it
// exact, and plus r if that is negative. It adds q (R - r) in place of subtracting q r, and takes q R off at the end.
// A row's multiplicands add up to less than 2r; with eight rows, to less than r.
template <int Rows, class ProductRow> CUZK_INLINE Fr fr_montgomery(ProductRow product_row) {
    u32 halves[2][Rows + 9] = {};
    Fr q = {}, upper[2];
    UNROLL
    for (int i = 0; i < Rows; i++) {
        u32 *even = halves[i & 1] + i, *odd = halves[~i & 1] + i;
        product_row(even, odd, i);
        q[8 - Rows + i] = clear_lowest_word(even, odd);
        if (Rows < 8) even[9] = addc(0, 0);
    }
    UNROLL
    for (int i = 0; i < 16; i++)
        upper[i / 8][i % 8] = halves[i / 8][Rows + i % 8];
    Fr result = upper[0] + upper[1];
    if constexpr (Rows == 8) return subtract_modulo(result, q, fr_modulus());
    const u32 ninth_word = addc(halves[0][Rows + 8], halves[1][Rows + 8]);
    UNROLL
    for (int i = 8 - Rows; i < 8; i++)
        result[i] = i == 8 - Rows ? sub_cc(result[i], q[i]) : subc_cc(result[i], q[i]);
    if (subc(ninth_word, 0)) result = result + fr_modulus();
    return result;
}

// a b / R
CUZK_INLINE Fr mul(const Fr &a, const Fr &b) {
    return fr_montgomery<8>([&](u32 *even, u32 *odd, int i) { add_fr_row(even, odd, a, b[i]); });
}

// Bits [first, first + width) of the integer whose word i is word(i), for width <= 32.
template <class WordAt> CUZK_INLINE u32 bit_field(WordAt word, u32 first, u32 width) {
    const u32 index = first / 32, shift = first % 32;
    const u64 above = shift + width > 32 && index < 7 ? word(index + 1) : 0;
    return (above << 32 | word(index)) >> shift & ((u64{1} << width) - 1);
}

} // namespace cuzk
