/* Every circuit is the toy one here, with the partitions of the real circuit, so proofs are real and take milliseconds.
 * A request's registered_proof is its cuzk_size, its sector_number is a seed, and its miner_id holds quirks. */
#ifndef CUZK_TESTS_TOY_WORKLOAD_H
#define CUZK_TESTS_TOY_WORKLOAD_H

#include "engine/gate.h"
#include "engine/workload.h"

enum {
    QUIRK_UNDECODABLE = 1,
    QUIRK_BAD_OPENING = 2,  /* the witness of the last partition fails */
    QUIRK_BROKEN_ROW = 4,   /* the witness is spoiled after it is built */
    QUIRK_OTHER_INPUTS = 8, /* the witness is sound, but of another statement */
    QUIRK_SLOW_DECODE = 16, /* these two wait at the gates */
    QUIRK_SLOW_WITNESS = 32,
    QUIRK_LONG_COMPLAINT = 64,
    QUIRK_MANY_PARTITIONS = 128, /* two and a half times as many as its circuit has, and one more */
    QUIRK_AGGREGATE = 256,
    QUIRK_NOTES_NICENESS = 512,
};

/* Those that change what is to be proved, and are no fault. */
enum { QUIRKS_OF_FORM = QUIRK_MANY_PARTITIONS | QUIRK_AGGREGATE };

enum { TOY_LONG_COMPLAINT_BYTES = 400000 };

typedef struct {
    gate decodes, witnesses, compiles, aggregates;
    atomic_int witness_niceness; /* of the thread that ran the latest witness's loop */
    atomic_int claims, building, most_building, decoded;
    cuzk_circuit_info published; /* stands for every circuit's, if it has a name */
} toy_controls;

extern toy_controls toy;
extern const cuzk_workload toy_workload;

cuzk_snarkpack_statement toy_statement(const cuzk_claim *claim, const cuzk_vk *vk);

/* Compiled once, and kept. */
const cuzk_circuit *toy_shared_circuit(void);

#endif
