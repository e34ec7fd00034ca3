#ifndef CUZK_LOTUS_PRIVATE_H
#define CUZK_LOTUS_PRIVATE_H

#include "base/aside.h"
#include "lotus/lotus.h"

#include <openssl/sha.h>
#include <semaphore.h>

enum { CUZK_VOUCHED_TOKENS = 8 };

typedef struct cuzk_miner cuzk_miner;

/* Bit k is kind k. */
typedef unsigned cuzk_kinds;

typedef struct {
    cuzk_miner *miner;
    cuzk_lotus_task task;
    char path_start[32];           /* the path goes on with the session that was announced, and CUZK_RPC_PATH */
    char session[CUZK_UUID_BYTES]; /* under the miner's lock; empty until it first joins */

    /* For the miner's thread. */
    cuzk_kinds joined_with; /* none unless the miner has taken it */
    double next_try;
    char *last_trouble;
} cuzk_worker;

typedef struct {
    cuzk_lotus_word actor; /* empty until the miner has answered */
    cuzk_size size;
} cuzk_miner_facts;

struct cuzk_miner {
    cuzk_lotus *lotus;
    const cuzk_api_info *info;
    cuzk_worker workers[CUZK_LOTUS_TASKS];
    cuzk_aside thread;
    sem_t wake;

    pthread_mutex_t lock; /* for the rest */
    cuzk_miner_facts facts;
    uint8_t vouched[CUZK_VOUCHED_TOKENS][SHA256_DIGEST_LENGTH]; /* a ring of digests, until the miner restarts */
    unsigned vouched_count;
};

struct cuzk_lotus {
    const cuzk_config *config;
    cuzk_api_infos infos;
    cuzk_miner miners[CUZK_MAX_MINERS];
    unsigned started_miners;
    cuzk_ledger *ledger; /* null without the sealing task */
    cuzk_thread_port *port;
    cuzk_address announced;
    cuzk_engine *engine;
    cuzk_journal *journal;
    int stop_pipe[2]; /* its second end is closed to stop the miners' threads */
    atomic_uint posts_in_hand;
};

/* job.c. False if the time ran out. */
bool cuzk_semaphore_wait(sem_t *semaphore, double seconds);

/* membership.c: the body of a miner's thread. */
cuzk_status cuzk_miner_attend(void *miner);
cuzk_miner_facts cuzk_miner_facts_of(cuzk_miner *miner);

/* offer.c */

/* What a worker can prove now. If that is nothing, it fails with the cause. */
cuzk_status cuzk_worker_offer(const cuzk_worker *worker, cuzk_kinds *kinds);
void cuzk_write_task_types(yajl_gen json, cuzk_kinds kinds);
cuzk_status cuzk_worker_write_info(const cuzk_worker *worker, yajl_gen json);

/* One call, from its head to its result. */
typedef struct {
    cuzk_worker *worker;
    cuzk_http_stream *stream;
    cuzk_lotus_call call;
    uint64_t reserved_bytes; /* of the engine's queue */
    char job_name[160];
    sem_t job_released, job_ended;
    cuzk_ticket ticket;
    const cuzk_result *result;
} cuzk_exchange;

/* job.c. The first two wait while the queue is full, since a failure costs a sector one of its few tries. */

cuzk_status cuzk_exchange_reserve(cuzk_exchange *exchange, uint64_t bytes);
cuzk_status cuzk_exchange_submit(cuzk_exchange *exchange);

/* Gives the job's own status and message. Unless `abort_fd` is -1, its hang-up cancels the job. */
cuzk_status cuzk_exchange_await(cuzk_exchange *exchange, int abort_fd);

/* That of a job that succeeded, in base64, for the caller to free. Null when out of memory. */
char *cuzk_exchange_proof_text(const cuzk_exchange *exchange);

cuzk_address_text cuzk_exchange_peer(const cuzk_exchange *exchange);

void cuzk_exchange_end(cuzk_exchange *exchange);

/* sealing.c. If the first succeeds it has written the call's id, and the second must follow the reply. */
cuzk_status cuzk_sealing_accept(cuzk_exchange *exchange, cuzk_lotus_return **record, yajl_gen json);
void cuzk_sealing_finish(cuzk_exchange *exchange, cuzk_lotus_return *record);

/* post.c */
cuzk_status cuzk_post_serve(cuzk_exchange *exchange, yajl_gen json);

/* methods.c. Reads a call's body and answers it. The connection can be used again if this succeeds. A null worker takes
 * the call for a probe. */
cuzk_status cuzk_worker_serve_call(cuzk_worker *worker, cuzk_http_stream *stream);

#define CUZK_RPC_PATH "/rpc/v0"
#define CUZK_PROBE_PATH "/probe" CUZK_RPC_PATH
#define CUZK_PROBE_ANSWER "cuzk heard the probe"

/* gate.c */
void cuzk_lotus_serve(void *lotus, cuzk_connection *connection);

#endif
