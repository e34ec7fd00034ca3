/* What the builder's files share. */
#ifndef CUZK_R1CS_BUILDER_PRIVATE_H
#define CUZK_R1CS_BUILDER_PRIVATE_H

#include "r1cs/builder.h"

enum { CUZK_MAX_ROW_VARIABLES = 4096, CUZK_LOG_ROW_TABLE = 13, CUZK_POWERS = 255 };

/* A growing array. Its users know the size of an item. */
typedef struct {
    void *items;
    size_t count, capacity;
} cuzk_array;

typedef struct {
    cuzk_ref variable;
    uint32_t known;      /* the coefficient's index, or UINT32_MAX */
    cuzk_fr coefficient; /* if it is not known */
} cuzk_open_term;

/* One side of the open row. */
typedef struct {
    cuzk_open_term terms[CUZK_MAX_ROW_VARIABLES];
    uint32_t count;
    struct {
        uint32_t stamp, term;
    } table[1 << CUZK_LOG_ROW_TABLE]; /* by variable; an entry counts if it has this row's stamp */
} cuzk_open_sum;

struct cuzk_builder {
    cuzk_status status;
    cuzk_circuit *circuit; /* its counts only; wide slots leave out the inputs until their number is known */
    cuzk_array templates, placements, outside, coefficients;
    uint32_t *coefficient_table; /* by value: an index plus 1, or 0 */
    unsigned log_coefficient_table;

    cuzk_template open; /* its counts only */
    cuzk_array row_starts[CUZK_MATRICES], terms[CUZK_MATRICES], aux_is_wide, code, labels;
    uint32_t registers;

    cuzk_open_sum sums[CUZK_MATRICES];
    uint32_t stamp;
};

/* Makes room for `count` more items. False if the builder has failed, now or before. */
bool cuzk_array_grow(cuzk_builder *builder, cuzk_array *list, size_t count, size_t item_bytes);

/* The next `count` items, not cleared. Null if the builder has failed. */
static inline void *cuzk_array_extend(cuzk_builder *builder, cuzk_array *list, size_t count, size_t item_bytes) {
    if (builder->status != CUZK_OK) return NULL;
    if (list->count + count >= list->capacity && !cuzk_array_grow(builder, list, count, item_bytes)) return NULL;
    list->count += count;
    return (char *)list->items + (list->count - count) * item_bytes;
}

/* Fails the builder: the circuit has too many of `what`. */
void cuzk_builder_overflow(cuzk_builder *builder, const char *what);

/* Gives 2^k the index 2k, and its negative the next. */
void cuzk_builder_add_powers(cuzk_builder *builder);

/* Fills circuit.density from the rest. */
cuzk_status cuzk_circuit_find_density(cuzk_circuit *circuit);

#endif
