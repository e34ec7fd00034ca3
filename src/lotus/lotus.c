#include "lotus/private.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool cuzk_lotus_task_covers(cuzk_lotus_task task, cuzk_kind kind) {
    if (kind == CUZK_KIND_WINDOW_POST) return task == CUZK_LOTUS_WINDOW_POST;
    return task == (kind == CUZK_KIND_WINNING_POST ? CUZK_LOTUS_WINNING_POST : CUZK_LOTUS_SEALING);
}

cuzk_address cuzk_lotus_announced(const cuzk_lotus_config *config, const cuzk_address *bound) {
    return config->announce.host[0] ? config->announce : *bound;
}

/* The miner's first call to a new worker is for its version, and it passes on the error that it gets. */
cuzk_status cuzk_lotus_probe(cuzk_miner_client *client, cuzk_worker_url *url, cuzk_address announced) {
    const cuzk_status status = cuzk_miner_connect_worker(client, url, announced, CUZK_PROBE_PATH);
    if (status == CUZK_OK) return CUZK_FAIL(CUZK_ERR_INPUT, "another worker than cuzk answers there");
    return status == CUZK_ERR_INPUT && strstr(cuzk_error_message(), CUZK_PROBE_ANSWER) ? CUZK_OK : status;
}

static void add_miner(cuzk_lotus *lotus, unsigned index) {
    cuzk_miner *miner = &lotus->miners[index];
    *miner = (cuzk_miner){.lotus = lotus, .info = &lotus->infos.at[index], .lock = PTHREAD_MUTEX_INITIALIZER};
    sem_init(&miner->wake, 0, 0);
    for (cuzk_lotus_task task = 0; task < CUZK_LOTUS_TASKS; task++) {
        cuzk_worker *worker = &miner->workers[task];
        *worker = (cuzk_worker){.miner = miner, .task = task};
        snprintf(worker->path_start, sizeof worker->path_start, "/%u/%s/", index + 1, cuzk_lotus_task_name(task));
    }
}

cuzk_status cuzk_lotus_open(cuzk_lotus **out, const cuzk_config *config) {
    const cuzk_lotus_config *settings = &config->lotus;
    cuzk_lotus *lotus = *out = calloc(1, sizeof *lotus);
    if (!lotus) return CUZK_OUT_OF_MEMORY();
    lotus->config = config;
    lotus->stop_pipe[0] = lotus->stop_pipe[1] = -1;
    if (pipe2(lotus->stop_pipe, O_CLOEXEC) != 0) return CUZK_FAIL(CUZK_ERR_IO, "cannot make a pipe: %m");
    CUZK_TRY(cuzk_lotus_config_check(settings));
    CUZK_TRY(cuzk_api_infos_read(&lotus->infos, settings->api_info_file));
    for (unsigned i = 0; i < lotus->infos.count; i++)
        add_miner(lotus, i);
    cuzk_status status = cuzk_thread_port_open(&lotus->port, &settings->listen, &config->allow);
    if (status != CUZK_OK) return CUZK_FAIL_WITHIN(status, "lotus.listen");
    if (settings->tasks[CUZK_LOTUS_SEALING]) status = cuzk_ledger_open(&lotus->ledger, settings->state_dir);
    if (status != CUZK_OK) return CUZK_FAIL_WITHIN(status, "lotus.state_dir");
    const cuzk_address *bound = cuzk_thread_port_address(lotus->port);
    lotus->announced = cuzk_lotus_announced(settings, bound);
    cuzk_log(CUZK_LOG_INFO, NULL, "the Lotus workers listen on %s", cuzk_address_format(bound).text);
    return CUZK_OK;
}

cuzk_status cuzk_lotus_start(cuzk_lotus *lotus, cuzk_engine *engine, cuzk_journal *journal) {
    lotus->journal = journal;
    lotus->engine = engine;
    CUZK_TRY(cuzk_thread_port_start(lotus->port, cuzk_lotus_serve, lotus));
    for (; lotus->started_miners < lotus->infos.count; lotus->started_miners++) {
        cuzk_miner *miner = &lotus->miners[lotus->started_miners];
        CUZK_TRY(cuzk_aside_start(&miner->thread, cuzk_miner_attend, miner));
    }
    return CUZK_OK;
}

void cuzk_lotus_set_allow_list(cuzk_lotus *lotus, const cuzk_allow_list *allow) {
    if (lotus) cuzk_thread_port_set_allow_list(lotus->port, allow);
}

bool cuzk_lotus_is_busy(const cuzk_lotus *lotus) {
    return lotus && lotus->posts_in_hand > 0;
}

/* Once the port's threads have ended, every call has its result in the ledger. */
void cuzk_lotus_free(cuzk_lotus *lotus) {
    if (!lotus) return;
    if (lotus->engine) cuzk_engine_abort(lotus->engine);
    cuzk_thread_port_free(lotus->port);
    if (lotus->stop_pipe[1] >= 0) close(lotus->stop_pipe[1]);
    for (unsigned i = 0; i < lotus->started_miners; i++)
        sem_post(&lotus->miners[i].wake);
    for (unsigned i = 0; i < lotus->started_miners; i++)
        cuzk_aside_join(&lotus->miners[i].thread, CUZK_OK);
    if (lotus->stop_pipe[0] >= 0) close(lotus->stop_pipe[0]);
    cuzk_ledger_free(lotus->ledger);
    free(lotus);
}
