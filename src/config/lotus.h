/* The settings of the Lotus workers. They name the file of tokens, and never hold one. */
#ifndef CUZK_CONFIG_LOTUS_H
#define CUZK_CONFIG_LOTUS_H

#include "base/address.h"

#include <limits.h>

/* One for each of a miner's schedulers. */
typedef enum { CUZK_LOTUS_SEALING, CUZK_LOTUS_WINDOW_POST, CUZK_LOTUS_WINNING_POST, CUZK_LOTUS_TASKS } cuzk_lotus_task;

/* "sealing", "window_post", "winning_post" */
const char *cuzk_lotus_task_name(cuzk_lotus_task task);

typedef struct {
    bool is_mentioned, is_switched_off;
    char api_info_file[PATH_MAX], state_dir[PATH_MAX];
    bool tasks[CUZK_LOTUS_TASKS];
    cuzk_address listen, announce; /* the second is unset if its host is empty */
    unsigned parallel_reads;
    double read_timeout_seconds, partition_timeout_seconds;
} cuzk_lotus_config;

cuzk_lotus_config cuzk_lotus_config_defaults(void);

/* The table alone, or any of its keys, turns the workers on. */
static inline bool cuzk_lotus_is_on(const cuzk_lotus_config *config) {
    return config->is_mentioned && !config->is_switched_off;
}

/* For the list lotus.tasks. */
void cuzk_lotus_tasks_clear(void *tasks);
cuzk_status cuzk_lotus_tasks_add(void *tasks, const char *text);

/* Gives state_dir its default: in the daemon's own folder, or if that is empty in the user's. */
void cuzk_lotus_config_choose_folder(cuzk_lotus_config *config, const char *daemon_folder);

/* What no single key shows. */
cuzk_status cuzk_lotus_config_check(const cuzk_lotus_config *config);

#endif
