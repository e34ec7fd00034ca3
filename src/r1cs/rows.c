#include "r1cs/rows.h"

#include "base/numbers.h"
#include "r1cs/refs.h"

#include <stdatomic.h>

enum { ROWS_PER_TASK = 1 << 15 };

cuzk_fr cuzk_row_value(const cuzk_circuit *circuit, const cuzk_witness *witness, const cuzk_placement *placement,
                       unsigned matrix, uint32_t row) {
    const cuzk_matrix *m = &circuit->templates[placement->template_index].matrices[matrix];
    cuzk_fr sum = CUZK_FR_ZERO, product;
    for (uint32_t i = m->row_start[row]; i < m->row_start[row + 1]; i++) {
        const cuzk_term term = m->terms[i];
        const cuzk_ref slot = cuzk_ref_resolve(circuit, placement, term.variable);
        const cuzk_fr *value = &circuit->coefficients[term.coefficient];
        if (cuzk_ref_kind_of(slot) == CUZK_REF_BIT) {
            if (!cuzk_bitmap_get(witness->bits, cuzk_ref_index(slot))) continue;
        } else if (term.coefficient == CUZK_COEFFICIENT_ONE) {
            value = &witness->wides[cuzk_ref_index(slot)];
        } else if (term.variable != CUZK_ONE) {
            blst_fr_mul(&product, value, &witness->wides[cuzk_ref_index(slot)]);
            value = &product;
        }
        blst_fr_add(&sum, &sum, value);
    }
    return sum;
}

static bool row_holds(const cuzk_circuit *circuit, const cuzk_witness *witness, const cuzk_placement *placement,
                      uint32_t row) {
    cuzk_fr product = cuzk_row_value(circuit, witness, placement, CUZK_MATRIX_B, row);
    if (!cuzk_fr_is_zero(product))
        product = cuzk_fr_mul(product, cuzk_row_value(circuit, witness, placement, CUZK_MATRIX_A, row));
    return cuzk_fr_equal(product, cuzk_row_value(circuit, witness, placement, CUZK_MATRIX_C, row));
}

typedef struct {
    const cuzk_circuit *circuit;
    const cuzk_witness *witness;
    uint32_t rows; /* those of the inputs have an empty B and C, so they always hold */
    _Atomic uint32_t broken;
} row_search;

static cuzk_status search_rows(void *context, size_t task) {
    row_search *search = context;
    const cuzk_circuit *circuit = search->circuit;
    uint32_t row = (uint32_t)task * ROWS_PER_TASK, broken = atomic_load(&search->broken);
    const uint32_t end = (uint32_t)cuzk_min(row + ROWS_PER_TASK, cuzk_min(search->rows, broken));
    const cuzk_placement *placement = &circuit->placements[cuzk_row_owner(circuit, row)];
    for (; row < end; row++) {
        while (row - placement->row >= circuit->templates[placement->template_index].rows)
            placement++;
        if (row_holds(circuit, search->witness, placement, row - placement->row)) continue;
        while (row < broken && !atomic_compare_exchange_weak(&search->broken, &broken, row))
            continue;
        break;
    }
    return CUZK_OK;
}

cuzk_status cuzk_first_broken_row(const cuzk_workers *workers, uint32_t *row, const cuzk_circuit *circuit,
                                  const cuzk_witness *witness) {
    row_search search = {circuit, witness, circuit->rows - circuit->inputs, CUZK_NO_ROW};
    CUZK_TRY(cuzk_parallel(workers, cuzk_div_up(search.rows, ROWS_PER_TASK), search_rows, &search));
    *row = atomic_load(&search.broken);
    return CUZK_OK;
}
