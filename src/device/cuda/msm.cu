#include "device/cuda/msm.cuh"

#include "device/cuda/buckets.cuh"
#include "device/cuda/chunks.cuh"

#include <limits>
#include <vector>

namespace cuzk {
namespace {

// A scalar above r / 2 counts as negative, which leaves 254 bits and a sign. Window widths differ by at most one and
// sum to exactly that, so there is no thin top window with overloaded buckets.
constexpr u32 scalar_bits = 255, fewest_windows = 11, most_windows = 64;

// Short lists have several windows sorted and filled together, to fill the card.
constexpr size_t entries_to_fill_card = size_t{1} << 25;

// Adjacent windows of one width, each with 2^(width - 1) buckets.
struct WindowGroup {
    u32 first_bit, width, windows;

    __host__ __device__ u32 buckets() const {
        return windows << (width - 1);
    }
};

struct Plan {
    std::vector<WindowGroup> groups;
    size_t chunk_points = 0;
    bool all_live = false; // every window keeps its buckets, so that each chunk crosses the bus once
    bool batch_affine = false;

    size_t max_entries() const {
        size_t most = 0;
        for (const WindowGroup &group : groups)
            most = cuzk_max(most, group.windows * chunk_points);
        return most;
    }
    size_t buckets(bool all) const {
        size_t count = 0;
        for (const WindowGroup &group : groups)
            count = all ? count + group.buckets() : cuzk_max(count, group.buckets());
        return count;
    }
};

Plan lay_out(u32 windows, size_t chunk_points, bool all_live, bool batch_affine) {
    Plan plan = {{}, chunk_points, all_live, batch_affine};
    const u32 group_limit = cuzk_max(1, entries_to_fill_card / chunk_points);
    for (u32 window = 0, bit = 0; window < windows; window++) {
        const u32 width = scalar_bits / windows + (window < scalar_bits % windows);
        if (plan.groups.empty() || plan.groups.back().width != width || plan.groups.back().windows == group_limit)
            plan.groups.push_back({bit, width, 0});
        plan.groups.back().windows++;
        bit += width;
    }
    return plan;
}

// For scalars that come from the host: a chunk's digits, and room for its slots if two in three have a point.
struct ScalarPieces {
    ScalarPieces(Arena &arena, size_t chunk_points)
        : slot_words(3 * chunk_points / 2 / 64 + 2), values(arena.take<Fr>(64 * slot_words)),
          digits(arena.take<Fr>(chunk_points)) {}

    size_t slot_words;
    Fr *values, *digits;
};

template <class F> struct Memory {
    Memory(Arena &arena, const Plan &plan, const PointList<F> &list, bool in_pieces)
        : chunks(arena, list, plan.chunk_points), pieces(arena, in_pieces ? plan.chunk_points : 0),
          filler(arena, plan.max_entries(), plan.buckets(false), plan.batch_affine),
          buckets(arena.take<Xyzz<F>>(plan.buckets(plan.all_live))), sums(arena.take<Jacobian<F>>(scalar_bits)) {}

    Chunks<F> chunks;
    ScalarPieces pieces;
    BucketFiller<F> filler;
    Xyzz<F> *buckets;
    Jacobian<F> *sums; // one for each bit: see combine()
};

// In mixed additions: an entry costs 1, or less in batch-affine; a bucket costs two full additions of 1.45 and saves
// its first; each further chunk reloads it; batch-affine addition leaves a few points of each run; and each round of
// kernels has a latency.
double cost_of(const Plan &plan, size_t points) {
    constexpr double affine_cost = 0.8, bucket_cost = 2.1, reload_cost = 0.3, remainder_cost = 0.8, round_cost = 1e6;
    const double chunks = cuzk_div_up(points, plan.chunk_points);
    double cost =
        plan.buckets(true) * (bucket_cost + (chunks - 1) * reload_cost + plan.batch_affine * chunks * remainder_cost);
    for (const WindowGroup &group : plan.groups)
        cost += 1.0 * group.windows * points * (plan.batch_affine ? affine_cost : 1) +
                chunks * round_cost * (1 + plan.batch_affine);
    return cost;
}

template <class F> Plan cheapest_plan(const PointList<F> &list, bool in_pieces, size_t room, const Tuning &tuning) {
    Plan best;
    double best_cost = std::numeric_limits<double>::infinity();
    for (u32 windows = fewest_windows; windows <= most_windows && 0.8 * windows * list.count < best_cost; windows++) {
        for (const bool batch_affine : {tuning.has_batch_affine(), false}) {
            const auto plan_for = [&](size_t points) {
                return lay_out(windows, points, (list.streamed() || in_pieces) && points < list.count, batch_affine);
            };
            const size_t points = longest_chunk(list.count, tuning.max_chunk, [&](size_t candidate) {
                return fits<Memory<F>>(room, plan_for(candidate), list, in_pieces);
            });
            if (points == 0) continue;
            const Plan plan = plan_for(points);
            if (batch_affine && plan.max_entries() < tuning.batch_affine_from) continue;
            if (const double cost = cost_of(plan, list.count); cost < best_cost) {
                best = plan;
                best_cost = cost;
            }
            if (!batch_affine || tuning.batch_affine_from == 0) break;
        }
    }
    if (best.groups.empty()) throw Failure{CUZK_FAIL(CUZK_ERR_INTERNAL, "no plan for a sum fits the GPU workspace")};
    return best;
}

// Half of each window's range. With it added, a window's bits less that half are its signed digit, with no carries.
Fr digit_bias(const Plan &plan) {
    Fr bias = {};
    for (const WindowGroup &group : plan.groups) {
        for (u32 window = 1; window <= group.windows; window++) {
            const u32 bit = group.first_bit + window * group.width - 1;
            bias[bit / 32] |= 1u << bit % 32;
        }
    }
    return bias;
}

// Word w of biased scalar i goes to words[w * count + i], so that a window reads only the words that it needs. With a
// density, i counts from point `first`, and only the points whose slots are `at_hand` are done.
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

// Word w of a chunk's biased scalar i is at words[w * stride + i].
struct Digits {
    u32 *words;
    u32 stride;
};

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

__global__ void list_digits(u32 *keys, u32 *values, const Digits digits, u32 length, const WindowGroup group) {
    const u32 entry = thread_index(), window = entry / length, point = entry % length;
    if (window >= group.windows) return;
    const u32 half = 1u << (group.width - 1);
    const auto word = [&](u32 w) { return digits.words[size_t{w} * digits.stride + point]; };
    const int digit = static_cast<int>(bit_field(word, group.first_bit + window * group.width, group.width) - half);
    keys[entry] = digit ? window * half + abs(digit) - 1 : group.buckets();
    values[entry] = point | (digit < 0 ? entry_negative : 0);
}

// Bucket i has the weight i + 1. So a window that starts at bit s gives each of its sums by bit j the weight 2^(s + j),
// and its last sum, the total, the weight 2^s.
template <class F> HostPoint<F> combine(const Plan &plan, const std::vector<HostPoint<F>> &sums) {
    HostPoint<F> result = {};
    for (auto group = plan.groups.rbegin(); group != plan.groups.rend(); ++group) {
        for (u32 window = group->windows; window-- > 0;) {
            const HostPoint<F> *own = &sums[group->first_bit + window * group->width];
            for (u32 bit = group->width; bit-- > 0;) {
                Host<F>::add(result, result);
                if (bit < group->width - 1) Host<F>::add(result, own[bit]);
            }
            Host<F>::add(result, own[group->width - 1]);
        }
    }
    return result;
}

} // namespace

template <class F>
HostPoint<F> msm(const Context &context, Arena arena, Fr *digits, const PointList<F> &list, const Scalars &scalars) {
    if (list.count == 0) return {};
    const cudaStream_t stream = context.stream;
    const bool in_pieces = digits == nullptr;
    const Plan plan = cheapest_plan(list, in_pieces, arena.left(), context.tuning);
    Memory<F> memory(arena, plan, list, in_pieces);
    const Fr bias = digit_bias(plan);
    const Digits all = in_pieces ? Digits{} : bias_all(context, digits, list.count, scalars, bias);

    const size_t live = plan.all_live ? plan.groups.size() : 1, chunks = memory.chunks.count();
    const Affine<F> *points = nullptr;
    Digits own = {};
    for (size_t first = 0; first < plan.groups.size(); first += live) {
        for (size_t chunk = 0; chunk < chunks; chunk++) {
            const u32 start = memory.chunks.first(chunk), length = memory.chunks.length(chunk);
            if (first == 0 || chunks > 1) {
                points = memory.chunks.fetch(context, chunk);
                own = in_pieces ? bias_from_host(context, memory.pieces, start, length, scalars, bias)
                                : Digits{all.words + start, all.stride};
            }
            Xyzz<F> *buckets = memory.buckets;
            for (size_t i = first; i < first + live; buckets += plan.groups[i++].buckets()) {
                const WindowGroup &group = plan.groups[i];
                launch(list_digits, group.windows * length, stream, memory.filler.entries().keys,
                       memory.filler.entries().values, own, length, group);
                memory.filler.fill(context, buckets, group.buckets(), points, group.windows * length, chunk > 0);
                if (chunk + 1 == chunks)
                    sum_by_bits(stream, memory.sums + group.first_bit, buckets, group.windows, group.width - 1);
                memory.chunks.checkpoint(context);
            }
        }
    }
    memory.chunks.finish();
    std::vector<HostPoint<F>> sums(scalar_bits);
    copy_now(sums.data(), memory.sums, scalar_bits * sizeof(HostPoint<F>));
    return combine<F>(plan, sums);
}

template blst_p1 msm(const Context &, Arena, Fr *, const PointList<Fp> &, const Scalars &);
template blst_p2 msm(const Context &, Arena, Fr *, const PointList<Fp2> &, const Scalars &);

} // namespace cuzk
