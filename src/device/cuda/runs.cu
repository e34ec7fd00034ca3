#include "device/cuda/runs.cuh"

namespace cuzk {
namespace {

constexpr u32 length_bits = 7;
static_assert(2 * cell_entries == 1 << length_bits);

__global__ void find_starts(u32 *starts, u32 bucket_count, const u32 *__restrict__ keys, u32 entry_count) {
    const u32 bucket = thread_index();
    if (bucket > bucket_count) return;
    u32 low = 0;
    for (u32 high = entry_count; low < high;) {
        const u32 middle = low + (high - low) / 2;
        if (keys[middle] < bucket)
            low = middle + 1;
        else
            high = middle;
    }
    starts[bucket] = low;
}

__global__ void key_by_length(u32 *keys, u32 *numbers, const Runs runs) {
    const u32 number = thread_index();
    if (number >= runs.share_count()) return;
    const Share share = runs.share(number);
    keys[number] = (1u << length_bits) - 1 - (share.end - share.begin);
    numbers[number] = number;
}

} // namespace

Runs RunSorter::sort(cudaStream_t stream, u32 entry_count, u32 bucket_count) {
    entries.sort(stream, entry_count, cuzk_log2_up(bucket_count + 1));
    launch(find_starts, bucket_count + 1, stream, starts_, bucket_count, entries.keys, entry_count);
    return {entries.keys, entries.values, starts_, bucket_count, entry_count};
}

const u32 *RunSorter::order_shares(cudaStream_t stream, const Runs &runs) {
    launch(key_by_length, runs.share_count(), stream, by_length_.keys, by_length_.values, runs);
    by_length_.sort(stream, runs.share_count(), length_bits);
    return by_length_.values;
}

} // namespace cuzk
