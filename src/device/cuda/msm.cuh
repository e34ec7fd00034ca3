// Multi-scalar multiplication by signed windows.
#pragma once

#include "device/cuda/density.cuh"
#include "device/cuda/math/fr.cuh"
#include "device/cuda/point_list.cuh"

namespace cuzk {

// Where the scalar of point i is: values[i], unless one of the two mappings is set.
struct Scalars {
    const Fr *values;
    Density density = {};  // in the slot of point i
    u32 reversed_bits = 0; // at i with this many bits reversed
    Fr factor = {{1}};     // all are multiplied by this, which is not in Montgomery form
};

// `digits` is room for one Fr a point. The scalars are then in VRAM, and are read before the arena is written, so they
// may lie in it. With no `digits` they are in host memory, have a density, and come over as each chunk needs them.
template <class F>
HostPoint<F> msm(const Context &context, Arena arena, Fr *digits, const PointList<F> &list, const Scalars &scalars);

} // namespace cuzk
