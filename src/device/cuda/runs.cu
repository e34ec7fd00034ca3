#include "device/cuda/runs.cuh"

#include "device/cuda/bucket_sort_impl.cuh"

namespace cuzk {
namespace {

constexpr u32 length_bits = 7;
static_assert(2 * cell_entries == 1 << length_bits);

struct IntoRuns {
    u32 *values;
    const u32 *starts;

    __device__ u32 locate(u32 bucket, u32 offset) const {
        return __ldg(starts + bucket) + offset;
    }
    __device__ void store(u32 place, u32 value) const {
        values[place] = value;
    }
};

__global__ void key_by_length(u32 *keys, u32 *numbers, const Runs runs) {
    const u32 number = thread_index();
    if (number >= runs.share_count()) return;
    const Share share = runs.share(number);
    keys[number] = (1u << length_bits) - 1 - (share.end - share.begin);
    numbers[number] = number;
}

} // namespace

void place_runs(cudaStream_t stream, const BucketSort &sort, const Runs &runs, u32 *values) {
    sort.place(stream, IntoRuns{values, runs.starts});
}

const u32 *ShareOrder::of(cudaStream_t stream, const Runs &runs) {
    launch(key_by_length, runs.share_count(), stream, by_length_.keys, by_length_.values, runs);
    by_length_.sort(stream, runs.share_count(), length_bits);
    return by_length_.values;
}

} // namespace cuzk
