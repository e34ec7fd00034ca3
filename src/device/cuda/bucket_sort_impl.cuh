// The kernels behind bucket_sort.cuh, for either level. A level gives each block a tile, which has:
//
//     size, bins           how many items it may have, and how many bins they go into
//     load(i)              an item, which may be `absent`
//     bin(item)
//     bin_sizes()          counters that all tiles share
//     base(bin)            where the bin starts, or 0
//     locate(item, at)     where the item goes, from the base plus its offset in its bin; it must not write or branch
//     store(item, where)
#pragma once

#include "device/cuda/bucket_sort.cuh"

#include <cub/block/block_scan.cuh>

namespace cuzk {
namespace {

constexpr u32 sort_block = 512, items_per_thread = 16, sort_tile = sort_block * items_per_thread;
constexpr u32 most_bins_per_thread = most_bins / sort_block, items_located_together = 8, absent = 0xffff;

struct Item {
    u32 wide, narrow; // the second has 16 bits
};

// Reads the tile with all its loads in flight at once, and clears the table of its bins.
template <class Tile>
__device__ __forceinline__ void begin_tile(const Tile &tile, Item (&items)[items_per_thread], u32 *table) {
    UNROLL
    for (u32 k = 0, i = threadIdx.x; k < items_per_thread; k++, i += sort_block) {
        items[k] = tile.load(min(i, tile.size - 1));
        if (i >= tile.size) items[k].narrow = absent;
    }
    for (u32 bin = threadIdx.x; bin < tile.bins; bin += sort_block)
        table[bin] = 0;
    __syncthreads();
}

template <class Level> __global__ void __launch_bounds__(sort_block) count_tiles(const __grid_constant__ Level level) {
    __shared__ u32 table[most_bins];
    const auto tile = level.tile();
    if (tile.size == 0) return;
    Item items[items_per_thread];
    begin_tile(tile, items, table);
    UNROLL
    for (const Item &item : items)
        if (item.narrow != absent) atomicAdd(&table[tile.bin(item)], 1);
    __syncthreads();
    for (u32 bin = threadIdx.x; bin < tile.bins; bin += sort_block)
        if (table[bin]) atomicAdd(tile.bin_sizes() + bin, table[bin]);
}

// With every bin in use this is 64 KiB, the most that Turing has.
struct SortedTile {
    using Scan = cub::BlockScan<u32, sort_block, cub::BLOCK_SCAN_WARP_SCANS>;
    union {
        u32 wides[sort_tile];
        Scan::TempStorage scan;
    };
    uint16_t narrows[sort_tile];
    u32 table[most_bins];
};

// A tile is sorted in shared memory first, so that neighbouring threads write neighbouring places. It takes its room in
// each bin off that bin's size, which so ends at 0.
template <class Level>
__global__ void __launch_bounds__(sort_block, 2) place_tiles(const __grid_constant__ Level level) {
    extern __shared__ uint4 shared[];
    SortedTile &sorted = *reinterpret_cast<SortedTile *>(shared);
    u32 *table = sorted.table; // for each bin its count, then its start in the tile, then its offsets less its places
    const auto tile = level.tile();
    if (tile.size == 0) return;
    Item items[items_per_thread];
    begin_tile(tile, items, table);
    UNROLL
    for (Item &item : items)
        if (item.narrow != absent) item.narrow |= atomicAdd(&table[tile.bin(item)], 1) << 16; // its rank in its bin
    __syncthreads();

    const u32 bins_per_thread = (tile.bins + sort_block - 1) / sort_block, first_bin = threadIdx.x * bins_per_thread;
    const auto for_own_bins = [&](auto visit) {
        UNROLL
        for (u32 j = 0; j < most_bins_per_thread; j++)
            if (j < bins_per_thread && first_bin + j < tile.bins) visit(j, first_bin + j);
    };
    u32 start = 0, total, shifts[most_bins_per_thread] = {};
    for_own_bins([&](u32 j, u32 bin) {
        start += table[bin];
        if (table[bin]) shifts[j] = tile.base(bin) + atomicSub(tile.bin_sizes() + bin, table[bin]);
    });
    SortedTile::Scan(sorted.scan).ExclusiveSum(start, start, total);
    for_own_bins([&](u32 j, u32 bin) {
        const u32 count = table[bin];
        table[bin] = start;
        start += count;
        shifts[j] -= start;
    });
    __syncthreads();

    UNROLL
    for (const Item &item : items) {
        if (item.narrow == absent) continue;
        const u32 place = table[tile.bin({item.wide, item.narrow % (1u << 16)})] + (item.narrow >> 16);
        sorted.wides[place] = item.wide;
        sorted.narrows[place] = item.narrow;
    }
    __syncthreads();
    for_own_bins([&](u32 j, u32 bin) { table[bin] = shifts[j]; });
    __syncthreads();
    // Several items are located at once, so that their loads overlap.
    for (u32 first = threadIdx.x; first < total; first += items_located_together * sort_block) {
        Item own[items_located_together];
        decltype(tile.locate({}, 0)) where[items_located_together];
        UNROLL
        for (u32 k = 0; k < items_located_together; k++) {
            const u32 place = min(first + k * sort_block, total - 1);
            own[k] = {sorted.wides[place], sorted.narrows[place]};
            where[k] = tile.locate(own[k], table[tile.bin(own[k])] + place);
        }
        UNROLL
        for (u32 k = 0; k < items_located_together; k++)
            if (first + k * sort_block < total) tile.store(own[k], where[k]);
    }
}

template <class Level> void place_level(cudaStream_t stream, dim3 tiles, u32 bins, const Level &level) {
    if (tiles.x == 0) return;
    check(cudaFuncSetAttribute(place_tiles<Level>, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(SortedTile)),
          "reserving shared memory");
    place_tiles<<<tiles, sort_block, sizeof(SortedTile) - (most_bins - bins) * sizeof(u32), stream>>>(level);
    check(cudaGetLastError(), "launching a kernel");
}

// The second level. An item is an entry's value, and the low bits of its bucket.
template <class Sink> struct ByBucket {
    Parts parts;
    Sink sink;

    struct Tile {
        const ByBucket &level;
        u32 size, bins, begin, first_bucket;

        __device__ Item load(u32 i) const {
            return {__ldg(level.parts.values + begin + i), __ldg(level.parts.low_keys + begin + i)};
        }
        __device__ u32 bin(Item item) const {
            return item.narrow;
        }
        __device__ u32 *bin_sizes() const {
            return level.parts.bucket_sizes + first_bucket;
        }
        __device__ u32 base(u32) const {
            return 0;
        }
        __device__ auto locate(Item item, u32 offset) const {
            return level.sink.locate(first_bucket + item.narrow, offset);
        }
        template <class Where> __device__ void store(Item item, const Where &where) const {
            level.sink.store(where, item.wide);
        }
    };

    __device__ Tile tile() const {
        const PartTile own = parts.tiles[blockIdx.x];
        return {*this, own.size, 1u << parts.low_bits, own.begin, own.part << parts.low_bits};
    }
};

} // namespace

template <class Sink> void BucketSort::place(cudaStream_t stream, const Sink &sink) const {
    place_level(stream, parts_.most_tiles, 1u << parts_.low_bits, ByBucket<Sink>{parts_, sink});
}

} // namespace cuzk
