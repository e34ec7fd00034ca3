#include "cli/params/derived.h"

#include "filecoin/derived.h"

cuzk_derived_survey cuzk_derived_survey_of(const cuzk_config *config, cuzk_circuit_id id) {
    const cuzk_key_file_path path = cuzk_key_path_in(config->params_dir, id, CUZK_DERIVED_EXTENSION);
    cuzk_derived_survey survey = {.present = cuzk_file_stamp_of(path.text).inode != 0};
    if (!survey.present) return survey;
    cuzk_vk *vk = NULL;
    cuzk_derived *file = NULL;
    if (cuzk_vk_load(&(cuzk_workers){0}, &vk, config->params_dir, id) != CUZK_OK ||
        cuzk_derived_open(&file, path.text, vk) != CUZK_OK)
        snprintf(survey.fault, sizeof survey.fault, "%s", cuzk_error_message());
    cuzk_derived_close(file);
    cuzk_vk_free(vk);
    return survey;
}

const char *cuzk_derived_state_name(const cuzk_derived_survey *survey) {
    return *survey->fault ? "unusable" : survey->present ? "present" : "none";
}

static bool is_at_hand(const cuzk_config *config, cuzk_circuit_id id) {
    if (config->engine.dev_keys) return cuzk_gains_by_deriving(id);
    const cuzk_derived_survey survey = cuzk_derived_survey_of(config, id);
    return survey.present && !*survey.fault;
}

cuzk_selection cuzk_derived_in_use(const cuzk_config *config, const cuzk_selection *among) {
    cuzk_selection used = {0};
    for (unsigned i = 0; i < CUZK_CIRCUITS && config->engine.derived; i++)
        used.has[i] = among->has[i] && is_at_hand(config, cuzk_circuit_at(i));
    return used;
}
