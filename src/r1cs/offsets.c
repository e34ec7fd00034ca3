#include "r1cs/offsets.h"

#include "base/numbers.h"
#include "r1cs/refs.h"
#include "r1cs/rows.h"

#include <stdlib.h>
#include <string.h>

enum { ROWS_PER_TASK = 1 << 15, CODE_OF_LEAST = CUZK_OFFSET_CODES / 2 };

typedef struct {
    const cuzk_circuit *circuit;
    const cuzk_witness *witness;
    const cuzk_placement *placement;
} sampling;

/* False unless the value is from -128 to 127. */
static bool encode(uint8_t *code, const cuzk_offsets *offsets, cuzk_fr value) {
    const cuzk_fr shifted = cuzk_fr_sub(value, offsets->values[CODE_OF_LEAST]);
    uint64_t words[4];
    blst_uint64_from_fr(words, &shifted);
    *code = (uint8_t)(words[0] + CODE_OF_LEAST);
    return words[0] < CUZK_OFFSET_CODES && !(words[1] | words[2] | words[3]);
}

static cuzk_status sample_rows(void *context, size_t task) {
    const sampling *job = context;
    const cuzk_offsets *offsets = job->circuit->offsets;
    const uint32_t index = job->placement->template_index;
    const uint64_t end = cuzk_min((task + 1) * ROWS_PER_TASK, job->circuit->templates[index].rows);
    for (uint32_t row = (uint32_t)task * ROWS_PER_TASK; row < end; row++) {
        cuzk_row_offset offset;
        bool small = true;
        for (unsigned matrix = CUZK_MATRIX_A; matrix <= CUZK_MATRIX_B && small; matrix++)
            small = encode(&offset.of[matrix], offsets,
                           cuzk_row_value(job->circuit, job->witness, job->placement, matrix, row));
        if (small) offsets->of_template[index][row] = offset;
    }
    return CUZK_OK;
}

static cuzk_status find_offsets(const cuzk_workers *workers, cuzk_circuit *circuit, const cuzk_witness *witness) {
    cuzk_offsets *offsets = circuit->offsets;
    const cuzk_placement *const end = circuit->placements + circuit->placement_count;
    for (uint32_t index = 0; index < circuit->template_count; index++) {
        const uint32_t rows = circuit->templates[index].rows;
        offsets->of_template[index] = calloc(rows + 1, sizeof(cuzk_row_offset));
        if (!offsets->of_template[index]) return CUZK_OUT_OF_MEMORY();
        sampling job = {circuit, witness, circuit->placements};
        while (job.placement < end && job.placement->template_index != index)
            job.placement++;
        if (witness && job.placement < end)
            CUZK_TRY(cuzk_parallel(workers, cuzk_div_up(rows, ROWS_PER_TASK), sample_rows, &job));
    }
    return CUZK_OK;
}

static void list_input(cuzk_density *density, uint32_t slot) {
    density->count += !cuzk_bitmap_get(density->bitmap, slot);
    cuzk_bitmap_set(density->bitmap, slot);
}

/* No list may hold the identity. With offsets every input gains a point, through its own row in A. Without them only
 * C is folded into L. */
static void list_inputs(cuzk_circuit *circuit) {
    cuzk_density *density = &circuit->density[CUZK_QUERY_L][CUZK_SLOTS_WIDE];
    for (uint32_t slot = 0; circuit->offsets->any && slot < circuit->inputs; slot++)
        list_input(density, slot);
    for (uint32_t i = 0; !circuit->offsets->any && i < circuit->placement_count; i++) {
        const cuzk_template *shape = &circuit->templates[circuit->placements[i].template_index];
        const cuzk_matrix *c = &shape->matrices[CUZK_MATRIX_C];
        for (const cuzk_term *term = c->terms; term < c->terms + c->row_start[shape->rows]; term++) {
            const cuzk_ref slot = cuzk_ref_resolve(circuit, &circuit->placements[i], term->variable);
            if (cuzk_ref_kind_of(slot) == CUZK_REF_WIDE && cuzk_ref_index(slot) < circuit->inputs)
                list_input(density, cuzk_ref_index(slot));
        }
    }
}

static size_t bitmap_bytes(const cuzk_circuit *circuit) {
    return cuzk_bitmap_words(circuit->slots[CUZK_SLOTS_WIDE]) * sizeof(uint64_t);
}

cuzk_status cuzk_circuit_derive(const cuzk_workers *workers, cuzk_circuit **derived, const cuzk_circuit *stock,
                                const cuzk_witness *witness) {
    cuzk_circuit *circuit = malloc(sizeof *circuit);
    cuzk_offsets *offsets = malloc(sizeof *offsets);
    cuzk_row_offset **of_template = (cuzk_row_offset **)calloc(stock->template_count + 1, sizeof *of_template);
    uint64_t *bitmap = calloc(1, bitmap_bytes(stock) + sizeof *bitmap);
    if (!circuit || !offsets || !of_template || !bitmap) {
        free(circuit);
        free(offsets);
        free((void *)of_template);
        free(bitmap);
        return CUZK_OUT_OF_MEMORY();
    }
    *offsets = (cuzk_offsets){.stock = stock, .any = witness != NULL, .of_template = of_template};
    for (unsigned code = 0; code < CUZK_OFFSET_CODES; code++)
        offsets->values[code] =
            code < CODE_OF_LEAST ? cuzk_fr_from_u64(code) : cuzk_fr_neg(cuzk_fr_from_u64(CUZK_OFFSET_CODES - code));
    *circuit = *stock;
    circuit->offsets = offsets;
    cuzk_density *density = &circuit->density[CUZK_QUERY_L][CUZK_SLOTS_WIDE];
    density->bitmap = memcpy(bitmap, density->bitmap, bitmap_bytes(stock));
    list_inputs(circuit);
    const cuzk_status status = find_offsets(workers, circuit, witness);
    if (status == CUZK_OK)
        *derived = circuit;
    else
        cuzk_circuit_free(circuit);
    return status;
}

void cuzk_offsets_read(const cuzk_circuit *derived, cuzk_row_offset *offsets, size_t first, size_t count) {
    memset(offsets, 0, count * sizeof *offsets);
    const size_t end = cuzk_min(first + count, derived->rows - derived->inputs);
    for (size_t row = first; row < end;) {
        const cuzk_placement *placement = &derived->placements[cuzk_row_owner(derived, (uint32_t)row)];
        const size_t stop = cuzk_min(end, placement->row + derived->templates[placement->template_index].rows);
        memcpy(offsets + (row - first),
               derived->offsets->of_template[placement->template_index] + (row - placement->row),
               (stop - row) * sizeof *offsets);
        row = stop;
    }
}

size_t cuzk_offsets_bytes(const cuzk_circuit *derived) {
    size_t bytes = sizeof *derived + sizeof *derived->offsets + bitmap_bytes(derived);
    for (uint32_t i = 0; i < derived->template_count; i++)
        bytes += derived->templates[i].rows * sizeof(cuzk_row_offset);
    return bytes;
}
