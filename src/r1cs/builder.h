/* Compiles a circuit. Gadgets add variables, rows and tape to the open template; a closed template can be placed any
 * number of times. For one thread.
 *
 * A builder remembers its first failure and ignores what follows, so only cuzk_builder_finish returns a status. */
#ifndef CUZK_R1CS_BUILDER_H
#define CUZK_R1CS_BUILDER_H

#include "base/numbers.h"
#include "base/status.h"
#include "r1cs/refs.h"
#include "r1cs/tape.h"

typedef struct cuzk_builder cuzk_builder;

cuzk_status cuzk_builder_new(cuzk_builder **builder);

/* Frees the builder, whatever the outcome. */
cuzk_status cuzk_builder_finish(cuzk_builder *builder, cuzk_circuit **circuit);

/* Opens a template. */
void cuzk_begin_template(cuzk_builder *builder);

/* Closes it, and returns its number. */
uint32_t cuzk_end_template(cuzk_builder *builder);

/* Appends a copy of a closed template, and returns the placement's number. `outside` holds what it reads with
 * cuzk_outside, as results of cuzk_placed. No two that share a row may be the same variable. */
uint32_t cuzk_place(cuzk_builder *builder, uint32_t template_index, const cuzk_ref *outside);

/* Names an auxiliary of a placement, for later ones to read. */
cuzk_ref cuzk_placed(const cuzk_builder *builder, uint32_t placement, cuzk_ref auxiliary);

/* New variables. Consecutive ones of a kind have consecutive references. */
cuzk_ref cuzk_new_bit(cuzk_builder *builder);
cuzk_ref cuzk_new_wide(cuzk_builder *builder);
cuzk_ref cuzk_new_input(cuzk_builder *builder);

/* Entry `index` of each placement's outside variables. */
cuzk_ref cuzk_outside(cuzk_builder *builder, uint32_t index);

/* The first of `count` entries, at least one. The others' references follow it. */
static inline cuzk_ref cuzk_outside_run(cuzk_builder *builder, uint32_t first, uint32_t count) {
    return cuzk_outside(builder, first + count - 1) - (count - 1);
}

/* Add to the sums A, B or C of the open row. Terms of one variable are merged. */
void cuzk_add_scaled(cuzk_builder *builder, unsigned matrix, cuzk_ref variable, cuzk_fr coefficient);

/* The coefficient is sign 2^exponent, for a sign of 1 or -1 and an exponent below 255. */
void cuzk_add_power(cuzk_builder *builder, unsigned matrix, cuzk_ref variable, int sign, unsigned exponent);

static inline void cuzk_add(cuzk_builder *builder, unsigned matrix, cuzk_ref variable, int sign) {
    cuzk_add_power(builder, matrix, variable, sign, 0);
}

/* Closes the row A B = C, and returns its number in the template. */
uint32_t cuzk_end_row(cuzk_builder *builder);

/* Appends an operation to the tape. */
void cuzk_emit(cuzk_builder *builder, cuzk_op op, const uint32_t *operands, size_t count);
#define CUZK_EMIT(builder, op, ...)                                                                                    \
    cuzk_emit(builder, op, (const uint32_t[]){__VA_ARGS__}, CUZK_COUNT_OF(((const uint32_t[]){__VA_ARGS__})))

/* What an assertion reports when it fails. It belongs to the open template. */
typedef struct {
    uint32_t offset;
} cuzk_label;
cuzk_label cuzk_new_label(cuzk_builder *builder, const char *format, ...) __attribute__((format(printf, 2, 3)));

uint32_t cuzk_new_register(cuzk_builder *builder);

/* Gives up all registers, so that a tape needs few. A word must then be loaded from its bits again. */
void cuzk_release_registers(cuzk_builder *builder);

#endif
