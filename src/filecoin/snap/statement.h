/* How the chain challenges a partition of an update, and how long the answer is. */
#ifndef CUZK_FILECOIN_SNAP_STATEMENT_H
#define CUZK_FILECOIN_SNAP_STATEMENT_H

#include "filecoin/snap/vanilla.h"

#include <stddef.h>

void cuzk_snap_challenges(uint32_t nodes[CUZK_SNAP_MAX_CHALLENGES], cuzk_size size, cuzk_fr comm_r_new,
                          unsigned partition);

/* The bincode of one partition's vanilla proof. */
size_t cuzk_snap_proof_bytes(cuzk_circuit_id circuit);

#endif
