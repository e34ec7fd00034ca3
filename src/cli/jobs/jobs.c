/* What became of a daemon's jobs, from the daemon or, if it is down, from its folder. */
#include "base/clock.h"
#include "base/units.h"
#include "cli/jobs/show.h"
#include "cli/kit/command.h"
#include "cli/kit/settings.h"
#include "cli/remote.h"
#include "server/documents.h"

#include <stdlib.h>
#include <string.h>

#define PACKAGES_STATE_DIR "/var/lib/cuzk"

enum { SCREEN_LIMIT = 100, DAY_SECONDS = 86400 };

static cuzk_job_query query;
static const char *kind_name = "", *state_dir;
static cuzk_number limit;

static cuzk_status read_kind(void *target, const char *text) {
    kind_name = text;
    return cuzk_job_query_set_kind(target, text);
}

/* A time of day alone is the latest such. */
static bool read_local_time(double *seconds_ago, const char *text) {
    static const char *const forms[] = {"%F %T", "%F %R", "%FT%T", "%FT%R", "%F", "%T", "%R", NULL};
    const time_t now = (time_t)cuzk_wall_time();
    for (const char *const *form = forms; *form; form++) {
        struct tm local;
        localtime_r(&now, &local);
        local.tm_hour = local.tm_min = local.tm_sec = 0;
        const char *rest = strptime(text, *form, &local);
        if (!rest || *rest) continue;
        local.tm_isdst = -1;
        *seconds_ago = cuzk_wall_time() - (double)mktime(&local);
        if (*seconds_ago < 0 && !strchr(*form, 'F')) *seconds_ago += DAY_SECONDS;
        return true;
    }
    return false;
}

/* journalctl's "-2h" is taken too. */
static cuzk_status read_since(void *target, const char *text) {
    double *seconds = target;
    if (!read_local_time(seconds, text) && cuzk_parse_duration(seconds, text + (*text == '-')) != CUZK_OK)
        return CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is not like 12h, 22:00 or \"2026-01-31 22:00\"", text);
    return *seconds > 0 ? CUZK_OK : CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is not in the past", text);
}

static const cuzk_option options[] = {
    {"kind", 0, "KIND", read_kind, &query, "porep, snap, wpost or winning; or post or sealing for two of them"},
    {"failed", 0, NULL, cuzk_read_flag, &query.failed, "only those that failed or were lost, each in full"},
    {"since", 0, "TIME", read_since, &query.within_seconds, "such as 12h, 22:00 or \"2026-01-31 22:00\""},
    {"limit", 'n', "N", cuzk_read_number, &limit, "only the latest N; 0 for all [100 on a terminal, else all]"},
    {"state-dir", 0, "DIR", cuzk_read_text, (void *)&state_dir, "read the journal in this folder, and ask no daemon"},
    {0},
};

static cuzk_status list_folder(cuzk_report *report, const char *folder) {
    cuzk_sources sources = {.query = query};
    char *document = NULL;
    CUZK_TRY(cuzk_journal_read(&sources.journal, folder));
    cuzk_status status = cuzk_document_text(&document, cuzk_document_jobs, &sources);
    if (status == CUZK_OK) status = cuzk_jobs_show(report, document, query.failed);
    free(document);
    cuzk_journal_close(sources.journal);
    return status;
}

static cuzk_status ask_daemon(cuzk_report *report, const char *address) {
    Cuzk__Watch__V1__ListJobsRequest request = CUZK__WATCH__V1__LIST_JOBS_REQUEST__INIT;
    request.kind = (char *)kind_name;
    request.failed = query.failed;
    request.within_seconds = query.within_seconds;
    request.limit = query.limit;
    cuzk_client *client = NULL;
    Cuzk__Watch__V1__ListJobsResponse *answer = NULL;
    CUZK_TRY(cuzk_remote_client(&client, address, CUZK_QUICK_CALL_SECONDS));
    cuzk_status status = cuzk_client_jobs(client, &answer, &request);
    if (status == CUZK_OK && !answer) status = CUZK_FAIL(CUZK_ERR_INPUT, "that daemon keeps no journal of jobs");
    if (status == CUZK_OK) status = cuzk_jobs_show(report, answer->json, query.failed);
    cuzk_client_release(answer);
    cuzk_client_free(client);
    return status;
}

static cuzk_status list_this_machines(cuzk_report *report) {
    cuzk_config *config = NULL;
    CUZK_TRY(cuzk_settings_for_daemon(&config));
    const cuzk_address_text address = cuzk_address_format(&config->listen);
    const bool is_named = cuzk_settings_file_is_named() || cuzk_setting_given("daemon.listen");
    const cuzk_status status = ask_daemon(report, is_named ? address.text : NULL);
    if (status != CUZK_ERR_UNAVAILABLE && status != CUZK_ERR_TIMEOUT) return status;
    const char *folder = *config->state_dir ? config->state_dir : PACKAGES_STATE_DIR;
    cuzk_log(CUZK_LOG_WARN, NULL, "%s; reading the journal in %s", cuzk_error_message(), folder);
    return list_folder(report, folder);
}

static cuzk_status run(cuzk_invocation *call) {
    query.limit = limit.given || !cuzk_report_is_for_a_person(call->report) ? limit.value : SCREEN_LIMIT;
    if (state_dir && cuzk_remote_address(NULL))
        return CUZK_FAIL(CUZK_ERR_INPUT, "give --addr or --state-dir, not both");
    if (state_dir) return list_folder(call->report, state_dir);
    return cuzk_remote_address(NULL) ? ask_daemon(call->report, NULL) : list_this_machines(call->report);
}

const cuzk_command cuzk_command_jobs = {
    .name = "jobs",
    .usage = "",
    .summary = "List a daemon's jobs, past and live, with the causes of failures",
    .details = CUZK_REMOTE_DEFAULT_HELP " If that daemon is down, its journal is read\n"
                                        "from daemon.state_dir, or else from " PACKAGES_STATE_DIR ".",
    .example = "cuzk jobs --kind post --failed --since 12h",
    .reports = true,
    .options = {options, cuzk_remote_options, cuzk_config_options},
    .run = run,
};
