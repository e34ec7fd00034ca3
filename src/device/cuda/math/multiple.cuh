// One point of G1 times one scalar, by the method of Gallant, Lambert and Vanstone. The map (x, y) -> (beta x, y)
// multiplies a point by lambda, a cube root of 1 with 128 bits. So a scalar k1 + k2 lambda takes half the doublings.
#pragma once

#include "device/cuda/math/curve.cuh"
#include "device/cuda/math/fr.cuh"

#include <blst.h>
#include <cstring>

namespace cuzk {

// r = lambda^2 + lambda + 1.
CUZK_INLINE constexpr Words<5> endomorphism_lambda() {
    return {{0xffffffff, 0x00000000, 0x0001a402, 0xac45a401, 0}};
}

// beta, which is read off the generator.
inline Fp endomorphism_factor() {
    const Words<5> lambda = endomorphism_lambda();
    blst_p1 image;
    blst_p1_affine moved;
    blst_fp beta;
    blst_p1_mult(&image, blst_p1_generator(), reinterpret_cast<const uint8_t *>(&lambda), 128);
    blst_p1_to_affine(&moved, &image);
    blst_fp_inverse(&beta, &blst_p1_affine_generator()->x);
    blst_fp_mul(&beta, &beta, &moved.x);
    Fp words;
    std::memcpy(&words, &beta, sizeof words);
    return words;
}

// k1 and k2, by long division of a scalar below r / 2.
CUZK_INLINE void split_scalar(Words<5> (&halves)[2], const Fr &scalar) {
    Words<5> remainder = {{scalar[4], scalar[5], scalar[6], scalar[7]}}, quotient = {};
    Words<4> low = {{scalar[0], scalar[1], scalar[2], scalar[3]}};
    ROLLED
    for (u32 bit = 0; bit < 128; bit++) {
        remainder = remainder + remainder;
        remainder[0] |= low[3] >> 31;
        low = low + low;
        const Words<5> less = remainder - endomorphism_lambda();
        const bool fits = less[4] >> 31 == 0;
        remainder = pick(fits, less, remainder);
        quotient = quotient + quotient;
        quotient[0] |= fits;
    }
    halves[0] = remainder;
    halves[1] = quotient;
}

// `scalar` is a plain integer below r. A short one, or the negative of one, costs less.
CUZK_INLINE Xyzz<Fp> multiple_of(const Affine<Fp> &point, const Fr &scalar, const Fp &beta) {
    constexpr u32 width = 4, largest = 1 << (width - 1), windows = 33, eights = 0x88888888;
    if (point.is_identity()) return {};
    (void)(scalar + scalar - fr_modulus());
    const bool negative = !borrowed();
    Words<5> halves[2];
    split_scalar(halves, pick(negative, fr_modulus() - scalar, scalar));
    // With 8 added to each window, its bits less 8 are a digit from -8 to 7.
    for (Words<5> &half : halves)
        half = half + Words<5>{{eights, eights, eights, eights, largest}};

    Xyzz<Fp> table[largest], sum = {};
    ROLLED
    for (u32 i = 0; i < largest; i++) {
        add_point_rarely(sum, to_xyzz(point));
        table[i] = sum;
    }
    sum = {};
    ROLLED
    for (u32 bit = windows * width; bit-- > 0;) {
        if (!sum.is_identity()) double_point(sum);
        if (bit % width) continue;
        ROLLED
        for (u32 half = 0; half < 2; half++) {
            const int digit = static_cast<int>(halves[half][bit / 32] >> bit % 32 & (2 * largest - 1)) - int{largest};
            if (digit == 0) continue;
            Xyzz<Fp> term = table[(digit < 0 ? -digit : digit) - 1];
            if (half) term.x = mul(term.x, beta);
            if ((digit < 0) != negative) term.y = sub(Fp{}, term.y);
            add_point_rarely(sum, term);
        }
    }
    return sum;
}

} // namespace cuzk
