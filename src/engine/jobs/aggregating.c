/* The two ends of a job whose proof is an aggregate: it gets the SRS before it is let in, and aggregates on the pool
 * once its partitions are proved. */
#include "engine/jobs/private.h"

#include <stdlib.h>
#include <string.h>

static void read_srs_task(cuzk_engine *engine, void *subject) {
    cuzk_srs_reading *reading = subject;
    const cuzk_srs_source source = cuzk_engine_srs(&engine->settings);
    const cuzk_workers workers = {.pool = engine->pool, .rank = reading->job ? reading->job->rank : CUZK_RANK_PRELOAD};
    cuzk_unlock(engine);
    cuzk_srs *srs = NULL;
    const cuzk_status status = cuzk_srs_load(&workers, &srs, NULL, &source, reading->partitions);
    cuzk_lock(engine);
    if (!reading->job)
        cuzk_srs_free(srs);
    else if (status == CUZK_OK)
        reading->job->srs = srs;
    else
        cuzk_job_end(engine, reading->job, status);
    reading->running = false;
    reading->job = NULL;
    cuzk_note_change(engine);
}

void cuzk_advance_aggregating(cuzk_engine *engine) {
    cuzk_srs_reading *reading = &engine->jobs->srs_reading;
    for (cuzk_job *job = engine->jobs->queue; job && !reading->running; job = job->next) {
        if (!cuzk_job_lacks_srs(job)) continue;
        *reading = (cuzk_srs_reading){.running = true,
                                      .job = job,
                                      .partitions = job->record->view.partition_count,
                                      .began = cuzk_engine_now(engine)};
        cuzk_task_post(&engine->tasks, &reading->task, read_srs_task, reading);
    }
}

cuzk_status cuzk_aggregating_check_reading(const cuzk_engine *engine, const cuzk_job *job) {
    const cuzk_srs_reading *reading = &engine->jobs->srs_reading;
    const double silence = cuzk_silence_since(engine, reading->began);
    if (!cuzk_job_lacks_srs(job) || !reading->running || !cuzk_silence_is_hopeless(engine, silence)) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_KEY, "a read of %s has not ended in %.0f s",
                     cuzk_srs_path_in(engine->settings.params_dir).text, silence);
}

static void aggregate_task(cuzk_engine *engine, void *subject) {
    cuzk_job *job = subject;
    cuzk_record *record = job->record;
    const cuzk_workers workers = cuzk_job_workers(engine, job, 0);
    const cuzk_bytes proofs = {record->proof, record->proof_bytes};
    const size_t length = cuzk_snarkpack_bytes(record->view.partition_count);
    cuzk_interval time = {cuzk_engine_now(engine), -1};
    cuzk_unlock(engine);
    uint8_t *aggregate = malloc(length);
    const cuzk_status status =
        aggregate ? engine->workload->aggregate(&workers, aggregate, job->claim, job->vk, job->srs, proofs)
                  : CUZK_OUT_OF_MEMORY();
    cuzk_lock(engine);
    free(record->proof);
    record->proof = aggregate;
    record->proof_bytes = length;
    time.end = cuzk_engine_now(engine);
    record->result.stage_seconds[CUZK_STAGE_VERIFY] += time.end - time.start;
    cuzk_job_trace(engine, job, CUZK_STAGE_VERIFY, -1, -1, time);
    cuzk_job_end(engine, job, status == CUZK_OK ? status : CUZK_FAIL_WITHIN(status, "aggregating"));
    cuzk_job_task_ends(engine, job);
}

/* It takes a copy of the verifying key, since the key may go once no job of it is admitted. */
void cuzk_aggregating_start(cuzk_engine *engine, cuzk_job *job) {
    const cuzk_vk *vk = cuzk_keys_vk(engine, job->circuit);
    const cuzk_status status = cuzk_vk_new(&job->vk, vk->inputs);
    if (status != CUZK_OK) {
        cuzk_job_end(engine, job, status);
        return;
    }
    memcpy(job->vk, vk, sizeof *vk + vk->inputs * sizeof *vk->input_points);
    cuzk_job_task_begins(engine, job);
    cuzk_task_post(&engine->tasks, &job->task, aggregate_task, job);
}

void cuzk_aggregating_forget(cuzk_engine *engine, cuzk_job *job) {
    if (engine->jobs->srs_reading.job == job) engine->jobs->srs_reading.job = NULL;
    cuzk_srs_free(job->srs);
    cuzk_vk_free(job->vk);
}
