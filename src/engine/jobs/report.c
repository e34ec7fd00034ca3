/* The jobs' part of a snapshot. */
#include "engine/jobs/private.h"

#include <string.h>

static const double RECENT_SECONDS = 30;

static void report_lane(const cuzk_lane_state *lane, cuzk_device_view *view) {
    const cuzk_step *step = &lane->step;
    if (!step->count) return;
    view->proving = true;
    memcpy(view->job_id, cuzk_job_id(step->members[0]->job), sizeof view->job_id);
    view->kind = step->members[0]->job->kind;
    view->partition = step->count == 1 ? (int)step->members[0]->index : -1;
    view->proving_since = lane->started;
}

static void report_job(const cuzk_job *job, cuzk_snapshot *snapshot) {
    const bool running = cuzk_job_has_begun(job);
    cuzk_job_view *view = &snapshot->jobs[snapshot->job_count++];
    *view = job->record->view;
    view->state = running ? "running" : "queued";
    cuzk_kind_view *kind = &snapshot->kinds[cuzk_kind_index(job->kind)];
    kind->pending += !running;
    kind->in_progress += running;
    snapshot->queue_depth += !running;
    snapshot->running_jobs += running;
    snapshot->stalled_jobs += view->stalled;
}

/* They go to the latest view, which is the job's own or its parent's. */
static void report_partitions(const cuzk_job *job, cuzk_snapshot *snapshot) {
    static const cuzk_partition_state states[] = {
        [CUZK_PHASE_PENDING] = CUZK_PARTITION_PENDING,   [CUZK_PHASE_BUILDING] = CUZK_PARTITION_SYNTHESIZING,
        [CUZK_PHASE_BUILT] = CUZK_PARTITION_SYNTH_DONE,  [CUZK_PHASE_QUOTIENT] = CUZK_PARTITION_GPU,
        [CUZK_PHASE_AWAITING_SUMS] = CUZK_PARTITION_GPU, [CUZK_PHASE_SUMS] = CUZK_PARTITION_GPU,
        [CUZK_PHASE_VERIFYING] = CUZK_PARTITION_GPU,     [CUZK_PHASE_DONE] = CUZK_PARTITION_DONE};
    cuzk_job_view *view = &snapshot->jobs[snapshot->job_count - 1];
    view->partitions_done += cuzk_job_count(job, CUZK_PHASE_DONE);
    for (unsigned i = 0; i < job->partition_count; i++) {
        const cuzk_partition *partition = &job->partitions[i];
        view->partitions[partition->index].state = states[partition->phase];
        if (partition->phase == CUZK_PHASE_AWAITING_SUMS) snapshot->devices[partition->device].queued_partitions++;
    }
    snapshot->synthesis_active += cuzk_job_count(job, CUZK_PHASE_BUILDING);
    snapshot->awaiting_device += cuzk_job_count(job, CUZK_PHASE_BUILT);
    snapshot->on_device += cuzk_job_count_among(job, CUZK_PHASES_ON_DEVICE);
    snapshot->verifying += cuzk_job_count(job, CUZK_PHASE_VERIFYING);
    if (job->phase == CUZK_JOB_ADMITTED) snapshot->witnesses_held += job->partition_count;
}

size_t cuzk_jobs_report_size(const cuzk_engine *engine) {
    size_t count = CUZK_RECENT_JOBS;
    for (const cuzk_job *job = engine->jobs->queue; job; job = job->next)
        count++;
    return count;
}

void cuzk_jobs_report(const cuzk_engine *engine, cuzk_snapshot *snapshot, double now) {
    const struct cuzk_jobs *jobs = engine->jobs;
    const cuzk_pacer_load load = cuzk_witnesses_load(engine);
    snapshot->pacer_interval_seconds = load.target ? cuzk_pacer_interval(&jobs->pacer, &load) : 0;
    for (unsigned i = 0; i < engine->device_count; i++) {
        report_lane(&jobs->lanes[i][CUZK_LANE_MAIN], &snapshot->devices[i]);
        report_lane(&jobs->lanes[i][CUZK_LANE_URGENT], &snapshot->devices[i]);
    }
    for (const cuzk_job *job = jobs->queue; job; job = job->next) {
        if (cuzk_job_is_requested(job)) report_job(job, snapshot);
        if (!job->warm_up_for) report_partitions(job, snapshot);
    }
    for (const cuzk_record *record = jobs->records; record; record = record->older)
        if (++snapshot->stored_results <= CUZK_RECENT_JOBS && now - record->view.life.end < RECENT_SECONDS)
            snapshot->jobs[snapshot->job_count++] = record->view;
}
