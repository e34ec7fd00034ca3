#include "device/cuda/kernels_alone.cuh"

#include "device/cuda/msm.cuh"

extern "C" {
#include "base/clock.h"
}

namespace cuzk {
namespace {

__global__ void reverse_order(Fr *values, u32 bits) {
    const u32 index = thread_index();
    if (index >> bits) return;
    if (const u32 other = __brev(index) >> (32 - bits); index < other) {
        const Fr kept = values[index];
        values[index] = values[other];
        values[other] = kept;
    }
}

} // namespace

template <class F>
double msm_alone(Card &card, const cuzk_run &run, void *sum, const void *points, const cuzk_fr *scalars, size_t count) {
    const size_t scratch = cuzk_sum_scratch_bytes(count, card.batch_affine);
    const Buffer memory(card.account, count * (sizeof(Affine<F>) + 2 * sizeof(Fr)) + scratch);
    const Operation operation(card, CUZK_LANE_MAIN, run);
    Arena arena(memory);
    Affine<F> *own_points = arena.take<Affine<F>>(count);
    Fr *own_scalars = arena.take<Fr>(count), *digits = arena.take<Fr>(count);
    copy_now(own_points, points, count * sizeof(Affine<F>));
    copy_now(own_scalars, scalars, count * sizeof(Fr));
    const double start = cuzk_now();
    *static_cast<HostPoint<F> *>(sum) = msm<F>(
        operation.context, arena, digits, {.points = own_points, .resident = count, .count = count}, {own_scalars});
    return cuzk_now() - start;
}

template double msm_alone<Fp>(Card &, const cuzk_run &, void *, const void *, const cuzk_fr *, size_t);
template double msm_alone<Fp2>(Card &, const cuzk_run &, void *, const void *, const cuzk_fr *, size_t);

// A proof never reorders coefficients, so that is left out of the time.
double ntt_alone(Card &card, const cuzk_run &run, cuzk_fr *values, unsigned log_size) {
    if (log_size > max_log_domain)
        throw Failure{CUZK_FAIL(CUZK_ERR_INPUT, "a GPU transforms at most 2^%u values", max_log_domain)};
    const Buffer memory(card.account, sizeof(Fr) << log_size);
    const Operation operation(card, CUZK_LANE_MAIN, run);
    const Context &context = operation.context;
    Fr *data = reinterpret_cast<Fr *>(memory.data());
    copy_now(data, values, memory.bytes());
    if (log_size) launch(reverse_order, size_t{1} << log_size, context.stream, data, log_size);
    context.checkpoint();
    const double start = cuzk_now();
    card.transforms.evaluate(context.stream, data, log_size);
    context.stream.finish();
    const double seconds = cuzk_now() - start;
    copy_now(values, data, memory.bytes());
    return seconds;
}

} // namespace cuzk
