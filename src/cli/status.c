#include "cli/kit/command.h"
#include "cli/remote.h"
#include "engine/snapshot.h"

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
        const unsigned tier = (unsigned)key->tier;
        cuzk_report_object(report, NULL);
        cuzk_report_text(report, "circuit_id", key->circuit_id);
        cuzk_report_text(report, "tier", tier <= CUZK_TIER_COLD ? cuzk_tier_name((cuzk_tier)tier) : "unknown");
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

static cuzk_status run(cuzk_invocation *call) {
    cuzk_client *client = NULL;
    Cuzk__V1__GetStatusResponse *answer = NULL;
    Cuzk__Watch__V1__GetReadinessResponse *readiness = NULL;
    CUZK_TRY(cuzk_remote_client(&client, NULL, CUZK_QUICK_CALL_SECONDS));
    cuzk_status status = cuzk_client_status(client, &answer);
    if (status == CUZK_OK) status = cuzk_client_readiness(client, &readiness);
    if (readiness) report_readiness(call->report, readiness);
    if (status == CUZK_OK) report_status(call->report, answer);
    cuzk_client_release(readiness);
    cuzk_client_release(answer);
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
    .options = {cuzk_remote_options},
    .run = run,
};
