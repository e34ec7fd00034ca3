// Sorted entries form one run for each bucket. Runs are cut into shares, for one thread each.
#pragma once

#include "device/cuda/bucket_sort.cuh"
#include "device/cuda/math/curve.cuh"
#include "device/cuda/sort.cuh"

namespace cuzk {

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
    const u32 *values, *starts;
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
        if (begin >= starts[bucket_count]) return {no_bucket, 0, 0};
        const u32 bucket = bucket_of(begin);
        if (starts[bucket] + cell_entries > begin) return {no_bucket, 0, 0};
        return {bucket, begin, min(begin + cell_entries, starts[bucket + 1])};
    }

    __device__ u32 bucket_of(u32 entry) const {
        u32 bucket = 0;
        for (u32 end = bucket_count; end - bucket > 1;) {
            const u32 middle = (bucket + end) / 2;
            if (starts[middle] <= entry)
                bucket = middle;
            else
                end = middle;
        }
        return bucket;
    }
};

// Ends a sort whose runs are `runs`, by writing them to `values`.
void place_runs(cudaStream_t stream, const BucketSort &sort, const Runs &runs, u32 *values);

class ShareOrder {
  public:
    ShareOrder(Arena &arena, size_t max_entries, size_t max_buckets)
        : by_length_(arena, max_buckets + cuzk_div_up(max_entries, cell_entries)) {}

    // The shares' numbers, the longest first, so that the threads of a warp finish together.
    const u32 *of(cudaStream_t stream, const Runs &runs);

  private:
    Pairs by_length_;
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
