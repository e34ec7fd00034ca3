#include "base/units.h"
#include "cli/kit/settings.h"
#include "cli/params/derived.h"
#include "cli/params/folder.h"
#include "cli/params/keys.h"

static const cuzk_option options[] = {
    {"allow-dev-params", 0, NULL, cuzk_read_setting, "srs.allow_dev_params", "count development keys as usable"},
    {0},
};

static void print_row(const char *circuit, const cuzk_key_survey *key, const cuzk_derived_survey *derived) {
    printf("%-13s %-7s %s", circuit, key->usable ? "usable" : "-", cuzk_key_state_name(key->state));
    if (*key->fault) {
        fputs(": ", stdout);
        cuzk_write_escaped(stdout, key->fault, false);
    } else if (key->bytes) {
        printf(", %s", cuzk_format_size(key->bytes).text);
    }
    if (derived->present) fputs(*derived->fault ? "; its derived key is unusable: " : "; derived", stdout);
    cuzk_write_escaped(stdout, derived->fault, false);
    putchar('\n');
}

static void report_row(cuzk_report *report, const char *member, const char *circuit, const cuzk_key_survey *key,
                       const cuzk_derived_survey *derived) {
    if (!cuzk_report_is_json(report)) {
        print_row(circuit, key, derived);
        return;
    }
    cuzk_report_object(report, member);
    cuzk_report_text(report, "circuit", circuit);
    cuzk_report_flag(report, "usable", key->usable);
    cuzk_report_text(report, "state", cuzk_key_state_name(key->state));
    cuzk_report_bytes(report, "params_bytes", key->bytes);
    if (*key->fault) cuzk_report_text(report, "reason", key->fault);
    if (!member) cuzk_report_text(report, "derived", cuzk_derived_state_name(derived));
    if (*derived->fault) cuzk_report_text(report, "derived_reason", derived->fault);
    cuzk_report_close(report);
}

static cuzk_status run(cuzk_invocation *call) {
    cuzk_config *config = NULL;
    cuzk_selection selection;
    CUZK_TRY(cuzk_selection_read(&selection, call));
    CUZK_TRY(cuzk_params_settings(&config));
    const cuzk_status folder_status = cuzk_key_folder_check(config->params_dir);
    if (folder_status == CUZK_ERR_IO) return folder_status;
    if (folder_status != CUZK_OK) cuzk_log(CUZK_LOG_WARN, NULL, "%s", cuzk_error_message());
    bool any = false;
    const bool json = cuzk_report_is_json(call->report);
    cuzk_report_text(call->report, "folder", config->params_dir);
    if (json) cuzk_report_list(call->report, "circuits");
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        if (!selection.has[i]) continue;
        const char *name = cuzk_circuit_describe(cuzk_circuit_at(i))->name;
        const cuzk_key_survey key = cuzk_key_survey_of(&(cuzk_workers){0}, config, cuzk_circuit_at(i));
        const cuzk_derived_survey derived = cuzk_derived_survey_of(config, cuzk_circuit_at(i));
        any |= key.state > CUZK_KEY_VK_ONLY;
        report_row(call->report, NULL, name, &key, &derived);
    }
    if (json) cuzk_report_close(call->report);
    if (selection.has_srs) {
        const cuzk_key_survey srs = cuzk_srs_survey_of(config);
        any |= srs.state != CUZK_KEY_MISSING;
        report_row(call->report, "srs", CUZK_SRS_NAME, &srs, &(cuzk_derived_survey){0});
    }
    const char *elsewhere = any ? NULL : cuzk_key_folder_elsewhere(config->params_dir);
    if (elsewhere)
        cuzk_log(CUZK_LOG_INFO, NULL, "another folder has keys: try %s", cuzk_folder_option_for(elsewhere).text);
    return CUZK_OK;
}

const cuzk_command cuzk_command_params_list = {
    .name = "params list",
    .usage = "[CIRCUIT...]",
    .max_operands = CUZK_MANY_OPERANDS,
    .summary = "Say which circuits have usable keys",
    .details = "It reads only a little of a .params file; 'cuzk params check' reads all of it.\n" CUZK_SELECTION_HELP,
    .example = "cuzk params list 32g --params /var/tmp/filecoin-proof-parameters",
    .reports = true,
    .options = {cuzk_folder_options, options, cuzk_config_options},
    .run = run,
};
