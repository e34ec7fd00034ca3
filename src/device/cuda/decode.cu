#include "device/cuda/decode.cuh"

#include "device/cuda/math/curve.cuh"

extern "C" {
#include "device/feed.h"
}

namespace cuzk {
namespace {

__device__ Fp reverse_bytes(const Fp &words) {
    Fp reversed;
    UNROLL
    for (int i = 0; i < 12; i++)
        reversed[i] = __byte_perm(words[11 - i], 0, 0x0123);
    return reversed;
}

// The flags are the top bits of x, so a point with any of them set is out of range too.
__device__ bool decode(Fp &coordinate) {
    const Fp plain = reverse_bytes(coordinate);
    coordinate = canonical(mul(fp_r_squared(), plain));
    (void)(plain - times_p<1>());
    return borrowed();
}

__device__ bool decode(Fp2 &coordinate) {
    coordinate = {coordinate.im, coordinate.re};
    return decode(coordinate.re) && decode(coordinate.im);
}

// b is 4 in G1 and 4 + 4i in G2.
__device__ bool is_b(const Fp &value) {
    const Fp two = add(one<Fp>(), one<Fp>());
    return is_zero(sub(value, add(two, two)));
}

__device__ bool is_b(const Fp2 &value) {
    return is_b(value.re) && is_b(value.im);
}

template <class F> __global__ void decode_each(void *points, u32 first, u32 count, Decoder::Fault *fault) {
    if (thread_index() >= count) return;
    Affine<F> &stored = static_cast<Affine<F> *>(points)[thread_index()], point = stored;
    if (!decode(point.x) || !decode(point.y) || !is_b(sub(sqr(point.y), mul(sqr(point.x), point.x)))) {
        point = {};
        if (atomicExch(&fault->found, 1) == 0) {
            fault->index = first + thread_index();
            memcpy(fault->words, &stored, sizeof stored);
        }
    }
    stored = point;
}

// A Montgomery product with 1 leaves that form.
__device__ Fp encoded(const Fp &coordinate) {
    return reverse_bytes(canonical(mul(coordinate, Fp{{1}})));
}

__device__ Fp2 encoded(const Fp2 &coordinate) {
    return {encoded(coordinate.im), encoded(coordinate.re)};
}

template <class F> __global__ void encode_each(void *points, u32 count) {
    if (thread_index() >= count) return;
    Affine<F> &point = static_cast<Affine<F> *>(points)[thread_index()];
    point = {encoded(point.x), encoded(point.y)};
}

} // namespace

void encode_points(cudaStream_t stream, cuzk_group group, void *points, size_t count) {
    launch(group == CUZK_G1 ? encode_each<Fp> : encode_each<Fp2>, count, stream, points, count);
}

void Decoder::begin(cudaStream_t stream) const {
    cuzk::check(cudaMemsetAsync(fault_, 0, sizeof *fault_, stream), "clearing memory");
}

void Decoder::decode(cudaStream_t stream, void *points, size_t first, size_t count) const {
    const auto kernel = cuzk_list_group(list_) == CUZK_G1 ? decode_each<Fp> : decode_each<Fp2>;
    launch(kernel, count, stream, points, first, count, fault_);
}

void Decoder::check() const {
    Fault fault;
    copy_now(&fault, fault_, sizeof fault);
    if (fault.found) throw Failure{cuzk_key_blame(key_, list_, fault.index, fault.words)};
}

} // namespace cuzk
