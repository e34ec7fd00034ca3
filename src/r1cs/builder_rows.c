/* The open row, and the table that gives each distinct coefficient an index. */
#include "r1cs/builder_private.h"

#include <stdlib.h>

#define UNKNOWN UINT32_MAX

static const cuzk_fr *coefficients(const cuzk_builder *builder) {
    return builder->coefficients.items;
}

/* The entry that holds a value, or the free one where it belongs. */
static uint32_t *coefficient_entry(const cuzk_builder *builder, cuzk_fr value) {
    const unsigned bits = builder->log_coefficient_table;
    size_t at = (value.l[0] ^ value.l[2]) * 0x9e3779b97f4a7c15 >> (64 - bits);
    uint32_t *table = builder->coefficient_table;
    while (table[at] && !cuzk_fr_equal(coefficients(builder)[table[at] - 1], value))
        at = (at + 1) & (((size_t)1 << bits) - 1);
    return &table[at];
}

static bool grow_coefficient_table(cuzk_builder *builder) {
    free(builder->coefficient_table);
    builder->log_coefficient_table += 2;
    if (!(builder->coefficient_table = calloc((size_t)1 << builder->log_coefficient_table, sizeof(uint32_t)))) {
        builder->status = CUZK_OUT_OF_MEMORY();
        return false;
    }
    for (uint32_t i = 0; i < builder->coefficients.count; i++)
        *coefficient_entry(builder, coefficients(builder)[i]) = i + 1;
    return true;
}

static uint32_t coefficient_index(cuzk_builder *builder, cuzk_fr value) {
    if (builder->status != CUZK_OK) return 0;
    const bool crowded = (2 * builder->coefficients.count + 1) >> builder->log_coefficient_table;
    if (crowded && !grow_coefficient_table(builder)) return 0;
    uint32_t *entry = coefficient_entry(builder, value);
    if (!*entry) {
        cuzk_fr *added = cuzk_array_extend(builder, &builder->coefficients, 1, sizeof *added);
        if (!added) return 0;
        *added = value;
        *entry = (uint32_t)builder->coefficients.count;
    }
    return *entry - 1;
}

void cuzk_builder_add_powers(cuzk_builder *builder) {
    cuzk_fr power = CUZK_FR_ONE;
    for (unsigned k = 0; k < CUZK_POWERS; k++) {
        coefficient_index(builder, power);
        coefficient_index(builder, cuzk_fr_neg(power));
        power = cuzk_fr_add(power, power);
    }
}

/* The coefficient is that of index `known`, or else `value`. */
static inline void add_term(cuzk_builder *builder, cuzk_open_sum *sum, cuzk_ref variable, uint32_t known,
                            const cuzk_fr *value) {
    uint32_t at = variable * 0x9e3779b1 >> (32 - CUZK_LOG_ROW_TABLE);
    for (; sum->table[at].stamp == builder->stamp; at = (at + 1) % CUZK_COUNT_OF(sum->table)) {
        cuzk_open_term *term = &sum->terms[sum->table[at].term];
        if (term->variable != variable) continue;
        const cuzk_fr *before = term->known == UNKNOWN ? &term->coefficient : &coefficients(builder)[term->known];
        blst_fr_add(&term->coefficient, before, value);
        term->known = UNKNOWN;
        return;
    }
    if (sum->count == CUZK_MAX_ROW_VARIABLES) {
        cuzk_builder_overflow(builder, "terms in a row");
        return;
    }
    sum->table[at].stamp = builder->stamp;
    sum->table[at].term = sum->count;
    sum->terms[sum->count++] = (cuzk_open_term){variable, known, *value};
}

void cuzk_add_scaled(cuzk_builder *builder, unsigned matrix, cuzk_ref variable, cuzk_fr coefficient) {
    if (builder->status == CUZK_OK) add_term(builder, &builder->sums[matrix], variable, UNKNOWN, &coefficient);
}

void cuzk_add_power(cuzk_builder *builder, unsigned matrix, cuzk_ref variable, int sign, unsigned exponent) {
    const uint32_t index = 2 * exponent + (sign < 0);
    if (builder->status == CUZK_OK)
        add_term(builder, &builder->sums[matrix], variable, index, &coefficients(builder)[index]);
}

static void end_sum(cuzk_builder *builder, unsigned matrix) {
    cuzk_open_sum *sum = &builder->sums[matrix];
    for (const cuzk_open_term *open = sum->terms; open < sum->terms + sum->count; open++) {
        if (open->known == UNKNOWN && cuzk_fr_is_zero(open->coefficient)) continue;
        const uint32_t index = open->known == UNKNOWN ? coefficient_index(builder, open->coefficient) : open->known;
        cuzk_term *term = cuzk_array_extend(builder, &builder->terms[matrix], 1, sizeof *term);
        if (term) *term = (cuzk_term){open->variable, index};
    }
    sum->count = 0;
    uint32_t *end = cuzk_array_extend(builder, &builder->row_starts[matrix], 1, sizeof *end);
    if (end) *end = (uint32_t)builder->terms[matrix].count;
}

uint32_t cuzk_end_row(cuzk_builder *builder) {
    for (unsigned m = 0; m < CUZK_MATRICES; m++)
        end_sum(builder, m);
    builder->stamp++;
    return builder->open.rows++;
}
