/* Evaluates the rows of a circuit over a witness. */
#ifndef CUZK_R1CS_ROWS_H
#define CUZK_R1CS_ROWS_H

#include "base/pool.h"
#include "r1cs/circuit.h"

#define CUZK_NO_ROW UINT32_MAX

/* Finds the first row where A B is not C, or CUZK_NO_ROW if all hold. */
cuzk_status cuzk_first_broken_row(const cuzk_workers *workers, uint32_t *row, const cuzk_circuit *circuit,
                                  const cuzk_witness *witness);

/* The value of one side of a placement's row, which counts from the template's first. */
cuzk_fr cuzk_row_value(const cuzk_circuit *circuit, const cuzk_witness *witness, const cuzk_placement *placement,
                       unsigned matrix, uint32_t row);

#endif
