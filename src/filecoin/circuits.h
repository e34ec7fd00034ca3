/* What each kind provides to compile its circuit and to fill its witness. The order of variables and rows is that of
 * the published keys, and cannot change. */
#ifndef CUZK_FILECOIN_CIRCUITS_H
#define CUZK_FILECOIN_CIRCUITS_H

#include "filecoin/claim_private.h"
#include "r1cs/builder.h"
#include "r1cs/replay.h"

/* The records that the tapes read their advice from. */
enum {
    CUZK_RECORD_SECTOR, /* the struct with the sector's commitments */
    CUZK_RECORD_PART,   /* a placement's own: a challenge, a slot's openings or a Snap partition */
    CUZK_RECORD_INPUTS, /* the partition's public inputs */
};

/* The address of a member of the opening at an address. */
#define CUZK_OPENING(opening, member) ((opening) + CUZK_ADDRESS(0, cuzk_opening, member))

/* The fault of the one check that PoRep and PoSt share. */
#define CUZK_WRONG_COMM_R "comm_r is not the hash of comm_c and comm_r_last"

void cuzk_porep_build(cuzk_builder *builder, cuzk_circuit_id id);
void cuzk_post_build(cuzk_builder *builder, cuzk_circuit_id id);
void cuzk_snap_build(cuzk_builder *builder, cuzk_circuit_id id);

/* The filling of one partition's witness. */
typedef struct {
    const cuzk_workers *workers;
    const cuzk_witness *witness;
    const cuzk_circuit *circuit;
    const cuzk_claim *claim;
    unsigned partition;
    cuzk_replay_step *steps; /* one for each placement, zeroed */
} cuzk_filling;

/* Each replays the circuit and words the faults that it finds. */
cuzk_status cuzk_porep_fill(const cuzk_filling *filling);
cuzk_status cuzk_post_fill(const cuzk_filling *filling);
cuzk_status cuzk_snap_fill(const cuzk_filling *filling);

/* Replays every step, of which the last `challenges` are the partition's challenges, and fails with the first fault. */
cuzk_status cuzk_fill_challenges(const cuzk_filling *filling, unsigned challenges);

#endif
