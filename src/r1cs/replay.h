/* Computes a witness by replaying the tapes of a circuit. */
#ifndef CUZK_R1CS_REPLAY_H
#define CUZK_R1CS_REPLAY_H

#include "base/pool.h"
#include "r1cs/tape.h"

/* What a witness gives one placement, and learns from it. */
typedef struct {
    cuzk_advice advice;
    const char *fault; /* set to the label of the first assertion that failed, which the circuit owns, or to null */
} cuzk_replay_step;

/* Writes all the slots of `count` placements from `first` on, with a step each, given the slots that they read from
 * outside. They are at most CUZK_HASHER_LANES, and read nothing of each other's. */
void cuzk_replay_together(const cuzk_witness *witness, const cuzk_circuit *circuit, uint32_t first,
                          cuzk_replay_step *steps, unsigned count);

/* Writes a whole witness, even if assertions fail. The first `count` placements, at least one, replay with a step each.
 * Any others must be the same template as the last of these, reading the same outside variables, and become copies
 * of it. */
cuzk_status cuzk_replay(const cuzk_workers *workers, const cuzk_witness *witness, const cuzk_circuit *circuit,
                        cuzk_replay_step *steps, uint32_t count);

#endif
