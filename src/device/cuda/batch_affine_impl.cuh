// The rounds of batch_affine.cuh. Each thread adds a batch of pairs with one inversion, by Montgomery's trick: a
// forward pass multiplies the differences of x together, keeping each prefix product where that pair's sum will go, and
// a backward pass peels the inverses off. The forward pass is mostly memory traffic and the backward pass mostly
// arithmetic, so one loop runs the backward pass of a batch beside the forward pass of the next.
#pragma once

#include "device/cuda/batch_affine.cuh"
#include "device/cuda/ntt.cuh"

#include <cuda_pipeline.h>

namespace cuzk {
namespace {

constexpr u32 pair_block = 128;
constexpr u32 pair_blocks_per_sm = 2;

// A forward pass that is longer than the backward one beside it waits for memory. So batches start short and double,
// and blocks differ, so that they do not all wait at once.
constexpr int shortest_batch = 96, longest_batch = 512, batch_variants = 8;

// What a thread has on its way into shared memory.
enum Staged { back_x1, back_y1, back_x2, back_y2, back_prefix, forward_x1, forward_x2, staged_count };

template <class F> struct Round {
    Coordinates<F> in;
    const u32 *values; // which points of `in` are paired; null for neighbours
    F *x, *y;
    const BlockCounts *totals;
    u32 number;
};

// Equal x, or the identity, judged by 64 bits. Such a pair stays out of the batch, where a zero would spoil all.
__device__ __forceinline__ bool unusual(const Fp &x1, const Fp &x2) {
    return (x1[0] == x2[0] && x1[1] == x2[1]) || !(x1[0] | x1[1]) || !(x2[0] | x2[1]);
}

__device__ __forceinline__ bool unusual(const Fp2 &x1, const Fp2 &x2) {
    return unusual(x1.re, x2.re);
}

// One thread's pairs: in each step, a block takes as many adjacent pairs as it has threads.
template <class F> class PairAdder {
  public:
    static constexpr u32 quads = sizeof(F) / sizeof(uint4), shared_bytes = staged_count * pair_block * sizeof(F);

    __device__ PairAdder(const Round<F> &round, uint4 *shared)
        : round_(round), pairs_(round.totals->points_from(round.number) >> round.number), lane_(threadIdx.x % 32),
          staged_(shared + threadIdx.x / 32 * staged_count * 32 * quads) {}

    __device__ void run() {
        const u64 steps = (pairs_ + pair_block - 1) / pair_block;
        const int begin = steps * blockIdx.x / gridDim.x, end = steps * (blockIdx.x + 1) / gridDim.x;
        if (begin == end) return;
        int batch = shortest_batch + blockIdx.x % batch_variants * (shortest_batch / batch_variants);
        F inverse_product = {};
        for (int low = begin, middle = begin; low < end; batch = min(2 * batch, longest_batch)) {
            const int high = end - middle < batch + batch / 4 ? end : middle + batch;
            const F product = run_passes(inverse_product, low, middle, high);
            if (middle < high) inverse_product = inverse(product);
            low = middle;
            middle = high;
        }
    }

  private:
    // Threads past the end read the last pair again, and write nothing.
    __device__ u32 pair_at(int step) const {
        return max(step, 0) * pair_block + threadIdx.x;
    }
    __device__ u32 readable(int step) const {
        return min(pair_at(step), pairs_ - 1);
    }
    __device__ uint2 values_at(int step) const {
        const u32 pair = readable(step);
        return round_.values ? __ldg(reinterpret_cast<const uint2 *>(round_.values) + pair)
                             : uint2{2 * pair, 2 * pair + 1};
    }

    // Adjacent lanes fetch the parts of one element, so that they share a memory transaction.
    __device__ void request(Staged first, u32 value, u32 stride, const F *x, const F *y = nullptr) const {
        static_assert((u64{2} * quads << max_log_domain) <= UINT32_MAX, "32 bits number the longest chunk's quads");
        const u32 own_start = (value & entry_index_mask) * (stride * quads);
        UNROLL
        for (u32 i = 0, part = lane_; i < quads; i++, part += 32) {
            const u32 from = __shfl_sync(~0u, own_start, part / quads) + part % quads;
            uint4 *to = staged_ + first * 32 * quads + part;
            __pipeline_memcpy_async(to, reinterpret_cast<const uint4 *>(x) + from, sizeof *to);
            if (y) __pipeline_memcpy_async(to + 32 * quads, reinterpret_cast<const uint4 *>(y) + from, sizeof *to);
        }
    }
    __device__ void request_back(int step, uint2 values) const {
        __builtin_assume(round_.in.y != nullptr);
        request(back_x1, values.x, round_.in.stride, round_.in.x, round_.in.y);
        request(back_x2, values.y, round_.in.stride, round_.in.x, round_.in.y);
        request(back_prefix, readable(step), 1, round_.x);
    }
    __device__ void request_forward(uint2 values) const {
        request(forward_x1, values.x, round_.in.stride, round_.in.x);
        request(forward_x2, values.y, round_.in.stride, round_.in.x);
    }
    // The two passes commit their requests in turn, so a pass's own are always the last but one.
    __device__ static void await() {
        __pipeline_wait_prior(1);
        __syncwarp();
    }
    __device__ F staged(Staged which) const {
        return reinterpret_cast<const F *>(staged_)[which * 32 + lane_];
    }

    // The backward pass of the steps [low, middle), and the forward pass of [middle, high), whose product it returns.
    __device__ F run_passes(F inverse_product, int low, int middle, int high) const {
        F product = one<F>();
        uint2 back_now = values_at(middle - 1), back_next = values_at(middle - 2), forward_next = values_at(middle + 1);
        __syncwarp();
        if (low < middle) request_back(middle - 1, back_now);
        __pipeline_commit();
        if (middle < high) request_forward(values_at(middle));
        __pipeline_commit();
        ROLLED
        for (int back = middle - 1, forward = middle; back >= low || forward < high; back--, forward++) {
            if (back >= low) {
                step_back(inverse_product, back, back_now, back_next, back > low);
                back_now = back_next;
                back_next = values_at(back - 2);
            } else {
                __pipeline_commit();
            }
            if (forward < high) {
                step_forward(product, forward, forward_next, forward + 1 < high);
                forward_next = values_at(forward + 2);
            } else {
                __pipeline_commit();
            }
        }
        return product;
    }

    __device__ void step_forward(F &product, int step, uint2 next, bool more) const {
        await();
        const F x1 = staged(forward_x1), x2 = staged(forward_x2);
        __syncwarp();
        if (more) request_forward(next);
        __pipeline_commit();
        if (pair_at(step) >= pairs_ || unusual(x1, x2)) return;
        round_.x[pair_at(step)] = product;
        product = mul(product, sub_reduced(x2, x1));
    }

    __device__ void step_back(F &inverse_product, int step, uint2 values, uint2 next, bool more) const {
        await();
        const F x1 = staged(back_x1), x2 = staged(back_x2), prefix = staged(back_prefix);
        F y1 = staged(back_y1), y2 = staged(back_y2);
        if (round_.values) { // only the first round has signs
            y1 = negate_if(values.x & entry_negative, y1);
            y2 = negate_if(values.y & entry_negative, y2);
        }
        const F dx = sub_reduced(x2, x1), dy = sub_reduced(y2, y1);
        __syncwarp();
        if (more) request_back(step - 1, next);
        __pipeline_commit();
        const u32 pair = pair_at(step);
        if (pair >= pairs_) return;
        if (unusual(x1, x2)) return add_carefully(round_.x + pair, round_.y + pair, round_.in, values);
        const F slope = mul(mul(inverse_product, prefix), dy);
        inverse_product = mul(inverse_product, dx);
        const F x = sub_both(sqr(slope), x1, x2);
        round_.x[pair] = x;
        round_.y[pair] = canonical(sub(mul(slope, sub_reduced(x1, x)), y1));
    }

    __device__ __noinline__ static void add_carefully(F *x, F *y, Coordinates<F> in, uint2 values) {
        Xyzz<F> sum = {};
        ROLLED
        for (int i = 0; i < 2; i++) {
            const u32 value = i ? values.y : values.x;
            const Affine<F> point = in.at(value & entry_index_mask);
            if (!point.is_identity())
                add_point_rarely(sum, to_xyzz(Affine<F>{point.x, negate_if(value & entry_negative, point.y)}));
        }
        const Affine<F> result = to_affine(sum);
        *x = result.x;
        *y = result.y;
    }

    const Round<F> &round_;
    const u32 pairs_, lane_;
    uint4 *const staged_;
};

template <class F> __global__ void __launch_bounds__(pair_block, pair_blocks_per_sm) run_round(const Round<F> round) {
    extern __shared__ uint4 shared[];
    PairAdder<F>(round, shared).run();
}

} // namespace

template <class F>
void add_batch_affine(const Context &context, F *x, F *y, const Affine<F> *points, const PairLine &line) {
    constexpr u32 shared_bytes = PairAdder<F>::shared_bytes;
    check(cudaFuncSetAttribute(run_round<F>, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
          "reserving shared memory");
    Round<F> round = {coordinates_of(points), line.values, nullptr, nullptr, line.totals, 1};
    for (; round.number <= pair_rounds; round.number++) {
        round.x = x + line.output_start(round.number);
        round.y = y + line.output_start(round.number);
        run_round<F>
            <<<context.tuning.multiprocessors * pair_blocks_per_sm, pair_block, shared_bytes, context.stream>>>(round);
        check(cudaGetLastError(), "launching a kernel");
        round.in = {round.x, round.y, 1};
        round.values = nullptr;
    }
}

} // namespace cuzk
