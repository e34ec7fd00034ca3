#include "device/needs.h"

#include "device/cpu/prove.h"
#include "device/needs_private.h"
#include "device/read_ahead.h"
#include "r1cs/offsets.h"

uint64_t cuzk_vram_allowance(uint64_t card_bytes, uint64_t limit) {
    const uint64_t for_others = 5 * CUZK_GIB, enough = 16 * CUZK_GIB;
    if (limit != CUZK_VRAM_AUTO) return cuzk_min(card_bytes, limit);
    return card_bytes >= enough + for_others ? card_bytes - for_others : card_bytes;
}

static uint64_t table_bytes(uint64_t count, size_t size) {
    return cuzk_round_up(count * size, CUZK_VRAM_ALIGNMENT);
}

static uint64_t template_bytes(const cuzk_template *source) {
    const uint32_t *a_start = source->matrices[CUZK_MATRIX_A].row_start;
    const uint32_t *b_start = source->matrices[CUZK_MATRIX_B].row_start;
    uint64_t long_rows = 0;
    for (uint32_t row = 0; row < source->rows; row++)
        long_rows += a_start[row + 1] - a_start[row] + b_start[row + 1] - b_start[row] > CUZK_MOST_SHORT_TERMS;
    return 2 * table_bytes(source->rows + 1, sizeof(uint32_t)) + table_bytes(a_start[source->rows], sizeof(cuzk_term)) +
           table_bytes(b_start[source->rows], sizeof(cuzk_term)) + table_bytes(long_rows, sizeof(uint32_t));
}

/* A density's bitmap has a rank for each word. */
static uint64_t rank_bytes(const cuzk_key_shape *shape) {
    uint64_t bytes = 0;
    for (cuzk_slot_kind kind = 0; kind < CUZK_SLOT_KINDS; kind++)
        bytes += CUZK_QUERIES * table_bytes(cuzk_bitmap_words(shape->slots[kind]), sizeof(uint32_t));
    return bytes;
}

cuzk_key_shape cuzk_key_shape_of(const cuzk_circuit *circuit) {
    cuzk_key_shape shape = {
        .log_domain = circuit->log_domain,
        .slots = {circuit->slots[CUZK_SLOTS_BIT], circuit->slots[CUZK_SLOTS_WIDE]},
        .shared_wides = circuit->inputs + circuit->outside_count,
    };
    for (cuzk_list list = 0; list < CUZK_LISTS; list++)
        shape.points[list] = (uint32_t)cuzk_list_length(circuit, list);
    const uint64_t bitmap_bytes = 2 * rank_bytes(&shape);
    shape.rows_bytes = table_bytes(circuit->placement_count, sizeof(cuzk_placement)) +
                       table_bytes(circuit->outside_count, sizeof(cuzk_ref)) +
                       table_bytes(circuit->coefficient_count, sizeof(cuzk_fr)) + bitmap_bytes + rank_bytes(&shape);
    for (uint32_t i = 0; i < circuit->template_count; i++) {
        shape.placement_wides = (uint32_t)cuzk_max(shape.placement_wides, circuit->templates[i].wides);
        shape.rows_bytes += template_bytes(&circuit->templates[i]);
        if (circuit->offsets) shape.rows_bytes += table_bytes(circuit->templates[i].rows, sizeof(cuzk_row_offset));
    }
    if (circuit->offsets) {
        shape.rows_bytes += table_bytes(CUZK_OFFSET_CODES, sizeof(cuzk_fr));
        shape.offsets_bytes = cuzk_offsets_bytes(circuit);
    }
    return shape;
}

uint64_t cuzk_sum_scratch_bytes(uint64_t points, bool batch_affine) {
    /* A short list needs more for each point, since its windows are filled together. */
    const uint64_t ample = CUZK_LEAST_SCRATCH_BYTES + cuzk_max(48 * points, cuzk_min(1024 * points, CUZK_GIB));
    return batch_affine ? ample * 8 / 3 : ample;
}

uint64_t cuzk_side_scratch_bytes(const cuzk_key_shape *shape) {
    const uint64_t bits = shape->slots[CUZK_SLOTS_BIT];
    if (!cuzk_bits_lead(shape)) return 0;
    return cuzk_round_up(cuzk_min(CUZK_LEAST_SCRATCH_BYTES + bits, 64 * CUZK_MIB), CUZK_VRAM_ALIGNMENT);
}

/* All that the rows read of a witness but the placements' own wides. */
static uint64_t shared_witness_bytes(const cuzk_key_shape *shape) {
    return shape->slots[CUZK_SLOTS_BIT] / 8 + shape->shared_wides * sizeof(cuzk_fr) + 8 * (uint64_t)CUZK_VRAM_ALIGNMENT;
}

uint64_t cuzk_whole_witness_bytes(const cuzk_key_shape *shape) {
    return shared_witness_bytes(shape) + shape->slots[CUZK_SLOTS_WIDE] * sizeof(cuzk_fr);
}

/* The quotient takes two arrays, beside the witness or a piece of it. Then one holds the digits, and the sum over H
 * works in the rest. */
static void size_workspace(uint64_t sizes[CUZK_WORKSPACE_SIZES], const cuzk_key_shape *shape, bool batch_affine) {
    const uint64_t domain = (uint64_t)1 << shape->log_domain, array = table_bytes(domain, sizeof(cuzk_fr));
    const uint64_t wides = shape->slots[CUZK_SLOTS_WIDE], shared = shared_witness_bytes(shape);
    /* Pieces that are much shorter than this spend their time in launching kernels. */
    const uint64_t witness_piece = cuzk_max(shared + shape->placement_wides * sizeof(cuzk_fr), array / 256);

    const uint64_t least = cuzk_max(2 * array + witness_piece, array + CUZK_LEAST_SCRATCH_BYTES + 8 * domain) +
                           cuzk_side_scratch_bytes(shape);
    const uint64_t good = cuzk_max(least, array + cuzk_sum_scratch_bytes(domain, false));
    const uint64_t for_quotient =
        cuzk_max(2 * array + cuzk_whole_witness_bytes(shape), array + cuzk_sum_scratch_bytes(domain, batch_affine));
    const uint64_t for_wides = 2 * table_bytes(wides, sizeof(cuzk_fr)) + cuzk_sum_scratch_bytes(wides, batch_affine);
    sizes[CUZK_WORKSPACE_LEAST] = least;
    sizes[CUZK_WORKSPACE_GOOD] = good;
    sizes[CUZK_WORKSPACE_BEST] = cuzk_max(good, cuzk_max(for_quotient, for_wides));
}

static void size_lists(cuzk_needs *needs, const cuzk_key_shape *shape, unsigned partitions) {
    for (cuzk_list list = 0; list < CUZK_LISTS; list++) {
        needs->lists.of[list] = needs->file_bytes.of[list] = shape->points[list] * cuzk_list_point_bytes(list);
        needs->reads[list] = partitions;
    }
    for (cuzk_query query = 0; query < CUZK_QUERIES; query++) {
        const cuzk_list bits = cuzk_list_of(query, CUZK_SLOTS_BIT), wides = cuzk_list_of(query, CUZK_SLOTS_WIDE);
        needs->reads[bits] = (unsigned)cuzk_div_up(partitions, CUZK_MAX_BATCH);
        if (query == CUZK_QUERY_L && shape->offsets_bytes) continue; /* a derived file keeps the two apart */
        needs->file_bytes.of[bits] = needs->file_bytes.of[wides] = needs->lists.of[bits] + needs->lists.of[wides];
    }
}

cuzk_needs cuzk_needs_of(const cuzk_key_shape *shape, unsigned partitions, cuzk_backend backend, bool batch_affine) {
    const uint64_t slots = (uint64_t)shape->slots[CUZK_SLOTS_BIT] + shape->slots[CUZK_SLOTS_WIDE];
    cuzk_needs needs = {
        /* The tables of a file's extents and spans, and the pages at the ends of each list's room. */
        .image_ram_bytes = slots / 32 + CUZK_MIB / 2 + shape->offsets_bytes,
        .stream_ram_bytes = (CUZK_READERS + CUZK_RING_EXTENTS) * cuzk_extent_bytes(shape->log_domain),
    };
    size_lists(&needs, shape, partitions);
    if (backend == CUZK_BACKEND_CPU) {
        needs.key_ram_bytes = cuzk_cpu_key_bytes(shape);
        needs.workspace_ram_bytes = cuzk_cpu_workspace_bytes(shape);
        return needs;
    }
    /* The rows are evaluated twice, and each query has its sums. */
    const uint64_t witness_bytes = shape->slots[CUZK_SLOTS_BIT] / 8 + shape->slots[CUZK_SLOTS_WIDE] * sizeof(cuzk_fr);
    needs.witness_bus_bytes = (2 + CUZK_QUERIES) * witness_bytes * partitions;
    needs.key_vram_bytes = shape->rows_bytes;
    needs.key_ram_bytes = rank_bytes(shape);
    size_workspace(needs.workspace_vram_bytes, shape, batch_affine);
    return needs;
}
