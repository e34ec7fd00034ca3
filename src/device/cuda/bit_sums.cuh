// Sums of points whose scalars are single bits, for several witnesses at the price of one. A point goes into the bucket
// that its bits in all the witnesses spell, and witness j's sum is that of the buckets with bit j set.
#pragma once

#include "device/cuda/point_list.cuh"

#include <vector>

namespace cuzk {

// The bit vectors of `count` witnesses in VRAM, each of `words` words.
struct WitnessBits {
    const u64 *bits;
    size_t words, count;
};

template <class F>
std::vector<HostPoint<F>> bit_sums(const Context &context, Arena arena, const PointList<F> &list,
                                   const Density &density, const WitnessBits &witnesses);

} // namespace cuzk
