// Multi-scalar multiplication by signed windows.
#pragma once

#include "device/cuda/math/fr.cuh"
#include "device/cuda/point_list.cuh"

namespace cuzk {

// Where the scalar of point i is, in VRAM: values[i], unless one of the two mappings is set.
struct Scalars {
    const Fr *values;
    Density density = {};  // in the slot of point i
    u32 reversed_bits = 0; // at i with this many bits reversed
    Fr factor = {{1}};     // all are multiplied by this, which is not in Montgomery form
};

// `digits` is room for one Fr a point. The scalars are read before the arena is written, so they may lie in it.
template <class F>
HostPoint<F> msm(const Context &context, Arena arena, Fr *digits, const PointList<F> &list, const Scalars &scalars);

// How large an arena is for sums of up to so many points.
enum class Scratch {
    least,   // any sum works, in short chunks
    ample,   // no more would help, unless the card has batch-affine addition
    fastest, // room for that too
};

inline size_t sum_scratch(size_t points, Scratch scratch) {
    if (scratch == Scratch::least) return 16 * CUZK_MIB + 8 * points;
    // A short list needs more for each point, since its windows are filled together.
    const size_t ample = 16 * CUZK_MIB + cuzk_max(48 * points, cuzk_min(1024 * points, CUZK_GIB));
    return scratch == Scratch::ample ? ample : ample * 8 / 3;
}

} // namespace cuzk
