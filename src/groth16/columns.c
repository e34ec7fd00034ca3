#include "groth16/columns.h"

#include "base/pages.h"

static size_t start_length(const cuzk_template *shape) {
    return (size_t)shape->bits + shape->wides + 2;
}

static uint32_t column_of(const cuzk_template *shape, cuzk_term term) {
    return cuzk_ref_index(term.variable) + (cuzk_ref_kind_of(term.variable) == CUZK_REF_WIDE ? shape->bits : 0);
}

size_t cuzk_columns_bytes(const cuzk_template *shape, int matrix) {
    return start_length(shape) * sizeof(uint32_t) +
           shape->matrices[matrix].row_start[shape->rows] * sizeof(cuzk_column_entry);
}

/* A counting sort. Counts go two places up, so that filling a column moves start[i + 1] from its start to its end. */
cuzk_status cuzk_columns_new(cuzk_columns *columns, const cuzk_template *shape, int matrix) {
    const cuzk_matrix *rows = &shape->matrices[matrix];
    const size_t bytes = cuzk_columns_bytes(shape, matrix);
    uint32_t *start = cuzk_pages_alloc(bytes);
    if (!start) return CUZK_OUT_OF_MEMORY();
    cuzk_column_entry *entries = (void *)(start + start_length(shape));
    for (uint32_t i = 0, end = rows->row_start[shape->rows]; i < end; i++)
        if (cuzk_term_is_own(rows->terms[i])) start[column_of(shape, rows->terms[i]) + 2]++;
    for (size_t i = 1; i < start_length(shape); i++)
        start[i] += start[i - 1];
    for (uint32_t row = 0; row < shape->rows; row++) {
        for (uint32_t i = rows->row_start[row], end = rows->row_start[row + 1]; i < end; i++) {
            const cuzk_term term = rows->terms[i];
            if (cuzk_term_is_own(term))
                entries[start[column_of(shape, term) + 1]++] = (cuzk_column_entry){row, term.coefficient};
        }
    }
    *columns = (cuzk_columns){start, entries, bytes};
    return CUZK_OK;
}

void cuzk_columns_free(cuzk_columns *columns) {
    cuzk_pages_free(columns->start, columns->bytes);
}
