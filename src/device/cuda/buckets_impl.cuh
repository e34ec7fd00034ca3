// The kernels behind buckets.cuh. They take long to compile, so each group has a file of its own that includes this.
#pragma once

#include "device/cuda/batch_affine_impl.cuh"
#include "device/cuda/buckets.cuh"

namespace cuzk {
namespace {

constexpr u32 fold_span = 8, point_block = 128;

// As many blocks as the registers of an addition leave room for.
template <class F> constexpr int point_blocks_per_sm = sizeof(F) == sizeof(Fp) ? 3 : 2;

// The points that entries name.
template <class F> struct Sources {
    const Affine<F> *key;
    const F *pair_x, *pair_y;

    // False for the identity.
    __device__ bool load(Affine<F> &point, u32 value) const {
        point = (value & entry_is_sum ? Coordinates<F>{pair_x, pair_y, 1} : coordinates_of(key))
                    .at(value & entry_index_mask);
        const bool real = !point.is_identity();
        point.y = negate_if(value & entry_negative, point.y);
        return real;
    }
};

// A head is summed into its bucket. A further cell gives a partial sum, which is folded in afterwards.
template <class F> struct Fill {
    Sources<F> sources;
    Runs runs;
    const u32 *order;
    Xyzz<F> *buckets, *partials;
    u32 *partial_keys;
    bool resume;
};

// For a share that met equal or opposite points.
template <class F>
__device__ __noinline__ void sum_carefully(Xyzz<F> *out, bool resume, Share share, Sources<F> sources,
                                           const u32 *values) {
    Xyzz<F> sum = resume ? *out : Xyzz<F>{};
    for (u32 i = share.begin; i < share.end; i++)
        if (Affine<F> point; sources.load(point, values[i])) add_point_rarely(sum, to_xyzz(point));
    *out = sum;
}

template <class F>
__global__ void __launch_bounds__(point_block, point_blocks_per_sm<F>) sum_shares(const Fill<F> fill) {
    if (thread_index() >= fill.runs.share_count()) return;
    const u32 number = fill.order[thread_index()], cell = number - fill.runs.bucket_count, *values = fill.runs.values;
    const Share share = fill.runs.share(number);
    const bool head = number < fill.runs.bucket_count, resume = head && fill.resume;
    if (!head) fill.partial_keys[cell] = share.bucket;
    if (share.begin == share.end && (resume || !head)) return;
    Xyzz<F> *out = head ? fill.buckets + number : fill.partials + cell, sum = {};
    if (resume) sum = *out;
    u32 i = share.begin;
    for (; i < share.end && sum.is_identity(); i++)
        if (Affine<F> point; fill.sources.load(point, values[i])) sum = to_xyzz(point);
    const bool added = i < share.end;
    u32 value = added ? values[i] : 0;
    ROLLED
    while (i < share.end) {
        Affine<F> point;
        const bool real = fill.sources.load(point, value);
        if (++i < share.end) value = values[i];
        if (real) add_in_run(sum, point);
    }
    end_run(sum);
    if (added && is_zero(sum.zz))
        sum_carefully(out, resume, share, fill.sources, values);
    else
        *out = sum;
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

// A thread's points share one inversion, by Montgomery's trick. Each prefix product waits where its point will go.
template <class F>
__global__ void __launch_bounds__(point_block) normalize(Affine<F> *out, const Xyzz<F> *points, u32 count, u32 span) {
    const u32 begin = thread_index() * span, end = min(begin + span, count);
    if (begin >= count) return;
    F product = one<F>();
    ROLLED
    for (u32 i = begin; i < end; i++) {
        out[i].x = product;
        if (!points[i].is_identity()) product = mul(product, points[i].zzz);
    }
    product = inverse(product);
    ROLLED
    for (u32 i = end; i-- > begin;) {
        const Xyzz<F> point = points[i];
        if (point.is_identity()) {
            out[i] = {};
            continue;
        }
        const F over_zzz = mul(product, out[i].x), over_zz = sqr(mul(over_zzz, point.zz));
        product = mul(product, point.zzz);
        out[i] = {canonical(mul(point.x, over_zz)), canonical(mul(point.y, over_zzz))};
    }
}

} // namespace

template <class F>
BucketFiller<F>::BucketFiller(Arena &arena, size_t max_entries, size_t max_buckets, bool batch_affine)
    : sort_(arena, max_entries, max_buckets), order_(arena, max_entries, max_buckets),
      values_(arena.take<u32>(max_entries)) {
    if (batch_affine) {
        batch_affine_planner_.emplace(arena, max_entries, max_buckets);
        pair_x_ = arena.take<F>(BatchAffinePlanner::sum_count(max_entries));
        pair_y_ = arena.take<F>(BatchAffinePlanner::sum_count(max_entries));
    }
    size_t count = cuzk_div_up(max_entries, cell_entries);
    for (int i = 0; i < 2; i++, count = cuzk_div_up(count, fold_span)) {
        partial_keys_[i] = arena.take<u32>(count);
        partials_[i] = arena.take<Xyzz<F>>(count);
    }
}

template <class F>
void BucketFiller<F>::fill(const Context &context, Xyzz<F> *buckets, const Affine<F> *points, const Entries &entries,
                           bool resume) {
    const cudaStream_t stream = context.stream;
    Runs runs = {values_, sort_.count(stream, entries), entries.buckets(), entries.most()};
    if (batch_affine_planner_ && entries.most() >= context.tuning.batch_affine_from)
        add_batch_affine(context, pair_x_, pair_y_, points, batch_affine_planner_->plan(stream, sort_, runs, values_));
    else
        place_runs(stream, sort_, runs, values_);

    const Fill<F> fill = {{points, pair_x_, pair_y_}, runs,  order_.of(stream, runs), buckets, partials_[0],
                          partial_keys_[0],           resume};
    launch<point_block>(sum_shares<F>, runs.share_count(), stream, fill);

    // The first partial sum of a round never has a bucket, so a round of one is done.
    for (u32 count = runs.cell_count(), from = 0; count > 1; count = cuzk_div_up(count, fold_span), from ^= 1)
        launch<point_block>(fold_partials<F>, cuzk_div_up(count, fold_span), stream, buckets, partial_keys_[from ^ 1],
                            partials_[from ^ 1], partial_keys_[from], partials_[from], count);
}

template <class F> void make_affine(cudaStream_t stream, Affine<F> *out, const Xyzz<F> *points, u32 count) {
    constexpr u32 threads_to_fill_card = 1 << 17;
    const u32 span = 1 + count / threads_to_fill_card;
    launch<point_block>(normalize<F>, cuzk_div_up(count, span), stream, out, points, count, span);
}

template <class F> void sum_by_bits(cudaStream_t stream, Jacobian<F> *sums, Xyzz<F> *buckets, u32 sets, u32 bits) {
    for (u32 bit = bits; bit-- > 0;)
        launch<point_block>(halve_arrays<F>, size_t{sets} * (bits - bit) << bit, stream, buckets, sets, bits, bit);
    launch<point_block>(collect_sums<F>, sets * (bits + 1), stream, sums, buckets, sets, bits);
}

} // namespace cuzk
