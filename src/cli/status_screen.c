#include "cli/status_screen.h"

#include "base/log.h"
#include "base/units.h"
#include "cli/kit/columns.h"

#include <inttypes.h>

typedef struct {
    char text[32];
} age_text;

static age_text format_age(double seconds) {
    age_text age;
    if (seconds < 120)
        snprintf(age.text, sizeof age.text, "%.0f s", seconds);
    else if (seconds < 2 * 3600)
        snprintf(age.text, sizeof age.text, "%.0f min", seconds / 60);
    else if (seconds < 2 * 86400)
        snprintf(age.text, sizeof age.text, "%.0f h", seconds / 3600);
    else
        snprintf(age.text, sizeof age.text, "%.0f days", seconds / 86400);
    return age;
}

static void print_state(const cuzk_daemon_answers *answers) {
    const Cuzk__V1__GetStatusResponse *status = answers->status;
    fputs("cuzk ", stdout);
    cuzk_write_escaped(stdout, answers->summary->version, false);
    fputs(" is ", stdout);
    cuzk_write_escaped(stdout, answers->readiness->state, false);
    printf(". In %s it has completed %" PRIu64 " and failed %" PRIu64 ".\n",
           format_age((double)status->uptime_seconds).text, status->total_proofs_completed,
           status->total_proofs_failed);
    for (size_t i = 0; i < answers->readiness->n_faults; i++) {
        fputs("Fault: ", stdout);
        cuzk_write_escaped(stdout, answers->readiness->faults[i]->message, false);
        putchar('\n');
    }
}

static cuzk_status print_section(cuzk_columns *table, const char *if_empty) {
    putchar('\n');
    if (table->cell_count || table->out_of_memory) return cuzk_columns_print(table);
    puts(if_empty);
    return CUZK_OK;
}

static cuzk_status print_devices(const Cuzk__Watch__V1__GetSummaryResponse *summary) {
    cuzk_columns table = {.headings = (const char *[]){"DEVICE", "NAME", "HEALTH", "LOAD", "VRAM", NULL}};
    for (size_t i = 0; i < summary->n_devices; i++) {
        const Cuzk__Watch__V1__Device *device = summary->devices[i];
        cuzk_columns_add(&table, "%zu", i);
        cuzk_columns_add(&table, "%s", device->name);
        cuzk_columns_add(&table, "%s", device->health);
        cuzk_columns_add(&table, "%.0f%%", 100 * device->load);
        if (device->vram_total_bytes)
            cuzk_columns_add(&table, "%s of %s", cuzk_format_size(device->vram_used_bytes).text,
                             cuzk_format_size(device->vram_total_bytes).text);
        else
            cuzk_columns_add(&table, "-");
    }
    return print_section(&table, "There is no device.");
}

static cuzk_status print_keys(const Cuzk__V1__GetStatusResponse *status) {
    cuzk_columns table = {.headings = (const char *[]){"KEY", "TIER", "SIZE", "JOBS", NULL}};
    for (size_t i = 0; i < status->n_loaded_srs; i++) {
        const Cuzk__V1__SRSStatus *key = status->loaded_srs[i];
        cuzk_columns_add(&table, "%s", key->circuit_id);
        cuzk_columns_add(&table, "%s", cuzk_tier_name_of(key));
        cuzk_columns_add(&table, "%s", cuzk_format_size(key->size_bytes).text);
        cuzk_columns_add(&table, "%u", key->ref_count);
    }
    return print_section(&table, "No key is installed or loaded.");
}

static cuzk_status print_jobs(const Cuzk__Watch__V1__GetSummaryResponse *summary) {
    cuzk_columns table = {.headings = (const char *[]){"KIND", "STATE", "AGE", "PARTITIONS", "JOB", NULL}};
    for (size_t i = 0; i < summary->n_jobs; i++) {
        const Cuzk__Watch__V1__Job *job = summary->jobs[i];
        cuzk_columns_add(&table, "%s", job->proof_kind);
        cuzk_columns_add(&table, "%s", job->state);
        cuzk_columns_add(&table, "%s", format_age(job->age_seconds).text);
        cuzk_columns_add(&table, "%u of %u", job->partitions_done, job->partitions);
        cuzk_columns_add(&table, "%s", job->job_id);
    }
    CUZK_TRY(print_section(&table, "No job is running or queued."));
    if (summary->unlisted_jobs) printf("and %u more\n", summary->unlisted_jobs);
    return CUZK_OK;
}

static cuzk_status print_failures(const Cuzk__Watch__V1__GetSummaryResponse *summary) {
    cuzk_columns table = {.headings = (const char *[]){"FAILED", "KIND", "JOB", "CAUSE", NULL}};
    for (size_t i = 0; i < summary->n_failures; i++) {
        const Cuzk__Watch__V1__Failure *failure = summary->failures[i];
        cuzk_columns_add(&table, "%s ago", format_age(failure->age_seconds).text);
        cuzk_columns_add(&table, "%s", failure->proof_kind);
        cuzk_columns_add(&table, "%s", failure->job_id);
        cuzk_columns_add(&table, "%s", failure->message);
    }
    CUZK_TRY(print_section(&table, "No job has failed or been lost."));
    if (summary->n_failures) puts("cuzk jobs --failed has them all.");
    return CUZK_OK;
}

cuzk_status cuzk_status_screen_print(const cuzk_daemon_answers *answers) {
    print_state(answers);
    CUZK_TRY(print_devices(answers->summary));
    CUZK_TRY(print_keys(answers->status));
    CUZK_TRY(print_jobs(answers->summary));
    return print_failures(answers->summary);
}
