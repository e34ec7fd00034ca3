#include "device/cuda/witness_copy.cuh"

#include <vector>

namespace cuzk {

// A long piece comes in parts, so that the rows of one are evaluated while the next crosses the bus.
constexpr size_t parts_of_longest_piece = 16;

WitnessCopy::WitnessCopy(const Context &context, Arena arena, const cuzk_circuit &circuit, const cuzk_key_shape &shape,
                         const cuzk_witness &witness)
    : bits(arena.take<u64>(circuit.slots[CUZK_SLOTS_BIT] / 64)), inputs(arena.take<Fr>(circuit.inputs)),
      outside(arena.take<Fr>(circuit.outside_count)), context_(context), circuit_(circuit), wides_(witness.wides) {
    const size_t room = arena.left() / Arena::alignment * Arena::alignment / sizeof(Fr);
    const size_t wanted = cuzk_min(circuit.slots[CUZK_SLOTS_WIDE], context.tuning.max_chunk);
    capacity_ = cuzk_max(shape.placement_wides, cuzk_min(room, wanted));
    piece = arena.take<Fr>(capacity_);
    context.copies.follow(context.stream); // earlier work may have used this memory

    std::vector<cuzk_fr> gathered(circuit.outside_count);
    for (u32 i = 0; i < circuit.outside_count; i++)
        if (circuit.outside[i] >> CUZK_REF_SHIFT == CUZK_REF_WIDE)
            gathered[i] = witness.wides[circuit.outside[i] & CUZK_REF_INDEX_MASK];
    // A copy from memory that is not pinned has read it when the call returns.
    context.upload(outside, gathered.data(), gathered.size() * sizeof(Fr), context.stream);
    context.upload(inputs, witness.wides, circuit.inputs * sizeof(Fr), context.stream);
    context.upload(bits, witness.bits, circuit.slots[CUZK_SLOTS_BIT] / 8, context.stream);
}

bool WitnessCopy::has(const cuzk_placement &placement) const {
    return placement.wide >= piece_first &&
           placement.wide + circuit_.templates[placement.template_index].wides <= piece_end;
}

void WitnessCopy::bring(const cuzk_placement &placement) {
    if (has(placement)) return;
    const size_t needed_end = placement.wide + circuit_.templates[placement.template_index].wides;
    if (placement.wide < piece_first || needed_end > piece_first + capacity_) {
        context_.copies.follow(context_.stream); // the rows that read the last piece are done
        piece_first = piece_end = placement.wide;
    }
    const size_t wanted_end = cuzk_max(needed_end, piece_end + context_.tuning.max_chunk / parts_of_longest_piece);
    const size_t end = cuzk_min(wanted_end, cuzk_min(piece_first + capacity_, circuit_.slots[CUZK_SLOTS_WIDE]));
    context_.upload(piece + (piece_end - piece_first), wides_ + piece_end, (end - piece_end) * sizeof(Fr),
                    context_.copies);
    context_.stream.follow(context_.copies);
    piece_end = end;
}

} // namespace cuzk
