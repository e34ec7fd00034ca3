// A sum's scalars, and their conversion to digits.
#pragma once

#include "device/cuda/density.cuh"
#include "device/cuda/entries.cuh"

namespace cuzk {

// Where the scalar of point i is: values[i], unless one of the two mappings is set.
struct Scalars {
    const Fr *values;
    Density density = {};  // in the slot of point i
    u32 reversed_bits = 0; // at i with this many bits reversed
    Fr factor = {{1}};     // all are multiplied by this, which is not in Montgomery form
    double live_share = 1; // for the plan: about how many of them are neither 0 nor repeats
    bool merge_repeats = false;
};

// For scalars that come from the host: a chunk's digits, and room for its slots if two in three have a point.
struct ScalarPieces {
    ScalarPieces(Arena &arena, size_t chunk_points)
        : slot_words(3 * chunk_points / 2 / 64 + 2), values(arena.take<Fr>(64 * slot_words)),
          digits(arena.take<Fr>(chunk_points)) {}

    size_t slot_words;
    Fr *values, *digits;
};

// Both add `bias` to each scalar, taken between -r / 2 and r / 2. The first does all `count`, into `room`. The second
// does those of the points from `first` on.
Digits bias_all(const Context &context, Fr *room, u32 count, const Scalars &scalars, const Fr &bias);
Digits bias_from_host(const Context &context, const ScalarPieces &pieces, u32 first, u32 count, const Scalars &scalars,
                      const Fr &bias);

} // namespace cuzk
