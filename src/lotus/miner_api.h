/* The calls that a worker makes of its miner, and of the miner's storage nodes. */
#ifndef CUZK_LOTUS_MINER_API_H
#define CUZK_LOTUS_MINER_API_H

#include "lotus/api_info.h"
#include "lotus/call.h"
#include "lotus/ledger.h"

/* For one thread at a time. Set the first three, and zero the rest. */
typedef struct {
    const cuzk_api_info *info;
    double seconds; /* for each call */
    int abort_fd;
    cuzk_http_client miner, storage;
} cuzk_miner_client;

void cuzk_miner_client_close(cuzk_miner_client *client);

/* CUZK_ERR_INPUT means that the peer answered, but with a refusal or with nonsense. No message has the token. */

typedef struct {
    char text[96];
} cuzk_lotus_word;

/* It changes when the miner restarts. */
cuzk_status cuzk_miner_session(cuzk_miner_client *client, cuzk_lotus_word *session);

/* Fails unless the miner says that a well-formed token has its admin permission. */
cuzk_status cuzk_miner_vouch(cuzk_miner_client *client, const char *token);

/* Gives the miner's release, and fails if its API is not the one that we speak. */
cuzk_status cuzk_miner_version(cuzk_miner_client *client, cuzk_lotus_word *release);

/* Its address, such as f01234, and the size of its sectors. */
cuzk_status cuzk_miner_identity(cuzk_miner_client *client, cuzk_lotus_word *actor, cuzk_size *size);

/* Asks the miner to call `path` on the workers' port. An address that stands for every interface is replaced by the one
 * that reaches the miner, so a call must have succeeded just before. `url` gets what was announced. */
typedef struct {
    char text[384];
} cuzk_worker_url;
cuzk_status cuzk_miner_connect_worker(cuzk_miner_client *client, cuzk_worker_url *url, cuzk_address address,
                                      const char *path);

/* Succeeds too if the miner had it already. */
cuzk_status cuzk_miner_return(cuzk_miner_client *client, const cuzk_lotus_return *result);

/* Storage. */

enum { CUZK_MAX_COPIES = 32 };

/* A storage path, and one of the nodes that serve it. */
typedef struct {
    cuzk_lotus_word store;
    char url[320];
} cuzk_sector_copy;

typedef struct {
    cuzk_sector_copy at[CUZK_MAX_COPIES];
    unsigned count;
} cuzk_sector_copies;

cuzk_status cuzk_miner_find_sector(cuzk_miner_client *client, cuzk_sector_copies *copies, uint64_t miner_id,
                                   const cuzk_lotus_sector *sector);

/* The caller frees the proof if this succeeds. It has not been checked. */
cuzk_status cuzk_storage_read_vanilla(cuzk_miner_client *client, cuzk_bytes *proof, const char *url,
                                      const cuzk_lotus_call *call, const cuzk_lotus_sector *sector, double deadline);

/* Visits each storage path that can hold finished sectors, with its nodes. */
cuzk_status cuzk_miner_visit_stores(cuzk_miner_client *client,
                                    void (*visit)(void *context, const cuzk_sector_copies *nodes), void *context);

/* Whether a storage node answers, and takes the token. */
cuzk_status cuzk_storage_greet(cuzk_miner_client *client, const char *url);

#endif
