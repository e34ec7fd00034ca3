#include "device/cuda/generator.cuh"

#include "device/cuda/math/fr.cuh"

#include <vector>

namespace cuzk {
namespace {

// The table holds d 2^(13 w) G for each window w and digit d.
constexpr u32 width = 13, digits = 1 << width, windows = 20, block = 128;
constexpr size_t batch = size_t{1} << 17, staging_bytes = batch * (sizeof(Fr) + sizeof(Affine<Fp2>));

template <class F> __global__ void __launch_bounds__(block) fill_table(Affine<F> *table, const Affine<F> *bases) {
    const u32 entry = thread_index();
    Xyzz<F> sum = {};
    ROLLED
    for (u32 bit = width; bit-- > 0;) {
        double_point(sum); // which leaves the identity as it is
        if (entry >> bit & 1) add_point_rarely(sum, to_xyzz(bases[entry / digits]));
    }
    table[entry] = to_affine(sum);
}

// The sum so far is a smaller multiple of G than the next term, and the two add up to less than r. So they are never
// equal or opposite.
template <class F>
__global__ void __launch_bounds__(block, sizeof(F) == sizeof(Fp) ? 3 : 2)
    sum_digits(Affine<F> *points, Fr *scalars, u32 count, const Affine<F> *__restrict__ table) {
    const u32 index = thread_index();
    if (index >= count) return;
    Fr &scalar = scalars[index];
    scalar = mul(scalar, Fr{{1}});
    Xyzz<F> sum = {};
    ROLLED
    for (u32 window = 0; window < windows; window++) {
        const u32 digit = bit_field([&](u32 w) { return scalar[w]; }, window * width, width);
        if (digit == 0) continue;
        const Affine<F> term = table[window * digits + digit];
        if (sum.is_identity())
            sum = to_xyzz(term);
        else
            add_in_run(sum, term);
    }
    end_run(sum);
    points[index] = to_affine(sum);
}

} // namespace

static_assert(2 * staging_bytes + windows * digits * (sizeof(Affine<Fp>) + sizeof(Affine<Fp2>)) <=
              CUZK_GENERATOR_VRAM_BYTES);

template <class F> const Affine<F> *Generator::table() {
    Buffer &kept = tables_[sizeof(F) != sizeof(Fp)];
    if (!kept.data()) {
        std::vector<Affine<F>> bases(windows);
        HostPoint<F> base = Host<F>::generator();
        for (u32 bit = 0; bit < windows * width; bit++, Host<F>::add(base, base))
            if (bit % width == 0) Host<F>::to_affine(&bases[bit / width], base);
        Buffer fresh(account_, windows * digits * sizeof(Affine<F>));
        copy_now(staging_.data(), bases.data(), windows * sizeof(Affine<F>));
        launch<block>(fill_table<F>, windows * digits, streams_[0], reinterpret_cast<Affine<F> *>(fresh.data()),
                      reinterpret_cast<const Affine<F> *>(staging_.data()));
        streams_[0].finish();
        kept = std::move(fresh);
    }
    return reinterpret_cast<const Affine<F> *>(kept.data());
}

template <class F>
void Generator::multiply(const cuzk_run &run, Affine<F> *points, const cuzk_fr *scalars, size_t count) {
    const std::lock_guard<std::mutex> guard(lock_);
    if (!staging_.data()) staging_ = Buffer(account_, 2 * staging_bytes);
    const Affine<F> *multiples = table<F>();
    try {
        for (size_t first = 0; first < count; first += batch) {
            const size_t turn = first / batch % 2, length = cuzk_min(batch, count - first);
            const Stream &stream = streams_[turn];
            Context{stream, stream, run, {}}.checkpoint();
            Arena arena(staging_.data() + turn * staging_bytes, staging_bytes);
            Fr *in = arena.take<Fr>(length);
            Affine<F> *out = arena.take<Affine<F>>(length);
            copy_async(in, scalars + first, length * sizeof(Fr), stream);
            launch<block>(sum_digits<F>, length, stream, out, in, length, multiples);
            copy_async(points + first, out, length * sizeof(Affine<F>), stream);
        }
    } catch (const Failure &) { // the caller may free its arrays
        for (const Stream &stream : streams_)
            cudaStreamSynchronize(stream);
        throw;
    }
    for (const Stream &stream : streams_)
        stream.finish();
}

void Generator::drop_tables() {
    const std::unique_lock<std::mutex> guard(lock_, std::try_to_lock);
    if (!guard) return;
    for (Buffer *buffer : {&tables_[0], &tables_[1], &staging_})
        *buffer = Buffer();
}

template void Generator::multiply(const cuzk_run &, Affine<Fp> *, const cuzk_fr *, size_t);
template void Generator::multiply(const cuzk_run &, Affine<Fp2> *, const cuzk_fr *, size_t);

} // namespace cuzk
