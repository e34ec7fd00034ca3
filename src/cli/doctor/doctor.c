#include "cli/doctor/doctor.h"

#include "base/limits.h"
#include "base/numbers.h"
#include "cli/kit/settings.h"

#include <stdarg.h>
#include <string.h>

static bool quick;
static const char *page_path;

static const cuzk_option options[] = {
    {"quick", 0, NULL, cuzk_read_flag, &quick, "prove nothing"},
    {"report", 0, "FILE", cuzk_read_text, (void *)&page_path, "also write a page to send to others; it has no secrets"},
    {0},
};

static const char *const severity_names[] = {"ok", "warning", "problem"};

static void note_trouble(cuzk_doctor_facts *facts, cuzk_severity severity, const char *check) {
    char trouble[32];
    snprintf(trouble, sizeof trouble, "%s: %s", check, severity_names[severity]);
    if (severity == CUZK_FINE || strstr(facts->troubles, trouble)) return;
    const size_t length = strlen(facts->troubles);
    snprintf(facts->troubles + length, sizeof facts->troubles - length, "%s%s", length ? "; " : "", trouble);
}

void cuzk_doctor_say(cuzk_doctor *doctor, cuzk_severity severity, const char *check, const char *fix,
                     const char *format, ...) {
    char finding[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding, sizeof finding, format, arguments);
    va_end(arguments);
    doctor->counts[severity]++;
    note_trouble(&doctor->facts, severity, check);
    if (cuzk_report_is_json(doctor->report)) {
        cuzk_report_object(doctor->report, NULL);
        cuzk_report_text(doctor->report, "check", check);
        cuzk_report_text(doctor->report, "result", severity_names[severity]);
        cuzk_report_text(doctor->report, "finding", finding);
        if (fix) cuzk_report_text(doctor->report, "fix", fix);
        cuzk_report_close(doctor->report);
        return;
    }
    printf("%-8s %-7s ", severity_names[severity], check);
    cuzk_write_escaped(stdout, finding, false);
    if (fix) {
        printf("\n%17sFix: ", "");
        cuzk_write_escaped(stdout, fix, false);
    }
    putchar('\n');
    fflush(stdout);
}

static bool check_configuration(cuzk_doctor *doctor) {
    if (cuzk_settings_for_daemon(&doctor->config) != CUZK_OK) {
        cuzk_doctor_say(doctor, CUZK_PROBLEM, "config", "correct the file; the daemon would not start", "%s",
                        cuzk_error_message());
        return false;
    }
    const cuzk_config *config = doctor->config;
    if (!cuzk_setting_given("logging.level")) cuzk_log_configure(CUZK_LOG_OFF, CUZK_LOG_TEXT, NULL);
    for (unsigned i = 0; i < cuzk_min(config->note_count, CUZK_MAX_NOTES); i++)
        cuzk_doctor_say(doctor, CUZK_WARNING, "config", "remove it, or correct its name", "%s", config->notes[i]);
    if (!config->note_count) cuzk_doctor_say(doctor, CUZK_FINE, "config", NULL, "every setting is understood");
    return true;
}

static cuzk_status examine(cuzk_doctor *doctor, cuzk_selection *selection, bool required) {
    cuzk_workers workers = {0};
    const unsigned threads = doctor->config->engine.threads;
    CUZK_TRY(cuzk_pool_new(&workers.pool, threads ? threads : cuzk_limits_read().threads));
    cuzk_doctor_check_sockets(doctor);
    cuzk_doctor_check_journal(doctor);
    cuzk_doctor_check_lotus(doctor, &workers);
    cuzk_doctor_check_devices(doctor, &workers);
    cuzk_doctor_check_host(doctor);
    const cuzk_selection named = *selection;
    cuzk_doctor_check_keys(doctor, &workers, selection, required);
    /* A circuit that is named is sized even without its key, which may not be worth fetching. */
    const cuzk_status status = cuzk_doctor_check_sizes(doctor, required ? &named : selection, required);
    if (status == CUZK_OK && !quick) cuzk_doctor_prove(doctor, &workers, selection);
    cuzk_pool_free(workers.pool);
    return status;
}

static cuzk_status run(cuzk_invocation *call) {
    cuzk_doctor doctor = {.report = call->report, .can_prove = true, .times_the_bus = page_path != NULL};
    cuzk_selection selection;
    const bool json = cuzk_report_is_json(call->report);
    CUZK_TRY(cuzk_selection_read(&selection, call));
    if (page_path) CUZK_TRY(cuzk_doctor_check_page_path(page_path));
    if (json) cuzk_report_list(call->report, "checks");
    if (check_configuration(&doctor)) CUZK_TRY(examine(&doctor, &selection, call->operand_count > 0));
    if (json)
        cuzk_report_close(call->report);
    else
        putchar('\n');
    cuzk_report_count(call->report, "warnings", doctor.counts[CUZK_WARNING]);
    cuzk_report_count(call->report, "problems", doctor.counts[CUZK_PROBLEM]);
    call->answer_is_no = doctor.counts[CUZK_PROBLEM] > 0;
    const cuzk_status status = page_path ? cuzk_doctor_write_page(&doctor, page_path) : CUZK_OK;
    cuzk_client_release(doctor.daemon);
    return status;
}

const cuzk_command cuzk_command_doctor = {
    .name = "doctor",
    .usage = "[CIRCUIT...]",
    .max_operands = CUZK_MANY_OPERANDS,
    .summary = "Check this machine, prove a sample with each key, and say what to fix",
    .details = "It takes the daemon's configuration and options. If the daemon is running, the samples go through it.\n"
               "The exit status is 1 if there is a problem. " CUZK_SELECTION_HELP,
    .example = "cuzk doctor 32g --params /var/tmp/filecoin-proof-parameters",
    .reports = true,
    .options = {options, cuzk_socket_options, cuzk_config_options, cuzk_key_options, cuzk_hardware_options},
    .run = run,
};
