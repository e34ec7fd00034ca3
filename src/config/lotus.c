#include "config/lotus.h"

#include "base/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *cuzk_lotus_task_name(cuzk_lotus_task task) {
    return (const char *const[CUZK_LOTUS_TASKS]){"sealing", "window_post", "winning_post"}[task];
}

cuzk_lotus_config cuzk_lotus_config_defaults(void) {
    return (cuzk_lotus_config){.tasks[CUZK_LOTUS_SEALING] = true,
                               .listen = {.host = "0.0.0.0", .port = 9823},
                               .parallel_reads = 64,
                               .read_timeout_seconds = 60,
                               .partition_timeout_seconds = 600};
}

void cuzk_lotus_tasks_clear(void *tasks) {
    memset(tasks, 0, CUZK_LOTUS_TASKS * sizeof(bool));
}

cuzk_status cuzk_lotus_tasks_add(void *tasks, const char *text) {
    static const char *const flags_of_lotus_worker[CUZK_LOTUS_TASKS] = {"seal", "windowpost", "winningpost"};
    for (cuzk_lotus_task task = 0; task < CUZK_LOTUS_TASKS; task++) {
        if (strcasecmp(text, cuzk_lotus_task_name(task)) != 0 && strcasecmp(text, flags_of_lotus_worker[task]) != 0)
            continue;
        ((bool *)tasks)[task] = true;
        return CUZK_OK;
    }
    return CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is not sealing, window_post or winning_post", text);
}

void cuzk_lotus_config_choose_folder(cuzk_lotus_config *config, const char *daemon_folder) {
    const struct {
        const char *home, *rest;
    } choices[] = {{daemon_folder, ""}, {getenv("XDG_STATE_HOME"), "/cuzk"}, {getenv("HOME"), "/.local/state/cuzk"}};
    for (size_t i = 0; i < CUZK_COUNT_OF(choices) && !*config->state_dir; i++)
        if (choices[i].home && *choices[i].home)
            snprintf(config->state_dir, sizeof config->state_dir, "%s%s/lotus", choices[i].home, choices[i].rest);
}

cuzk_status cuzk_lotus_config_check(const cuzk_lotus_config *config) {
    if (!memchr(config->tasks, true, sizeof config->tasks)) return CUZK_FAIL(CUZK_ERR_INPUT, "lotus.tasks is empty");
    if (!*config->listen.host) return CUZK_FAIL(CUZK_ERR_INPUT, "lotus.listen is empty");
    if (*config->announce.host && config->announce.port == 0)
        return CUZK_FAIL(CUZK_ERR_INPUT, "lotus.announce has port 0, which no miner can call");
    if (config->tasks[CUZK_LOTUS_SEALING] && !*config->state_dir)
        return CUZK_FAIL(CUZK_ERR_INPUT, "set lotus.state_dir, since there is no HOME to keep the miners' calls in");
    return CUZK_OK;
}
