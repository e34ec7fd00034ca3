#include "device/cuda/rows.cuh"

#include <algorithm>

namespace cuzk {
namespace {

// Most rows have a few terms and take one thread. The others have up to a thousand, and take a team.
constexpr u32 most_short_terms = CUZK_MOST_SHORT_TERMS, long_row_team = 8;

__host__ __device__ u32 term_count(const u32 *a_start, const u32 *b_start, u32 row) {
    return a_start[row + 1] - a_start[row] + b_start[row + 1] - b_start[row];
}

std::vector<u32> find_long_rows(const cuzk_template &source) {
    const auto terms = [&](u32 row) {
        return term_count(source.matrices[CUZK_MATRIX_A].row_start, source.matrices[CUZK_MATRIX_B].row_start, row);
    };
    std::vector<u32> rows;
    for (u32 row = 0; row < source.rows; row++)
        if (terms(row) > most_short_terms) rows.push_back(row);
    std::stable_sort(rows.begin(), rows.end(), [&](u32 a, u32 b) { return terms(a) > terms(b); });
    return rows;
}

template <class T> const T *put(Arena &arena, const T *values, size_t count) {
    T *copy = arena.take<T>(count);
    copy_now(copy, values, count * sizeof(T));
    return copy;
}

Density put_density(Arena &arena, std::vector<u32> &ranks, const uint64_t *bitmap, u32 slots) {
    ranks.resize(cuzk_bitmap_words(slots));
    for (size_t word = 1; word < ranks.size(); word++)
        ranks[word] = ranks[word - 1] + __builtin_popcountll(bitmap[word - 1]);
    return {.bitmap = put(arena, bitmap, ranks.size()),
            .ranks = put(arena, ranks.data(), ranks.size()),
            .host_ranks = ranks.data(),
            .words = static_cast<u32>(ranks.size()),
            .slots = slots};
}

// Adjacent placements of one template.
struct Evaluation {
    DeviceTemplate rows;
    const cuzk_placement *placements;
    u32 placement_count;
    const cuzk_ref *outside;
    const Fr *coefficients, *offset_values;
    const u64 *bits; // these are the witness's copy
    const Fr *inputs, *outside_wides, *piece;
    u32 piece_first;
    RowOutput output;
    Fr *x, *y, *z;
};

__device__ __forceinline__ void add_term(Fr &sum, const Evaluation &job, const cuzk_placement &placement,
                                         cuzk_term term) {
    u32 kind = term.variable >> CUZK_REF_SHIFT, index = term.variable & CUZK_REF_INDEX_MASK;
    const Fr *wides = job.piece;
    if (kind == CUZK_REF_OUTSIDE) {
        index += placement.outside;
        wides = job.outside_wides;
        const cuzk_ref variable = job.outside[index];
        kind = variable >> CUZK_REF_SHIFT;
        if (kind == CUZK_REF_BIT) index = variable & CUZK_REF_INDEX_MASK;
    } else if (kind == CUZK_REF_INPUT) {
        index += placement.input;
        wides = job.inputs;
    } else {
        index += kind == CUZK_REF_BIT ? placement.bit : placement.wide - job.piece_first;
    }
    if (kind == CUZK_REF_BIT && !(job.bits[index / 64] >> index % 64 & 1)) return;
    Fr value = job.coefficients[term.coefficient];
    if (kind == CUZK_REF_WIDE || kind == CUZK_REF_INPUT) {
        const Fr wide = wides[index];
        value = term.coefficient == CUZK_COEFFICIENT_ONE ? wide : mul(value, wide);
    }
    sum = add(sum, value);
}

template <bool Derived>
__device__ __forceinline__ void store_row(const Evaluation &job, u32 row, const Fr &a, const Fr &b) {
    if (job.output == RowOutput::both) {
        job.x[row] = a;
        job.y[row] = b;
        if (!Derived && job.z) job.z[row] = mul(a, b);
    } else if (!Derived) {
        job.x[row] = mul(a, b);
    } else {
        job.y[row] = add(mul(job.x[row], b), mul(a, job.y[row]));
    }
}

// Neighbouring blocks take the same rows of different placements, so a large template is read from memory once.
template <u32 Team, bool Derived> __global__ void __launch_bounds__(default_block) evaluate_rows(const Evaluation job) {
    const cuzk_placement placement = job.placements[blockIdx.x % job.placement_count];
    const u32 index = (blockIdx.x / job.placement_count * default_block + threadIdx.x) / Team,
              member = threadIdx.x % Team;
    const bool active = Team > 1 ? index < job.rows.long_row_count
                                 : index < job.rows.rows && term_count(job.rows.row_start[0], job.rows.row_start[1],
                                                                       index) <= most_short_terms;
    const u32 row = Team > 1 && active ? job.rows.long_rows[index] : index;
    Fr sums[2] = {};
    UNROLL
    for (u32 matrix = 0; matrix < 2; matrix++) {
        if (active) {
            const u32 *start = job.rows.row_start[matrix] + row;
            for (u32 i = start[0] + member, end = start[1]; i < end; i += Team)
                add_term(sums[matrix], job, placement, job.rows.terms[matrix][i]);
        }
        UNROLL
        for (u32 distance = 1; distance < Team; distance *= 2) {
            Fr other;
            UNROLL
            for (u32 w = 0; w < 8; w++)
                other[w] = __shfl_xor_sync(~0u, sums[matrix][w], distance);
            sums[matrix] = add(sums[matrix], other);
        }
    }
    if (!active || member) return;
    if (Derived) {
        UNROLL
        for (u32 matrix = 0; matrix < 2; matrix++)
            sums[matrix] = sub(sums[matrix], job.offset_values[job.rows.offsets[row].of[matrix]]);
    }
    store_row<Derived>(job, placement.row + row, sums[0], sums[1]);
}

// An input's own row has the input as its a, and no b.
__global__ void cross_input_rows(Fr *y, const Fr *inputs, u32 count) {
    if (const u32 i = thread_index(); i < count) y[i] = mul(y[i], inputs[i]);
}

template <u32 Team> void launch_rows(cudaStream_t stream, const Evaluation &job, size_t rows) {
    const auto kernel = job.offset_values ? evaluate_rows<Team, true> : evaluate_rows<Team, false>;
    launch(kernel, cuzk_round_up(rows * Team, default_block) * job.placement_count, stream, job);
}

} // namespace

DeviceCircuit::DeviceCircuit(VramAccount &account, const cuzk_circuit &circuit, const cuzk_key_shape &shape)
    : circuit_(circuit), memory_(account, shape.rows_bytes) {
    Arena arena(memory_);
    placements_ = put(arena, circuit_.placements, circuit_.placement_count);
    outside_ = put(arena, circuit_.outside, circuit_.outside_count);
    coefficients_ = reinterpret_cast<const Fr *>(put(arena, circuit_.coefficients, circuit_.coefficient_count));
    const cuzk_offsets *offsets = circuit_.offsets;
    if (offsets) offset_values_ = reinterpret_cast<const Fr *>(put(arena, offsets->values, CUZK_OFFSET_CODES));
    for (int query = 0; query < CUZK_QUERIES; query++)
        for (int kind = 0; kind < CUZK_SLOT_KINDS; kind++)
            densities_[query][kind] =
                put_density(arena, ranks_[query][kind], circuit_.density[query][kind].bitmap, circuit_.slots[kind]);
    for (u32 i = 0; i < circuit_.template_count; i++) {
        const cuzk_template &source = circuit_.templates[i];
        DeviceTemplate &copy = templates_.emplace_back();
        for (const int matrix : {CUZK_MATRIX_A, CUZK_MATRIX_B}) {
            const cuzk_matrix &rows = source.matrices[matrix];
            copy.row_start[matrix] = put(arena, rows.row_start, source.rows + 1);
            copy.terms[matrix] = put(arena, rows.terms, rows.row_start[source.rows]);
        }
        const std::vector<u32> long_rows = find_long_rows(source);
        copy.long_rows = put(arena, long_rows.data(), long_rows.size());
        copy.long_row_count = long_rows.size();
        copy.offsets = offsets ? put(arena, offsets->of_template[i], source.rows) : nullptr;
        copy.rows = source.rows;
    }
}

void DeviceCircuit::evaluate(cudaStream_t stream, RowOutput output, Fr *x, Fr *y, WitnessCopy &witness, Fr *z) const {
    const cuzk_placement *placements = circuit_.placements;
    for (u32 first = 0, end = 0; first < circuit_.placement_count; first = end) {
        const u32 index = placements[first].template_index;
        witness.bring(placements[first]);
        while (end < circuit_.placement_count && placements[end].template_index == index &&
               witness.has(placements[end]))
            end++;
        const Evaluation job = {
            .rows = templates_[index],
            .placements = placements_ + first,
            .placement_count = end - first,
            .outside = outside_,
            .coefficients = coefficients_,
            .offset_values = offset_values_,
            .bits = witness.bits,
            .inputs = witness.inputs,
            .outside_wides = witness.outside,
            .piece = witness.piece,
            .piece_first = witness.piece_first,
            .output = output,
            .x = x,
            .y = y,
            .z = z,
        };
        launch_rows<long_row_team>(stream, job, job.rows.long_row_count);
        launch_rows<1>(stream, job, job.rows.rows);
    }
    const size_t placed = circuit_.rows - circuit_.inputs, rest = (size_t{1} << circuit_.log_domain) - placed;
    if (output == RowOutput::crossed)
        return launch(cross_input_rows, circuit_.inputs, stream, y + placed, witness.inputs, circuit_.inputs);
    for (Fr *values : {x, y, z})
        if (values) check(cudaMemsetAsync(values + placed, 0, rest * sizeof(Fr), stream), "clearing rows");
    if (output == RowOutput::both)
        check(
            cudaMemcpyAsync(x + placed, witness.inputs, circuit_.inputs * sizeof(Fr), cudaMemcpyDeviceToDevice, stream),
            "writing the input rows");
}

} // namespace cuzk
