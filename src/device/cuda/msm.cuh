// Multi-scalar multiplication by signed windows.
#pragma once

#include "device/cuda/point_list.cuh"
#include "device/cuda/scalars.cuh"

namespace cuzk {

// `digits` is room for one Fr a point. The scalars are then in VRAM, and are read before the arena is written, so they
// may lie in it. With no `digits` they are in host memory, have a density, and come over as each chunk needs them.
template <class F>
HostPoint<F> msm(const Context &context, Arena arena, Fr *digits, const PointList<F> &list, const Scalars &scalars);

} // namespace cuzk
