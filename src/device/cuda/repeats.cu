#include "device/cuda/repeats.cuh"

namespace cuzk {
namespace {

constexpr u32 no_point = ~0u, slots_per_point = 2;

// The first point of a set to reach the hash table is its leader.
struct Search {
    Digits digits;
    u32 length;
    Fr zero;
    u32 *table;   // leaders, by open addressing
    u32 *sets;    // for each point its leader, or no_point if its scalar is 0; at the end, its leader's number
    u32 *numbers; // for each leader whether it has followers; then its set's number from 1 on, or 0
};

struct Totals {
    u32 sets, live_length;
};

__device__ Fr digits_of(const Digits &digits, u32 point) {
    Fr value;
    UNROLL
    for (u32 w = 0; w < 8; w++)
        value[w] = digits.word(w, point);
    return value;
}

__device__ void set_digits(const Digits &digits, u32 point, const Fr &value) {
    UNROLL
    for (u32 w = 0; w < 8; w++)
        digits.word(w, point) = value[w];
}

__device__ u32 find_leader(const Search &search, u32 point, const Fr &own) {
    constexpr u32 golden_ratio = 0x9e3779b1, most_probes = 32; // giving up only costs a merge
    const u32 slots = slots_per_point * search.length;
    u32 hash = 0;
    UNROLL
    for (u32 w = 0; w < 8; w++)
        hash = (hash ^ hash >> 15 ^ own[w]) * golden_ratio;
    for (u32 probe = 0, slot = __umulhi(hash, slots); probe < most_probes;
         probe++, slot = slot + 1 < slots ? slot + 1 : 0) {
        u32 other = __ldcg(search.table + slot);
        if (other == no_point) other = atomicCAS(search.table + slot, no_point, point);
        if (other == no_point) break;
        if (search.digits.word(0, other) == own[0] && all_zero(digits_of(search.digits, other) - own)) return other;
    }
    return point;
}

__global__ void find_leaders(const Search search) {
    const u32 point = thread_index();
    if (point >= search.length) return;
    const Fr own = digits_of(search.digits, point);
    const u32 leader = all_zero(own - search.zero) ? no_point : find_leader(search, point, own);
    search.sets[point] = leader;
    if (leader != no_point && leader != point) search.numbers[leader] = true;
}

__global__ void number_sets(Totals *totals, const Digits set_digits_out, u32 capacity, const Search search) {
    const u32 point = thread_index();
    if (point >= search.length || !search.numbers[point]) return;
    const u32 set = atomicAdd(&totals->sets, 1);
    search.numbers[point] = set < capacity ? set + 1 : 0;
    if (set < capacity) set_digits(set_digits_out, set, digits_of(search.digits, point));
}

__global__ void join_sets(Totals *totals, const Search search) {
    const u32 point = thread_index();
    bool live = false;
    if (point < search.length) {
        const u32 leader = search.sets[point], number = leader == no_point ? 0 : search.numbers[leader];
        search.sets[point] = number;
        if (number) set_digits(search.digits, point, search.zero);
        live = leader != no_point && !number;
    }
    if (__syncthreads_or(live) && threadIdx.x == 0)
        atomicMax(&totals->live_length, min(point + blockDim.x, search.length));
}

} // namespace

// The scratch holds the search's table and numbers, and then the sets' sums.
template <class F>
Repeats<F>::Repeats(Arena &arena, size_t chunk_points, size_t capacity)
    : points(arena.take<Affine<F>>(capacity)), digits{arena.take<u32>(8 * capacity), static_cast<u32>(capacity)},
      capacity_(capacity), chunk_capacity_(most_sets_of_chunk(chunk_points)),
      sets_(arena.take<u32>(capacity ? chunk_points : 0)), totals_(arena.take<u32>(capacity ? 2 : 0)),
      scratch_(arena.take<Xyzz<F>>(capacity ? chunk_capacity_ : 0)) {
    static_assert(16 * (slots_per_point + 1) * sizeof(u32) <= sizeof(Xyzz<F>));
}

template <class F>
u32 Repeats<F>::merge(const Context &context, BucketFiller<F> &filler, const Affine<F> *chunk, Digits chunk_digits,
                      u32 length, const Fr &zero) {
    const u32 room = cuzk_min(chunk_capacity_, capacity_ - count);
    if (room == 0) return length;
    const cudaStream_t stream = context.stream;
    u32 *table = reinterpret_cast<u32 *>(scratch_);
    const Search search = {chunk_digits, length, zero, table, sets_, table + slots_per_point * length};
    Totals *totals = reinterpret_cast<Totals *>(totals_), found;
    check(cudaMemsetAsync(table, 0xff, slots_per_point * sizeof(u32) * length, stream), "clearing a table");
    check(cudaMemsetAsync(search.numbers, 0, sizeof(u32) * length, stream), "clearing a table");
    check(cudaMemsetAsync(totals, 0, sizeof *totals, stream), "clearing counts");
    launch(find_leaders, length, stream, search);
    launch(number_sets, length, stream, totals, digits.from(count), room, search);
    launch(join_sets, length, stream, totals, search);
    context.stream.finish();
    copy_now(&found, totals, sizeof found);

    if (const u32 sets = cuzk_min(found.sets, room)) {
        filler.fill(context, scratch_, chunk, Entries::numbered(sets_, length, sets), false);
        make_affine(stream, points + count, scratch_, sets);
        count += sets;
    }
    return found.live_length;
}

template class Repeats<Fp>;
template class Repeats<Fp2>;

} // namespace cuzk
