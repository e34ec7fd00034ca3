// Points with equal scalars are added up first, so that they share one multiplication. A witness has many: Merkle paths
// share their top hashes, and a short partition is padded with copies of its last sector.
#pragma once

#include "device/cuda/buckets.cuh"

namespace cuzk {

// The sums of such sets of points, with their digits, as the chunks of a list give them.
template <class F> class Repeats {
  public:
    // Sets beyond `capacity` stay as they are. With none it takes no memory, and merges nothing.
    Repeats(Arena &arena, size_t chunk_points, size_t capacity);

    // For the filler.
    static size_t most_sets_of_chunk(size_t chunk_points) {
        return chunk_points / 16 + 1;
    }

    // Takes a chunk's sets, and gives their points the digits of 0, which are `zero`. Returns the chunk's length, less
    // the points at its end that then have those digits.
    u32 merge(const Context &context, BucketFiller<F> &filler, const Affine<F> *chunk, Digits chunk_digits, u32 length,
              const Fr &zero);

    Affine<F> *points;
    Digits digits;
    u32 count = 0;

  private:
    u32 capacity_, chunk_capacity_;
    u32 *sets_, *totals_;
    Xyzz<F> *scratch_;
};

} // namespace cuzk
