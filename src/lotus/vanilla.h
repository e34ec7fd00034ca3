/* Gathers a PoSt's vanilla proofs from the miner's storage nodes. */
#ifndef CUZK_LOTUS_VANILLA_H
#define CUZK_LOTUS_VANILLA_H

#include "config/config.h"
#include "lotus/miner_api.h"

typedef struct cuzk_vanilla cuzk_vanilla;

/* The limits on time run from now. All that it is given must outlive it. Free it even if this fails. */
cuzk_status cuzk_vanilla_new(cuzk_vanilla **vanilla, const cuzk_lotus_config *config, const cuzk_api_info *info,
                             const cuzk_lotus_call *call, int abort_fd);

/* `vanilla` may be null. */
void cuzk_vanilla_free(cuzk_vanilla *vanilla);

/* Checks each proof that it holds, and for a bad or missing one tries each copy of the sector. A sector that has no
 * good copy is given up for good. It fails only if that says nothing of the sectors, as when the miner does not answer.
 */
cuzk_status cuzk_vanilla_gather(cuzk_vanilla *vanilla, cuzk_post_check_depth depth);

/* One for each of the call's sectors. That of a sector that was given up is null. */
const cuzk_bytes *cuzk_vanilla_proofs(const cuzk_vanilla *vanilla);

/* Why a sector was given up. */
const char *cuzk_vanilla_fault(const cuzk_vanilla *vanilla, size_t index);

/* How many proofs it has dropped in a later check. */
size_t cuzk_vanilla_dropped(const cuzk_vanilla *vanilla);

#endif
