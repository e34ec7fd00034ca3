/* A thread for each miner. It notices a restart, keeps the workers joined, and returns the sealing results. */
#include "lotus/private.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { ROUND_SECONDS = 1, CALL_SECONDS = 20, REJOIN_SECONDS = 5, LAST_TRY_SECONDS = 3 };

typedef struct {
    cuzk_miner *miner;
    cuzk_miner_client client;
    cuzk_lotus_word session; /* empty until the miner is known */
    cuzk_address_text address;
    char *last_trouble, *last_return_trouble;
} attendant;

cuzk_miner_facts cuzk_miner_facts_of(cuzk_miner *miner) {
    pthread_mutex_lock(&miner->lock);
    const cuzk_miner_facts facts = miner->facts;
    pthread_mutex_unlock(&miner->lock);
    return facts;
}

/* Logs the thread's message if it is new. A good status forgets the last one. */
static void note_trouble(char **last, cuzk_status status, cuzk_log_level level) {
    const char *message = cuzk_error_message();
    if (status == CUZK_ERR_CANCELLED || (status != CUZK_OK && *last && strcmp(*last, message) == 0)) return;
    if (status != CUZK_OK) cuzk_log(level, NULL, "%s", message);
    free(*last);
    *last = status == CUZK_OK ? NULL : strdup(message);
}

static cuzk_status meet(attendant *it) {
    cuzk_lotus_word session, release;
    CUZK_TRY(cuzk_miner_session(&it->client, &session));
    if (strcmp(session.text, it->session.text) == 0) return CUZK_OK;
    cuzk_miner_facts facts;
    CUZK_TRY(cuzk_miner_vouch(&it->client, it->miner->info->token));
    CUZK_TRY(cuzk_miner_version(&it->client, &release));
    CUZK_TRY(cuzk_miner_identity(&it->client, &facts.actor, &facts.size));
    cuzk_log(CUZK_LOG_INFO, NULL, "%s at %s %s Lotus %s, with sectors of %s", facts.actor.text, it->address.text,
             *it->session.text ? "has restarted, and runs" : "runs", release.text, cuzk_size_name(facts.size));
    it->session = session;
    pthread_mutex_lock(&it->miner->lock);
    it->miner->facts = facts;
    it->miner->vouched_count = 0;
    pthread_mutex_unlock(&it->miner->lock);
    for (cuzk_worker *worker = it->miner->workers; worker < it->miner->workers + CUZK_LOTUS_TASKS; worker++) {
        worker->joined_with = 0;
        worker->next_try = 0;
    }
    return CUZK_OK;
}

static cuzk_status return_results(attendant *it) {
    cuzk_ledger *ledger = it->miner->lotus->ledger;
    const cuzk_lotus_word actor = cuzk_miner_facts_of(it->miner).actor;
    for (cuzk_lotus_return *record; ledger && (record = cuzk_ledger_take(ledger, actor.text));) {
        const cuzk_status status = cuzk_miner_return(&it->client, record);
        if (status != CUZK_OK) {
            cuzk_ledger_put_back(ledger, record);
            return CUZK_FAIL_WITHIN(status, "%s has not taken a result, which will be sent again", actor.text);
        }
        cuzk_log(CUZK_LOG_INFO, NULL, "%s has the %s for sector %" PRIu64, actor.text,
                 record->proof ? "proof" : "failure", record->call.sector_number);
        cuzk_ledger_forget(ledger, record);
    }
    return CUZK_OK;
}

/* Always under a new session. The miner then drops the old worker, and looks at once for work to give the new one. */
static cuzk_status join(attendant *it, cuzk_worker *worker) {
    char session[CUZK_UUID_BYTES], path[96];
    cuzk_worker_url url;
    CUZK_TRY(cuzk_uuid_make(session));
    pthread_mutex_lock(&it->miner->lock);
    memcpy(worker->session, session, sizeof session);
    pthread_mutex_unlock(&it->miner->lock);
    snprintf(path, sizeof path, "%s%s" CUZK_RPC_PATH, worker->path_start, session);
    const cuzk_status status = cuzk_miner_connect_worker(&it->client, &url, it->miner->lotus->announced, path);
    if (status != CUZK_OK) return CUZK_FAIL_WITHIN(status, "the miner cannot call %s", url.text);
    cuzk_log(CUZK_LOG_INFO, NULL, "the %s worker has joined %s, as %s", cuzk_lotus_task_name(worker->task),
             cuzk_miner_facts_of(it->miner).actor.text, url.text);
    return CUZK_OK;
}

static void keep_joined(attendant *it, cuzk_worker *worker) {
    cuzk_kinds kinds = 0;
    cuzk_status status = cuzk_worker_offer(worker, &kinds);
    const bool is_expected = status == CUZK_ERR_UNAVAILABLE;
    if (status == CUZK_OK && kinds != worker->joined_with) {
        if (cuzk_now() < worker->next_try || !it->client.miner.stream) return;
        status = join(it, worker);
        worker->next_try = status == CUZK_OK ? 0 : cuzk_now() + REJOIN_SECONDS;
    }
    worker->joined_with = status == CUZK_OK ? kinds : 0;
    if (status != CUZK_OK)
        cuzk_error_prefix("the %s worker is not at the service of %s", cuzk_lotus_task_name(worker->task),
                          cuzk_miner_facts_of(it->miner).actor.text);
    note_trouble(&worker->last_trouble, status, is_expected ? CUZK_LOG_INFO : CUZK_LOG_WARN);
}

static void run_round(attendant *it) {
    const cuzk_status status = meet(it);
    if (status != CUZK_OK) cuzk_error_prefix("waiting for the miner at %s", it->address.text);
    note_trouble(&it->last_trouble, status, CUZK_LOG_WARN);
    if (status != CUZK_OK) return;
    note_trouble(&it->last_return_trouble, return_results(it), CUZK_LOG_WARN);
    for (cuzk_lotus_task task = 0; task < CUZK_LOTUS_TASKS; task++)
        if (it->miner->lotus->config->lotus.tasks[task]) keep_joined(it, &it->miner->workers[task]);
}

cuzk_status cuzk_miner_attend(void *context) {
    cuzk_miner *miner = context;
    const int stop = miner->lotus->stop_pipe[0];
    attendant it = {.miner = miner,
                    .client = {.info = miner->info, .seconds = CALL_SECONDS, .abort_fd = stop},
                    .address = cuzk_address_format(&miner->info->url.address)};
    while (cuzk_pause(0, stop) == CUZK_OK) {
        run_round(&it);
        cuzk_semaphore_wait(&miner->wake, ROUND_SECONDS);
    }
    it.client.seconds = LAST_TRY_SECONDS;
    it.client.abort_fd = -1;
    return_results(&it);
    cuzk_miner_client_close(&it.client);
    free(it.last_trouble);
    free(it.last_return_trouble);
    for (cuzk_lotus_task task = 0; task < CUZK_LOTUS_TASKS; task++)
        free(miner->workers[task].last_trouble);
    return CUZK_OK;
}
