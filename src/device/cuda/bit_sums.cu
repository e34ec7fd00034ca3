#include "device/cuda/bit_sums.cuh"

#include "device/cuda/buckets.cuh"

namespace cuzk {
namespace {

// A slice of this many points is short, and a streamed list soon has its first chunk.
constexpr size_t slice_points = size_t{1} << 23;

__global__ void list_patterns(u32 *keys, u32 *values, u32 first, u32 length, const Density density,
                              const WitnessBits witnesses) {
    const u32 point = thread_index();
    if (point >= length) return;
    const u32 slot = density.slot_of(first + point);
    u32 pattern = 0;
    for (u32 j = 0; j < witnesses.count; j++)
        pattern |= static_cast<u32>(witnesses.bits[j * witnesses.words + slot / 64] >> slot % 64 & 1) << j;
    keys[point] = pattern ? pattern : 1u << witnesses.count;
    values[point] = point;
}

template <class F> struct Memory {
    Memory(Arena &arena, const PointList<F> &list, size_t chunk_points, size_t witnesses, bool batch_affine)
        : chunks(arena, list, chunk_points), filler(arena, chunk_points, size_t{1} << witnesses, batch_affine),
          buckets(arena.take<Xyzz<F>>(size_t{1} << witnesses)), sums(arena.take<Jacobian<F>>(witnesses + 1)) {}

    Chunks<F> chunks;
    BucketFiller<F> filler;
    Xyzz<F> *buckets;
    Jacobian<F> *sums;
};

template <class F>
void sum_together(const Context &context, Arena arena, HostPoint<F> *sums, const PointList<F> &list,
                  const Density &density, const WitnessBits &witnesses) {
    const size_t limit =
        cuzk_min(cuzk_min(context.tuning.max_chunk, list.count), list.in_vram ? 8 * slice_points : slice_points);
    const bool batch_affine =
        limit >= context.tuning.batch_affine_from && fits<Memory<F>>(arena.left(), list, limit, witnesses.count, true);
    const size_t chunk_points = longest_chunk(list.count, limit, [&](size_t candidate) {
        return fits<Memory<F>>(arena.left(), list, candidate, witnesses.count, batch_affine);
    });
    Memory<F> memory(arena, list, cuzk_max(chunk_points, 1), witnesses.count, batch_affine);
    for (size_t chunk = 0; chunk < memory.chunks.count(); chunk++) {
        const Affine<F> *points = memory.chunks.fetch(context, chunk);
        const u32 length = memory.chunks.length(chunk);
        launch(list_patterns, length, context.stream, memory.filler.entries().keys, memory.filler.entries().values,
               memory.chunks.first(chunk), length, density, witnesses);
        memory.filler.fill(context, memory.buckets, 1u << witnesses.count, points, length, chunk > 0);
        if (chunk + 1 == memory.chunks.count())
            sum_by_bits(context.stream, memory.sums, memory.buckets, 1, witnesses.count);
        context.checkpoint();
    }
    copy_now(sums, memory.sums, witnesses.count * sizeof *sums);
}

} // namespace

template <class F>
std::vector<HostPoint<F>> bit_sums(const Context &context, Arena arena, const PointList<F> &list,
                                   const Density &density, const WitnessBits &witnesses) {
    std::vector<HostPoint<F>> sums(witnesses.count);
    if (list.count == 0) return sums;
    // Buckets get at most a quarter of the arena. Only a small circuit or a full card makes that split a batch.
    const size_t most = cuzk_log2_up(arena.left() / 4 / sizeof(Xyzz<F>) + 1) - 1;
    const size_t together = cuzk_div_up(witnesses.count, cuzk_div_up(witnesses.count, most));
    for (size_t first = 0; first < witnesses.count; first += together)
        sum_together(
            context, arena, &sums[first], list, density,
            {witnesses.bits + first * witnesses.words, witnesses.words, cuzk_min(together, witnesses.count - first)});
    return sums;
}

template std::vector<blst_p1> bit_sums(const Context &, Arena, const PointList<Fp> &, const Density &,
                                       const WitnessBits &);
template std::vector<blst_p2> bit_sums(const Context &, Arena, const PointList<Fp2> &, const Density &,
                                       const WitnessBits &);

} // namespace cuzk
