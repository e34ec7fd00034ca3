#include "device/cuda/bucket_sort_impl.cuh"

#include <cub/device/device_scan.cuh>

namespace cuzk {
namespace {

// The first level. An item is an entry's bucket with its sign, and its point's place in the tile.
struct ByPart {
    Entries entries;
    Parts parts;
    u32 *part_sizes;
    const u32 *part_starts;

    struct Tile {
        const ByPart &level;
        u32 size, bins, first_point;

        __device__ Item load(u32 i) const {
            const int digit = level.entries.digit(blockIdx.y, first_point + i);
            const u32 bucket = blockIdx.y * level.entries.window_buckets + abs(digit) - 1;
            return {bucket | (digit & entry_negative), digit ? i : absent};
        }
        __device__ u32 bin(Item item) const {
            return (item.wide & ~entry_negative) >> level.parts.low_bits;
        }
        __device__ u32 *bin_sizes() const {
            return level.part_sizes;
        }
        __device__ u32 base(u32 part) const {
            return __ldg(level.part_starts + part);
        }
        __device__ u32 locate(Item, u32 place) const {
            return place;
        }
        __device__ void store(Item item, u32 place) const {
            level.parts.values[place] = (first_point + item.narrow) | (item.wide & entry_negative);
            level.parts.low_keys[place] = item.wide % (1u << level.parts.low_bits);
        }
    };

    __device__ Tile tile() const {
        const u32 first_point = blockIdx.x * sort_tile;
        return {*this, min(sort_tile, entries.points - first_point), parts.count, first_point};
    }
};

// One block finds where each part starts, and cuts the parts into tiles.
__global__ void __launch_bounds__(sort_block) lay_out_parts(u32 *starts, const Parts parts, const u32 *sizes) {
    using Scan = cub::BlockScan<u64, sort_block>;
    __shared__ Scan::TempStorage scan;
    const u32 per_thread = (parts.count + sort_block - 1) / sort_block;
    const u32 first = threadIdx.x * per_thread, end = min(first + per_thread, parts.count);
    u64 before = 0; // | tiles | entries |
    for (u32 part = first; part < end; part++)
        before += u64{(sizes[part] + sort_tile - 1) / sort_tile} << 32 | sizes[part];
    Scan(scan).ExclusiveSum(before, before);
    for (u32 part = first, tile = before >> 32, start = before; part < end; start += sizes[part++]) {
        starts[part] = start;
        for (u32 done = 0, size = sizes[part]; done < size; done += sort_tile)
            parts.tiles[tile++] = {part, start + done, min(sort_tile, size - done)};
    }
}

struct NoSink {};

size_t most_tiles(size_t entries, size_t parts) {
    return cuzk_min(entries, entries / sort_tile + parts);
}

template <class T> void clear(cudaStream_t stream, T *values, size_t count) {
    check(cudaMemsetAsync(values, 0, count * sizeof(T), stream), "clearing counts");
}

} // namespace

// The scan's scratch is bounded as in sort.cu.
BucketSort::BucketSort(Arena &arena, size_t max_entries, size_t max_buckets)
    : part_sizes_(arena.take<u32>(most_bins)), part_starts_(arena.take<u32>(most_bins)),
      starts_(arena.take<u32>(max_buckets + 1)), scratch_bytes_(max_buckets / 8 + 64 * 1024),
      scratch_(arena.take<char>(scratch_bytes_)) {
    parts_.values = arena.take<u32>(max_entries);
    parts_.low_keys = arena.take<uint16_t>(max_entries);
    parts_.tiles = arena.take<PartTile>(most_tiles(max_entries, most_bins));
    parts_.bucket_sizes = arena.take<u32>(max_buckets + 1);
}

const u32 *BucketSort::count(cudaStream_t stream, const Entries &entries) {
    const u32 buckets = entries.buckets();
    parts_.low_bits = (cuzk_log2_up(buckets) + 1) / 2;
    parts_.count = cuzk_div_up(buckets, 1u << parts_.low_bits);
    parts_.most_tiles = most_tiles(entries.most(), parts_.count);
    clear(stream, parts_.bucket_sizes, buckets + 1);
    if (entries.points) {
        const ByPart first_level = {entries, parts_, part_sizes_, part_starts_};
        const dim3 tiles(cuzk_div_up(entries.points, sort_tile), entries.windows);
        clear(stream, part_sizes_, parts_.count);
        clear(stream, parts_.tiles, parts_.most_tiles);
        count_tiles<<<tiles, sort_block, 0, stream>>>(first_level);
        launch<sort_block>(lay_out_parts, sort_block, stream, part_starts_, parts_, part_sizes_);
        place_level(stream, tiles, parts_.count, first_level);
        launch<sort_block>(count_tiles<ByBucket<NoSink>>, size_t{parts_.most_tiles} * sort_block, stream,
                           ByBucket<NoSink>{parts_, {}});
    }
    size_t bytes = scratch_bytes_;
    check(cub::DeviceScan::ExclusiveSum(scratch_, bytes, parts_.bucket_sizes, starts_, buckets + 1, stream),
          "counting entries");
    return starts_;
}

} // namespace cuzk
