#include "device/cuda/butterflies.cuh"

#include "device/cuda/math/multiple.cuh"

namespace cuzk {
namespace {

constexpr u32 block = 128, slice_pairs = 1 << 19;

__global__ void __launch_bounds__(block, 3)
    run_pairs(Affine<Fp> *points, const Fr *factors, u32 first, u32 end, u32 distance, const Fp beta) {
    const u32 pair = first + thread_index();
    if (pair >= end) return;
    Affine<Fp> *x = points + (2 * pair - pair % distance);
    Xyzz<Fp> product = multiple_of(x[distance], mul(factors[pair], Fr{{1}}), beta);
    const Affine<Fp> start = *x;
    ROLLED
    for (u32 side = 0; side < 2; side++) {
        Xyzz<Fp> sum = start.is_identity() ? Xyzz<Fp>{} : to_xyzz(start);
        add_point_rarely(sum, product);
        x[side * distance] = to_affine(sum);
        product.y = sub(Fp{}, product.y);
    }
}

} // namespace

void butterflies(Card &card, const cuzk_run &run, const cuzk_butterflies &job) {
    static const Fp beta = endomorphism_factor();
    if (job.pairs == 0) return;
    const size_t point_bytes = 2 * job.pairs * sizeof(Affine<Fp>), factor_bytes = job.pairs * sizeof(Fr);
    const Operation operation(card, CUZK_LANE_MAIN, run);
    const Context &context = operation.context;
    Arena arena = operation.workspace(point_bytes + factor_bytes + 2 * Arena::alignment);
    Affine<Fp> *points = arena.take<Affine<Fp>>(2 * job.pairs);
    Fr *factors = arena.take<Fr>(job.pairs);
    context.upload(points, job.points, point_bytes, context.stream);
    context.upload(factors, job.factors, factor_bytes, context.stream);
    const size_t slice = cuzk_min(slice_pairs, context.tuning.max_chunk);
    for (size_t first = 0; first < job.pairs; first += slice) {
        const size_t count = cuzk_min(slice, job.pairs - first);
        launch<block>(run_pairs, count, context.stream, points, factors, first, first + count, job.distance, beta);
        context.checkpoint();
    }
    copy_now(job.points, points, point_bytes);
}

} // namespace cuzk
