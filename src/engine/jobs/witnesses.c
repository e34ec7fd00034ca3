/* Starts the witnesses of admitted jobs, in order, as the cap and the pacer allow. */
#include "base/numbers.h"
#include "engine/jobs/private.h"

static void build_task(cuzk_engine *engine, void *subject) {
    cuzk_partition *partition = subject;
    cuzk_job *job = partition->job;
    const cuzk_circuit *circuit = cuzk_keys_circuit(engine, job->circuit);
    const cuzk_workers workers = cuzk_job_workers(engine, job, partition->index);
    cuzk_unlock(engine);
    const cuzk_status status =
        engine->workload->witness(&workers, &partition->witness, circuit, job->claim, partition->index);
    cuzk_lock(engine);
    cuzk_partition_view_of(partition)->witness_seconds = cuzk_partition_finish(engine, partition, CUZK_STAGE_WITNESS);
    cuzk_partition_set_phase(engine, partition, CUZK_PHASE_BUILT);
    if (status != CUZK_OK) cuzk_job_end(engine, job, status);
}

cuzk_pacer_load cuzk_witnesses_load(const cuzk_engine *engine) {
    const unsigned devices = (unsigned)cuzk_max(cuzk_mask_count(cuzk_usable_devices(engine)), 1);
    cuzk_pacer_load load = {.target = engine->settings.max_gpu_queue_depth * devices, .devices = devices};
    for (const cuzk_job *job = engine->jobs->queue; job; job = job->next) {
        if (job->ended || !cuzk_is_sealing(job->kind)) continue;
        const unsigned built = cuzk_job_count(job, CUZK_PHASE_BUILT);
        load.building += cuzk_job_count(job, CUZK_PHASE_BUILDING);
        load.waiting += built;
        if (cuzk_job_is_built(job) && job->obstacle == CUZK_OBSTACLE_NONE) load.ready += built;
    }
    return load;
}

static bool pacer_allows(cuzk_engine *engine, const cuzk_job *job) {
    if (!engine->settings.max_gpu_queue_depth || !cuzk_is_sealing(job->kind)) return true;
    const cuzk_pacer_load load = cuzk_witnesses_load(engine);
    const double now = cuzk_engine_now(engine), due = cuzk_pacer_ask(&engine->jobs->pacer, &load, now);
    if (due > now) cuzk_engine_wake_at(engine, due);
    return due <= now;
}

void cuzk_advance_witnesses(cuzk_engine *engine) {
    unsigned building = 0;
    for (const cuzk_job *job = engine->jobs->queue; job; job = job->next)
        if (cuzk_lane_of(job->kind) == CUZK_LANE_MAIN) building += cuzk_job_count(job, CUZK_PHASE_BUILDING);
    for (cuzk_job *job = engine->jobs->queue; job; job = job->next) {
        if (job->ended || job->phase != CUZK_JOB_ADMITTED) continue;
        const bool capped = cuzk_lane_of(job->kind) == CUZK_LANE_MAIN;
        if (!job->block_is_pinned && capped) return;
        for (unsigned i = 0; job->block_is_pinned && i < job->partition_count; i++) {
            cuzk_partition *partition = &job->partitions[i];
            if (partition->phase != CUZK_PHASE_PENDING) continue;
            if (capped && building >= engine->settings.max_parallel_synthesis) return;
            if (!pacer_allows(engine, job)) break;
            building += capped;
            engine->history.synthesis_peak = (unsigned)cuzk_max(engine->history.synthesis_peak, building);
            cuzk_partition_begin(engine, partition, CUZK_PHASE_BUILDING, CUZK_STAGE_WITNESS);
            cuzk_task_post(&engine->tasks, &partition->task, build_task, partition);
        }
    }
}
