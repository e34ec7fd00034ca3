#include "cli/prover.h"

#include "base/clock.h"
#include "cli/kit/bar.h"
#include "cli/kit/files.h"
#include "cli/remote.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

cuzk_status cuzk_prover_start(cuzk_prover *prover, const cuzk_config *config) {
    *prover = (cuzk_prover){0};
    cuzk_engine_settings settings = cuzk_config_engine(config);
    memset(settings.preload, 0, sizeof settings.preload);
    settings.preload_winning = settings.watch_keys = false;
    CUZK_TRY(cuzk_devices_open(&prover->devices, &config->devices));
    return cuzk_engine_new(&prover->engine, &settings, &prover->devices, NULL);
}

void cuzk_prover_close(cuzk_prover *prover) {
    cuzk_bar_follow(NULL, NULL);
    cuzk_engine_free(prover->engine);
    cuzk_devices_close(&prover->devices);
    *prover = (cuzk_prover){0};
}

static bool is_length_of_a_proof(size_t length) {
    for (size_t partitions = 1; partitions <= CUZK_MAX_CLAIM_PARTITIONS; partitions++)
        if (length == partitions * CUZK_PROOF_BYTES || length == cuzk_snarkpack_bytes(partitions)) return true;
    return false;
}

static cuzk_status take_proof(cuzk_outcome *outcome, const uint8_t *proof, size_t length) {
    if (length > sizeof outcome->proof || !is_length_of_a_proof(length))
        return CUZK_FAIL(CUZK_ERR_INTERNAL, "the answer is no proof: it has %zu bytes", length);
    memcpy(outcome->proof, proof, length);
    outcome->proof_bytes = length;
    return CUZK_OK;
}

static cuzk_status prove_here(cuzk_engine *engine, cuzk_outcome *outcome, const cuzk_request *request) {
    const cuzk_result *result = NULL;
    cuzk_status status = cuzk_engine_prove(engine, &result, request);
    if (status == CUZK_OK) {
        const double *stages = result->stage_seconds;
        memcpy(outcome->timings.stage_seconds, stages, sizeof result->stage_seconds);
        outcome->timings.device_seconds = stages[CUZK_STAGE_QUOTIENT] + stages[CUZK_STAGE_SUMS];
        outcome->circuit = result->circuit;
        outcome->bus_bytes = result->bus_bytes;
        outcome->disk_bytes = result->disk_bytes;
        status = take_proof(outcome, result->proof, result->proof_bytes);
    }
    cuzk_result_release(result);
    return status;
}

static cuzk_status take_answer(cuzk_outcome *outcome, const Cuzk__V1__AwaitProofResponse *answer) {
    if (answer->status != CUZK__V1__AWAIT_PROOF_RESPONSE__STATUS__COMPLETED) {
        const ProtobufCEnumValue *name =
            protobuf_c_enum_descriptor_get_value(&cuzk__v1__await_proof_response__status__descriptor, answer->status);
        return CUZK_FAIL(CUZK_ERR_INPUT, "the daemon answered %s: %s", name ? name->name : "UNKNOWN",
                         answer->error_message);
    }
    outcome->timings.stage_seconds[CUZK_STAGE_QUEUE] = (double)answer->queue_wait_ms / 1000;
    outcome->timings.stage_seconds[CUZK_STAGE_KEY] = (double)answer->srs_load_ms / 1000;
    outcome->timings.stage_seconds[CUZK_STAGE_WITNESS] = (double)answer->synthesis_ms / 1000;
    outcome->timings.device_seconds = (double)answer->gpu_compute_ms / 1000;
    return take_proof(outcome, answer->proof.data, answer->proof.len);
}

static cuzk_status prove_there(const char *address, cuzk_outcome *outcome, const cuzk_request *request) {
    cuzk_client *client = NULL;
    Cuzk__V1__AwaitProofResponse *answer = NULL;
    CUZK_TRY(cuzk_remote_client(&client, address, CUZK_NO_DEADLINE));
    cuzk_status status = cuzk_client_prove(client, &answer, request);
    if (status == CUZK_OK) status = take_answer(outcome, answer);
    cuzk_client_release(answer);
    cuzk_client_free(client);
    return status;
}

cuzk_status cuzk_prover_prove(const cuzk_prover *prover, cuzk_outcome *outcome, const cuzk_request *request) {
    const double start = cuzk_now();
    memset(outcome, 0, offsetof(cuzk_outcome, proof)); /* a long load never touches most of that room */
    const cuzk_status status =
        prover->engine ? prove_here(prover->engine, outcome, request) : prove_there(prover->address, outcome, request);
    outcome->timings.seconds = cuzk_now() - start;
    return status;
}

/* In jobs. A partition on the device counts as a half, and one whose witness is ready as a tenth. */
static double work_under_way(void *engine) {
    static const double shares[] = {[CUZK_PARTITION_SYNTH_DONE] = 0.1,
                                    [CUZK_PARTITION_GPU] = 0.5,
                                    [CUZK_PARTITION_DONE] = 1,
                                    [CUZK_PARTITION_FAILED] = 1};
    cuzk_snapshot *snapshot = NULL;
    double jobs = 0;
    if (cuzk_engine_snapshot(engine, &snapshot) != CUZK_OK) return 0;
    for (const cuzk_job_view *job = snapshot->jobs; job < snapshot->jobs + snapshot->job_count; job++)
        for (unsigned i = 0; job->life.end < 0 && i < job->partition_count; i++)
            jobs += shares[job->partitions[i].state] / job->partition_count;
    free(snapshot);
    return jobs;
}

void cuzk_prover_show_progress(cuzk_prover *prover) {
    if (prover->engine) cuzk_bar_follow(work_under_way, prover->engine);
}

/* The engine gives a key out only as a file. */
cuzk_status cuzk_prover_vk(const cuzk_prover *prover, cuzk_vk **vk, cuzk_circuit_id circuit) {
    const char *temporary = getenv("TMPDIR");
    cuzk_path folder, path = {""};
    CUZK_TRY(cuzk_path_format(&folder, "%s/cuzk-XXXXXX", temporary && *temporary ? temporary : "/tmp"));
    if (!mkdtemp(folder.text)) return CUZK_FAIL(CUZK_ERR_IO, "cannot make %s: %s", folder.text, strerror(errno));
    const cuzk_workers workers = {.pool = cuzk_engine_pool(prover->engine)};
    cuzk_status status = cuzk_path_format(&path, "%s/vk", folder.text);
    if (status == CUZK_OK) status = cuzk_engine_save_vk(prover->engine, circuit, path.text);
    if (status == CUZK_OK) status = cuzk_vk_read(&workers, vk, path.text);
    unlink(path.text);
    rmdir(folder.text);
    return status;
}

void cuzk_prover_report_stages(const cuzk_prover *prover, cuzk_report *report, const cuzk_timings *total,
                               uint64_t proofs) {
    cuzk_report_object(report, "stage_seconds");
    for (cuzk_stage stage = 0; stage < CUZK_STAGES; stage++)
        if (cuzk_stage_is_told(stage, !prover->engine))
            cuzk_report_real(report, cuzk_stage_name(stage), total->stage_seconds[stage] / (double)proofs);
    if (!prover->engine) cuzk_report_real(report, "device", total->device_seconds / (double)proofs);
    cuzk_report_close(report);
}
