// How msm.cu cuts a sum into windows and chunks, for the memory at hand.
#pragma once

#include "device/cuda/chunks.cuh"
#include "device/cuda/repeats.cuh"
#include "device/cuda/scalars.cuh"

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

    u32 buckets() const {
        return windows << (width - 1);
    }
    Entries entries(Digits digits, u32 points) const {
        return {digits, points, first_bit, width, windows, 1u << (width - 1), 1u << (width - 1)};
    }
};

struct Plan {
    std::vector<WindowGroup> groups;
    size_t chunk_points = 0;
    bool all_live = false; // every window keeps its buckets, so that each chunk crosses the bus once
    bool batch_affine = false;
    size_t most_repeats = 0; // sets of them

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

Plan lay_out(u32 windows, size_t chunk_points, bool all_live, bool batch_affine, size_t most_repeats) {
    Plan plan = {{}, chunk_points, all_live, batch_affine, most_repeats};
    const u32 group_limit = cuzk_max(1, entries_to_fill_card / chunk_points);
    for (u32 window = 0, bit = 0; window < windows; window++) {
        const u32 width = scalar_bits / windows + (window < scalar_bits % windows);
        if (plan.groups.empty() || plan.groups.back().width != width || plan.groups.back().windows == group_limit ||
            plan.groups.back().buckets() == most_buckets)
            plan.groups.push_back({bit, width, 0});
        plan.groups.back().windows++;
        bit += width;
    }
    return plan;
}

template <class F> struct Memory {
    Memory(Arena &arena, const Plan &plan, const PointList<F> &list, bool in_pieces)
        : chunks(arena, list, plan.chunk_points), pieces(arena, in_pieces ? plan.chunk_points : 0),
          repeats(arena, plan.chunk_points, plan.most_repeats),
          filler(arena, plan.max_entries(),
                 cuzk_max(plan.buckets(false), plan.most_repeats ? repeats.most_sets_of_chunk(plan.chunk_points) : 0),
                 plan.batch_affine),
          buckets(arena.take<Xyzz<F>>(plan.buckets(plan.all_live))), sums(arena.take<Jacobian<F>>(scalar_bits)) {}

    Chunks<F> chunks;
    ScalarPieces pieces;
    Repeats<F> repeats;
    BucketFiller<F> filler;
    Xyzz<F> *buckets;
    Jacobian<F> *sums; // one for each bit: see combine()
};

// In mixed additions: an entry costs 1, or less in batch-affine; a bucket costs two full additions of 1.45 and saves
// its first; each further chunk reloads it; batch-affine addition leaves a few points of each run; a repeat is added
// once; and each round of kernels has a latency.
double cost_of(const Plan &plan, size_t points, double live_share) {
    constexpr double affine_cost = 0.8, bucket_cost = 2.1, reload_cost = 0.3, remainder_cost = 0.8, round_cost = 1e6;
    const double live = live_share * points, chunks = cuzk_div_up(points, plan.chunk_points);
    double cost =
        plan.buckets(true) * (bucket_cost + (chunks - 1) * reload_cost + plan.batch_affine * chunks * remainder_cost);
    if (plan.most_repeats) cost += (points - live) * (plan.batch_affine ? affine_cost : 1);
    for (const WindowGroup &group : plan.groups)
        cost += group.windows * live * (plan.batch_affine ? affine_cost : 1) +
                chunks * round_cost * (1 + plan.batch_affine);
    return cost;
}

template <class F>
Plan cheapest_plan(const PointList<F> &list, const Scalars &scalars, bool in_pieces, size_t room,
                   const Tuning &tuning) {
    // The sets of repeats get at most an eighth of the room.
    const size_t most_repeats =
        scalars.merge_repeats ? cuzk_min(list.count / 16, room / 8 / (sizeof(Affine<F>) + sizeof(Fr))) : 0;
    const double live = scalars.live_share * list.count;
    Plan best;
    double best_cost = std::numeric_limits<double>::infinity();
    for (u32 windows = fewest_windows; windows <= most_windows && 0.8 * windows * live < best_cost; windows++) {
        for (const bool batch_affine : {tuning.has_batch_affine(), false}) {
            const auto plan_for = [&](size_t points) {
                return lay_out(windows, points, (list.streamed() || in_pieces) && points < list.count, batch_affine,
                               most_repeats);
            };
            const size_t points = longest_chunk(list.count, tuning.max_chunk, [&](size_t candidate) {
                return fits<Memory<F>>(room, plan_for(candidate), list, in_pieces);
            });
            if (points == 0) continue;
            const Plan plan = plan_for(points);
            if (batch_affine && plan.max_entries() < tuning.batch_affine_from) continue;
            if (const double cost = cost_of(plan, list.count, scalars.live_share); cost < best_cost) {
                best = plan;
                best_cost = cost;
            }
            if (!batch_affine || tuning.batch_affine_from == 0) break;
        }
    }
    if (best.groups.empty()) throw Failure{CUZK_FAIL(CUZK_ERR_INTERNAL, "no plan for a sum fits the GPU workspace")};
    return best;
}

} // namespace
} // namespace cuzk
