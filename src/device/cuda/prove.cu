#include "device/cuda/prove.cuh"

#include "device/cuda/bit_sums.cuh"

namespace cuzk {
namespace {

size_t bit_words(const cuzk_circuit &circuit) {
    return circuit.slots[CUZK_SLOTS_BIT] / 64;
}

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
    const cuzk_witness copy = {.bits = arena.take<u64>(bit_words(circuit)),
                               .wides = arena.take<cuzk_fr>(circuit.slots[CUZK_SLOTS_WIDE])};
    copy_async(copy.bits, witness.bits, bit_words(circuit) * sizeof(u64), stream);
    copy_async(copy.wides, witness.wides, circuit.slots[CUZK_SLOTS_WIDE] * sizeof(Fr), stream);
    key.rows.evaluate(stream, first, second, copy);
    for (Fr *values : {first, second}) {
        context.checkpoint();
        transforms.interpolate(stream, values, log_size, Domain::roots);
        transforms.evaluate(stream, values, log_size, Domain::coset);
    }
    context.checkpoint();
    transforms.interpolate(stream, first, log_size, Domain::coset, {.times = second}); // n^3 d
    key.rows.evaluate(stream, second, nullptr, copy);
    const Fr over_n_squared = to_device(cuzk_fr_inverse(cuzk_fr_from_u64(u64{1} << 2 * log_size)));
    transforms.interpolate(stream, second, log_size, Domain::roots, {.minus = first, .factor = over_n_squared});
    context.checkpoint();
}

// Runs visit(field, query, member) for the three sums.
template <class Visit> void for_each_query(Visit visit) {
    visit(Fp{}, CUZK_QUERY_L, &cuzk_witness_sums::l);
    visit(Fp{}, CUZK_QUERY_A, &cuzk_witness_sums::a);
    visit(Fp2{}, CUZK_QUERY_B, &cuzk_witness_sums::b);
}

void set_bit_sums(const Key &key, const Context &context, Arena arena, cuzk_witness_sums *sums,
                  const cuzk_witness *witnesses, size_t count) {
    const size_t words = bit_words(*key.circuit);
    u64 *bits = arena.take<u64>(count * words);
    for (size_t i = 0; i < count; i++)
        copy_async(bits + i * words, witnesses[i].bits, words * sizeof(u64), context.stream);
    for_each_query([&](auto field, cuzk_query query, auto member) {
        const auto points =
            bit_sums(context, arena, key.list<decltype(field)>(cuzk_list_of(query, CUZK_SLOTS_BIT)),
                     key.rows.density(query, CUZK_SLOTS_BIT), {.bits = bits, .words = words, .count = count});
        for (size_t i = 0; i < count; i++)
            sums[i].*member = points[i];
    });
}

void add_wide_sums(const Key &key, const Context &context, Arena arena, cuzk_witness_sums &sums,
                   const cuzk_witness &witness) {
    const size_t slots = key.circuit->slots[CUZK_SLOTS_WIDE];
    Fr *wides = arena.take<Fr>(slots), *digits = arena.take<Fr>(slots);
    copy_async(wides, witness.wides, slots * sizeof(Fr), context.stream);
    for_each_query([&](auto field, cuzk_query query, auto member) {
        using F = decltype(field);
        Host<F>::add(sums.*member, msm(context, arena, digits, key.list<F>(cuzk_list_of(query, CUZK_SLOTS_WIDE)),
                                       {.values = wides, .density = key.rows.density(query, CUZK_SLOTS_WIDE)}));
    });
}

} // namespace

size_t workspace_bytes(const cuzk_circuit &circuit, Scratch scratch) {
    const size_t domain = size_t{1} << circuit.log_domain, wides = circuit.slots[CUZK_SLOTS_WIDE];
    const size_t transforms = 2 * domain * sizeof(Fr) + cuzk_witness_bytes(&circuit);
    const size_t quotient = domain * sizeof(Fr) + sum_scratch(domain, scratch);
    const size_t bits =
        CUZK_MAX_BATCH * bit_words(circuit) * sizeof(u64) + sum_scratch(circuit.slots[CUZK_SLOTS_BIT], scratch);
    const size_t full_size = 2 * wides * sizeof(Fr) + sum_scratch(wides, scratch);
    return cuzk_max(cuzk_max(transforms, quotient), cuzk_max(bits, full_size)) + 4 * Arena::alignment;
}

blst_p1 quotient_sum(const Key &key, const cuzk_run &run, const cuzk_witness &witness) {
    const Operation operation(key.card, key.lane, run);
    const unsigned log_size = key.circuit->log_domain;
    Arena arena = operation.workspace(workspace_bytes(*key.circuit, Scratch::least));
    Fr *first = arena.take<Fr>(size_t{1} << log_size);
    const Arena after_first = arena;
    Fr *second = arena.take<Fr>(size_t{1} << log_size);
    compute_quotient(key, operation.context, arena, first, second, witness);
    const Fr over_twice_n = plain(cuzk_fr_inverse(cuzk_fr_from_u64(u64{2} << log_size)));
    const Scalars quotient = {.values = second, .reversed_bits = log_size, .factor = over_twice_n};
    return msm(operation.context, after_first, first, key.list<Fp>(CUZK_LIST_H), quotient);
}

void witness_sums(const Key &key, const cuzk_run &run, cuzk_witness_sums *sums, const cuzk_witness *witnesses,
                  size_t count) {
    if (count == 0 || count > CUZK_MAX_BATCH)
        throw Failure{CUZK_FAIL(CUZK_ERR_INPUT, "a batch has 1 to %d witnesses, not %zu", CUZK_MAX_BATCH, count)};
    const Operation operation(key.card, key.lane, run);
    const Arena arena = operation.workspace(workspace_bytes(*key.circuit, Scratch::least));
    set_bit_sums(key, operation.context, arena, sums, witnesses, count);
    for (size_t i = 0; i < count; i++)
        add_wide_sums(key, operation.context, arena, sums[i], witnesses[i]);
}

} // namespace cuzk
