/* A job's first stage: its request becomes a claim. */
#include "engine/jobs/private.h"

#include <stdlib.h>

enum { MAX_POST_DECODES = 4 };

static void take_claim(cuzk_engine *engine, cuzk_job *job, cuzk_circuit_id id) {
    const cuzk_circuit_info *info = cuzk_circuit_describe(id);
    cuzk_job_set_phase(engine, job, CUZK_JOB_DECODED);
    job->circuit = cuzk_circuit_index(id);
    const unsigned partitions = job->record->view.partition_count = engine->workload->partitions(job->claim);
    job->wants_aggregate = engine->workload->wants_aggregate(job->claim);
    job->partition_count = partitions > info->partitions || job->wants_aggregate ? 0 : partitions;
    job->record->proof_bytes = (size_t)partitions * CUZK_PROOF_BYTES;
    if (!(job->record->proof = malloc(job->record->proof_bytes))) cuzk_job_end(engine, job, CUZK_OUT_OF_MEMORY());
    job->record->result.circuit = job->record->view.circuit = info->name;
    if (!job->warm_up_for)
        cuzk_budget_adjust(&engine->budget, CUZK_USE_REQUESTS, &job->charged_bytes,
                           job->message_bytes + engine->workload->bytes(job->claim));
}

static void decode_task(cuzk_engine *engine, void *subject) {
    cuzk_job *job = subject;
    const cuzk_workload *workload = engine->workload;
    const cuzk_workers workers = cuzk_job_workers(engine, job, 0);
    cuzk_unlock(engine);
    cuzk_claim *claim = NULL;
    cuzk_status status = job->warm_up_for
                             ? workload->sample(&workers, &claim, cuzk_circuit_at(job->warm_up_for->circuit))
                             : workload->decode(&workers, &claim, &job->submission.request);
    cuzk_lock(engine);
    if (status == CUZK_OK) {
        job->claim = claim;
        take_claim(engine, job, workload->circuit(claim));
        cuzk_keys_count_use(engine, job->circuit);
    } else {
        cuzk_job_end(engine, job, status);
    }
    cuzk_interval *time = &job->record->view.decode;
    time->end = cuzk_engine_now(engine);
    job->record->result.stage_seconds[CUZK_STAGE_DECODE] = time->end - time->start;
    cuzk_job_trace(engine, job, CUZK_STAGE_DECODE, -1, -1, *time);
    cuzk_job_task_ends(engine, job);
}

/* Sealing, WindowPoSt and WinningPoSt each have decoders of their own. */
static unsigned class_of(const cuzk_job *job) {
    return cuzk_is_sealing(job->kind) ? 0 : cuzk_kind_index(job->kind);
}

/* With the pipeline off, not even the decoding of a sealing job overlaps the proving of those before it. */
static bool has_turn(const cuzk_engine *engine, const cuzk_job *job) {
    if (engine->settings.pipeline || !cuzk_is_sealing(job->kind)) return true;
    unsigned ahead = 0;
    for (const cuzk_job *other = engine->jobs->queue; other != job; other = other->next)
        ahead += cuzk_is_sealing(other->kind) && !other->parent && !other->key_is_stalled;
    return ahead < cuzk_policy_window(&engine->settings, job->kind, 1, engine->device_count);
}

void cuzk_advance_decoding(cuzk_engine *engine) {
    unsigned running[CUZK_KINDS] = {0};
    for (const cuzk_job *job = engine->jobs->queue; job; job = job->next)
        running[class_of(job)] += job->phase == CUZK_JOB_DECODING && job->tasks;
    for (cuzk_job *job = engine->jobs->queue; job; job = job->next) {
        const unsigned limit = cuzk_is_sealing(job->kind) ? engine->settings.max_parallel_decodes : MAX_POST_DECODES;
        if (job->phase != CUZK_JOB_NEW || job->ended || running[class_of(job)] >= limit || !has_turn(engine, job))
            continue;
        running[class_of(job)]++;
        cuzk_job_set_phase(engine, job, CUZK_JOB_DECODING);
        job->record->view.decode.start = cuzk_engine_now(engine);
        cuzk_job_task_begins(engine, job);
        cuzk_task_post(&engine->tasks, &job->task, decode_task, job);
    }
}
