// A transform is at most three passes through memory. In each, a block takes a tile of 1024 elements through up to ten
// levels of butterflies, two levels at a time in registers.
//
// The level that pairs elements 2^l apart has the twiddle w^(2j + c) at position j, where w has order 2^(l + 2) and c
// is 1 on the coset. So the coset costs no multiplication.
#include "device/cuda/ntt.cuh"

namespace cuzk {
namespace {

// Twiddles are powers of a root of order 2^28: coarse[e / 512] fine[e % 512]. Levels up to 17 need only the first.
constexpr unsigned log_order = max_log_domain + 1, log_fine = 9, fine_count = 1 << log_fine;
constexpr unsigned coarse_count = 1 << (log_order - log_fine), first_fine_level = log_order - log_fine - 1;
constexpr unsigned log_tile = 10, tile_size = 1 << log_tile, tile_threads = tile_size / 4, top_step = log_tile - 2;

__global__ void fill_powers(Fr *powers, u32 count, Fr base, Fr power) {
    const u32 index = thread_index();
    if (index >= count) return;
    for (u32 exponent = index; exponent; exponent >>= 1) {
        if (exponent & 1) power = mul(power, base);
        base = mul(base, base);
    }
    powers[index] = power;
}

// A pass does the levels from `first_level` on, which pair elements whose indices differ in one of `levels` bits. From
// its top bit down, an element's index is
//
//     | transform | row: `levels` bits | strip: first_level - log_columns bits | column: log_columns bits |
//
// A tile has every row and column of one transform and strip, so it holds all that its butterflies need, and reads
// runs of 2^log_columns adjacent elements. Its block's number is | transform | strip |, and an element's `local` index
// in it is | row | column |.
struct Pass {
    Fr *data;
    const Fr *roots;
    u32 size, first_level, levels, log_columns, coset;
    Fused fused;

    // | row | strip | column |
    __device__ u32 index_in_transform(u32 local) const {
        const u32 strip_start = (blockIdx.x << log_columns) & ((1u << first_level) - 1);
        const u32 row = local >> log_columns, column = local % (1u << log_columns);
        return (row << first_level) + (strip_start + column);
    }
    __device__ u32 address(u32 local) const {
        const u32 transform = blockIdx.x >> (first_level - log_columns);
        return (transform << (first_level + levels)) + index_in_transform(local);
    }
    // Whether this pass pairs the elements that are 2^bit apart in the tile, which is whether `bit` is one of the
    // row's. For a column's bit the difference wraps around, and so is too large.
    __device__ bool pairs(u32 bit) const {
        return bit - log_columns < levels;
    }

    // `local` is below 2^bit, so its index in the transform is the position j of the formula above. There w is the root
    // of order 2^log_order to the power 2^(log_order - level - 2), and an inverse negates the exponent. Below
    // `first_fine_level` that power is a multiple of `fine_count`, so the fine factor is 1.
    template <bool Inverse> __device__ Fr twiddle(u32 bit, u32 local) const {
        const u32 level = first_level + bit - log_columns;
        const u32 forward = (2 * index_in_transform(local) + coset) << (log_order - 2 - level);
        const u32 exponent = (Inverse ? -forward : forward) % (1u << log_order);
        const Fr coarse = roots[exponent / fine_count];
        return level < first_fine_level ? coarse : mul(coarse, roots[coarse_count + exponent % fine_count]);
    }
};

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

template <bool Inverse> __device__ __forceinline__ void butterfly(Fr &x, Fr &y, const Fr &twiddle, bool trivial) {
    if (!Inverse && !trivial) y = mul(y, twiddle);
    const Fr difference = sub(x, y);
    x = add(x, y);
    y = difference;
    if (Inverse && !trivial) y = mul(y, twiddle);
}

// The levels at `bit` and `bit + 1` of the tile, on four elements 2^bit apart.
template <bool Inverse, class Twiddle>
__device__ __forceinline__ void two_levels(const Pass &pass, Fr (&x)[4], u32 bit, Twiddle twiddle) {
    const u32 position = threadIdx.x % (1u << bit);
    const bool trivial = (bit | pass.first_level | pass.coset) == 0; // position 0 of the roots has the twiddle 1
    const auto narrow = [&] {
        if (!pass.pairs(bit)) return;
        const Fr shared = twiddle(bit, position);
        butterfly<Inverse>(x[0], x[1], shared, trivial);
        butterfly<Inverse>(x[2], x[3], shared, trivial);
    };
    if (!Inverse) narrow();
    if (pass.pairs(bit + 1)) {
        butterfly<Inverse>(x[0], x[2], twiddle(bit + 1, position), trivial);
        butterfly<Inverse>(x[1], x[3], twiddle(bit + 1, position + (1u << bit)), false);
    }
    if (Inverse) narrow();
}

template <bool Inverse> __global__ void __launch_bounds__(tile_threads, 3) transform_tiles(const Pass pass) {
    __shared__ SharedArray<tile_size> tile;
    __shared__ SharedArray<tile_threads> twiddles; // those that several threads use, at 2^bit + position
    const u32 thread = threadIdx.x;
    const auto own_twiddle = [&](u32 bit, u32 position) { return pass.twiddle<Inverse>(bit, position); };
    const auto shared_twiddle = [&](u32 bit, u32 position) { return twiddles.get((1u << bit) + position); };

    Fr x[4];
    UNROLL
    for (u32 i = 0; i < 4; i++) {
        const u32 local = thread + i * tile_threads;
        x[i] = local < pass.size ? pass.data[pass.address(local)] : Fr{};
    }
    if (const u32 bit = 31 - __clz(thread); thread && pass.pairs(bit))
        twiddles.put(thread, own_twiddle(bit, thread - (1u << bit)));
    if (Inverse && pass.fused.times) {
        UNROLL
        for (u32 i = 0, local = thread; i < 4; i++, local += tile_threads)
            if (local < pass.size) x[i] = mul(x[i], pass.fused.times[pass.address(local)]);
    }
    if (Inverse) two_levels<Inverse>(pass, x, top_step, own_twiddle);
    UNROLL
    for (u32 i = 0; i < 4; i++)
        tile.put(thread + i * tile_threads, x[i]);

    ROLLED
    for (u32 step = 0; step < top_step; step += 2) {
        const u32 bit = Inverse ? top_step - 2 - step : step;
        if (!pass.pairs(bit) && !pass.pairs(bit + 1)) continue;
        // The thread's number, with two zeros put in at `bit`: its four elements differ in just those bits.
        const u32 first = (thread >> bit << (bit + 2)) + thread % (1u << bit);
        __syncthreads();
        UNROLL
        for (u32 i = 0; i < 4; i++)
            x[i] = tile.get(first + (i << bit));
        two_levels<Inverse>(pass, x, bit, shared_twiddle);
        UNROLL
        for (u32 i = 0; i < 4; i++)
            tile.put(first + (i << bit), x[i]);
    }

    __syncthreads();
    UNROLL
    for (u32 i = 0; i < 4; i++)
        x[i] = tile.get(thread + i * tile_threads);
    if (!Inverse) two_levels<Inverse>(pass, x, top_step, own_twiddle);
    UNROLL
    for (u32 i = 0, local = thread; i < 4; i++, local += tile_threads) {
        if (local >= pass.size) break;
        const u32 address = pass.address(local);
        if (Inverse && pass.fused.minus) x[i] = sub(x[i], mul(pass.fused.minus[address], pass.fused.factor));
        // A size of 2^k has 31 - k leading zeros.
        if (Inverse && pass.fused.by_degree) x[i] = mul(x[i], Fr{{__brev(address) >> __clz(pass.size) >> 1}});
        pass.data[address] = x[i];
    }
}

template <bool Inverse>
void transform(cudaStream_t stream, const Buffer &roots, Fr *data, unsigned log_size, Domain domain,
               const Fused &fused) {
    const unsigned ends[] = {0, log_tile, first_fine_level, max_log_domain};
    const unsigned passes = 1 + (log_size > ends[1]) + (log_size > ends[2]);
    for (unsigned i = 0; i < passes; i++) {
        const unsigned index = Inverse ? passes - 1 - i : i;
        Pass pass = {};
        pass.data = data;
        pass.roots = reinterpret_cast<const Fr *>(roots.data());
        pass.size = 1u << log_size;
        pass.first_level = ends[index];
        pass.levels = cuzk_min(ends[index + 1], log_size) - ends[index];
        pass.log_columns = index ? log_tile - pass.levels : 0;
        pass.coset = domain == Domain::coset;
        if (i == passes - 1) pass.fused = fused;
        pass.fused.times = i == 0 ? fused.times : nullptr;
        launch<tile_threads>(transform_tiles<Inverse>, cuzk_div_up(pass.size, 4), stream, pass);
    }
}

} // namespace

Transforms::Transforms(VramAccount &account, const Stream &stream)
    : roots_(account, (coarse_count + fine_count) * sizeof(Fr)) {
    Fr *roots = reinterpret_cast<Fr *>(roots_.data());
    const Fr unit = to_device(cuzk_fr_from_u64(1));
    launch(fill_powers, coarse_count, stream, roots, coarse_count,
           to_device(cuzk_fr_root_of_unity(log_order - log_fine)), unit);
    launch(fill_powers, fine_count, stream, roots + coarse_count, fine_count,
           to_device(cuzk_fr_root_of_unity(log_order)), unit);
    stream.finish();
}

void Transforms::interpolate(cudaStream_t stream, Fr *data, unsigned log_size, Domain domain,
                             const Fused &fused) const {
    transform<true>(stream, roots_, data, log_size, domain, fused);
}

void Transforms::evaluate(cudaStream_t stream, Fr *data, unsigned log_size, Domain domain) const {
    transform<false>(stream, roots_, data, log_size, domain, {});
}

} // namespace cuzk
