// Sorts entries into a run for each bucket, in no order within it. A general sort would move three times the bytes.
//
// It has two levels. The first splits the entries into parts by the high half of their buckets' bits, and the second
// splits each part by the low half. A level works in tiles of equal size, so skewed buckets leave no block idle.
#pragma once

#include "device/cuda/entries.cuh"
#include "device/cuda/runtime.cuh"

namespace cuzk {

constexpr u32 most_bins = 1 << 12, most_buckets = most_bins * most_bins;

// Entries [begin, begin + size) of the first level's output, all of one part.
struct PartTile {
    u32 part, begin, size;
};

// What the first level leaves for the second.
struct Parts {
    u32 low_bits, count, most_tiles;
    u32 *values;
    uint16_t *low_keys;
    PartTile *tiles; // those that are not needed are empty
    u32 *bucket_sizes;
};

class BucketSort {
  public:
    BucketSort(Arena &arena, size_t max_entries, size_t max_buckets);

    // Returns where each bucket's run will start, and where the last will end.
    const u32 *count(cudaStream_t stream, const Entries &entries);

    // Then calls sink.store(sink.locate(bucket, offset in its run), value) for each entry. It is in
    // bucket_sort_impl.cuh.
    template <class Sink> void place(cudaStream_t stream, const Sink &sink) const;

  private:
    Parts parts_ = {};
    u32 *part_sizes_, *part_starts_, *starts_;
    size_t scratch_bytes_;
    char *scratch_;
};

} // namespace cuzk
