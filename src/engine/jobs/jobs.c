/* The jobs as a whole: their start and end, their upkeep, and what the keys may know of them. */
#include "base/log.h"
#include "engine/jobs/private.h"

#include <math.h>
#include <stdlib.h>

static cuzk_demand demand(const cuzk_engine *engine, unsigned circuit) {
    return cuzk_policy_demand(engine->jobs->queue, circuit);
}

static void fail_jobs_of(cuzk_engine *engine, unsigned circuit, cuzk_status status) {
    for (cuzk_job *job = engine->jobs->queue; job; job = job->next)
        if (cuzk_job_is_decoded(job) && job->circuit == circuit) cuzk_job_end(engine, job, status);
}

static cuzk_status preload(cuzk_engine *engine, unsigned circuit) {
    return cuzk_key_calls_add(engine, circuit, false, NULL, NULL);
}

const cuzk_keys_client cuzk_jobs_as_keys_client = {.demand = demand,

                                                   .preload = preload,
                                                   .load_failed = cuzk_key_calls_note_failure,
                                                   .unavailable = fail_jobs_of};

cuzk_status cuzk_jobs_new(cuzk_engine *engine) {
    struct cuzk_jobs *jobs = engine->jobs = calloc(1, sizeof *jobs);
    if (!jobs) return CUZK_OUT_OF_MEMORY();
    for (unsigned i = 0; i < engine->device_count; i++)
        for (cuzk_lane lane = 0; lane < CUZK_LANES; lane++)
            jobs->lanes[i][lane] = (cuzk_lane_state){.device = &engine->devices[i], .lane = lane};
    return CUZK_OK;
}

void cuzk_jobs_free(cuzk_engine *engine) {
    if (!engine->jobs) return;
    engine->settings.result_ttl_seconds = -1;
    cuzk_records_expire(engine);
    free(engine->jobs);
    engine->jobs = NULL;
}

/* Fails if every device that could prove the job has hung. */
static cuzk_status check_devices(const cuzk_engine *engine, const cuzk_job *job) {
    const cuzk_mask usable = cuzk_usable_devices(engine);
    const cuzk_engine_device *hung = NULL;
    for (unsigned i = 0; i < engine->device_count; i++) {
        if (!cuzk_mask_has(usable, i)) continue;
        if (!cuzk_mask_has(engine->devices[i].hung_lanes, cuzk_lane_of(job->kind))) return CUZK_OK;
        hung = &engine->devices[i];
    }
    if (!hung) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_DEVICE, "device %u (%s) has hung, and no other works", hung->index, hung->backend->name);
}

static void watch_job(cuzk_engine *engine, cuzk_job *job) {
    const bool waits_for_key = job->key_waiters > 0;
    const double key_progress = waits_for_key ? cuzk_keys_progress(engine, job->circuit) : 0;
    const double silence = cuzk_silence_since(engine, fmax(job->progress, key_progress));
    const bool stalled = (job->tasks || waits_for_key) && silence > engine->settings.watchdog_seconds;
    if (stalled && !job->record->view.stalled)
        cuzk_log(CUZK_LOG_ERROR, cuzk_job_id(job), "no progress for %.0f s", silence);
    job->record->view.stalled = stalled;

    cuzk_status status = check_devices(engine, job);
    if (status == CUZK_OK && waits_for_key) status = cuzk_keys_check_reading(engine, job->circuit);
    if (status == CUZK_OK) status = cuzk_aggregating_check_reading(engine, job);
    if (status != CUZK_OK) cuzk_job_end(engine, job, status);
}

void cuzk_jobs_keep_up(cuzk_engine *engine) {
    for (cuzk_job *job = engine->jobs->queue; job; job = job->next)
        if (!job->parent) watch_job(engine, job);
    cuzk_records_expire(engine);
}

void cuzk_jobs_end_all(cuzk_engine *engine, cuzk_status status) {
    for (cuzk_job *job = engine->jobs->queue; job; job = job->next)
        cuzk_job_end(engine, job, status);
}

bool cuzk_jobs_are_sealing(const cuzk_engine *engine) {
    for (const cuzk_job *job = engine->jobs->queue; job; job = job->next)
        if (cuzk_is_sealing(job->kind)) return true;
    return false;
}

bool cuzk_jobs_are_all_answered(const cuzk_engine *engine) {
    return !engine->jobs->queue && !engine->jobs->key_calls && !engine->jobs->delivering;
}
