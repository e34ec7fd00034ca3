/* Whether each miner can be reached and can call back. No worker joins, and no file is made. */
#include "lotus/lotus.h"
#include "cli/doctor/doctor.h"

#include <stdlib.h>
#include <string.h>

enum { ANSWER_SECONDS = 10, WAY_BACK_SECONDS = 40 /* Lotus gives up after 30 */ };

#define CHECK "lotus"
#define TOKEN_FIX "on the miner, run: lotus-miner auth api-info --perm admin"

typedef struct {
    cuzk_doctor *doctor;
    const cuzk_workers *workers;
    cuzk_miner_client client;
    cuzk_lotus_word actor;
    cuzk_size size;
    unsigned stores, lost_stores;
} examination;

/* Yields whether the status is good. */
static bool passes(examination *it, cuzk_status status, const char *fix) {
    if (status != CUZK_OK)
        cuzk_doctor_say(it->doctor, CUZK_PROBLEM, CHECK, fix, "the miner at %s: %s",
                        cuzk_address_format(&it->client.info->url.address).text, cuzk_error_message());
    return status == CUZK_OK;
}

static bool check_access(examination *it) {
    static const char address_fix[] =
        "see that lotus-miner runs, and that its API.ListenAddress can be reached from here";
    cuzk_lotus_word release;
    const cuzk_status vouched = cuzk_miner_vouch(&it->client, it->client.info->token);
    if (!passes(it, vouched, vouched == CUZK_ERR_INPUT ? TOKEN_FIX : address_fix) ||
        !passes(it, cuzk_miner_version(&it->client, &release), "give the address of lotus-miner, or update cuzk") ||
        !passes(it, cuzk_miner_identity(&it->client, &it->actor, &it->size), TOKEN_FIX))
        return false;
    cuzk_doctor_say(it->doctor, CUZK_FINE, CHECK, NULL,
                    "%s at %s takes the token; it runs Lotus %s, with sectors of %s", it->actor.text,
                    cuzk_address_format(&it->client.info->url.address).text, release.text, cuzk_size_name(it->size));
    return true;
}

static void check_keys(examination *it) {
    const cuzk_config *config = it->doctor->config;
    for (cuzk_lotus_task task = 0; task < CUZK_LOTUS_TASKS && !config->engine.dev_keys; task++) {
        for (cuzk_circuit_id id = {CUZK_KIND_POREP, it->size}; id.kind <= CUZK_KIND_WINNING_POST; id.kind++) {
            if (!config->lotus.tasks[task] || !cuzk_lotus_task_covers(task, id.kind) ||
                cuzk_key_survey_of(it->workers, config, id).usable)
                continue;
            const char *name = cuzk_circuit_describe(id)->name;
            char fix[96];
            snprintf(fix, sizeof fix, "name Lotus's keys with --params, or run: cuzk params fetch %s", name);
            cuzk_doctor_say(it->doctor, id.kind == CUZK_KIND_SNAP ? CUZK_WARNING : CUZK_PROBLEM, CHECK, fix,
                            "%s needs %s, for which there is no usable key", it->actor.text, name);
        }
    }
}

static void check_way_back(examination *it, const cuzk_address *announced) {
    cuzk_worker_url url;
    it->client.seconds = WAY_BACK_SECONDS;
    const cuzk_status status = cuzk_lotus_probe(&it->client, &url, *announced);
    it->client.seconds = ANSWER_SECONDS;
    if (status == CUZK_OK)
        cuzk_doctor_say(it->doctor, CUZK_FINE, CHECK, NULL, "%s can call %s", it->actor.text, url.text);
    else
        cuzk_doctor_say(it->doctor, CUZK_PROBLEM, CHECK,
                        "set lotus.announce to an address that the miner reaches; see the firewall and daemon.allow",
                        "%s cannot call %s: %s", it->actor.text, url.text, cuzk_error_message());
}

static void check_store(void *context, const cuzk_sector_copies *nodes) {
    examination *it = context;
    it->stores++;
    for (unsigned i = 0; i < nodes->count; i++)
        if (cuzk_storage_greet(&it->client, nodes->at[i].url) == CUZK_OK) return;
    it->lost_stores++;
    if (nodes->count == 0) return;
    const cuzk_sector_copy *last = &nodes->at[nodes->count - 1];
    cuzk_doctor_say(it->doctor, CUZK_PROBLEM, CHECK,
                    "give that node an address that this machine reaches; the miner's is API.RemoteListenAddress",
                    "PoSt would skip the sectors of %s in storage %s: %s: %s", it->actor.text, last->store.text,
                    last->url, cuzk_error_message());
}

static void check_storage(examination *it) {
    if (passes(it, cuzk_miner_visit_stores(&it->client, check_store, it), "see the miner's log") && !it->lost_stores)
        cuzk_doctor_say(it->doctor, CUZK_FINE, CHECK, NULL, "every storage path of %s answers; it has %u",
                        it->actor.text, it->stores);
}

static void check_state_folder(cuzk_doctor *doctor) {
    cuzk_lotus_config scratch = doctor->config->lotus;
    const char *folder = cuzk_doctor_closed_folder(scratch.state_dir);
    if (folder)
        cuzk_doctor_say(doctor, CUZK_PROBLEM, CHECK, "change lotus.state_dir", "this user cannot write in %s: %m",
                        folder);
}

/* A daemon that is running has the port, and answers the probe itself. */
static cuzk_address open_port(cuzk_doctor *doctor, cuzk_thread_port **port) {
    const cuzk_lotus_config *config = &doctor->config->lotus;
    if (cuzk_thread_port_open(port, &config->listen, &doctor->config->allow) == CUZK_OK &&
        cuzk_thread_port_start(*port, cuzk_lotus_serve_probes, NULL) == CUZK_OK)
        return cuzk_lotus_announced(config, cuzk_thread_port_address(*port));
    if (!doctor->daemon)
        cuzk_doctor_say(doctor, doctor->can_prove ? CUZK_PROBLEM : CUZK_WARNING, CHECK, "change lotus.listen", "%s",
                        cuzk_error_message());
    return cuzk_lotus_announced(config, &config->listen);
}

static void check_miners(cuzk_doctor *doctor, const cuzk_workers *workers, const cuzk_api_infos *infos) {
    const bool *tasks = doctor->config->lotus.tasks;
    cuzk_thread_port *port = NULL;
    const cuzk_address announced = open_port(doctor, &port);
    if (tasks[CUZK_LOTUS_SEALING] && !doctor->daemon) check_state_folder(doctor);
    for (const cuzk_api_info *info = infos->at; info < infos->at + infos->count; info++) {
        examination it = {doctor, workers, .client = {.info = info, .seconds = ANSWER_SECONDS, .abort_fd = -1}};
        if (check_access(&it)) {
            check_keys(&it);
            check_way_back(&it, &announced);
            if (tasks[CUZK_LOTUS_WINDOW_POST] || tasks[CUZK_LOTUS_WINNING_POST]) check_storage(&it);
        }
        cuzk_miner_client_close(&it.client);
    }
    cuzk_thread_port_free(port);
}

void cuzk_doctor_check_lotus(cuzk_doctor *doctor, const cuzk_workers *workers) {
    static cuzk_api_infos infos;
    const cuzk_lotus_config *config = &doctor->config->lotus;
    if (!cuzk_lotus_is_on(config)) return;
    if (cuzk_lotus_config_check(config) != CUZK_OK)
        cuzk_doctor_say(doctor, CUZK_PROBLEM, CHECK, "correct it; the daemon would not start", "%s",
                        cuzk_error_message());
    else if (cuzk_api_infos_read(&infos, config->api_info_file) != CUZK_OK)
        cuzk_doctor_say(doctor, CUZK_PROBLEM, CHECK, TOKEN_FIX, "%s", cuzk_error_message());
    else
        check_miners(doctor, workers, &infos);
}
