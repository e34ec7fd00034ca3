// One point of G1 times one scalar, by the digits of eisenstein.cuh: at most 126 doublings and 42 additions. A short
// scalar costs less, and so does the fourth root of 1, which is z zeta.
#pragma once

#include "device/cuda/math/eisenstein.cuh"
#include "device/cuda/math/jacobian.cuh"

namespace cuzk {

// zeta (x, y) = (gamma x, -y), where gamma is a cube root of 1 (Gallant, Lambert and Vanstone, 2001).
CUZK_INLINE Affine<Fp> turned(const Affine<Fp> &p, u32 turn) {
    constexpr Fp gamma = {{0x798a64e8, 0x30f1361b, 0x7ece5a2a, 0xf3b8ddab, 0xc61577f7, 0x16a8ca3a, 0x74fd029b,
                           0xc26a2ff8, 0x60701c6e, 0x3636b766, 0x241b6160, 0x051ba4ab}};
    constexpr Fp gamma_squared = {{0x8671f071, 0xcd03c9e4, 0x1fcda5d2, 0x5dab2246, 0xd3851b95, 0x587042af, 0x01bacb9e,
                                   0x8eb60ebe, 0x83d050d2, 0x03f97d6e, 0x54638741, 0x18f02065}};
    Affine<Fp> result = {p.x, pick(turn % 2, negated(p.y), p.y)};
    if (turn % 3) result.x = mul(result.x, pick(turn % 3 == 1, gamma, gamma_squared));
    return result;
}

// A point's multiples by the first stops of the walk, over one z.
struct Walk {
    Affine<Fp> stops[walk_length];
    Fp z;
};

CUZK_INLINE void take_walk(Walk &walk, const Jacobian<Fp> &point, u32 stops) {
    Fp ratios[walk_length]; // of each stop's z to that of the one before
    Affine<Fp> step = {point.x, point.y}, reached = step;
    walk.stops[0] = reached;
    ROLLED
    for (u32 i = 1; i < stops; i++) {
        step = turned(step, (turns + turn_of_step(i) - turn_of_step(i - 1)) % turns);
        ratios[i] = add_sharing_z(reached, step);
        walk.stops[i] = reached;
    }
    Fp ratio = one<Fp>();
    ratios[0] = point.z;
    ROLLED
    for (u32 i = stops; i-- > 0;) {
        ratio = mul(ratio, ratios[i]);
        if (i) walk.stops[i - 1] = rescaled(walk.stops[i - 1], ratio);
    }
    walk.z = ratio;
}

// No addition meets equal or opposite points: a sum so far, plus or minus a digit, is not 0 and is nearer to 0 than
// sqrt(r), so r does not divide it.
CUZK_INLINE Jacobian<Fp> sum_digits(const Walk &walk, const EisensteinDigits &digits) {
    Jacobian<Fp> sum = {};
    ROLLED
    for (u32 i = digits.count; i-- > 0;) {
        if (const u32 residue = digits.residues[i]) {
            const Digit digit = digit_of(residue);
            const Affine<Fp> term = turned(walk.stops[digit.stop], digit.turn);
            if (i + 1 < digits.count)
                add_distinct(sum, term);
            else
                sum = {term.x, term.y, one<Fp>()};
        }
        ROLLED
        for (u32 left = i ? digit_bits : 0; left > 0; left--)
            double_jacobian(sum);
    }
    sum.z = mul(sum.z, walk.z);
    return sum;
}

// `factor` is in Montgomery form.
CUZK_INLINE void multiply_point(Jacobian<Fp> &point, const Fr &factor) {
    const Fr scalar = mul(factor, Fr{{1}});
    if (all_zero(scalar - Fr{{1}}) || all_zero(point.z)) return;
    if (all_zero(scalar)) {
        point = {};
        return;
    }
    const Fr opposite = fr_modulus() - scalar;
    (void)(opposite - scalar);
    const bool negative = borrowed();
    EisensteinDigits digits;
    Walk walk;
    find_digits(digits, pick(negative, opposite, scalar));
    take_walk(walk, {point.x, pick(negative, negated(point.y), point.y), point.z}, digits.stops);
    point = sum_digits(walk, digits);
}

} // namespace cuzk
