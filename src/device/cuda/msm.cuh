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

// The least arena that any sum of this many points can work in, and the size past which none gains much.
inline size_t least_sum_scratch(size_t points) {
    return 16 * CUZK_MIB + 8 * points;
}

inline size_t ample_sum_scratch(size_t points) {
    return 16 * CUZK_MIB + cuzk_max(48 * points, cuzk_min(1024 * points, CUZK_GIB));
}

} // namespace cuzk
