// A key's points as the kernels get them: in place if they are in VRAM, else a chunk at a time from host memory.
#pragma once

#include "device/cuda/math/curve.cuh"
#include "device/cuda/runtime.cuh"

namespace cuzk {

template <class F> struct PointList {
    const Affine<F> *points;
    size_t count;
    bool in_vram;
};

// Which slots of a witness have a point in a list: a bitmap, and for each word the number of set bits before it.
struct Density {
    const u64 *bitmap;
    const u32 *ranks;
    u32 words;

    __device__ u32 slot_of(u32 point) const {
        u32 word = 0;
        for (u32 end = words; end - word > 1;) {
            const u32 middle = (word + end) / 2;
            if (ranks[middle] <= point)
                word = middle;
            else
                end = middle;
        }
        const u64 present = bitmap[word];
        u32 bit = 0;
        for (u32 step = 32, earlier = point - ranks[word]; step; step /= 2)
            if (static_cast<u32>(__popcll(present << (64 - bit - step))) <= earlier) bit += step;
        return 64 * word + bit;
    }
};

template <class F> class Chunks {
  public:
    Chunks(Arena &arena, const PointList<F> &list, size_t chunk_points) : list_(list), chunk_points_(chunk_points) {
        for (size_t i = 0; i < cuzk_min(2, count()) && !list.in_vram; i++)
            staging_[i] = arena.take<Affine<F>>(chunk_points);
    }

    size_t count() const {
        return cuzk_div_up(list_.count, chunk_points_);
    }
    u32 first(size_t chunk) const {
        return chunk * chunk_points_;
    }
    u32 length(size_t chunk) const {
        return cuzk_min(chunk_points_, list_.count - first(chunk));
    }

    // Call it for each chunk in order. Work queued after it sees the points, while the next chunk is on its way.
    const Affine<F> *fetch(const Context &context, size_t chunk) const {
        if (list_.in_vram) return list_.points + first(chunk);
        if (chunk == 0) request(context, 0);
        context.stream.follow(context.copies);
        if (chunk + 1 < count()) request(context, chunk + 1);
        return staging_[chunk % 2];
    }

  private:
    void request(const Context &context, size_t chunk) const {
        context.copies.follow(context.stream); // the kernels that read this buffer last are done
        copy_async(staging_[chunk % 2], list_.points + first(chunk), length(chunk) * sizeof(Affine<F>), context.copies);
    }

    PointList<F> list_;
    size_t chunk_points_;
    Affine<F> *staging_[2] = {};
};

// The longest chunk, of at most `limit` points, that cuts a list evenly and for which fit(points) holds; or 0.
template <class Fit> size_t longest_chunk(size_t list_points, size_t limit, Fit fit) {
    for (size_t chunks = cuzk_div_up(list_points, limit);; chunks += cuzk_div_up(chunks, 8)) {
        const size_t points = cuzk_div_up(list_points, chunks);
        if (fit(points)) return points;
        if (points == 1) return 0;
    }
}

// The host's side of a group.
template <class F> struct Host;

template <> struct Host<Fp> {
    using Point = blst_p1;
    static void add(Point &sum, const Point &point) {
        blst_p1_add_or_double(&sum, &sum, &point);
    }
    static const Point &generator() {
        return *blst_p1_generator();
    }
    static void to_affine(void *out, const Point &point) {
        blst_p1_to_affine(static_cast<blst_p1_affine *>(out), &point);
    }
};

template <> struct Host<Fp2> {
    using Point = blst_p2;
    static void add(Point &sum, const Point &point) {
        blst_p2_add_or_double(&sum, &sum, &point);
    }
    static const Point &generator() {
        return *blst_p2_generator();
    }
    static void to_affine(void *out, const Point &point) {
        blst_p2_to_affine(static_cast<blst_p2_affine *>(out), &point);
    }
};

template <class F> using HostPoint = typename Host<F>::Point;

} // namespace cuzk
