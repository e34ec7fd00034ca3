/* The decoded vanilla proofs of a WindowPoSt partition or a WinningPoSt. */
#ifndef CUZK_FILECOIN_POST_VANILLA_H
#define CUZK_FILECOIN_POST_VANILLA_H

#include "filecoin/opening.h"

#include <stddef.h>

/* A circuit has `slots` slots of `slot_challenges` openings. A WindowPoSt slot is a sector, and the last sector also
 * fills the slots of a short partition. A WinningPoSt has one sector, and a slot for each of its challenges. */
typedef struct {
    unsigned sectors;    /* the most in a request */
    unsigned challenges; /* in one sector */
    unsigned slots, slot_challenges;
} cuzk_post_parameters;

static inline cuzk_post_parameters cuzk_post_parameters_of(cuzk_circuit_id id) {
    if (id.kind == CUZK_KIND_WINNING_POST) return (cuzk_post_parameters){1, 66, 66, 1};
    const unsigned sectors = id.size == CUZK_SIZE_32G ? 2349 : id.size == CUZK_SIZE_64G ? 2300 : 2;
    return (cuzk_post_parameters){sectors, 10, sectors, 10};
}

/* What is wrong with a sector, without its number. Empty if nothing is. */
typedef struct {
    char text[256];
} cuzk_post_fault;

/* Without a fault, every index is the chain's and every stated root is comm_r_last; no hash has been checked.
 * With one, the other fields may be unread, and are then zero. */
typedef struct {
    size_t proof_index; /* in the request's vanilla_proofs */
    uint64_t number;
    bool has_number;
    cuzk_fr comm_r, comm_c, comm_r_last;
    cuzk_opening *openings; /* one for each challenge */
    cuzk_post_fault fault;
} cuzk_post_sector;

/* The operator must learn of all bad sectors at once, and only hashing finds some of them. So decoding succeeds as long
 * as one sector looks sound, and records the faults of the others. cuzk_claim_witness then hashes the sound ones and
 * always ends with cuzk_post_report. */
typedef struct {
    cuzk_post_sector *sectors; /* in the chain's order: by number, each once */
    size_t sector_count;       /* at least 1 */
} cuzk_post_vanilla;

/* Fails with CUZK_ERR_INPUT and one message if any sector has a fault, recorded or in `found`. That is null, or has an
 * entry for each sector. */
cuzk_status cuzk_post_report(const cuzk_post_vanilla *post, const cuzk_post_fault *found);

#endif
