// Entries say which point goes into which bucket. Sorted, they form one run for each bucket.
#pragma once

#include "device/cuda/math/curve.cuh"
#include "device/cuda/sort.cuh"

namespace cuzk {

// An entry's key is its bucket, or the number of buckets to drop it. Its value is a point's index and these flags.
constexpr u32 entry_negative = 1u << 31; // the point is subtracted
constexpr u32 entry_paired = 1u << 30;   // it is not the key's, but a sum from pairing_up.cuh
constexpr u32 entry_index_mask = entry_paired - 1;

// Runs are cut into cells of this many entries: see buckets_impl.cuh.
constexpr u32 cell_entries = 64;

// Bucket b has the entries from starts[b] to starts[b + 1].
struct Runs {
    const u32 *keys, *values, *starts;
    u32 bucket_count;
    u32 most_entries; // at least starts[bucket_count], which only the device knows

    // The head of a run ends at its second cell boundary.
    __device__ u32 head_end(u32 bucket) const {
        return min(starts[bucket + 1], (starts[bucket] + 2 * cell_entries - 1) / cell_entries * cell_entries);
    }
};

class RunSorter {
  public:
    RunSorter(Arena &arena, size_t max_entries, size_t max_buckets)
        : entries(arena, max_entries), by_length_(arena, max_buckets), starts_(arena.take<u32>(max_buckets + 1)) {}

    Runs sort(cudaStream_t stream, u32 entry_count, u32 bucket_count);

    // The buckets, the one with the longest head first.
    const u32 *order_by_length(cudaStream_t stream, const Runs &runs);

    Pairs entries;

  private:
    Pairs by_length_;
    u32 *starts_;
};

// Points whose coordinates are x[i * stride] and y[i * stride].
template <class F> struct Coordinates {
    const F *x, *y;
    u32 stride;

    __device__ Affine<F> at(u32 index) const {
        return {load(x + size_t{index} * stride), load(y + size_t{index} * stride)};
    }

    __device__ static F load(const F *source) {
        F value;
        UNROLL
        for (u32 i = 0; i < sizeof(F) / sizeof(uint4); i++)
            reinterpret_cast<uint4 *>(&value)[i] = __ldg(reinterpret_cast<const uint4 *>(source) + i);
        return value;
    }
};

template <class F> __host__ __device__ Coordinates<F> coordinates_of(const Affine<F> *points) {
    return {&points->x, &points->y, 2};
}

} // namespace cuzk
