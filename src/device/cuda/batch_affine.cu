#include "device/cuda/batch_affine.cuh"

#include "device/cuda/bucket_sort_impl.cuh"

#include <cub/device/device_scan.cuh>

namespace cuzk {
namespace {

constexpr u32 largest_block = 1 << pair_rounds;

size_t most_left(size_t entries, size_t buckets) {
    return cuzk_min(entries, entries / largest_block + pair_rounds * buckets);
}

struct AddCounts {
    __host__ __device__ BlockCounts operator()(BlockCounts a, const BlockCounts &b) const {
        for (u32 k = 0; k <= pair_rounds; k++)
            a.of_size[k] += b.of_size[k];
        return a;
    }
};

__global__ void count_blocks(BlockCounts *counts, const Runs runs) {
    const u32 bucket = thread_index();
    if (bucket > runs.bucket_count) return;
    const u32 length = bucket < runs.bucket_count ? runs.starts[bucket + 1] - runs.starts[bucket] : 0;
    BlockCounts own;
    own.of_size[0] = length / largest_block + __popc(length % largest_block);
    UNROLL
    for (u32 k = 1; k <= pair_rounds; k++)
        own.of_size[k] = k < pair_rounds ? length >> k & 1 : length >> k;
    counts[bucket] = own;
}

// `before[b]` counts the blocks of the buckets before b.
__global__ void place_blocks(u32 *left_starts, BlockPlaces *places, const BlockCounts *before, const Runs runs,
                             const PairLine line) {
    const u32 bucket = thread_index();
    if (bucket > runs.bucket_count) return;
    left_starts[bucket] = before[bucket].of_size[0];
    if (bucket == runs.bucket_count) return;
    BlockPlaces own = {runs.starts[bucket + 1] - runs.starts[bucket], before[bucket].of_size[0], {}};
    UNROLL
    for (u32 k = 1; k <= pair_rounds; k++)
        own.in_line[k - 1] = line.totals->points_from(k + 1) + (before[bucket].of_size[k] << k);
    places[bucket] = own;
}

// The first entry of each block also writes what is left of it.
struct IntoLine {
    u32 *line_values, *left_values;
    const BlockPlaces *places;
    PairLine line;

    struct Where {
        u32 log_block, in_line, left;
    };
    static constexpr u32 nowhere = ~0u;

    __device__ Where locate(u32 bucket, u32 offset) const {
        const BlockPlaces &run = places[bucket];
        // The entry's block is named by the highest bit that is set in the length and clear in the offset.
        const u32 k = min(pair_rounds, 31 - __clz(__ldg(&run.length) ^ offset)), in_block = offset % (1u << k);
        const u32 left = __ldg(&run.left) + offset / largest_block + __popc(offset % largest_block);
        return {k, __ldg(&run.in_line[max(k, 1u) - 1]) + (k < pair_rounds ? in_block : offset),
                in_block ? nowhere : left};
    }
    __device__ void store(const Where &where, u32 value) const {
        if (const u32 k = where.log_block) {
            line_values[where.in_line] = value;
            value = entry_is_sum | (line.output_start(k) + (where.in_line >> k));
        }
        if (where.left != nowhere) left_values[where.left] = value;
    }
};

} // namespace

// The scan's scratch is bounded as the sort's is.
BatchAffinePlanner::BatchAffinePlanner(Arena &arena, size_t max_entries, size_t max_buckets)
    : counts_(arena.take<BlockCounts>(max_buckets + 1)), places_(arena.take<BlockPlaces>(max_buckets)),
      values_(arena.take<u32>(most_left(max_entries, max_buckets))), starts_(arena.take<u32>(max_buckets + 1)),
      scratch_bytes_(max_buckets + CUZK_MIB), scratch_(arena.take<char>(scratch_bytes_)) {}

PairLine BatchAffinePlanner::plan(cudaStream_t stream, const BucketSort &sort, Runs &runs, u32 *line_values) const {
    const u32 buckets = runs.bucket_count;
    const PairLine line = {line_values, counts_ + buckets, static_cast<u32>(even_start(runs.most_entries))};
    launch(count_blocks, buckets + 1, stream, counts_, runs);
    size_t bytes = scratch_bytes_;
    check(cub::DeviceScan::ExclusiveScan(scratch_, bytes, counts_, AddCounts{}, BlockCounts{}, buckets + 1, stream),
          "counting blocks");
    launch(place_blocks, buckets + 1, stream, starts_, places_, counts_, runs, line);
    sort.place(stream, IntoLine{line_values, values_, places_, line});
    runs = {values_, starts_, buckets, static_cast<u32>(most_left(runs.most_entries, buckets))};
    return line;
}

} // namespace cuzk
