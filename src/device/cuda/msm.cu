#include "device/cuda/msm.cuh"

#include "device/cuda/msm_plan.cuh"

namespace cuzk {
namespace {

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

// One sum under way.
template <class F> class Sum {
  public:
    Sum(const Context &context, Arena arena, Fr *digits, const PointList<F> &list, const Scalars &scalars)
        : context_(context), scalars_(scalars),
          plan_(cheapest_plan(list, scalars, !digits, arena.left(), context.tuning)),
          memory_(arena, plan_, list, !digits), bias_(digit_bias(plan_)),
          all_(digits ? bias_all(context, digits, list.count, scalars, bias_) : Digits{}) {}

    HostPoint<F> run() {
        const size_t live = plan_.all_live ? plan_.groups.size() : 1;
        for (size_t first = 0; first < plan_.groups.size(); first += live)
            sum_groups(first, first + live);
        context_.stream.finish();
        memory_.chunks.finish();
        std::vector<HostPoint<F>> sums(scalar_bits);
        copy_now(sums.data(), memory_.sums, scalar_bits * sizeof(HostPoint<F>));
        return combine<F>(plan_, sums);
    }

  private:
    // Points and their digits, as the filler can take them.
    struct Piece {
        const Affine<F> *points;
        Digits digits;
        u32 length;
    };

    // In order. Only chunks that stay where they are get asked for again.
    Piece piece_of(size_t chunk) {
        if (chunk < pieces_.size()) return pieces_[chunk];
        const u32 start = memory_.chunks.first(chunk), length = memory_.chunks.length(chunk);
        const Affine<F> *points = memory_.chunks.fetch(context_, chunk);
        const Digits digits =
            all_.words ? all_.from(start) : bias_from_host(context_, memory_.pieces, start, length, scalars_, bias_);
        const u32 live_length = memory_.repeats.merge(context_, memory_.filler, points, digits, length, bias_);
        return pieces_.emplace_back(Piece{points, digits, live_length});
    }

    void fill(const WindowGroup &group, Xyzz<F> *buckets, const Piece &piece, bool resume) {
        if (piece.length || !resume)
            memory_.filler.fill(context_, buckets, piece.points, group.entries(piece.digits, piece.length), resume);
    }

    // After the last chunk.
    void finish_group(const WindowGroup &group, Xyzz<F> *buckets) {
        const Repeats<F> &repeats = memory_.repeats;
        for (u32 done = 0; done < repeats.count; done += plan_.chunk_points) {
            const u32 length = cuzk_min(plan_.chunk_points, repeats.count - done);
            fill(group, buckets, {repeats.points + done, repeats.digits.from(done), length}, true);
        }
        context_.checkpoint_under([&] {
            sum_by_bits(context_.stream, memory_.sums + group.first_bit, buckets, group.windows, group.width - 1);
        });
    }

    // Each chunk is a slice for each of these groups.
    void sum_groups(size_t first, size_t end) {
        for (size_t chunk = 0, chunks = memory_.chunks.count(); chunk < chunks; chunk++) {
            const Piece piece = piece_of(chunk);
            Xyzz<F> *buckets = memory_.buckets;
            for (size_t i = first; i < end; buckets += plan_.groups[i++].buckets()) {
                fill(plan_.groups[i], buckets, piece, chunk > 0);
                if (chunk + 1 < chunks)
                    memory_.chunks.checkpoint(context_);
                else
                    finish_group(plan_.groups[i], buckets);
            }
        }
    }

    const Context &context_;
    const Scalars &scalars_;
    const Plan plan_;
    Memory<F> memory_;
    const Fr bias_;
    const Digits all_; // null if the scalars come in pieces
    std::vector<Piece> pieces_;
};

} // namespace

template <class F>
HostPoint<F> msm(const Context &context, Arena arena, Fr *digits, const PointList<F> &list, const Scalars &scalars) {
    return list.count ? Sum<F>(context, arena, digits, list, scalars).run() : HostPoint<F>{};
}

template blst_p1 msm(const Context &, Arena, Fr *, const PointList<Fp> &, const Scalars &);
template blst_p2 msm(const Context &, Arena, Fr *, const PointList<Fp2> &, const Scalars &);

} // namespace cuzk
