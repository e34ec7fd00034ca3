/* A circuit as a derived key proves it. Each row has a fixed offset that is taken from its a and b, and a row that
 * then has a = b = 0 drops out of the quotient's sum. docs/derived-keys.md has the algebra. */
#ifndef CUZK_R1CS_OFFSETS_H
#define CUZK_R1CS_OFFSETS_H

#include "base/pool.h"
#include "r1cs/circuit.h"

enum { CUZK_OFFSET_CODES = 256 };

/* By matrix, A and B. Each is a small integer in two's complement, and an index into `values`. */
typedef struct {
    uint8_t of[2];
} cuzk_row_offset;

struct cuzk_offsets {
    const cuzk_circuit *stock;
    bool any;                      /* else all are 0 */
    cuzk_row_offset **of_template; /* one for each row, and the same in every placement */
    cuzk_fr values[CUZK_OFFSET_CODES];
};

/* The derived form of a circuit, which must outlive it. It shares the rows and the witnesses, and differs in its key's
 * lists: L has points for inputs too, and H one for each row. The offsets are the witness's a and b in the first
 * placement of each template, where both are small; with no witness there are none. Free it with cuzk_circuit_free. */
cuzk_status cuzk_circuit_derive(const cuzk_workers *workers, cuzk_circuit **derived, const cuzk_circuit *stock,
                                const cuzk_witness *witness);

/* Those of `count` rows of the domain, from `first` on. The inputs' rows and the padding have 0. */
void cuzk_offsets_read(const cuzk_circuit *derived, cuzk_row_offset *offsets, size_t first, size_t count);

/* What a derived circuit holds beside its stock one. */
size_t cuzk_offsets_bytes(const cuzk_circuit *derived);

#endif
