/* What the commands know of a circuit's derived key. */
#ifndef CUZK_CLI_PARAMS_DERIVED_H
#define CUZK_CLI_PARAMS_DERIVED_H

#include "cli/params/keys.h"

typedef struct {
    bool present;
    char fault[1024]; /* empty unless it is there and cannot be used */
} cuzk_derived_survey;

/* Quick: reads only the .vk and the derived file's header. */
cuzk_derived_survey cuzk_derived_survey_of(const cuzk_config *config, cuzk_circuit_id id);

/* "none", "present" or "unusable" */
const char *cuzk_derived_state_name(const cuzk_derived_survey *survey);

/* Those of the circuits that a daemon would prove with derived keys. */
cuzk_selection cuzk_derived_in_use(const cuzk_config *config, const cuzk_selection *among);

#endif
