/* A compiled circuit: a few templates, placed many times, over a packed witness. Read-only once built, so any number
 * of threads may share one.
 *
 * Variables are numbered twice. Keys use the ceremony's numbers: inputs, and auxiliaries. A witness uses slots: a bit
 * slot for each auxiliary that the structure makes 0 or 1, and a wide slot for every other variable. Wide slots start
 * with the inputs, the constant 1 first. Within each kind, slots rise with the auxiliary number. */
#ifndef CUZK_R1CS_CIRCUIT_H
#define CUZK_R1CS_CIRCUIT_H

#include "crypto/field.h"

#include <stddef.h>
#include <stdint.h>

/* A variable as a template names it: a kind in the top three bits, and an index below them. */
typedef uint32_t cuzk_ref;
enum { CUZK_REF_SHIFT = 29, CUZK_REF_INDEX_MASK = (1 << CUZK_REF_SHIFT) - 1 };
typedef enum {
    CUZK_REF_ONE,     /* the constant; its index is 0 */
    CUZK_REF_BIT,     /* bit slot placement.bit + index */
    CUZK_REF_WIDE,    /* wide slot placement.wide + index */
    CUZK_REF_INPUT,   /* wide slot placement.input + index */
    CUZK_REF_OUTSIDE, /* circuit.outside[placement.outside + index] */
} cuzk_ref_kind;

typedef struct {
    cuzk_ref variable;
    uint32_t coefficient; /* an index into circuit.coefficients */
} cuzk_term;

/* The first two coefficients of every circuit. */
enum { CUZK_COEFFICIENT_ONE, CUZK_COEFFICIENT_MINUS_ONE };

/* Row j has terms[row_start[j]] up to terms[row_start[j + 1]]. No coefficient is zero. */
typedef struct {
    uint32_t *row_start;
    cuzk_term *terms;
} cuzk_matrix;

enum { CUZK_MATRIX_A, CUZK_MATRIX_B, CUZK_MATRIX_C, CUZK_MATRICES };

typedef struct cuzk_tape cuzk_tape;
typedef struct cuzk_offsets cuzk_offsets;

typedef struct {
    uint32_t rows, inputs, bits, wides, outside; /* it owns bits + wides auxiliaries */
    cuzk_matrix matrices[CUZK_MATRICES];
    uint64_t *aux_is_wide; /* a bitmap over its auxiliaries, in the order of their numbers */
    cuzk_tape *tape;       /* computes its variables */
} cuzk_template;

/* Where one copy of a template starts in each numbering. Placements follow each other in all of them. */
typedef struct {
    uint32_t template_index;
    uint32_t row, input, aux;
    uint32_t bit; /* a multiple of 64, so that placements share no word; the slots skipped stay 0 */
    uint32_t wide;
    uint32_t outside;
} cuzk_placement;

/* The three sums over the witness in a Groth16 proof. */
typedef enum { CUZK_QUERY_L, CUZK_QUERY_A, CUZK_QUERY_B, CUZK_QUERIES } cuzk_query;
typedef enum { CUZK_SLOTS_BIT, CUZK_SLOTS_WIDE, CUZK_SLOT_KINDS } cuzk_slot_kind;

/* The slots that have a point in one list of the key: for L the auxiliaries, for A every input and the auxiliaries
 * with a term in A, for B the variables with a term in B. */
typedef struct {
    uint64_t *bitmap;
    uint32_t count;
} cuzk_density;

typedef struct {
    uint32_t rows;       /* the last `inputs` of them belong to no placement: A is that input, B and C are empty */
    uint32_t log_domain; /* the least k with 2^k >= rows */
    uint32_t inputs;     /* the constant 1 included */
    uint32_t aux;
    uint32_t slots[CUZK_SLOT_KINDS]; /* the bit slots are a multiple of 64 */
    cuzk_density density[CUZK_QUERIES][CUZK_SLOT_KINDS];

    cuzk_template *templates;
    uint32_t template_count;
    cuzk_placement *placements;
    uint32_t placement_count;
    cuzk_ref *outside; /* each is CUZK_REF_BIT or CUZK_REF_WIDE with the slot of an earlier placement's variable */
    uint32_t outside_count;
    cuzk_fr *coefficients;
    uint32_t coefficient_count;
    cuzk_offsets *offsets; /* null, but in the form for a derived key: see offsets.h */
} cuzk_circuit;

/* The values of all variables, in memory that the caller owns. */
typedef struct {
    uint64_t *bits;
    cuzk_fr *wides;
} cuzk_witness;

static inline size_t cuzk_witness_bytes(const cuzk_circuit *circuit) {
    return circuit->slots[CUZK_SLOTS_WIDE] * sizeof(cuzk_fr) + circuit->slots[CUZK_SLOTS_BIT] / 8;
}

/* Lays a witness over cuzk_witness_bytes() of memory, which need not be cleared. */
static inline cuzk_witness cuzk_witness_at(const cuzk_circuit *circuit, void *memory) {
    cuzk_witness witness;
    witness.wides = (cuzk_fr *)memory;
    witness.bits = (uint64_t *)(witness.wides + circuit->slots[CUZK_SLOTS_WIDE]);
    return witness;
}

/* The host memory that a circuit holds. */
size_t cuzk_circuit_bytes(const cuzk_circuit *circuit);

/* `circuit` may be null. */
void cuzk_circuit_free(cuzk_circuit *circuit);

#endif
