#include "device/cuda/decode.cuh"

#include "device/cuda/math/curve.cuh"

namespace cuzk {
namespace {

// A list in host memory comes through VRAM in parts of this size, a multiple of both sizes of point.
constexpr size_t part_bytes = 24 * CUZK_MIB;

// The flags are the top bits of x, so a point with any of them set is out of range too.
__device__ bool decode(Fp &coordinate) {
    Fp plain;
    UNROLL
    for (int i = 0; i < 12; i++)
        plain[i] = __byte_perm(coordinate[11 - i], 0, 0x0123);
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

template <class F> __global__ void decode_each(void *points, u32 count, u32 *faults) {
    if (thread_index() >= count) return;
    Affine<F> &stored = static_cast<Affine<F> *>(points)[thread_index()], point = stored;
    if (!decode(point.x) || !decode(point.y) || !is_b(sub(sqr(point.y), mul(sqr(point.x), point.x))))
        atomicOr(faults, 1);
    stored = point;
}

} // namespace

bool decode_points(VramAccount &account, const Buffer &list, cuzk_group group) {
    const Buffer scratch(account, Arena::alignment + (list.in_vram() ? 0 : part_bytes));
    u32 faults = 0, *flag = reinterpret_cast<u32 *>(scratch.data());
    copy_now(flag, &faults, sizeof faults);
    const cudaStream_t stream = cudaStreamPerThread;
    for (size_t done = 0; done < list.bytes(); done += part_bytes) {
        const size_t bytes = cuzk_min(part_bytes, list.bytes() - done), count = bytes / cuzk_point_bytes(group);
        char *home = list.data() + done, *points = list.in_vram() ? home : scratch.data() + Arena::alignment;
        if (points != home) copy_async(points, home, bytes, stream);
        launch(group == CUZK_G1 ? decode_each<Fp> : decode_each<Fp2>, count, stream, points, count, flag);
        if (points != home) copy_async(home, points, bytes, stream);
    }
    copy_now(&faults, flag, sizeof faults);
    return faults == 0;
}

} // namespace cuzk
