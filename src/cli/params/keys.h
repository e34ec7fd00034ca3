/* What the commands that look after key files share. */
#ifndef CUZK_CLI_PARAMS_KEYS_H
#define CUZK_CLI_PARAMS_KEYS_H

#include "cli/kit/command.h"
#include "cli/kit/files.h"
#include "config/config.h"

#define CUZK_SELECTION_HELP "A sector size, such as 32g, stands for its four circuits.\n" CUZK_SRS_HELP

extern const cuzk_option cuzk_folder_options[]; /* --params */

/* The daemon's settings, since these commands are about its folder. This starts the log. */
cuzk_status cuzk_params_settings(cuzk_config **config);

/* By cuzk_circuit_index. */
typedef struct {
    bool has[CUZK_CIRCUITS];
    bool has_srs;
} cuzk_selection;

/* The operands are circuits, sector sizes and the SRS. None selects everything. */
cuzk_status cuzk_selection_read(cuzk_selection *selection, const cuzk_invocation *call);

typedef enum {
    CUZK_KEY_MISSING,
    CUZK_KEY_VK_ONLY,
    CUZK_KEY_UNREADABLE,
    CUZK_KEY_DAMAGED,
    CUZK_KEY_DEVELOPMENT,
    CUZK_KEY_PUBLISHED
} cuzk_key_state;

const char *cuzk_key_state_name(cuzk_key_state state);

typedef struct {
    cuzk_key_state state;
    bool usable;      /* under these settings */
    uint64_t bytes;   /* of the .params file */
    char fault[1024]; /* empty unless it is unreadable or damaged */
} cuzk_key_survey;

/* Quick: reads the .vk, and the counts and some samples of the .params file, and hashes nothing large. */
cuzk_key_survey cuzk_key_survey_of(const cuzk_workers *workers, const cuzk_config *config, cuzk_circuit_id id);

/* Hashes the file, unless its digest is remembered. */
cuzk_key_survey cuzk_srs_survey_of(const cuzk_config *config);

const char *cuzk_digest_folder(const cuzk_config *config);

/* cuzk_digest_of_file, with a progress bar. */
cuzk_status cuzk_params_hash(cuzk_digest *digest, const char *path, const char *cache_directory);

#endif
