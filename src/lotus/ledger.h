/* The sealing calls that a miner still waits for, a file for each. A file holds the answer that is due if the daemon
 * should start now: at first a failure, and later the call's result. Any thread may use a ledger. */
#ifndef CUZK_LOTUS_LEDGER_H
#define CUZK_LOTUS_LEDGER_H

#include "lotus/call.h"

#include <sys/queue.h>

/* Lotus's codes. */
enum { CUZK_LOTUS_FAILED = 0, CUZK_LOTUS_FAILED_FOR_NOW = 100, CUZK_LOTUS_WORKER_RESTARTED = 101 };

typedef struct cuzk_lotus_return {
    char *miner; /* its address */
    cuzk_lotus_call_id call;
    bool is_snap;
    char *proof; /* in base64, or null if the next two count */
    uint64_t error_code;
    char *error;
    TAILQ_ENTRY(cuzk_lotus_return) link;
} cuzk_lotus_return;

typedef struct cuzk_ledger cuzk_ledger;

/* Makes and locks the folder, and queues what an earlier daemon left there. Free it even if this fails. */
cuzk_status cuzk_ledger_open(cuzk_ledger **ledger, const char *folder);

/* The files stay. `ledger` may be null. */
void cuzk_ledger_free(cuzk_ledger *ledger);

/* Gives a call its id, and has it on the disk. */
cuzk_status cuzk_ledger_begin(cuzk_ledger *ledger, cuzk_lotus_return **record, const char *miner,
                              const cuzk_request *request);

/* Stores the record as it now is, and queues it. */
void cuzk_ledger_end(cuzk_ledger *ledger, cuzk_lotus_return *record);

/* Takes that miner's oldest record from the queue; null if there is none. The caller puts it back, or forgets it. */
cuzk_lotus_return *cuzk_ledger_take(cuzk_ledger *ledger, const char *miner);
void cuzk_ledger_put_back(cuzk_ledger *ledger, cuzk_lotus_return *record);

/* Removes and frees a record that is not in the queue. */
void cuzk_ledger_forget(cuzk_ledger *ledger, cuzk_lotus_return *record);

#endif
