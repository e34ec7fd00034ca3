#include "device/cuda/quotient.cuh"

#include "device/cuda/msm.cuh"

namespace cuzk {
namespace {

Fr plain(cuzk_fr value) {
    Fr words;
    cuzk_fr_to_bytes(reinterpret_cast<uint8_t *>(&words), value);
    return words;
}

// Write a(X) b(X) = l(X) + X^n h(X). On the roots of unity, where X^n = 1, it interpolates to c = l + h; on the coset,
// where X^n = -1, to d = l - h. So h = (c - d) / 2, in six transforms. Where there is no room for c in a third array,
// the rows are evaluated again. Returns the array, not `first`, that holds 2n h.
Fr *compute_quotient(const Key &key, const Context &context, Arena arena, Fr *first, Fr *second,
                     const cuzk_witness &witness) {
    const cuzk_circuit &circuit = *key.circuit;
    const Transforms &transforms = key.card.transforms;
    const cudaStream_t stream = context.stream;
    const unsigned log_size = circuit.log_domain;
    const size_t size = size_t{1} << log_size;
    const bool has_third =
        size <= context.tuning.max_chunk && size * sizeof(Fr) + cuzk_whole_witness_bytes(&key.shape) <= arena.left();
    Fr *third = has_third ? arena.take<Fr>(size) : nullptr, *c = has_third ? third : second;
    WitnessCopy copy(context, arena, circuit, key.shape, witness);
    key.rows.evaluate(stream, RowOutput::both, first, second, copy, third);
    for (Fr *values : {first, second}) {
        context.checkpoint();
        transforms.change(stream, values, log_size, Change::to_coset);
    }
    context.checkpoint();
    transforms.interpolate(stream, first, log_size, Domain::coset, {.times = second}); // n^3 d
    if (!has_third) key.rows.evaluate(stream, RowOutput::product, c, nullptr, copy);
    const Fr over_n_squared = to_device(cuzk_fr_inverse(cuzk_fr_from_u64(u64{1} << 2 * log_size)));
    transforms.interpolate(stream, c, log_size, Domain::roots, {.minus = first, .factor = over_n_squared});
    context.checkpoint();
    return c;
}

// Let D take the values of f on the domain to those of X f'(X): interpolate, multiply coefficient i by i, evaluate. A
// derived key's scalar for a row is Da b + a Db. Evaluating the rows twice keeps that to two arrays. This leaves
// n / 2^32 times the scalars in `second`, in the rows' order.
void compute_row_scalars(const Key &key, const Context &context, Arena arena, Fr *first, Fr *second,
                         const cuzk_witness &witness) {
    const cudaStream_t stream = context.stream;
    const unsigned log_size = key.circuit->log_domain;
    WitnessCopy copy(context, arena, *key.circuit, key.shape, witness);
    key.rows.evaluate(stream, RowOutput::both, first, second, copy);
    key.card.transforms.change(stream, first, log_size, Change::to_derivative);
    context.checkpoint();
    key.card.transforms.change(stream, second, log_size, Change::to_derivative);
    key.rows.evaluate(stream, RowOutput::crossed, first, second, copy);
}

__global__ void count_nonzero(u32 *total, const Fr *values, u32 count) {
    const u32 i = thread_index(), found = __syncthreads_count(i < count && !all_zero(values[i]));
    if (threadIdx.x == 0) atomicAdd(total, found);
}

// `spare` is VRAM to count in. It ends a slice.
u32 nonzero_count(const Context &context, void *spare, const Fr *values, u32 count) {
    u32 total;
    check(cudaMemsetAsync(spare, 0, sizeof total, context.stream), "clearing a count");
    launch(count_nonzero, count, context.stream, static_cast<u32 *>(spare), values, count);
    context.checkpoint();
    copy_now(&total, spare, sizeof total);
    return total;
}

} // namespace

blst_p1 sum_quotient(Key &key, const Context &context, Arena arena, const cuzk_witness &witness) {
    const unsigned log_size = key.circuit->log_domain;
    Fr *first = arena.take<Fr>(size_t{1} << log_size);
    const Arena after_first = arena;
    Fr *second = arena.take<Fr>(size_t{1} << log_size);
    if (key.circuit->offsets) {
        const u64 size = u64{1} << log_size;
        compute_row_scalars(key, context, arena, first, second, witness);
        const u32 nonzero = nonzero_count(context, first, second, key.circuit->rows);
        if (cuzk_traffic *traffic = context.run.traffic) {
            traffic->scalars += size;
            traffic->zero_scalars += size - nonzero;
        }
        const Scalars scalars = {.values = second,
                                 .factor = plain(cuzk_fr_from_u64(u64{1} << (32 - log_size))),
                                 .live_share = 1.0 * nonzero / key.circuit->rows};
        return msm(context, after_first, first, key.list<Fp>(CUZK_LIST_H), scalars);
    }
    const Fr *values = compute_quotient(key, context, arena, first, second, witness);
    const Fr over_twice_n = plain(cuzk_fr_inverse(cuzk_fr_from_u64(u64{2} << log_size)));
    const Scalars quotient = {.values = values, .reversed_bits = log_size, .factor = over_twice_n};
    return msm(context, after_first, first, key.list<Fp>(CUZK_LIST_H), quotient);
}

} // namespace cuzk
