// The transforms' arithmetic, which reduces as little as it can. A value is "loose" if it is below 2r = 0.91 R.
#pragma once

#include "device/cuda/math/fr.cuh"

namespace cuzk {

CUZK_INLINE constexpr Fr twice_r() {
    constexpr Fr r = fr_modulus();
    Fr twice = {};
    for (int i = 0; i < 8; i++)
        twice[i] = r[i] << 1 | (i ? r[i - 1] >> 31 : 0);
    return twice;
}

// For any a.
CUZK_INLINE Fr fully_reduced(const Fr &a) {
    return reduce_once(reduce_once(a, twice_r()), fr_modulus());
}

// For any a and a loose b. The result is loose if a is.
CUZK_INLINE Fr loose_sub(const Fr &a, const Fr &b) {
    return subtract_modulo(a, b, twice_r());
}

// The same.
CUZK_INLINE Fr loose_add(const Fr &a, const Fr &b) {
    return loose_sub(a, twice_r() - b);
}

// For any a and a loose b. It is cheaper, but the result may be anything below R.
CUZK_INLINE Fr wrapping_add(const Fr &a, const Fr &b) {
    Fr sum = a + b;
    if (addc(0, 0)) sum = sum - twice_r();
    return sum;
}

// A value w that is multiplied by many times, as w 2^128 and w 2^256, both below r.
struct Multiplier {
    Fr for_low, for_high;
};

// `w` is in Montgomery form.
CUZK_INLINE Multiplier multiplier_of(const Fr &w) {
    return {mul(w, Fr{{0, 0, 0, 0, 1}}), w};
}

// a w, loose, for any a. Each half of a takes its own multiple of w, so the sum is 2^128 a w and has only four words to
// clear. That makes 88 products of words, and not the 112 of Montgomery's multiplication.
CUZK_INLINE Fr mul(const Fr &a, const Multiplier &w) {
    return fr_montgomery<4>([&](u32 *even, u32 *odd, int i) {
        add_fr_row(even, odd, w.for_low, a[i]);
        add_fr_row(even, odd, w.for_high, a[4 + i]);
    });
}

CUZK_INLINE Multiplier mul(const Multiplier &v, const Multiplier &w) {
    return {reduce_once(mul(v.for_low, w), fr_modulus()), reduce_once(mul(v.for_high, w), fr_modulus())};
}

// a k / 2^32, loose, for a loose a.
CUZK_INLINE Fr mul_by_word(const Fr &a, u32 k) {
    return fr_montgomery<1>([&](u32 *even, u32 *odd, int) { add_fr_row(even, odd, a, k); });
}

} // namespace cuzk
