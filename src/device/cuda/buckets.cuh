// The two halves of every sum of points: filling buckets, and adding the buckets up by the bits of their numbers.
#pragma once

#include "device/cuda/batch_affine.cuh"

#include <optional>

namespace cuzk {

template <class F> class BucketFiller {
  public:
    BucketFiller(Arena &arena, size_t max_entries, size_t max_buckets, bool batch_affine);

    // Adds the entries' points into the buckets, which count as empty unless `resume`.
    void fill(const Context &context, Xyzz<F> *buckets, const Affine<F> *points, const Entries &entries, bool resume);

  private:
    BucketSort sort_;
    ShareOrder order_;
    u32 *values_;
    u32 *partial_keys_[2];
    Xyzz<F> *partials_[2];
    std::optional<BatchAffinePlanner> batch_affine_planner_;
    F *pair_x_ = nullptr, *pair_y_ = nullptr;
};

// The same points in affine coordinates.
template <class F> void make_affine(cudaStream_t stream, Affine<F> *out, const Xyzz<F> *points, u32 count);

// For each of `sets` adjacent sets of 2^bits buckets, writes bits + 1 points: for each j the sum of the buckets whose
// number has bit j set, and then the sum of all. Spoils the buckets.
template <class F> void sum_by_bits(cudaStream_t stream, Jacobian<F> *sums, Xyzz<F> *buckets, u32 sets, u32 bits);

} // namespace cuzk
