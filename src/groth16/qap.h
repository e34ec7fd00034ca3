/* A circuit's polynomials at one point tau. For each variable, u, v and w are the sums over its terms in A, B and C of
 * the coefficient times the row's Lagrange value.
 *
 * Nothing as long as the circuit is held. Placements are taken in groups, from the last to the first, so every row that
 * reads a variable from outside has been counted by the time that its owner's group comes. The inputs come last. */
#ifndef CUZK_GROTH16_QAP_H
#define CUZK_GROTH16_QAP_H

#include "base/pool.h"
#include "groth16/derived_secrets.h"
#include "groth16/spans.h"

typedef struct cuzk_qap cuzk_qap;

typedef struct {
    cuzk_fr of[CUZK_MATRICES]; /* u, v, w */
    cuzk_fr folded;            /* the logarithm of what deriving adds to its point of L */
} cuzk_qap_values;

/* A group has at most `group_rows` rows, or is one placement. With `inputs_only`, no auxiliary may be asked for.
 * `secrets` is null for a stock circuit, and else outlives it. */
cuzk_status cuzk_qap_new(const cuzk_workers *workers, cuzk_qap **qap, const cuzk_circuit *circuit, cuzk_fr tau,
                         const cuzk_derived_secrets *secrets, uint32_t group_rows, bool inputs_only);

/* `qap` may be null. */
void cuzk_qap_free(cuzk_qap *qap);

/* The memory that one takes at most. */
uint64_t cuzk_qap_bytes(const cuzk_circuit *circuit, uint32_t group_rows);

/* Whether the values of a placement's auxiliaries, or with null those of the inputs, can be had now. */
bool cuzk_qap_holds(const cuzk_qap *qap, const cuzk_placement *placement);

/* Moves on until they can. There is no way back. */
cuzk_status cuzk_qap_advance(const cuzk_workers *workers, cuzk_qap *qap, const cuzk_placement *placement);

/* The values of `count` variables of a placement that it holds, from `slot` on. Threads may call it at once. */
void cuzk_qap_evaluate(const cuzk_qap *qap, cuzk_qap_values *values, const cuzk_placement *placement,
                       cuzk_slot_kind kind, uint32_t slot, uint32_t count);

#endif
