/* Reading and making references to variables. */
#ifndef CUZK_R1CS_REFS_H
#define CUZK_R1CS_REFS_H

#include "r1cs/circuit.h"

#define CUZK_ONE ((cuzk_ref)0)

static inline cuzk_ref cuzk_ref_make(cuzk_ref_kind kind, uint32_t index) {
    return (uint32_t)kind << CUZK_REF_SHIFT | index;
}

static inline cuzk_ref_kind cuzk_ref_kind_of(cuzk_ref ref) {
    return (cuzk_ref_kind)(ref >> CUZK_REF_SHIFT);
}

static inline uint32_t cuzk_ref_index(cuzk_ref ref) {
    return ref & CUZK_REF_INDEX_MASK;
}

/* A template's variable in one placement, as CUZK_REF_BIT or CUZK_REF_WIDE with its slot. */
static inline cuzk_ref cuzk_ref_resolve(const cuzk_circuit *circuit, const cuzk_placement *placement, cuzk_ref ref) {
    switch (cuzk_ref_kind_of(ref)) {
    case CUZK_REF_BIT:
        return ref + placement->bit;
    case CUZK_REF_WIDE:
        return ref + placement->wide;
    case CUZK_REF_INPUT:
        return cuzk_ref_make(CUZK_REF_WIDE, placement->input + cuzk_ref_index(ref));
    case CUZK_REF_OUTSIDE:
        return circuit->outside[placement->outside + cuzk_ref_index(ref)];
    default:
        return cuzk_ref_make(CUZK_REF_WIDE, 0);
    }
}

/* The number of the placement that owns an entry of circuit.outside. */
uint32_t cuzk_slot_owner(const cuzk_circuit *circuit, cuzk_ref slot);

/* The number of the placement that has this row; the last one for the rows after them all. */
uint32_t cuzk_row_owner(const cuzk_circuit *circuit, uint32_t row);

#endif
