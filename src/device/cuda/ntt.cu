// A transform is at most three passes through memory. In each, a block takes a tile of 1024 elements through up to ten
// levels of butterflies, two levels at a time in registers.
#include "device/cuda/ntt.cuh"

#include "device/cuda/ntt_tile.cuh"

namespace cuzk {
namespace {

__global__ void fill_powers(Multiplier *powers, u32 count, Fr base, Fr power) {
    const u32 index = thread_index();
    if (index >= count) return;
    for (u32 exponent = index; exponent; exponent >>= 1) {
        if (exponent & 1) power = mul(power, base);
        base = mul(base, base);
    }
    powers[index] = multiplier_of(power);
}

// Elements in shared memory, in halves and shuffled so that the lanes of a warp use different banks.
//
// Shared memory serves 16-byte words to eight lanes at once, if their places differ modulo 8. The indices of eight
// adjacent lanes differ in three bits: 2, 3 and 4 in the step at bit 0; 0, 1 and 4 in the step at bit 2; else 0, 1 and
// 2. So place() lets bit 3 flip 101 and bit 4 flip 110 in the low bits. Each of those three sets of bits then flips
// three linearly independent patterns, and so reaches all eight banks.
template <u32 Size> struct SharedArray {
    Words<4> halves[2][Size];

    __device__ static u32 place(u32 i) {
        const u32 bit_3 = i >> 3 & 1, bit_4 = i >> 4 & 1;
        return i ^ (bit_3 * 0b101) ^ (bit_4 * 0b110);
    }
    __device__ Fr get(u32 i) const {
        const Words<4> low = halves[0][place(i)], high = halves[1][place(i)];
        return {{low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]}};
    }
    __device__ void put(u32 i, const Fr &x) {
        halves[0][place(i)] = {{x[0], x[1], x[2], x[3]}};
        halves[1][place(i)] = {{x[4], x[5], x[6], x[7]}};
    }
};

struct SharedMemory {
    SharedArray<tile_size> elements;
    SharedArray<tile_threads> for_low, for_high; // the twiddles that several threads use, at 2^bit + position
};

// times(y) multiplies by the twiddle.
template <Direction Way, class Times> __device__ __forceinline__ void butterfly(Fr &x, Fr &y, Times times) {
    if (Way == inverse) {
        const Fr difference = loose_sub(y, x);
        x = loose_add(x, y);
        y = times(difference);
    } else {
        const Fr product = times(y);
        y = loose_sub(x, product);
        x = wrapping_add(x, product);
    }
}

// With the twiddle 1, on loose values. That is what the first levels of a forward transform have too.
__device__ __forceinline__ void trivial_butterfly(Fr &x, Fr &y) {
    const Fr difference = loose_sub(x, y);
    x = loose_add(x, y);
    y = difference;
}

// The levels at `bit` and `bit + 1` of the tile, on four elements 2^bit apart. twiddle(bit, position) gives a `times`.
template <Direction Way, bool Trivial, class Twiddle>
__device__ __forceinline__ void two_levels(const Tile &tile, Fr (&x)[4], u32 bit, Twiddle twiddle) {
    const u32 position = threadIdx.x % (1u << bit);
    const auto at_position = [&](Fr &first, Fr &second, const auto &times) {
        Trivial ? trivial_butterfly(first, second) : butterfly<Way>(first, second, times);
    };
    const auto narrow = [&] {
        if (!tile.pairs(bit)) return;
        const auto times = twiddle(bit, position);
        at_position(x[0], x[1], times);
        at_position(x[2], x[3], times);
    };
    if (Way == forward) narrow();
    if (tile.pairs(bit + 1)) {
        at_position(x[0], x[2], twiddle(bit + 1, position));
        butterfly<Way>(x[1], x[3], twiddle(bit + 1, position + (1u << bit)));
    }
    if (Way == inverse) narrow();
}

// The two highest levels, on the elements that a thread loads or stores.
template <Direction Way> __device__ __forceinline__ void top_levels(const Tile &tile, Fr (&x)[4]) {
    two_levels<Way, false>(tile, x, top_step, [&](u32 bit, u32 position) {
        return [&tile, bit, position](const Fr &y) { return tile.times_twiddle(y, Way, bit, position); };
    });
}

template <Direction Way> __device__ __forceinline__ void share_twiddles(const Tile &tile, SharedMemory &shared) {
    const u32 thread = threadIdx.x, bit = 31 - __clz(thread);
    if (thread == 0 || !tile.pairs(bit)) return;
    const Multiplier twiddle = tile.twiddle(Way, bit, thread - (1u << bit));
    shared.for_low.put(thread, twiddle.for_low);
    shared.for_high.put(thread, twiddle.for_high);
}

// The other levels, in shared memory. `x` goes in and comes out as the thread's own four elements.
template <Direction Way>
__device__ __forceinline__ void lower_levels(const Tile &tile, SharedMemory &shared, Fr (&x)[4]) {
    const u32 thread = threadIdx.x;
    const auto twiddle = [&](u32 bit, u32 position) {
        const u32 index = (1u << bit) + position;
        const Multiplier multiplier = {shared.for_low.get(index), shared.for_high.get(index)};
        return [multiplier](const Fr &y) { return mul(y, multiplier); };
    };
    UNROLL
    for (u32 i = 0; i < 4; i++)
        shared.elements.put(thread + i * tile_threads, x[i]);
    ROLLED
    for (u32 step = 0; step < top_step; step += 2) {
        const u32 bit = Way == inverse ? top_step - 2 - step : step;
        if (!tile.pairs(bit) && !tile.pairs(bit + 1)) continue;
        // The thread's number, with two zeros put in at `bit`: its four elements differ in just those bits.
        const u32 first = (thread >> bit << (bit + 2)) + thread % (1u << bit);
        __syncthreads();
        UNROLL
        for (u32 i = 0; i < 4; i++)
            x[i] = shared.elements.get(first + (i << bit));
        if (tile.starts_trivially(Way, bit))
            two_levels<Way, true>(tile, x, 0, twiddle);
        else
            two_levels<Way, false>(tile, x, bit, twiddle);
        UNROLL
        for (u32 i = 0; i < 4; i++)
            shared.elements.put(first + (i << bit), x[i]);
    }
    __syncthreads();
    UNROLL
    for (u32 i = 0; i < 4; i++)
        x[i] = shared.elements.get(thread + i * tile_threads);
}

// Runs visit(element, address) on those of the thread's own elements that exist.
template <class Visit> __device__ __forceinline__ void for_own(const Tile &tile, Fr (&x)[4], Visit visit) {
    UNROLL
    for (u32 i = 0, local = threadIdx.x; i < 4; i++, local += tile_threads)
        if (tile.has(local)) visit(x[i], tile.address(local));
}

// With both, it is the last pass of an inverse transform and the first of a forward one, which have the same tiles.
template <bool Inverse, bool Forward>
__global__ void __launch_bounds__(tile_threads, 3) transform_tiles(const __grid_constant__ Pass pass) {
    __shared__ SharedMemory shared;
    const Tile tile(pass);
    const Fused &fused = pass.fused;
    Fr x[4] = {};
    for_own(tile, x, [&](Fr &value, u32 at) { value = pass.data[at]; });
    if (Inverse) {
        share_twiddles<inverse>(tile, shared);
        if (!Forward && fused.times) for_own(tile, x, [&](Fr &value, u32 at) { value = mul(value, fused.times[at]); });
        top_levels<inverse>(tile, x);
        lower_levels<inverse>(tile, shared, x);
    }
    if (Inverse && Forward && pass.differentiates)
        for_own(tile, x,
                [&](Fr &value, u32 at) { value = mul_by_word(value, __brev(at) >> (31 - pass.log_size) >> 1); });
    if (Forward) {
        share_twiddles<forward>(tile, shared);
        lower_levels<forward>(tile, shared, x);
        top_levels<forward>(tile, x);
    }
    for_own(tile, x, [&](Fr &value, u32 at) {
        if (pass.is_last) value = fully_reduced(value);
        if (!Forward && fused.minus) value = sub(value, mul(fused.minus[at], fused.factor));
        pass.data[at] = value;
    });
}

// The passes of a transform, numbered from the lowest levels up.
class Passes {
  public:
    Passes(cudaStream_t stream, const Buffer &roots, Fr *data, unsigned log_size)
        : count(1 + (log_size > ends_[1]) + (log_size > ends_[2])), stream_(stream) {
        pass.data = data;
        pass.roots = reinterpret_cast<const Multiplier *>(roots.data());
        pass.log_size = log_size;
    }

    template <bool Inverse, bool Forward> void run(unsigned index, bool is_last) {
        pass.first_level = ends_[index];
        pass.levels = cuzk_min(ends_[index + 1], pass.log_size) - ends_[index];
        pass.log_columns = index ? log_tile - pass.levels : 0;
        pass.is_last = is_last;
        launch<tile_threads>(transform_tiles<Inverse, Forward>, cuzk_div_up(size_t{1} << pass.log_size, 4), stream_,
                             pass);
    }

    const unsigned count;
    Pass pass = {};

  private:
    static constexpr unsigned ends_[] = {0, log_tile, first_fine_level, max_log_domain};
    cudaStream_t stream_;
};

} // namespace

Transforms::Transforms(VramAccount &account, const Stream &stream)
    : roots_(account, (coarse_count + fine_count) * sizeof(Multiplier)) {
    Multiplier *roots = reinterpret_cast<Multiplier *>(roots_.data());
    const Fr unit = to_device(cuzk_fr_from_u64(1));
    launch(fill_powers, coarse_count, stream, roots, coarse_count,
           to_device(cuzk_fr_root_of_unity(log_order - log_fine)), unit);
    launch(fill_powers, fine_count, stream, roots + coarse_count, fine_count,
           to_device(cuzk_fr_root_of_unity(log_order)), unit);
    stream.finish();
}

void Transforms::interpolate(cudaStream_t stream, Fr *data, unsigned log_size, Domain domain,
                             const Fused &fused) const {
    Passes passes(stream, roots_, data, log_size);
    passes.pass.coset[inverse] = domain == Domain::coset;
    for (unsigned index = passes.count; index-- > 0;) {
        passes.pass.fused = {.times = index + 1 == passes.count ? fused.times : nullptr,
                             .minus = index == 0 ? fused.minus : nullptr,
                             .factor = fused.factor};
        passes.run<true, false>(index, index == 0);
    }
}

void Transforms::evaluate(cudaStream_t stream, Fr *data, unsigned log_size) const {
    Passes passes(stream, roots_, data, log_size);
    for (unsigned index = 0; index < passes.count; index++)
        passes.run<false, true>(index, index + 1 == passes.count);
}

void Transforms::change(cudaStream_t stream, Fr *data, unsigned log_size, Change change) const {
    Passes passes(stream, roots_, data, log_size);
    passes.pass.coset[forward] = change == Change::to_coset;
    passes.pass.differentiates = change == Change::to_derivative;
    for (unsigned index = passes.count; --index > 0;)
        passes.run<true, false>(index, false);
    passes.run<true, true>(0, passes.count == 1);
    for (unsigned index = 1; index < passes.count; index++)
        passes.run<false, true>(index, index + 1 == passes.count);
}

} // namespace cuzk
