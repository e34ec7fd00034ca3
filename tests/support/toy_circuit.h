/* A small circuit with everything that a production one has: a head template, and placements of a second template that
 * read its bits and wides, each a different slice. Both have inputs. */
#ifndef CUZK_TESTS_TOY_CIRCUIT_H
#define CUZK_TESTS_TOY_CIRCUIT_H

#include "base/pool.h"
#include "r1cs/circuit.h"

/* The head has 15 rows with those of its inputs. A placement has 8, and what its mixes and hashes add. */
typedef struct {
    unsigned placements;
    unsigned mixes;  /* rounds over 32-bit words, of up to 165 bits and rows; every seventh adds a very long row */
    unsigned hashes; /* Poseidon hashes, of 311 wides and rows */
} toy_size;

/* Free it with cuzk_circuit_free. */
cuzk_status toy_circuit_new(cuzk_circuit **circuit, toy_size size);

/* Fills a witness that satisfies every row. Its public inputs, which vary with the seed, are the circuit->inputs - 1
 * values from witness->wides + 1. */
cuzk_status toy_witness_fill(const cuzk_witness *witness, const cuzk_circuit *circuit, uint64_t seed);

/* The same in new memory, to be released with free(witness->wides). */
cuzk_status toy_witness_new(cuzk_witness *witness, const cuzk_circuit *circuit, uint64_t seed);

/* Its derived form, with the offsets of seed 1's witness. */
cuzk_status toy_circuit_derive(const cuzk_workers *workers, cuzk_circuit **derived, const cuzk_circuit *stock);

#endif
