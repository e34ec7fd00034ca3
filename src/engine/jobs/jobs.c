/* The jobs as a whole: their start and end, their upkeep, and what the keys may know of them. */
#include "base/log.h"
#include "engine/jobs/private.h"

#include <math.h>
#include <stdlib.h>

static cuzk_demand demand(const cuzk_engine *engine, unsigned circuit) {
    return cuzk_policy_demand(engine->jobs->queue, circuit);
}

static bool may_free_memory(const cuzk_engine *engine, uint64_t rank) {
    for (const cuzk_job *job = engine->jobs->queue; job; job = job->next) {
        const bool goes_on = job->phase == CUZK_JOB_ADMITTED && job->obstacle != CUZK_OBSTACLE_MEMORY;
        if (job->ended || job->rank < rank || (job->rank > rank && goes_on)) return true;
    }
    return false;
}

static void fail_jobs_of(cuzk_engine *engine, unsigned circuit, cuzk_status status) {
    for (cuzk_job *job = engine->jobs->queue; job; job = job->next)
        if (cuzk_job_is_decoded(job) && job->circuit == circuit) cuzk_job_end(engine, job, status);
}

const cuzk_keys_client cuzk_jobs_as_keys_client = {.demand = demand,
                                                   .may_free_memory = may_free_memory,
                                                   .load_failed = cuzk_key_calls_note_failure,
                                                   .unavailable = fail_jobs_of};

/* WinningPoSt's circuits come last in the numbering, and go first. */
static cuzk_status order_preloads(cuzk_engine *engine) {
    const cuzk_engine_settings *settings = &engine->settings;
    for (unsigned i = CUZK_CIRCUITS; i--;) {
        const bool winning = cuzk_circuit_at(i).kind == CUZK_KIND_WINNING_POST && cuzk_keys_is_installed(engine, i);
        if (settings->preload[i] || (settings->preload_winning && winning))
            CUZK_TRY(cuzk_key_calls_add(engine, i, false, NULL, NULL));
    }
    return CUZK_OK;
}

cuzk_status cuzk_jobs_new(cuzk_engine *engine) {
    struct cuzk_jobs *jobs = engine->jobs = calloc(1, sizeof *jobs);
    if (!jobs) return CUZK_OUT_OF_MEMORY();
    for (unsigned i = 0; i < engine->device_count; i++)
        for (cuzk_lane lane = 0; lane < CUZK_LANES; lane++)
            jobs->lanes[i][lane] = (cuzk_lane_state){.device = &engine->devices[i], .lane = lane};
    return order_preloads(engine);
}

void cuzk_jobs_free(cuzk_engine *engine) {
    if (!engine->jobs) return;
    engine->settings.result_ttl_seconds = -1;
    cuzk_records_expire(engine);
    free(engine->jobs);
    engine->jobs = NULL;
}

static void watch_job(cuzk_engine *engine, cuzk_job *job, double now) {
    const bool waits_for_key = job->obstacle == CUZK_OBSTACLE_KEY;
    const double quiet = now - fmax(job->progress, waits_for_key ? cuzk_keys_progress(engine, job->circuit) : 0);
    const bool stalled = (job->tasks || waits_for_key) && quiet > engine->settings.watchdog_seconds;
    if (stalled && !job->record->view.stalled)
        cuzk_log(CUZK_LOG_ERROR, cuzk_job_id(job), "no progress for %.0f s", quiet);
    job->record->view.stalled = stalled;
}

void cuzk_jobs_keep_up(cuzk_engine *engine, double now) {
    for (cuzk_job *job = engine->jobs->queue; job; job = job->next)
        watch_job(engine, job, now);
    cuzk_records_expire(engine);
}

void cuzk_jobs_end_all(cuzk_engine *engine, cuzk_status status) {
    for (cuzk_job *job = engine->jobs->queue; job; job = job->next)
        cuzk_job_end(engine, job, status);
}

bool cuzk_jobs_are_preloading(const cuzk_engine *engine) {
    for (const cuzk_key_call *call = engine->jobs->key_calls; call; call = call->next)
        if (!call->done) return true;
    return false;
}

bool cuzk_jobs_are_sealing(const cuzk_engine *engine) {
    for (const cuzk_job *job = engine->jobs->queue; job; job = job->next)
        if (cuzk_is_sealing(job->kind)) return true;
    return false;
}

bool cuzk_jobs_are_all_answered(const cuzk_engine *engine) {
    return !engine->jobs->queue && !engine->jobs->key_calls && !engine->jobs->delivering;
}
