#include "device/cuda/bit_sums.cuh"

#include "device/cuda/buckets.cuh"
#include "device/cuda/chunks.cuh"

namespace cuzk {
namespace {

// A slice of this many points is short, and a streamed list soon has its first chunk.
constexpr size_t slice_points = size_t{1} << 23;

// The bits of `count` witnesses for the slots that are at hand, each in a row of `words` words.
struct BitRows {
    u64 *bits;
    size_t words, count;
    SlotRange at_hand;
};

// Does the points whose slots are at hand.
__global__ void list_patterns(u32 *numbers, u32 first, u32 length, const Density density, const BitRows rows) {
    const u32 point = thread_index();
    if (point >= length) return;
    const u32 slot = density.slot_of(first + point) - rows.at_hand.first; // an earlier slot wraps around
    if (slot >= rows.at_hand.count) return;
    u32 pattern = 0;
    for (u32 j = 0; j < rows.count; j++)
        pattern |= static_cast<u32>(rows.bits[j * rows.words + slot / 64] >> slot % 64 & 1) << j;
    numbers[point] = pattern ? pattern + 1 : 0;
}

// A batch is cut into groups of `size` witnesses, each with buckets of its own. The last may be smaller.
struct Groups {
    size_t count, size;
};

// Buckets get at most a quarter of the arena. Only a small arena makes that more than one group.
Groups fewest_groups(size_t witnesses, size_t most_buckets) {
    size_t size = witnesses;
    for (size_t count = 1; size > 1 && cuzk_div_up(witnesses, size) << size > most_buckets;)
        size = cuzk_div_up(witnesses, ++count);
    return {cuzk_div_up(witnesses, size), size};
}

template <class F> struct Memory {
    // A row of bits has room for a chunk's slots if one in eight has a point.
    Memory(Arena &arena, const PointList<F> &list, size_t chunk_points, const Density &density, Groups groups,
           bool batch_affine)
        : chunks(arena, list, chunk_points), filler(arena, chunk_points, size_t{1} << groups.size, batch_affine),
          numbers(arena.take<u32>(chunk_points)), row_words(cuzk_min(8 * chunk_points / 64 + 2, density.words)),
          bits(arena.take<u64>(groups.size * row_words)), buckets(arena.take<Xyzz<F>>(groups.count << groups.size)),
          sums(arena.take<Jacobian<F>>(groups.count * groups.size + 1)) {}

    Chunks<F> chunks;
    BucketFiller<F> filler;
    u32 *numbers; // of a chunk's entries
    size_t row_words;
    u64 *bits;
    Xyzz<F> *buckets;
    Jacobian<F> *sums; // after each group's comes its total, which the next group overwrites
};

template <class F>
void list_entries(const Context &context, Memory<F> &memory, size_t chunk, const Density &density,
                  const cuzk_witness *witnesses, size_t count) {
    const u32 first = memory.chunks.first(chunk), length = memory.chunks.length(chunk);
    density.for_each_range(first, length, memory.row_words, [&](SlotRange slots) {
        for (size_t j = 0; j < count; j++)
            context.upload(memory.bits + j * memory.row_words, witnesses[j].bits + slots.first / 64, slots.count / 8,
                           context.stream);
        launch(list_patterns, length, context.stream, memory.numbers, first, length, density,
               BitRows{memory.bits, memory.row_words, count, slots});
    });
}

} // namespace

template <class F>
std::vector<HostPoint<F>> bit_sums(const Context &context, Arena arena, const PointList<F> &list,
                                   const Density &density, const cuzk_witness *witnesses, size_t count) {
    std::vector<HostPoint<F>> sums(count);
    if (list.count == 0) return sums;
    const Groups groups = fewest_groups(count, arena.left() / 4 / sizeof(Xyzz<F>));
    const auto fit = [&](size_t points, bool batch_affine) {
        return fits<Memory<F>>(arena.left(), list, points, density, groups, batch_affine);
    };
    const size_t limit =
        cuzk_min(cuzk_min(context.tuning.max_chunk, list.count), list.streamed() ? slice_points : 8 * slice_points);
    const bool batch_affine = limit >= context.tuning.batch_affine_from && fit(limit, true);
    const size_t chunk_points =
        longest_chunk(list.count, limit, [&](size_t points) { return fit(points, batch_affine); });
    Memory<F> memory(arena, list, cuzk_max(chunk_points, 1), density, groups, batch_affine);

    for (size_t chunk = 0; chunk < memory.chunks.count(); chunk++) {
        const Affine<F> *points = memory.chunks.fetch(context, chunk);
        for (size_t group = 0; group < groups.count; group++) {
            const size_t first = group * groups.size, size = cuzk_min(groups.size, count - first);
            Xyzz<F> *buckets = memory.buckets + (group << groups.size);
            list_entries(context, memory, chunk, density, witnesses + first, size);
            memory.filler.fill(context, buckets, points,
                               Entries::numbered(memory.numbers, memory.chunks.length(chunk), 1u << size), chunk > 0);
            if (chunk + 1 == memory.chunks.count()) sum_by_bits(context.stream, memory.sums + first, buckets, 1, size);
        }
        memory.chunks.checkpoint(context);
    }
    memory.chunks.finish();
    copy_now(sums.data(), memory.sums, count * sizeof sums[0]);
    return sums;
}

template std::vector<blst_p1> bit_sums(const Context &, Arena, const PointList<Fp> &, const Density &,
                                       const cuzk_witness *, size_t);
template std::vector<blst_p2> bit_sums(const Context &, Arena, const PointList<Fp2> &, const Density &,
                                       const cuzk_witness *, size_t);

} // namespace cuzk
