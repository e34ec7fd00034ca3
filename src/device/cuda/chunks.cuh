// A list's points as the kernels get them: in place where they are in VRAM, and else a chunk at a time through two
// buffers, of which one fills while the kernels read the other.
#pragma once

#include "device/cuda/decode.cuh"
#include "device/cuda/point_list.cuh"

extern "C" {
#include "device/feed.h"
}

namespace cuzk {

template <class F> class Chunks {
  public:
    Chunks(Arena &arena, const PointList<F> &list, size_t chunk_points)
        : list_(list), chunk_points_(chunk_points), decoder_(arena, list.key, list.which) {
        for (size_t i = 0; i < cuzk_min(2, count()) && list.streamed(); i++)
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

    // For a streamed list, call it once for each chunk, in order. Work queued after it sees the points.
    const Affine<F> *fetch(const Context &context, size_t chunk) {
        if (!list_.streamed()) return list_.points + first(chunk);
        if (chunk == 0) open(context);
        while (missing_)
            stage(context, cuzk_feed_next);
        context.stream.follow(context.copies);
        if (chunk + 1 < count()) begin(context, chunk + 1);
        const size_t resident = length(chunk) - lacking(chunk);
        if (resident == length(chunk)) return list_.points + first(chunk);
        if (cuzk_key_is_encoded(list_.key))
            decoder_.decode(context.stream, staging_[chunk % 2] + resident, first(chunk) + resident, lacking(chunk));
        return staging_[chunk % 2];
    }

    // Ends a slice, as the context does, and stages the next chunk for as long as the kernels run.
    void checkpoint(const Context &context) {
        while (missing_) {
            stage(context, cuzk_feed_poll);
            if (context.stream.is_idle()) break;
        }
        context.checkpoint();
    }

    // After the last slice. Until this has passed, the sums may be of a damaged key.
    void finish() {
        if (!feed_) return;
        decoder_.check();
        check(cuzk_feed_finish(feed_.get()));
    }

  private:
    // How many of a chunk's points, at its end, are not in VRAM.
    size_t lacking(size_t chunk) const {
        const size_t end = size_t{first(chunk)} + length(chunk);
        return cuzk_min(length(chunk), end - cuzk_min(end, list_.resident));
    }

    void open(const Context &context) {
        cuzk_feed *feed;
        check(cuzk_feed_open(&feed, list_.key, &context.run, list_.which, list_.resident));
        feed_.reset(feed);
        decoder_.begin(context.stream);
        begin(context, 0);
    }

    void begin(const Context &context, size_t chunk) {
        missing_ = lacking(chunk);
        if (missing_ == 0) return;
        context.copies.follow(context.stream); // the kernels that used this buffer last are done
        const size_t resident = length(chunk) - missing_;
        if (resident)
            check(cudaMemcpyAsync(staging_[chunk % 2], list_.points + first(chunk), resident * sizeof(Affine<F>),
                                  cudaMemcpyDeviceToDevice, context.copies),
                  "copying");
        next_ = staging_[chunk % 2] + resident;
    }

    void stage(const Context &context, cuzk_status (*take)(cuzk_feed *, cuzk_piece *, size_t)) {
        cuzk_piece piece;
        check(take(feed_.get(), &piece, missing_));
        context.upload(next_, piece.points, piece.count * sizeof(Affine<F>), context.copies);
        if (piece.fleeting) context.copies.finish();
        next_ += piece.count;
        missing_ -= piece.count;
    }

    PointList<F> list_;
    size_t chunk_points_;
    Decoder decoder_;
    Affine<F> *staging_[2] = {};
    std::unique_ptr<cuzk_feed, void (*)(cuzk_feed *)> feed_{nullptr, cuzk_feed_close};
    Affine<F> *next_ = nullptr; // where the chunk that is being staged goes on,
    size_t missing_ = 0;        // and for how many points
};

// The longest chunk, of at most `limit` points, that cuts a list evenly and for which fit(points) holds; or 0.
template <class Fit> size_t longest_chunk(size_t list_points, size_t limit, Fit fit) {
    for (size_t chunks = cuzk_div_up(list_points, limit);; chunks += cuzk_div_up(chunks, 8)) {
        const size_t points = cuzk_div_up(list_points, chunks);
        if (fit(points)) return points;
        if (points == 1) return 0;
    }
}

} // namespace cuzk
