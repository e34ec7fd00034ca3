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

// a b / R, as (a b - q r) / R for the q that makes it exact. The running sum is split as in fp.cuh, and adds q (R - r)
// in place of subtracting q r. The low two words of R - r are 2^32 - 1 and 0. So each digit of q is just the sum's
// lowest word t, and those two words only move t one place up.
CUZK_INLINE Fr mul(const Fr &a, const Fr &b) {
    constexpr Fr r = fr_modulus();
    u32 halves[2][17] = {};
    Fr q;
    UNROLL
    for (int i = 0; i < 8; i++) {
        u32 *even = halves[i & 1] + i, *odd = halves[~i & 1] + i;
        UNROLL
        for (int j = 1; j < 8; j += 2)
            multiply_add(odd[j], odd[j + 1], a[j], b[i], j > 1);
        UNROLL
        for (int j = 0; j < 8; j += 2)
            multiply_add(even[j], even[j + 1], a[j], b[i], j > 0);
        // These top words never carry out. Passing the flag on all the same keeps ptxas from adding on the multiplier.
        odd[8] = addc_cc(odd[8], 0);
        q[i] = addc_cc(even[0], odd[0]);
        even[1] = addc_cc(even[1], q[i]);
        UNROLL
        for (int j = 2; j < 8; j += 2)
            multiply_add(even[j], even[j + 1], ~r[j], q[i], true);
        odd[8] = addc_cc(odd[8], 0);
        UNROLL
        for (int j = 3; j < 8; j += 2)
            multiply_add(odd[j], odd[j + 1], ~r[j], q[i], true);
    }
    Fr upper[2];
    UNROLL
    for (int i = 0; i < 16; i++)
        upper[i / 8][i % 8] = halves[i / 8][8 + i % 8];
    return subtract_modulo(upper[0] + upper[1], q, r);
}

// Bits [first, first + width) of the integer whose word i is word(i), for width <= 32.
template <class WordAt> CUZK_INLINE u32 bit_field(WordAt word, u32 first, u32 width) {
    const u32 index = first / 32, shift = first % 32;
    const u64 above = shift + width > 32 && index < 7 ? word(index + 1) : 0;
    return (above << 32 | word(index)) >> shift & ((u64{1} << width) - 1);
}

} // namespace cuzk
