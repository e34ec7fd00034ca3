// Inversion by safegcd (Bernstein and Yang, "Fast constant-time gcd computation and modular inversion", 2019), in the
// half-delta form and with 30 division steps at a time, as libsecp256k1 describes it. Its time depends on the value.
#pragma once

#include "device/cuda/math/fp.cuh"

namespace cuzk {

// A signed integer in base 2^30. Only the top limb carries a sign.
struct Limbs30 {
    static constexpr int count = 13, mask = (1 << 30) - 1;
    int limb[count];
    CUZK_INLINE constexpr int &operator[](int i) {
        return limb[i];
    }
    CUZK_INLINE constexpr int operator[](int i) const {
        return limb[i];
    }
};

CUZK_INLINE constexpr Limbs30 to_limbs30(const Fp &a) {
    Limbs30 out = {};
    UNROLL
    for (int i = 0; i < Limbs30::count; i++) {
        const int word = 30 * i / 32;
        const u64 pair = a[word] | (word < 11 ? u64{a[word + 1]} << 32 : 0);
        out[i] = static_cast<int>(pair >> 30 * i % 32 & Limbs30::mask);
    }
    return out;
}

// 30 steps take (f, g) to (u f + v g, q f + r g) / 2^30.
struct Transition {
    int u, v, q, r;
};

// `eta` is delta - 1/2. The steps depend only on the low bits of f and g.
CUZK_INLINE Transition division_steps(int &eta, u32 f, u32 g) {
    Transition t = {1, 0, 0, 1};
#ifdef __CUDA_ARCH__
#pragma unroll 10
#endif
    for (int i = 0; i < 30; i++) {
        const bool odd = g & 1, swap = odd && eta >= 0;
        const int sign = swap ? -1 : odd;
        const u32 next_f = swap ? g : f;
        t = {2 * (swap ? t.q : t.u), 2 * (swap ? t.r : t.v), t.q + sign * t.u, t.r + sign * t.v};
        g = (g + sign * f) >> 1;
        f = next_f;
        eta = swap ? -eta : eta + 1;
    }
    return t;
}

// If `Modular`, the division by 2^30 is modulo p: a multiple of p of at most 2^29 p in size clears the low limb.
template <bool Modular> CUZK_INLINE void apply(const Transition &t, Limbs30 &x, Limbs30 &y) {
    constexpr Limbs30 p = to_limbs30(fp_modulus_times(1));
    const auto clearing = [&](u32 a, u32 b) {
        return Modular ? static_cast<int>((a * x[0] + b * y[0]) * static_cast<u32>(fp_minus_inverse) << 2) >> 2 : 0;
    };
    const int x_multiple = clearing(t.u, t.v), y_multiple = clearing(t.q, t.r);
    i64 x_carry = 0, y_carry = 0;
    UNROLL
    for (int i = 0; i < Limbs30::count; i++) {
        x_carry += i64{t.u} * x[i] + i64{t.v} * y[i] + i64{x_multiple} * p[i];
        y_carry += i64{t.q} * x[i] + i64{t.r} * y[i] + i64{y_multiple} * p[i];
        if (i) {
            x[i - 1] = x_carry & Limbs30::mask;
            y[i - 1] = y_carry & Limbs30::mask;
        }
        x_carry >>= 30;
        y_carry >>= 30;
    }
    x[Limbs30::count - 1] = x_carry;
    y[Limbs30::count - 1] = y_carry;
}

// Loose in and out. Keeps d a = f R^2 and e a = g R^2 (mod p) until g = 0 and f = 1 or -1.
CUZK_OUTLINE Fp inverse(Fp a) {
    constexpr Limbs30 p = to_limbs30(fp_modulus_times(1));
    constexpr Limbs30 r_squared = to_limbs30(fp_r_squared());
    constexpr int top = Limbs30::count - 1;
    Limbs30 f = p, g = to_limbs30(a), d = {}, e = r_squared;
    for (int eta = 0, left = 1; left;) {
        const Transition t = division_steps(eta, f[0], g[0]);
        apply<false>(t, f, g);
        apply<true>(t, d, e);
        left = 0;
        UNROLL
        for (int i = 0; i <= top; i++)
            left |= g[i];
    }
    // d grows by at most p / 2 in each of at most 37 rounds. Its top limb picks the multiple that brings it below 3p.
    const int sign = f[top] < 0 ? -1 : 1, multiple = 33 - (sign * d[top] + 32 * p[top]) / p[top];
    Fp out = {};
    i64 carry = 0;
    UNROLL
    for (int i = 0; i <= top; i++) {
        carry += i64{sign} * d[i] + i64{multiple} * p[i];
        const u64 shifted = static_cast<u64>(carry & Limbs30::mask) << 30 * i % 32;
        out[30 * i / 32] |= static_cast<u32>(shifted);
        if (30 * i / 32 < 11) out[30 * i / 32 + 1] |= shifted >> 32;
        carry >>= 30;
    }
    return below<2>(out);
}

} // namespace cuzk
