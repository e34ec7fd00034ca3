/* Counts and fingerprints, to compare a circuit or a witness with another implementation's.
 *
 * The fingerprint of a matrix is the sum of coefficient y^row u^i over its terms in input i, and of coefficient
 * y^row x^i over those in auxiliary i. The point x is the SHA-256 of "x" and the seed in decimal, cut to 254 bits;
 * u and y likewise. */
#ifndef CUZK_R1CS_SHAPE_H
#define CUZK_R1CS_SHAPE_H

#include "base/pool.h"
#include "r1cs/circuit.h"

/* 64 big-endian hex digits. */
typedef struct {
    char hex[65];
} cuzk_fingerprint;

typedef struct {
    uint32_t rows, inputs, aux;
    uint32_t a_aux, b_inputs, b_aux; /* the variables with a term in A or B */
    cuzk_fingerprint fingerprints[CUZK_MATRICES];
} cuzk_shape;

cuzk_status cuzk_circuit_shape(const cuzk_workers *workers, cuzk_shape *shape, const cuzk_circuit *circuit,
                               uint64_t seed);

/* The sum of x^i times auxiliary i, for seed 0. */
cuzk_status cuzk_aux_fingerprint(const cuzk_workers *workers, cuzk_fingerprint *fingerprint,
                                 const cuzk_circuit *circuit, const cuzk_witness *witness);

#endif
