// Batch-affine addition shortens runs by adding their points in pairs, in affine coordinates with shared inversions:
// 6 multiplications an addition instead of 10, for five times the memory traffic. It pays on cards with very fast
// memory.
//
// A run is cut into blocks of 32 points, and at most one each of 16, 8, 4 and 2. The blocks of all runs are lined up,
// the largest first, so every round simply adds neighbours over a prefix of the line. What is left of a run is one sum
// for each block, and perhaps one single point.
#pragma once

#include "device/cuda/runs.cuh"

namespace cuzk {

constexpr u32 pair_rounds = 5;

// of_size[k] blocks of 2^k points. Entry 0 counts all that is left afterwards.
struct BlockCounts {
    u32 of_size[pair_rounds + 1];

    // How many points lie in blocks of 2^k or more.
    __device__ u32 points_from(u32 k) const {
        u32 points = 0;
        UNROLL
        for (u32 size = 1; size <= pair_rounds; size++)
            points += size >= k ? of_size[size] << size : 0;
        return points;
    }
};

// Where a run goes, in one sector of memory.
struct alignas(32) BlockPlaces {
    u32 length;
    u32 left;                 // what is left of it
    u32 in_line[pair_rounds]; // its blocks of 2, 4 and so on
};

// Odd rounds write from the start of the array of sums, and even ones from `even_start`. A round overwrites only what
// the round before it has consumed.
struct PairLine {
    const u32 *values;
    const BlockCounts *totals;
    u32 even_start;

    __host__ __device__ u32 output_start(u32 round) const {
        return round % 2 ? 0 : even_start;
    }
};

class BatchAffinePlanner {
  public:
    BatchAffinePlanner(Arena &arena, size_t max_entries, size_t max_buckets);

    // Ends a sort by lining up its blocks in `line_values`, which has room for all entries. Changes `runs` to what will
    // be left.
    PairLine plan(cudaStream_t stream, const BucketSort &sort, Runs &runs, u32 *line_values) const;

    static size_t sum_count(size_t max_entries) {
        return even_start(max_entries) + max_entries / 4;
    }

  private:
    static size_t even_start(size_t entries) {
        return cuzk_round_up(entries / 2, 32);
    }

    BlockCounts *counts_;
    BlockPlaces *places_;
    u32 *values_, *starts_;
    size_t scratch_bytes_;
    char *scratch_;
};

// Runs the rounds, with sum i going to x[i] and y[i].
template <class F>
void add_batch_affine(const Context &context, F *x, F *y, const Affine<F> *points, const PairLine &line);

} // namespace cuzk
