#include "device/cpu/rows.h"

#include "base/numbers.h"
#include "device/cpu/ntt.h"
#include "r1cs/offsets.h"

enum { UNIT_ROWS = 4096 };

typedef struct {
    cuzk_row_values values;
    const cuzk_circuit *circuit;
    const cuzk_witness *witness;
} rows_job;

static void add_term(cuzk_fr *sum, const rows_job *job, const cuzk_placement *placement, cuzk_term term) {
    cuzk_ref_kind kind = term.variable >> CUZK_REF_SHIFT;
    uint32_t slot = term.variable & CUZK_REF_INDEX_MASK;
    if (kind == CUZK_REF_OUTSIDE) {
        const cuzk_ref outside = job->circuit->outside[placement->outside + slot];
        kind = outside >> CUZK_REF_SHIFT;
        slot = outside & CUZK_REF_INDEX_MASK;
    } else {
        slot += kind == CUZK_REF_BIT ? placement->bit : kind == CUZK_REF_WIDE ? placement->wide : placement->input;
    }
    const cuzk_fr *coefficient = &job->circuit->coefficients[term.coefficient];
    if (kind == CUZK_REF_ONE || kind == CUZK_REF_BIT) {
        if (kind == CUZK_REF_ONE || cuzk_bitmap_get(job->witness->bits, slot)) blst_fr_add(sum, sum, coefficient);
    } else if (term.coefficient == CUZK_COEFFICIENT_ONE) {
        blst_fr_add(sum, sum, &job->witness->wides[slot]);
    } else {
        cuzk_fr product;
        blst_fr_mul(&product, &job->witness->wides[slot], coefficient);
        blst_fr_add(sum, sum, &product);
    }
}

static cuzk_fr row_value(const rows_job *job, const cuzk_placement *placement, unsigned matrix_index, size_t row) {
    const cuzk_matrix *matrix = &job->circuit->templates[placement->template_index].matrices[matrix_index];
    const size_t own_row = row - placement->row;
    cuzk_fr sum = CUZK_FR_ZERO;
    for (uint32_t i = matrix->row_start[own_row]; i < matrix->row_start[own_row + 1]; i++)
        add_term(&sum, job, placement, matrix->terms[i]);
    const cuzk_offsets *offsets = job->circuit->offsets;
    const uint8_t code = offsets ? offsets->of_template[placement->template_index][own_row].of[matrix_index] : 0;
    return code ? cuzk_fr_sub(sum, offsets->values[code]) : sum;
}

/* The last placement that starts at or before the row. */
static const cuzk_placement *placement_of(const cuzk_circuit *circuit, size_t row) {
    size_t low = 0, high = circuit->placement_count;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        *(circuit->placements[middle].row <= row ? &low : &high) = middle;
    }
    return &circuit->placements[low];
}

static void store_row(const rows_job *job, size_t row, cuzk_fr a, cuzk_fr b) {
    const size_t place = cuzk_reverse_bits(row, job->circuit->log_domain);
    const bool has_a = !cuzk_fr_is_zero(a), has_b = !cuzk_fr_is_zero(b);
    if (has_a) job->values.a[place] = a;
    if (has_b) job->values.b[place] = b;
    if (has_a && has_b && job->values.product) blst_fr_mul(&job->values.product[place], &a, &b);
}

static void evaluate_rows(void *context, size_t row, size_t end, void *scratch) {
    (void)scratch;
    const rows_job *job = context;
    const cuzk_circuit *circuit = job->circuit;
    const size_t placed_rows = circuit->rows - circuit->inputs;
    while (row < cuzk_min(end, placed_rows)) {
        const cuzk_placement *placement = placement_of(circuit, row);
        const size_t stop = cuzk_min(end, placement->row + circuit->templates[placement->template_index].rows);
        for (; row < stop; row++)
            store_row(job, row, row_value(job, placement, CUZK_MATRIX_A, row),
                      row_value(job, placement, CUZK_MATRIX_B, row));
    }
    for (; row < end; row++)
        store_row(job, row, job->witness->wides[row - placed_rows], CUZK_FR_ZERO);
}

cuzk_status cuzk_rows_evaluate(const cuzk_operation *operation, cuzk_row_values values, const cuzk_circuit *circuit,
                               const cuzk_witness *witness) {
    rows_job job = {values, circuit, witness};
    return cuzk_run_loop(operation, (cuzk_loop){circuit->rows, UNIT_ROWS, 0, evaluate_rows, &job});
}
