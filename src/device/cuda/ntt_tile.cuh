// Which elements and twiddles a block of ntt.cu works on.
//
// The level that pairs elements 2^l apart has the twiddle w^(2j + c) at position j, where w has order 2^(l + 2) and c
// is 1 on the coset. So the coset costs no multiplication.
#pragma once

#include "device/cuda/math/fr_loose.cuh"
#include "device/cuda/ntt.cuh"

namespace cuzk {
namespace {

// Twiddles are powers of a root of order 2^28, up to the one that is -1: coarse[e / 512] fine[e % 512]. Levels up to 17
// need only the first.
constexpr unsigned log_order = max_log_domain + 1, half_order = 1 << (log_order - 1);
constexpr unsigned log_fine = 9, fine_count = 1 << log_fine, coarse_count = half_order / fine_count + 1;
constexpr unsigned first_fine_level = log_order - log_fine - 1;
constexpr unsigned log_tile = 10, tile_size = 1 << log_tile, tile_threads = tile_size / 4, top_step = log_tile - 2;
constexpr unsigned log_adjacent_strips = 4;

enum Direction { forward, inverse };

// A pass does the levels from `first_level` on, which pair elements whose indices differ in one of `levels` bits. From
// its top bit down, an element's index is
//
//     | transform | row: `levels` bits | strip: first_level - log_columns bits | column: log_columns bits |
//
// Between passes, an inverse transform's values are loose, and a forward one's are anything below R.
struct Pass {
    Fr *data;
    const Multiplier *roots;
    u32 log_size, first_level, levels, log_columns;
    u32 coset[2]; // by direction
    bool differentiates, is_last;
    Fused fused;
};

// A tile has every row and column of one transform and strip, so it holds all that its butterflies need, and reads
// runs of 2^log_columns adjacent elements. An element's `local` index in it is | row | column |.
class Tile {
  public:
    // A block's number is | strip's high bits | transform | strip's low bits |. So the blocks that run together read
    // long runs of memory, and share few enough twiddles for a small cache.
    __device__ explicit Tile(const Pass &pass) : pass_(pass) {
        const u32 low_bits = min(pass.first_level - pass.log_columns, log_adjacent_strips);
        const u32 transform_bits = pass.log_size - pass.first_level - pass.levels, rest = blockIdx.x >> low_bits;
        strip_start_ = ((rest >> transform_bits << low_bits) + blockIdx.x % (1u << low_bits)) << pass.log_columns;
        transform_start_ = rest % (1u << transform_bits) << (pass.first_level + pass.levels);
    }

    __device__ bool has(u32 local) const {
        return local >> pass_.log_size == 0;
    }
    __device__ u32 address(u32 local) const {
        return transform_start_ + index_in_transform(local);
    }
    // Whether this pass pairs the elements that are 2^bit apart in the tile, which is whether `bit` is one of the
    // row's. For a column's bit the difference wraps around, and so is too large.
    __device__ bool pairs(u32 bit) const {
        return bit - pass_.log_columns < pass_.levels;
    }
    // Whether the twiddles at position 0 of the step at `bit` are 1, with no other position there.
    __device__ bool starts_trivially(Direction direction, u32 bit) const {
        return (bit | pass_.first_level | pass_.coset[direction]) == 0;
    }

    __device__ Multiplier twiddle(Direction direction, u32 bit, u32 local) const {
        const u32 power = exponent(direction, bit, local);
        return needs_fine() ? mul(coarse(power), fine(power)) : coarse(power);
    }
    // Cheaper, for a twiddle that is used only once or twice.
    __device__ Fr times_twiddle(const Fr &x, Direction direction, u32 bit, u32 local) const {
        const u32 power = exponent(direction, bit, local);
        const Fr product = mul(x, coarse(power));
        return needs_fine() ? mul(product, fine(power)) : product;
    }

  private:
    // | row | strip | column |
    __device__ u32 index_in_transform(u32 local) const {
        const u32 row = local >> pass_.log_columns, column = local % (1u << pass_.log_columns);
        return (row << pass_.first_level) + (strip_start_ + column);
    }
    // `local` is below 2^bit, so its index in the transform is the position j of the formula above. There w is the root
    // of order 2^log_order to the power 2^(log_order - level - 2). An inverse's twiddle is w^-e = -w^(half_order - e),
    // whose sign its butterfly supplies.
    __device__ u32 exponent(Direction direction, u32 bit, u32 local) const {
        const u32 level = pass_.first_level + bit - pass_.log_columns;
        const u32 power = (2 * index_in_transform(local) + pass_.coset[direction]) << (log_order - 2 - level);
        return direction == inverse ? half_order - power : power;
    }
    __device__ bool needs_fine() const {
        return pass_.first_level >= first_fine_level;
    }
    __device__ Multiplier coarse(u32 power) const {
        return pass_.roots[power / fine_count];
    }
    __device__ Multiplier fine(u32 power) const {
        return pass_.roots[coarse_count + power % fine_count];
    }

    const Pass &pass_;
    u32 strip_start_, transform_start_;
};

} // namespace
} // namespace cuzk
