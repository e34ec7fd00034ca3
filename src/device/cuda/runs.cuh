// Entries say which point goes into which bucket. Sorted, they form one run for each bucket.
#pragma once

#include "device/cuda/math/curve.cuh"
#include "device/cuda/sort.cuh"

namespace cuzk {

// An entry's key is its bucket, or the number of buckets to drop it. Its value is a point's index and these flags.
constexpr u32 entry_negative = 1u << 31; // the point is subtracted
constexpr u32 entry_is_sum = 1u << 30;   // it is not the key's, but a sum from batch_affine.cuh
constexpr u32 entry_index_mask = entry_is_sum - 1;

constexpr u32 cell_entries = 64, no_bucket = ~0u;

// Entries [begin, end), all of one bucket, for one thread to sum.
struct Share {
    u32 bucket, begin, end;
};

// Bucket b has the entries from starts[b] to starts[b + 1].
//
// The entries are cut into cells. The head of a run, up to its second cell boundary, is one share, and so is each
// further cell of a long run. So skewed buckets cost about 1% and never leave the card idle.
struct Runs {
    const u32 *keys, *values, *starts;
    u32 bucket_count;
    u32 most_entries; // at least starts[bucket_count], which only the device knows

    __host__ __device__ u32 cell_count() const {
        return (most_entries + cell_entries - 1) / cell_entries;
    }
    __host__ __device__ u32 share_count() const {
        return bucket_count + cell_count();
    }

    // Shares are numbered with the heads first. A cell that lies in heads has no bucket.
    __device__ Share share(u32 number) const {
        if (number < bucket_count) {
            const u32 head_end = (starts[number] + 2 * cell_entries - 1) / cell_entries * cell_entries;
            return {number, starts[number], min(starts[number + 1], head_end)};
        }
        const u32 begin = (number - bucket_count) * cell_entries;
        if (begin == 0 || begin >= starts[bucket_count] || keys[begin - cell_entries] != keys[begin])
            return {no_bucket, 0, 0};
        return {keys[begin], begin, min(begin + cell_entries, starts[keys[begin] + 1])};
    }
};

class RunSorter {
  public:
    RunSorter(Arena &arena, size_t max_entries, size_t max_buckets)
        : entries(arena, max_entries), by_length_(arena, max_buckets + cuzk_div_up(max_entries, cell_entries)),
          starts_(arena.take<u32>(max_buckets + 1)) {}

    Runs sort(cudaStream_t stream, u32 entry_count, u32 bucket_count);

    // The shares' numbers, the longest first, so that the threads of a warp finish together.
    const u32 *order_shares(cudaStream_t stream, const Runs &runs);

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
