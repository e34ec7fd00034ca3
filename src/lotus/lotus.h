/* The daemon as workers of unpatched Lotus miners. A worker can join only one of a miner's three schedulers, so each
 * miner sees up to three, all on one port and all feeding one engine. */
#ifndef CUZK_LOTUS_LOTUS_H
#define CUZK_LOTUS_LOTUS_H

#include "config/config.h"
#include "journal/journal.h"
#include "lotus/miner_api.h"
#include "net/thread_port.h"

typedef struct cuzk_lotus cuzk_lotus;

/* Reads the tokens, and takes the port and the ledger. `config` must outlive it. Free it even if this fails. */
cuzk_status cuzk_lotus_open(cuzk_lotus **lotus, const cuzk_config *config);

/* From now on it keeps trying to join the miners, and serves them. */
cuzk_status cuzk_lotus_start(cuzk_lotus *lotus, cuzk_engine *engine, cuzk_journal *journal);

/* The next three take null. */

void cuzk_lotus_set_allow_list(cuzk_lotus *lotus, const cuzk_allow_list *allow);

/* Whether it has a PoSt in hand, of which the engine may know nothing yet. */
bool cuzk_lotus_is_busy(const cuzk_lotus *lotus);

/* Cancels the engine's jobs, and tries once more to return the results. Call it before the engine is freed. */
void cuzk_lotus_free(cuzk_lotus *lotus);

/* For the doctor too. */

/* Whether a worker's task has proofs of this kind. */
bool cuzk_lotus_task_covers(cuzk_lotus_task task, cuzk_kind kind);

/* What a miner is told to call, for a port that listens on `bound`. */
cuzk_address cuzk_lotus_announced(const cuzk_lotus_config *config, const cuzk_address *bound);

/* Serves a port that has no workers, and so answers only probes. It needs no context. */
void cuzk_lotus_serve_probes(void *context, cuzk_connection *connection);

/* Has the miner call a port of cuzk, without joining it. */
cuzk_status cuzk_lotus_probe(cuzk_miner_client *client, cuzk_worker_url *url, cuzk_address announced);

#endif
