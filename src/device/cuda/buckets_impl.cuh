// The kernels behind buckets.cuh. They take long to compile, so each group has a file of its own that includes this.
//
// The sorted entries are cut into cells of 64. One thread sums a bucket's entries up to the second cell boundary, and
// buckets are ordered by that length so that a warp's threads finish together. Each further cell of a long bucket has
// its own thread, whose partial sum is folded in afterwards. So skew costs about 1% and never leaves the card idle.
#pragma once

#include "device/cuda/buckets.cuh"

namespace cuzk {
namespace {

constexpr u32 cell_entries = 64, length_bits = 7, fold_span = 8, no_bucket = ~0u, point_block = 128;

// As many blocks as the registers of an addition leave room for.
template <class F> constexpr int point_blocks_per_sm = sizeof(F) == sizeof(Fp) ? 3 : 2;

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

__device__ u32 first_run_end(const u32 *starts, u32 bucket) {
    return min(starts[bucket + 1], (starts[bucket] + 2 * cell_entries - 1) / cell_entries * cell_entries);
}

__global__ void key_by_length(u32 *keys, u32 *buckets, u32 bucket_count, const u32 *starts) {
    const u32 bucket = thread_index();
    if (bucket >= bucket_count) return;
    keys[bucket] = (1u << length_bits) - 1 - (first_run_end(starts, bucket) - starts[bucket]);
    buckets[bucket] = bucket;
}

template <class F> struct Fill {
    const Affine<F> *points;
    const u32 *keys, *values, *starts, *by_length;
    Xyzz<F> *buckets, *partials;
    u32 *partial_keys;
    u32 bucket_count, cell_count;
    bool resume;
};

// One thread's share: entries [begin, end) go to `sum`, which counts as empty unless `resume`.
template <class F> struct Run {
    u32 begin, end;
    Xyzz<F> *sum;
    bool resume;
};

// False if this thread has nothing to do.
template <class F> __device__ __forceinline__ bool find_run(Run<F> &run, const Fill<F> &fill) {
    const u32 thread = thread_index();
    if (thread < fill.cell_count) {
        const u32 begin = thread * cell_entries, bucket = fill.keys[begin];
        const bool further = thread > 0 && bucket < fill.bucket_count && fill.keys[begin - cell_entries] == bucket;
        fill.partial_keys[thread] = further ? bucket : no_bucket;
        if (further) run = {begin, min(begin + cell_entries, fill.starts[bucket + 1]), fill.partials + thread, false};
        return further;
    }
    if (thread - fill.cell_count >= fill.bucket_count) return false;
    const u32 bucket = fill.by_length[thread - fill.cell_count];
    run = {fill.starts[bucket], first_run_end(fill.starts, bucket), fill.buckets + bucket, fill.resume};
    return run.begin < run.end || !fill.resume;
}

// False for the identity.
template <class F> __device__ __forceinline__ bool load_entry(Affine<F> &point, const Affine<F> *points, u32 value) {
    const uint4 *source = reinterpret_cast<const uint4 *>(points + (value & ~entry_negative));
    UNROLL
    for (u32 i = 0; i < sizeof point / sizeof(uint4); i++)
        reinterpret_cast<uint4 *>(&point)[i] = __ldg(source + i);
    const bool real = !point.is_identity();
    point.y = negate_if(value & entry_negative, point.y);
    return real;
}

// For a run that met equal or opposite points.
template <class F>
__device__ __noinline__ void sum_run_carefully(Run<F> run, const Affine<F> *points, const u32 *values) {
    Xyzz<F> sum = run.resume ? *run.sum : Xyzz<F>{};
    for (u32 i = run.begin; i < run.end; i++)
        if (Affine<F> point; load_entry(point, points, values[i])) add_point_rarely(sum, to_xyzz(point));
    *run.sum = sum;
}

template <class F> __global__ void __launch_bounds__(point_block, point_blocks_per_sm<F>) sum_runs(const Fill<F> fill) {
    Run<F> run;
    if (!find_run(run, fill)) return;
    Xyzz<F> sum = {};
    if (run.resume) sum = *run.sum;
    u32 i = run.begin;
    for (; i < run.end && sum.is_identity(); i++)
        if (Affine<F> point; load_entry(point, fill.points, fill.values[i])) sum = to_xyzz(point);
    const bool added = i < run.end;
    u32 value = added ? fill.values[i] : 0;
    ROLLED
    while (i < run.end) {
        Affine<F> point;
        const bool real = load_entry(point, fill.points, value);
        if (++i < run.end) value = fill.values[i];
        if (real) add_in_run(sum, point);
    }
    end_run(sum);
    if (added && is_zero(sum.zz))
        sum_run_carefully(run, fill.points, fill.values);
    else
        *run.sum = sum;
}

// Each thread takes `fold_span` partial sums. It adds those of a bucket that starts among them into the bucket; those
// of a bucket that started before them become its one partial sum for the next round.
template <class F>
__global__ void __launch_bounds__(point_block) fold_partials(Xyzz<F> *buckets, u32 *next_keys, Xyzz<F> *next_partials,
                                                             const u32 *keys, const Xyzz<F> *partials, u32 count) {
    const u32 thread = thread_index(), begin = thread * fold_span, end = min(begin + fold_span, count);
    if (begin >= count) return;
    const u32 continued = begin > 0 && keys[begin - 1] == keys[begin] ? keys[begin] : no_bucket;
    next_keys[thread] = continued;
    Xyzz<F> sum;
    for (u32 i = begin; i < end; i++) {
        const u32 bucket = keys[i];
        if (bucket == no_bucket) continue;
        if (i == begin || keys[i - 1] != bucket) sum = bucket == continued ? Xyzz<F>{} : buckets[bucket];
        add_point_rarely(sum, partials[i]);
        if (i + 1 == end || keys[i + 1] != bucket)
            (bucket == continued ? next_partials[thread] : buckets[bucket]) = sum;
    }
}

// Before the round for bit j, a set holds arrays of 2^(j + 1) points: its buckets summed over the higher bits, at 0,
// and for each higher bit k the same of those with bit k set, at 2^k. Each gets its upper half added to its lower half.
// The first one's upper half is then the array for bit j.
template <class F>
__global__ void __launch_bounds__(point_block, point_blocks_per_sm<F>)
    halve_arrays(Xyzz<F> *buckets, u32 sets, u32 bits, u32 bit) {
    const u32 thread = thread_index(), arrays = bits - bit;
    const u32 set = (thread >> bit) / arrays, array = (thread >> bit) % arrays;
    if (set >= sets) return;
    Xyzz<F> *lower = buckets + (set << bits) + (array ? 1u << (bit + array) : 0) + thread % (1u << bit);
    Xyzz<F> sum = *lower;
    add_point(sum, lower[1u << bit]);
    *lower = sum;
}

template <class F> __global__ void collect_sums(Jacobian<F> *sums, const Xyzz<F> *buckets, u32 sets, u32 bits) {
    const u32 thread = thread_index(), set = thread / (bits + 1), bit = thread % (bits + 1);
    if (set < sets) sums[thread] = to_jacobian(buckets[(set << bits) + (bit < bits ? 1u << bit : 0)]);
}

} // namespace

template <class F>
BucketFiller<F>::BucketFiller(Arena &arena, size_t max_entries, size_t max_buckets)
    : entries(arena, max_entries), by_length_(arena, max_buckets), starts_(arena.take<u32>(max_buckets + 1)) {
    size_t count = cuzk_div_up(max_entries, cell_entries);
    for (int i = 0; i < 2; i++, count = cuzk_div_up(count, fold_span)) {
        partial_keys_[i] = arena.take<u32>(count);
        partials_[i] = arena.take<Xyzz<F>>(count);
    }
}

template <class F>
void BucketFiller<F>::fill(const Context &context, Xyzz<F> *buckets, u32 bucket_count, const Affine<F> *points,
                           u32 entry_count, bool resume) {
    const cudaStream_t stream = context.stream;
    entries.sort(stream, entry_count, cuzk_log2_up(bucket_count + 1));
    launch(find_starts, bucket_count + 1, stream, starts_, bucket_count, entries.keys, entry_count);
    launch(key_by_length, bucket_count, stream, by_length_.keys, by_length_.values, bucket_count, starts_);
    by_length_.sort(stream, bucket_count, length_bits);

    const u32 cell_count = cuzk_div_up(entry_count, cell_entries);
    const Fill<F> fill = {points,  entries.keys, entries.values,   starts_,      by_length_.values,
                          buckets, partials_[0], partial_keys_[0], bucket_count, cell_count,
                          resume};
    launch<point_block>(sum_runs<F>, cell_count + bucket_count, stream, fill);

    // The first partial sum of a round never has a bucket, so a round of one is done.
    for (u32 count = cell_count, from = 0; count > 1; count = cuzk_div_up(count, fold_span), from ^= 1)
        launch<point_block>(fold_partials<F>, cuzk_div_up(count, fold_span), stream, buckets, partial_keys_[from ^ 1],
                            partials_[from ^ 1], partial_keys_[from], partials_[from], count);
}

template <class F> void sum_by_bits(cudaStream_t stream, Jacobian<F> *sums, Xyzz<F> *buckets, u32 sets, u32 bits) {
    for (u32 bit = bits; bit-- > 0;)
        launch<point_block>(halve_arrays<F>, size_t{sets} * (bits - bit) << bit, stream, buckets, sets, bits, bit);
    launch<point_block>(collect_sums<F>, sets * (bits + 1), stream, sums, buckets, sets, bits);
}

} // namespace cuzk
