// A scalar as 43 digits in base 8, each of the form a + b zeta. With z the curve's parameter, r = z^4 - z^2 + 1, so
// zeta = z^2 is a sixth root of 1, and these numbers form a hexagonal lattice. A power of zeta, a "turn", costs a point
// of G1 almost nothing. Up to turns, the 63 digits that are not 0 are only 11.
#pragma once

#include "device/cuda/math/fr.cuh"

namespace cuzk {

constexpr u32 digit_bits = 3, digit_count = 43, turns = 6, walk_length = 11;

struct Eisenstein {
    int8_t a, b;
};

// zeta^2 = zeta - 1
CUZK_INLINE constexpr Eisenstein turned(Eisenstein number, u32 turn) {
    for (; turn > 0; turn--)
        number = {static_cast<int8_t>(-number.b), static_cast<int8_t>(number.a + number.b)};
    return number;
}

// The 11 are the stops of a walk from 0, whose every step is 1, turned by so much. It passes 1, 2, 3 and 4 first.
CUZK_INLINE constexpr u32 turn_of_step(u32 step) {
    return 0x05123200510 >> 4 * step & 0xf;
}

struct Digit {
    Eisenstein value; // no further from 0 than 4.4
    uint8_t stop, turn;
};

// What names a digit. Only 0 gives 0.
CUZK_INLINE constexpr u32 residue_of(u32 a, u32 b) {
    return a % 8 + b % 8 * 8;
}

struct DigitSet {
    Digit by_residue[64];
};

// Not a constructor: nvcc leaves a static on the device all zeros if one initialises it.
CUZK_INLINE constexpr DigitSet make_digit_set() {
    DigitSet set = {};
    Eisenstein reached = {};
    for (uint8_t stop = 0; stop < walk_length; stop++) {
        const Eisenstein step = turned({1, 0}, turn_of_step(stop));
        reached = {static_cast<int8_t>(reached.a + step.a), static_cast<int8_t>(reached.b + step.b)};
        for (uint8_t turn = turns; turn-- > 0;) {
            const Eisenstein value = turned(reached, turn);
            set.by_residue[residue_of(value.a, value.b)] = {value, stop, turn};
        }
    }
    return set;
}

CUZK_INLINE Digit digit_of(u32 residue) {
    static constexpr DigitSet digits = make_digit_set();
    return digits.by_residue[residue];
}

// In two's complement.
struct LongEisenstein {
    Words<5> a, b;
};

// By long division, for a plain integer below r / 2. Neither part exceeds zeta / 2 in size, so the result is within
// 0.87 sqrt(r) of 0.
CUZK_INLINE LongEisenstein split_scalar(const Fr &scalar) {
    constexpr Words<5> zeta = {{0, 1, 0x0001a402, 0xac45a401}}, half = {{0x80000000, 0, 0x8000d201, 0x5622d200}};
    const Fr raised = scalar + Fr{{half[0], half[1], half[2], half[3]}};
    Words<5> remainder = {{raised[4], raised[5], raised[6], raised[7]}}, quotient = {};
    Words<4> low = {{raised[0], raised[1], raised[2], raised[3]}};
    ROLLED
    for (u32 bit = 0; bit < 128; bit++) {
        remainder = remainder + remainder;
        remainder[0] |= low[3] >> 31;
        low = low + low;
        const Words<5> less = remainder - zeta;
        const bool fits = less[4] >> 31 == 0;
        remainder = pick(fits, less, remainder);
        quotient = quotient + quotient;
        quotient[0] |= fits;
    }
    return {remainder - half, quotient};
}

// (part - digit) / 8. The top bits go wrong, but too few digits are taken to reach them.
CUZK_INLINE Words<5> without_digit(const Words<5> &part, int digit) {
    const u32 sign = digit < 0 ? ~0u : 0;
    Words<5> rest = part - Words<5>{{static_cast<u32>(digit), sign, sign, sign, sign}};
    UNROLL
    for (int i = 0; i < 5; i++)
        rest[i] = rest[i] >> digit_bits | (i < 4 ? rest[i + 1] << (32 - digit_bits) : 0);
    return rest;
}

struct EisensteinDigits {
    uint8_t residues[digit_count]; // the lowest first
    u32 count;                     // up to the highest that is not 0
    u32 stops;                     // how much of the walk they need
};

CUZK_INLINE void find_digits(EisensteinDigits &digits, const Fr &scalar) {
    LongEisenstein rest = split_scalar(scalar);
    digits.count = digits.stops = 0;
    ROLLED
    for (u32 i = 0; i < digit_count; i++) {
        const u32 residue = residue_of(rest.a[0], rest.b[0]);
        const Digit digit = digit_of(residue);
        digits.residues[i] = residue;
        if (residue) digits.count = i + 1;
        if (digit.stop >= digits.stops) digits.stops = digit.stop + 1;
        rest = {without_digit(rest.a, digit.value.a), without_digit(rest.b, digit.value.b)};
    }
}

} // namespace cuzk
