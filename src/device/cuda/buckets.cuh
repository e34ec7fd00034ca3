// The two halves of every sum of points: filling buckets, and adding the buckets up by the bits of their numbers.
#pragma once

#include "device/cuda/batch_affine.cuh"

#include <optional>

namespace cuzk {

template <class F> class BucketFiller {
  public:
    BucketFiller(Arena &arena, size_t max_entries, size_t max_buckets, bool batch_affine);

    // For the caller to write before each fill.
    Pairs &entries() {
        return sorter_.entries;
    }

    // Adds the first `entry_count` entries into the buckets, which count as empty unless `resume`.
    void fill(const Context &context, Xyzz<F> *buckets, u32 bucket_count, const Affine<F> *points, u32 entry_count,
              bool resume);

  private:
    RunSorter sorter_;
    u32 *partial_keys_[2];
    Xyzz<F> *partials_[2];
    std::optional<BatchAffinePlanner> batch_affine_planner_;
    F *pair_x_ = nullptr, *pair_y_ = nullptr;
};

// For each of `sets` adjacent sets of 2^bits buckets, writes bits + 1 points: for each j the sum of the buckets whose
// number has bit j set, and then the sum of all. Spoils the buckets.
template <class F> void sum_by_bits(cudaStream_t stream, Jacobian<F> *sums, Xyzz<F> *buckets, u32 sets, u32 bits);

} // namespace cuzk
