/* Computes a witness by replaying the tapes of a circuit. */
#ifndef CUZK_R1CS_REPLAY_H
#define CUZK_R1CS_REPLAY_H

#include "base/pool.h"
#include "r1cs/tape.h"

/* Writes all of one placement's slots, given those that it reads from outside. Returns the label of the first assertion
 * that failed, which lives as long as the circuit, or null. */
const char *cuzk_replay_placement(const cuzk_witness *witness, const cuzk_circuit *circuit, uint32_t index,
                                  const cuzk_advice *advice);

/* What a witness gives one placement, and learns from it. */
typedef struct {
    cuzk_advice advice;
    const char *fault; /* set to the result of cuzk_replay_placement */
} cuzk_replay_step;

/* Writes a whole witness, even if assertions fail. The first `count` placements, at least one, replay with a step each.
 * Any others must be the same template as the last of these, reading the same outside variables, and become copies
 * of it. */
cuzk_status cuzk_replay(const cuzk_workers *workers, const cuzk_witness *witness, const cuzk_circuit *circuit,
                        cuzk_replay_step *steps, uint32_t count);

#endif
