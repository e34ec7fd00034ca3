// Entries say which point goes into which bucket.
#pragma once

#include "device/cuda/math/fr.cuh"

namespace cuzk {

// An entry's value is a point's index and these flags.
constexpr u32 entry_negative = 1u << 31; // the point is subtracted
constexpr u32 entry_is_sum = 1u << 30;   // it is not the key's, but a sum from batch_affine.cuh
constexpr u32 entry_index_mask = entry_is_sum - 1;

// An integer for each point. Word w of point i's is at words[w * stride + i], so a window reads only what it needs.
struct Digits {
    u32 *words;
    u32 stride;

    __device__ u32 &word(u32 w, u32 point) const {
        return words[size_t{w} * stride + point];
    }
    Digits from(u32 point) const {
        return {words + point, stride};
    }
};

// One for each point and window, unless its digit is 0. A digit is the window's bits less `zero`. The digit d puts its
// point into the window's bucket |d| - 1, with d's sign.
struct Entries {
    Digits digits;
    u32 points;
    u32 first_bit, width, windows, zero;
    u32 window_buckets;

    // For one word a point: its bucket plus 1, or 0 to leave it out.
    static Entries numbered(u32 *numbers, u32 points, u32 buckets) {
        return {{numbers, points}, points, 0, 32, 1, 0, buckets};
    }

    u32 most() const {
        return windows * points;
    }
    u32 buckets() const {
        return windows * window_buckets;
    }
    __device__ int digit(u32 window, u32 point) const {
        const auto word = [&](u32 w) { return __ldg(&digits.word(w, point)); };
        return static_cast<int>(bit_field(word, first_bit + window * width, width) - zero);
    }
};

} // namespace cuzk
