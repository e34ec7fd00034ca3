#include "device/cuda/prove.cuh"

#include "device/cuda/bit_sums.cuh"
#include "device/cuda/msm.cuh"
#include "device/cuda/quotient.cuh"
#include "device/cuda/side_task.cuh"

namespace cuzk {
namespace {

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

// The share of the wides that are not in copies of the last placement, judged by a few wides of each.
double unpadded_share(const cuzk_circuit &circuit, const cuzk_witness &witness) {
    constexpr u32 probes = 7;
    if (circuit.placement_count == 0) return 1;
    const cuzk_placement *last = circuit.placements + circuit.placement_count - 1, *first = last;
    const u32 wides = circuit.templates[last->template_index].wides;
    const auto is_copy = [&](const cuzk_placement &placement) {
        bool same = placement.template_index == last->template_index;
        for (u32 i = 0; same && i < wides; i += wides / probes + 1)
            same = cuzk_fr_equal(witness.wides[placement.wide + i], witness.wides[last->wide + i]);
        return same;
    };
    while (first > circuit.placements && is_copy(first[-1]))
        first--;
    return 1 - 1.0 * (last - first) * wides / circuit.slots[CUZK_SLOTS_WIDE];
}

// A witness crosses the bus once if it and its digits leave the sums ample room, and else in pieces for each sum.
void add_wide_sums(Key &key, const Context &context, Arena arena, const Batch &batch) {
    const size_t slots = key.circuit->slots[CUZK_SLOTS_WIDE];
    const bool whole = slots <= context.tuning.max_chunk &&
                       2 * slots * sizeof(Fr) + cuzk_sum_scratch_bytes(slots, false) <= arena.left();
    Fr *copy = whole ? arena.take<Fr>(slots) : nullptr, *digits = whole ? arena.take<Fr>(slots) : nullptr;
    const bool merge_repeats = slots >= context.tuning.repeats_from;
    for (size_t i = 0; i < batch.count; i++) {
        const Fr *wides = reinterpret_cast<const Fr *>(batch.witnesses[i].wides);
        if (whole) context.upload(copy, wides, slots * sizeof(Fr), context.stream);
        const double live_share = merge_repeats ? unpadded_share(*key.circuit, batch.witnesses[i]) : 1;
        for_each_query([&](auto field, cuzk_query query, auto member) {
            using F = decltype(field);
            const Scalars scalars = {.values = whole ? copy : wides,
                                     .density = key.rows.density(query, CUZK_SLOTS_WIDE),
                                     .live_share = live_share,
                                     .merge_repeats = merge_repeats};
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
