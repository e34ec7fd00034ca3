#include "device/cuda/prove.cuh"

#include "device/cuda/bit_sums.cuh"
#include "device/cuda/msm.cuh"
#include "device/cuda/side_task.cuh"

namespace cuzk {
namespace {

Fr plain(cuzk_fr value) {
    Fr words;
    cuzk_fr_to_bytes(reinterpret_cast<uint8_t *>(&words), value);
    return words;
}

// Write a(X) b(X) = l(X) + X^n h(X). On the roots of unity, where X^n = 1, it interpolates to c = l + h; on the coset,
// where X^n = -1, to d = l - h. So h = (c - d) / 2, in six transforms and two arrays. This leaves 2n h in `second`.
void compute_quotient(const Key &key, const Context &context, Arena arena, Fr *first, Fr *second,
                      const cuzk_witness &witness) {
    const cuzk_circuit &circuit = *key.circuit;
    const Transforms &transforms = key.card.transforms;
    const cudaStream_t stream = context.stream;
    const unsigned log_size = circuit.log_domain;
    WitnessCopy copy(context, arena, circuit, key.shape, witness);
    key.rows.evaluate(stream, RowOutput::both, first, second, copy);
    for (Fr *values : {first, second}) {
        context.checkpoint();
        transforms.interpolate(stream, values, log_size, Domain::roots);
        transforms.evaluate(stream, values, log_size, Domain::coset);
    }
    context.checkpoint();
    transforms.interpolate(stream, first, log_size, Domain::coset, {.times = second}); // n^3 d
    key.rows.evaluate(stream, RowOutput::product, second, nullptr, copy);
    const Fr over_n_squared = to_device(cuzk_fr_inverse(cuzk_fr_from_u64(u64{1} << 2 * log_size)));
    transforms.interpolate(stream, second, log_size, Domain::roots, {.minus = first, .factor = over_n_squared});
    context.checkpoint();
}

// Let D take the values of f on the domain to those of X f'(X): interpolate, multiply coefficient i by i, evaluate. A
// derived key's scalar for a row is Da b + a Db. Evaluating the rows twice keeps that to two arrays. This leaves n
// times the scalars in `second`, in the rows' order and out of Montgomery form.
void compute_row_scalars(const Key &key, const Context &context, Arena arena, Fr *first, Fr *second,
                         const cuzk_witness &witness) {
    const cudaStream_t stream = context.stream;
    const unsigned log_size = key.circuit->log_domain;
    WitnessCopy copy(context, arena, *key.circuit, key.shape, witness);
    key.rows.evaluate(stream, RowOutput::both, first, second, copy);
    for (Fr *values : {first, second}) {
        context.checkpoint();
        key.card.transforms.interpolate(stream, values, log_size, Domain::roots, {.by_degree = true});
        key.card.transforms.evaluate(stream, values, log_size, Domain::roots);
    }
    key.rows.evaluate(stream, RowOutput::crossed, first, second, copy);
    context.checkpoint();
}

__global__ void count_nonzero(u32 *total, const Fr *values, u32 count) {
    const u32 i = thread_index(), found = __syncthreads_count(i < count && !all_zero(values[i]));
    if (threadIdx.x == 0) atomicAdd(total, found);
}

// `spare` is VRAM to count in.
u32 nonzero_count(const Context &context, void *spare, const Fr *values, u32 count) {
    u32 total;
    check(cudaMemsetAsync(spare, 0, sizeof total, context.stream), "clearing a count");
    launch(count_nonzero, count, context.stream, static_cast<u32 *>(spare), values, count);
    context.stream.finish();
    copy_now(&total, spare, sizeof total);
    return total;
}

blst_p1 sum_quotient(Key &key, const Context &context, Arena arena, const cuzk_witness &witness) {
    const unsigned log_size = key.circuit->log_domain;
    Fr *first = arena.take<Fr>(size_t{1} << log_size);
    const Arena after_first = arena;
    Fr *second = arena.take<Fr>(size_t{1} << log_size);
    if (key.circuit->offsets) {
        const u64 size = u64{1} << log_size;
        compute_row_scalars(key, context, arena, first, second, witness);
        if (cuzk_traffic *traffic = context.run.traffic) {
            traffic->scalars += size;
            traffic->zero_scalars += size - nonzero_count(context, first, second, key.circuit->rows);
        }
        const Fr over_n = to_device(cuzk_fr_inverse(cuzk_fr_from_u64(size))); // the scalars lack Montgomery's factor
        return msm(context, after_first, first, key.list<Fp>(CUZK_LIST_H), {.values = second, .factor = over_n});
    }
    compute_quotient(key, context, arena, first, second, witness);
    const Fr over_twice_n = plain(cuzk_fr_inverse(cuzk_fr_from_u64(u64{2} << log_size)));
    const Scalars quotient = {.values = second, .reversed_bits = log_size, .factor = over_twice_n};
    return msm(context, after_first, first, key.list<Fp>(CUZK_LIST_H), quotient);
}

// Runs visit(field, query, member) for the three sums.
template <class Visit> void for_each_query(Visit visit) {
    visit(Fp{}, CUZK_QUERY_L, &cuzk_witness_sums::l);
    visit(Fp{}, CUZK_QUERY_A, &cuzk_witness_sums::a);
    visit(Fp2{}, CUZK_QUERY_B, &cuzk_witness_sums::b);
}

// Witnesses, and their sums so far.
struct Batch {
    Batch(cuzk_witness_sums *totals, const cuzk_witness *members, size_t size)
        : sums(totals), witnesses(members), count(size) {
        check(cuzk_check_batch(count));
        std::fill_n(sums, count, cuzk_witness_sums{});
    }

    cuzk_witness_sums *sums;
    const cuzk_witness *witnesses;
    size_t count;
};

void add_bit_sums(Key &key, const Context &context, Arena arena, const Batch &batch) {
    for_each_query([&](auto field, cuzk_query query, auto member) {
        using F = decltype(field);
        const auto points = bit_sums(context, arena, key.list<F>(cuzk_list_of(query, CUZK_SLOTS_BIT)),
                                     key.rows.density(query, CUZK_SLOTS_BIT), batch.witnesses, batch.count);
        for (size_t i = 0; i < batch.count; i++)
            Host<F>::add(batch.sums[i].*member, points[i]);
    });
}

// A witness crosses the bus once if it and its digits leave the sums ample room, and else in pieces for each sum.
void add_wide_sums(Key &key, const Context &context, Arena arena, const Batch &batch) {
    const size_t slots = key.circuit->slots[CUZK_SLOTS_WIDE];
    const bool whole = slots <= context.tuning.max_chunk &&
                       2 * slots * sizeof(Fr) + cuzk_sum_scratch_bytes(slots, false) <= arena.left();
    Fr *copy = whole ? arena.take<Fr>(slots) : nullptr, *digits = whole ? arena.take<Fr>(slots) : nullptr;
    for (size_t i = 0; i < batch.count; i++) {
        const Fr *wides = reinterpret_cast<const Fr *>(batch.witnesses[i].wides);
        if (whole) context.upload(copy, wides, slots * sizeof(Fr), context.stream);
        for_each_query([&](auto field, cuzk_query query, auto member) {
            using F = decltype(field);
            const Scalars scalars = {.values = whole ? copy : wides,
                                     .density = key.rows.density(query, CUZK_SLOTS_WIDE)};
            Host<F>::add(batch.sums[i].*member,
                         msm(context, arena, digits, key.list<F>(cuzk_list_of(query, CUZK_SLOTS_WIDE)), scalars));
        });
    }
}

void add_witness_sums(Key &key, const Context &context, Arena arena, const Batch &batch) {
    const bool bits_lead = cuzk_bits_lead(&key.shape);
    if (bits_lead) add_bit_sums(key, context, arena, batch);
    add_wide_sums(key, context, arena, batch);
    if (!bits_lead) add_bit_sums(key, context, arena, batch);
}

void sum_quotients(Key &key, const Context &context, Arena arena, blst_p1 *sums, const Batch &batch) {
    for (size_t i = 0; i < batch.count; i++)
        sums[i] = sum_quotient(key, context, arena, batch.witnesses[i]);
}

bool streams_bits(const Key &key) {
    for (const cuzk_list list : {CUZK_LIST_L_BITS, CUZK_LIST_A_BITS, CUZK_LIST_B_BITS})
        if (cuzk_key_resident_points(&key, list) < key.shape.points[list]) return true;
    return false;
}

// The least that the bits need, and a share of whatever the workspace has beyond its own least.
size_t side_bytes(const Key &key, size_t workspace_bytes) {
    const size_t share = cuzk_min((workspace_bytes - key.least_workspace) / 8, 192 * CUZK_MIB);
    return cuzk_side_scratch_bytes(&key.shape) + share / Arena::alignment * Arena::alignment;
}

} // namespace

blst_p1 quotient_sum(Key &key, const cuzk_run &run, const cuzk_witness &witness) {
    const Operation operation(key.card, key.lane, run);
    return sum_quotient(key, operation.context, operation.workspace(key.least_workspace), witness);
}

void witness_sums(Key &key, const cuzk_run &run, cuzk_witness_sums *sums, const cuzk_witness *witnesses, size_t count) {
    const Batch batch(sums, witnesses, count);
    const Operation operation(key.card, key.lane, run);
    add_witness_sums(key, operation.context, operation.workspace(key.least_workspace), batch);
}

void all_sums(Key &key, const cuzk_run &run, blst_p1 *quotient_sums, cuzk_witness_sums *sums,
              const cuzk_witness *witnesses, size_t count) {
    const Batch batch(sums, witnesses, count);
    const Operation operation(key.card, key.lane, run);
    const Arena all = operation.workspace(key.least_workspace);
    if (!cuzk_bits_lead(&key.shape) || !streams_bits(key)) {
        sum_quotients(key, operation.context, all, quotient_sums, batch);
        return add_witness_sums(key, operation.context, all, batch);
    }
    Arena rest = all;
    const Arena side = rest.split(side_bytes(key, all.left()));
    SideTask bits(key.card, key.lane, operation.context,
                  [&](const Context &beside) { add_bit_sums(key, beside, side, batch); });
    sum_quotients(key, bits.context, rest, quotient_sums, batch);
    bits.join();
    add_wide_sums(key, operation.context, all, batch);
}

} // namespace cuzk
