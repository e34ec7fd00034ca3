#include "device/cuda/batch_affine.cuh"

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

__global__ void copy_starts(u32 *starts, const BlockCounts *before, u32 bucket_count) {
    if (const u32 bucket = thread_index(); bucket <= bucket_count) starts[bucket] = before[bucket].of_size[0];
}

// `before[b]` counts the blocks of the buckets before b. The first entry of each block also writes what is left of it.
__global__ void line_up(u32 *line_values, u32 *left_keys, u32 *left_values, const Runs runs,
                        const BlockCounts *__restrict__ before, const PairLine line) {
    const u32 entry = thread_index();
    if (entry >= runs.most_entries) return;
    const u32 bucket = runs.keys[entry];
    u32 value = runs.values[entry];
    if (bucket == runs.bucket_count) return;
    const u32 start = runs.starts[bucket], length = runs.starts[bucket + 1] - start, offset = entry - start;
    // The entry's block is named by the highest bit that is set in the length and clear in the offset.
    const u32 k = min(pair_rounds, 31 - __clz(length ^ offset));
    if (k > 0) {
        const u32 place = line.totals->points_from(k + 1) + (before[bucket].of_size[k] << k) +
                          (k < pair_rounds ? offset % (1u << k) : offset);
        line_values[place] = value;
        value = entry_is_sum | (line.output_start(k) + (place >> k));
    }
    if (offset % (1u << k)) return;
    const u32 left = before[bucket].of_size[0] + offset / largest_block + __popc(offset % largest_block);
    left_keys[left] = bucket;
    left_values[left] = value;
}

} // namespace

// The scan's scratch is bounded as the sort's is.
BatchAffinePlanner::BatchAffinePlanner(Arena &arena, size_t max_entries, size_t max_buckets)
    : counts_(arena.take<BlockCounts>(max_buckets + 1)), keys_(arena.take<u32>(most_left(max_entries, max_buckets))),
      values_(arena.take<u32>(most_left(max_entries, max_buckets))), starts_(arena.take<u32>(max_buckets + 1)),
      scratch_bytes_(max_buckets + CUZK_MIB), scratch_(arena.take<char>(scratch_bytes_)) {}

PairLine BatchAffinePlanner::plan(cudaStream_t stream, Runs &runs, u32 *line_values) const {
    const u32 buckets = runs.bucket_count;
    const PairLine line = {line_values, counts_ + buckets, static_cast<u32>(even_start(runs.most_entries))};
    launch(count_blocks, buckets + 1, stream, counts_, runs);
    size_t bytes = scratch_bytes_;
    check(cub::DeviceScan::ExclusiveScan(scratch_, bytes, counts_, AddCounts{}, BlockCounts{}, buckets + 1, stream),
          "counting blocks");
    launch(copy_starts, buckets + 1, stream, starts_, counts_, buckets);
    launch(line_up, runs.most_entries, stream, line_values, keys_, values_, runs, counts_, line);
    runs = {keys_, values_, starts_, buckets, static_cast<u32>(most_left(runs.most_entries, buckets))};
    return line;
}

} // namespace cuzk
