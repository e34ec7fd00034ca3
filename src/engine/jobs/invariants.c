/* What must be true of the jobs after every advance. */
#include "engine/jobs/private.h"

static const cuzk_mask IN_A_STEP = CUZK_MASK(CUZK_PHASE_QUOTIENT) | CUZK_MASK(CUZK_PHASE_SUMS);
static const cuzk_mask ON_THE_CPU = CUZK_MASK(CUZK_PHASE_BUILDING) | CUZK_MASK(CUZK_PHASE_VERIFYING);

static void check_counts(const cuzk_engine *engine) {
    const struct cuzk_jobs *jobs = engine->jobs;
    uint64_t request_bytes = jobs->reserved_bytes;
    unsigned in_steps = 0, in_lanes = 0;
    for (const cuzk_job *job = jobs->queue; job; job = job->next) {
        request_bytes += job->charged_bytes;
        in_steps += cuzk_job_count_among(job, IN_A_STEP);
        CUZK_INVARIANT(!job->next || job->rank < job->next->rank);
        CUZK_INVARIANT(!job->subjobs || (job->next && job->next->parent == job));
        CUZK_INVARIANT(!job->parent || job->ended || !job->parent->ended);
        CUZK_INVARIANT(job->tasks >= cuzk_job_count_among(job, IN_A_STEP | ON_THE_CPU));
        CUZK_INVARIANT(job->block_is_pinned || cuzk_job_count(job, CUZK_PHASE_PENDING) == job->partition_count);
    }
    for (unsigned i = 0; i < engine->device_count; i++)
        for (unsigned lane = 0; lane < CUZK_LANES; lane++)
            in_lanes += jobs->lanes[i][lane].step.count;
    CUZK_INVARIANT(in_steps == in_lanes);
    CUZK_INVARIANT(engine->budget.used[CUZK_USE_REQUESTS] == request_bytes);
}

/* Of the jobs that wait for one thing, each waits for a reason that it names or for another job that is at work. */
static void check_no_job_waits_in_vain(const cuzk_engine *engine) {
    const struct cuzk_jobs *jobs = engine->jobs;
    const bool paced = engine->settings.max_gpu_queue_depth > 0;
    unsigned building = 0, admitted = 0;
    for (const cuzk_job *job = jobs->queue; job; job = job->next) {
        building +=
            cuzk_job_count(job, CUZK_PHASE_BUILDING) + (job->phase == CUZK_JOB_ADMITTED && !job->block_is_pinned);
        admitted += job->phase == CUZK_JOB_ADMITTED;
        CUZK_INVARIANT(!cuzk_job_is_due(job) || jobs->delivering);
    }
    for (const cuzk_job *job = jobs->queue; job; job = job->next) {
        if (job->ended) continue;
        const bool alone = job == jobs->queue && !job->next;
        if (alone) CUZK_INVARIANT(job->phase != CUZK_JOB_NEW);
        if (job == jobs->queue && job->phase == CUZK_JOB_DECODED)
            CUZK_INVARIANT(job->obstacle != CUZK_OBSTACLE_NONE || admitted);
        if (job->block_is_pinned && cuzk_job_count(job, CUZK_PHASE_PENDING)) CUZK_INVARIANT(building || paced);
        CUZK_INVARIANT(!job->partition_count || cuzk_job_count(job, CUZK_PHASE_DONE) < job->partition_count);
    }
}

void cuzk_jobs_check_invariants(cuzk_engine *engine, double advanced_at) {
    check_counts(engine);
    check_no_job_waits_in_vain(engine);
    for (unsigned i = 0; i < engine->device_count; i++)
        for (unsigned lane = 0; lane < CUZK_LANES; lane++)
            CUZK_INVARIANT(cuzk_lane_next_step(&engine->jobs->lanes[i][lane], advanced_at).count == 0);
}
