/* Circuits of any size, with random rows. They have no C and no tape: a device takes c to be ab, so any values serve as
 * a witness. */
#ifndef CUZK_TESTS_DEVICE_RANDOM_CIRCUIT_H
#define CUZK_TESTS_DEVICE_RANDOM_CIRCUIT_H

#include "r1cs/circuit.h"

/* A head, then `copies` of a body that reads earlier variables, then a tail. Rows have 0 to about 1500 terms. */
typedef struct {
    uint32_t rows;        /* in all; the tail takes what is left */
    uint32_t copies;      /* at least 1 */
    uint32_t bit_percent; /* of the auxiliaries */
} circuit_recipe;

/* Free it with cuzk_circuit_free. */
cuzk_circuit *random_circuit_new(circuit_recipe recipe);

/* The slot that a template's variable has in one placement. */
size_t slot_of_variable(const cuzk_circuit *circuit, const cuzk_placement *placement, cuzk_ref variable,
                        cuzk_slot_kind *kind);

#endif
