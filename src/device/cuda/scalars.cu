#include "device/cuda/scalars.cuh"

namespace cuzk {
namespace {

// With a density, points count from `first`, and only those whose slots are `at_hand` are done.
__global__ void bias_scalars(u32 *words, u32 first, u32 count, const Scalars scalars, SlotRange at_hand, Fr bias) {
    u32 point = thread_index(), source = point;
    if (const u32 bits = scalars.reversed_bits) {
        if (point >> bits) return;
        // Four neighbouring threads differ in the top bits, and so read neighbouring scalars.
        if (bits > 2) point = point >> 2 | (point & 3) << (bits - 2);
        source = __brev(point) >> (32 - bits);
    }
    if (point >= count) return;
    if (scalars.density.bitmap) {
        source = scalars.density.slot_of(first + point) - at_hand.first; // an earlier slot wraps around
        if (source >= at_hand.count) return;
    }
    const Fr scalar = mul(scalars.values[source], scalars.factor);
    (void)(scalar + scalar - fr_modulus());
    const bool small = borrowed();
    const Fr biased = scalar + bias - pick(small, Fr{}, fr_modulus());
    UNROLL
    for (u32 w = 0; w < 8; w++)
        words[size_t{w} * count + point] = biased[w];
}

} // namespace

Digits bias_all(const Context &context, Fr *room, u32 count, const Scalars &scalars, const Fr &bias) {
    u32 *words = reinterpret_cast<u32 *>(room);
    launch(bias_scalars, scalars.reversed_bits ? size_t{1} << scalars.reversed_bits : count, context.stream, words, 0,
           count, scalars, SlotRange{0, scalars.density.slots}, bias);
    return {words, count};
}

Digits bias_from_host(const Context &context, const ScalarPieces &pieces, u32 first, u32 count, const Scalars &scalars,
                      const Fr &bias) {
    u32 *words = reinterpret_cast<u32 *>(pieces.digits);
    Scalars piece = scalars;
    piece.values = pieces.values;
    scalars.density.for_each_range(first, count, pieces.slot_words, [&](SlotRange slots) {
        context.upload(pieces.values, scalars.values + slots.first, slots.count * sizeof(Fr), context.stream);
        launch(bias_scalars, count, context.stream, words, first, count, piece, slots, bias);
    });
    return {words, count};
}

} // namespace cuzk
