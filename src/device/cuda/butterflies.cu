// The table stays on the card, in Jacobian form, from its weights to its last level. The threads of a warp take one
// row, so at a level they share a twiddle, and all skip the same work.
#include "device/cuda/butterflies.cuh"

#include "device/cuda/math/multiple.cuh"

namespace cuzk {
namespace {

constexpr u32 block = 128;

__global__ void expand(Jacobian<Fp> *table, const Affine<Fp> *points, u32 count) {
    if (const u32 index = thread_index(); index < count) table[index] = from_affine(points[index]);
}

__global__ void __launch_bounds__(block, 3)
    multiply(Jacobian<Fp> *table, u32 count, const Fr *factors, u32 points_per_factor) {
    if (const u32 index = thread_index(); index < count)
        multiply_point(table[index], factors[index / points_per_factor]);
}

__global__ void __launch_bounds__(block, 2) combine(Jacobian<Fp> *table, u32 pairs, u32 distance) {
    const u32 pair = thread_index();
    if (pair >= pairs) return;
    Jacobian<Fp> *x = table + (2 * pair - pair % distance);
    add_and_subtract(x[0], x[distance]);
}

__global__ void __launch_bounds__(block, 3) normalize(Affine<Fp> *points, const Jacobian<Fp> *table, u32 count) {
    if (const u32 index = thread_index(); index < count) points[index] = to_affine(table[index]);
}

struct Memory {
    Memory(Arena &arena, size_t count, size_t twiddle_count)
        : points(arena.take<Affine<Fp>>(count)), table(arena.take<Jacobian<Fp>>(count)), weights(arena.take<Fr>(count)),
          twiddles(arena.take<Fr>(twiddle_count)) {}

    Affine<Fp> *points;
    Jacobian<Fp> *table;
    Fr *weights, *twiddles;
};

} // namespace

void butterflies(Card &card, const cuzk_run &run, const cuzk_butterflies &job) {
    const size_t rows = size_t{1} << job.levels, count = rows * job.columns, twiddle_count = job.levels * rows;
    if (count == 0) return;
    Arena counter;
    const Memory counted(counter, count, twiddle_count);
    const Operation operation(card, CUZK_LANE_MAIN, run);
    const Context &context = operation.context;
    const Stream &stream = context.stream;
    Arena arena = operation.workspace(counter.counted());
    const Memory memory(arena, count, twiddle_count);

    context.upload(memory.points, job.points, count * sizeof(Affine<Fp>), stream);
    context.upload(memory.twiddles, job.twiddles, twiddle_count * sizeof(Fr), stream);
    launch(expand, count, stream, memory.table, memory.points, count);
    if (job.weights) {
        context.upload(memory.weights, job.weights, count * sizeof(Fr), stream);
        launch<block>(multiply, count, stream, memory.table, count, memory.weights, 1);
    }
    for (unsigned level = 0; level < job.levels; level++) {
        context.checkpoint();
        launch<block>(multiply, count, stream, memory.table, count, memory.twiddles + level * rows, job.columns);
        launch<block>(combine, count / 2, stream, memory.table, count / 2, job.columns << level);
    }
    launch<block>(normalize, count, stream, memory.points, memory.table, count);
    context.checkpoint();
    copy_now(job.points, memory.points, count * sizeof(Affine<Fp>));
}

} // namespace cuzk
