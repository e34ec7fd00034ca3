// Sums of points whose scalars are single bits, for several witnesses at the price of one. A point goes into the bucket
// that its bits in all the witnesses spell, and witness j's sum is that of the buckets with bit j set.
#pragma once

#include "device/cuda/density.cuh"
#include "device/cuda/point_list.cuh"

#include <vector>

namespace cuzk {

// The witnesses' bits come over as each chunk needs them. It reads the list once, however small the arena is.
template <class F>
std::vector<HostPoint<F>> bit_sums(const Context &context, Arena arena, const PointList<F> &list,
                                   const Density &density, const cuzk_witness *witnesses, size_t count);

} // namespace cuzk
