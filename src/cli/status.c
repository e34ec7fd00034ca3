#include "cli/kit/command.h"
#include "cli/remote.h"
#include "cli/status_screen.h"

#include <stdio.h>
#include <unistd.h>

enum { WATCH_SECONDS = 2 };

static bool watch;

static const cuzk_option options[] = {
    {"watch", 'w', NULL, cuzk_read_flag, &watch, "on a terminal, redraw every two seconds until Ctrl-C"},
    {0},
};

static void report_readiness(cuzk_report *report, const Cuzk__Watch__V1__GetReadinessResponse *readiness) {
    cuzk_report_text(report, "state", readiness->state);
    if (!readiness->n_faults && !cuzk_report_is_json(report)) return;
    cuzk_report_list(report, "faults");
    for (size_t i = 0; i < readiness->n_faults; i++) {
        cuzk_report_object(report, NULL);
        cuzk_report_text(report, "cause", readiness->faults[i]->cause);
        cuzk_report_text(report, "subject", readiness->faults[i]->subject);
        cuzk_report_text(report, "message", readiness->faults[i]->message);
        cuzk_report_close(report);
    }
    cuzk_report_close(report);
}

static void report_gpus(cuzk_report *report, const Cuzk__V1__GetStatusResponse *status) {
    cuzk_report_list(report, "gpus");
    for (size_t i = 0; i < status->n_gpus; i++) {
        const Cuzk__V1__GPUStatus *gpu = status->gpus[i];
        cuzk_report_object(report, NULL);
        cuzk_report_count(report, "ordinal", gpu->ordinal);
        cuzk_report_text(report, "name", gpu->name);
        cuzk_report_bytes(report, "vram_total_bytes", gpu->vram_total_bytes);
        cuzk_report_bytes(report, "vram_free_bytes", gpu->vram_free_bytes);
        if (*gpu->current_job_id || cuzk_report_is_json(report)) {
            cuzk_report_text(report, "current_job_id", gpu->current_job_id);
            cuzk_report_text(report, "current_proof_kind", gpu->current_proof_kind);
        }
        cuzk_report_close(report);
    }
    cuzk_report_close(report);
}

static void report_keys(cuzk_report *report, const Cuzk__V1__GetStatusResponse *status) {
    cuzk_report_list(report, "loaded_srs");
    for (size_t i = 0; i < status->n_loaded_srs; i++) {
        const Cuzk__V1__SRSStatus *key = status->loaded_srs[i];
        cuzk_report_object(report, NULL);
        cuzk_report_text(report, "circuit_id", key->circuit_id);
        cuzk_report_text(report, "tier", cuzk_tier_name_of(key));
        cuzk_report_bytes(report, "size_bytes", key->size_bytes);
        cuzk_report_count(report, "ref_count", key->ref_count);
        cuzk_report_close(report);
    }
    cuzk_report_close(report);
}

static void report_queues(cuzk_report *report, const Cuzk__V1__GetStatusResponse *status) {
    cuzk_report_list(report, "queues");
    for (size_t i = 0; i < status->n_queues; i++) {
        cuzk_report_object(report, NULL);
        cuzk_report_text(report, "proof_kind", status->queues[i]->proof_kind);
        cuzk_report_count(report, "pending", status->queues[i]->pending);
        cuzk_report_count(report, "in_progress", status->queues[i]->in_progress);
        cuzk_report_close(report);
    }
    cuzk_report_close(report);
}

static void report_status(cuzk_report *report, const Cuzk__V1__GetStatusResponse *status) {
    cuzk_report_count(report, "uptime_seconds", status->uptime_seconds);
    cuzk_report_count(report, "total_proofs_completed", status->total_proofs_completed);
    cuzk_report_count(report, "total_proofs_failed", status->total_proofs_failed);
    cuzk_report_bytes(report, "pinned_memory_bytes", status->pinned_memory_bytes);
    cuzk_report_bytes(report, "pinned_memory_limit_bytes", status->pinned_memory_limit_bytes);
    report_gpus(report, status);
    report_keys(report, status);
    report_queues(report, status);
}

static cuzk_status ask(cuzk_client *client, cuzk_daemon_answers *answers, bool with_summary) {
    CUZK_TRY(cuzk_client_status(client, &answers->status));
    CUZK_TRY(cuzk_client_readiness(client, &answers->readiness));
    return with_summary && answers->readiness ? cuzk_client_summary(client, &answers->summary) : CUZK_OK;
}

static cuzk_status show(cuzk_report *report, cuzk_client *client) {
    cuzk_daemon_answers answers = {0};
    cuzk_status status = ask(client, &answers, cuzk_report_is_for_a_person(report));
    if (watch) fputs("\033[H\033[J", stdout); /* clears the screen */
    if (status == CUZK_OK && answers.summary) {
        status = cuzk_status_screen_print(&answers);
    } else if (status == CUZK_OK) {
        if (answers.readiness) report_readiness(report, answers.readiness);
        report_status(report, answers.status);
    }
    cuzk_client_release(answers.status);
    cuzk_client_release(answers.readiness);
    cuzk_client_release(answers.summary);
    return status;
}

/* It outlasts a restart of the daemon, but not its terminal. */
static cuzk_status keep_showing(cuzk_report *report, cuzk_client *client) {
    for (;; sleep(WATCH_SECONDS)) {
        const cuzk_status status = show(report, client);
        if (fflush(stdout) != 0 || !cuzk_report_is_for_a_person(report)) return status;
        if (status != CUZK_OK) cuzk_print_error(cuzk_error_message());
    }
}

static cuzk_status run(cuzk_invocation *call) {
    if (watch && !cuzk_report_is_for_a_person(call->report))
        return CUZK_FAIL(CUZK_ERR_INPUT, "--watch needs a terminal, and does not go with --json");
    cuzk_client *client = NULL;
    CUZK_TRY(cuzk_remote_client(&client, NULL, CUZK_QUICK_CALL_SECONDS));
    const cuzk_status status = (watch ? keep_showing : show)(call->report, client);
    cuzk_client_free(client);
    return status;
}

const cuzk_command cuzk_command_status = {
    .name = "status",
    .usage = "",
    .summary = "Show whether a daemon is ready, and its devices, keys and queues",
    .details = CUZK_REMOTE_DEFAULT_HELP,
    .example = "cuzk status --addr 127.0.0.1:9820",
    .reports = true,
    .options = {options, cuzk_remote_options},
    .run = run,
};
