/* What benchmarks use for a non-interactive PoRep. Its challenges hash the replica's root, so there is no true sample
 * without sealing. */
#ifndef CUZK_FILECOIN_STAND_IN_H
#define CUZK_FILECOIN_STAND_IN_H

#include "filecoin/claim.h"
#include "filecoin/owned_request.h"

/* A request of full size that decodes, but cannot be proved: its openings are of the right nodes, and are random.
 * On failure it is left empty. */
cuzk_status cuzk_stand_in_request(cuzk_owned_request *owned, cuzk_size size, uint64_t seed);

/* The registered_proof of a non-interactive PoRep of that size. */
uint64_t cuzk_stand_in_seal_type(cuzk_size size);

/* Decodes an interactive PoRep, and repeats its partitions up to the number of a non-interactive one. The claim asks
 * for their aggregate. It costs what a true one does and its proof verifies, but no chain would take that. */
cuzk_status cuzk_stand_in_decode(const cuzk_workers *workers, cuzk_claim **claim, const cuzk_request *request);

#endif
