/* A template's matrices by column, for its own auxiliaries. With them each variable is summed by one task, so that
 * all threads can share one huge placement. */
#ifndef CUZK_GROTH16_COLUMNS_H
#define CUZK_GROTH16_COLUMNS_H

#include "base/status.h"
#include "r1cs/refs.h"

typedef struct {
    uint32_t row, coefficient;
} cuzk_column_entry;

/* The template's bits come first, then its wides. Column i has entries[start[i]] up to entries[start[i + 1]]. */
typedef struct {
    uint32_t *start;
    cuzk_column_entry *entries;
    size_t bytes;
} cuzk_columns;

static inline bool cuzk_term_is_own(cuzk_term term) {
    return cuzk_ref_kind_of(term.variable) == CUZK_REF_BIT || cuzk_ref_kind_of(term.variable) == CUZK_REF_WIDE;
}

/* The memory that cuzk_columns_new takes at most. */
size_t cuzk_columns_bytes(const cuzk_template *shape, int matrix);

cuzk_status cuzk_columns_new(cuzk_columns *columns, const cuzk_template *shape, int matrix);

/* `columns` may be all zero. */
void cuzk_columns_free(cuzk_columns *columns);

#endif
