/* Keeps each device's lanes at work, one step at a time. */
#include "engine/jobs/private.h"

#include <math.h>

/* A running step's members do not change, so this needs no lock. */
static bool is_unwanted_unlocked(void *context) {
    const cuzk_step *step = &((const cuzk_lane_state *)context)->step;
    for (unsigned i = 0; i < step->count; i++)
        if (!step->members[i]->job->ended) return false;
    return true;
}

static cuzk_status checkpoint_unlocked(void *context) {
    cuzk_lane_state *lane = context;
    cuzk_engine *engine = lane->device->engine;
    cuzk_lock(engine);
    const double held = lane->lane == CUZK_LANE_MAIN ? cuzk_device_yield_unlocking(lane->device) : 0;
    lane->held_seconds += held;
    engine->history.preemptions += held > 0;
    for (unsigned i = 0; i < lane->step.count; i++)
        lane->step.members[i]->job->progress = cuzk_engine_now(engine);
    cuzk_unlock(engine);
    return is_unwanted_unlocked(lane) ? CUZK_FAIL(CUZK_ERR_CANCELLED, "cancelled") : CUZK_OK;
}

static cuzk_status compute_unlocked(cuzk_lane_state *lane) {
    cuzk_device_key *key = lane->key;
    const cuzk_step *step = &lane->step;
    const cuzk_device *device = lane->device->backend;
    cuzk_partition *first = step->members[0];
    /* What a GPU asks of the CPU is little, and it waits for it. */
    const bool in_line = device->backend == CUZK_BACKEND_CPU || first->job->rank < CUZK_RANK_SERVICE;
    const cuzk_run run = {.workers = {.pool = lane->device->engine->pool,
                                      .rank = in_line ? first->job->rank : CUZK_RANK_SERVICE,
                                      .cancelled = is_unwanted_unlocked,
                                      .context = lane},
                          .checkpoint = checkpoint_unlocked,
                          .context = lane};
    if (step->stage == CUZK_STAGE_QUOTIENT)
        return device->ops->quotient_sum(key, &run, &first->quotient, &first->witness);

    cuzk_witness witnesses[CUZK_MAX_BATCH];
    cuzk_witness_sums sums[CUZK_MAX_BATCH];
    for (unsigned i = 0; i < step->count; i++)
        witnesses[i] = step->members[i]->witness;
    CUZK_TRY(device->ops->witness_sums(key, &run, sums, witnesses, step->count));
    for (unsigned i = 0; i < step->count; i++)
        step->members[i]->sums = sums[i];
    return CUZK_OK;
}

static bool is_shared(const cuzk_step *step) {
    return step->members[0]->job != step->members[step->count - 1]->job;
}

/* Gives each member its share of the step's time. A job's members are next to each other. */
static void count_step(cuzk_engine *engine, cuzk_lane_state *lane, cuzk_interval time) {
    const cuzk_step *step = &lane->step;
    const double share = (time.end - time.start - lane->held_seconds) / step->count;
    for (unsigned i = 0; i < step->count; i++) {
        const cuzk_partition *partition = step->members[i];
        cuzk_job *job = partition->job;
        cuzk_partition_view *view = cuzk_partition_view_of(partition);
        view->stages[step->stage].end = time.end;
        view->device_seconds = share + (step->stage == CUZK_STAGE_SUMS ? view->device_seconds : 0);
        job->record->result.stage_seconds[step->stage] += share;
        if (i == 0 || step->members[i - 1]->job != job)
            cuzk_job_trace(engine, job, step->stage, step->count == 1 ? (int)partition->index : -1,
                           (int)lane->device->index, time);
        cuzk_job_task_ends(engine, job);
    }
}

static void take_results(cuzk_engine *engine, const cuzk_step *step) {
    engine->history.batches += is_shared(step);
    engine->jobs->last_pass += step->stage == CUZK_STAGE_SUMS;
    for (unsigned i = 0; i < step->count; i++) {
        cuzk_partition *partition = step->members[i];
        if (step->stage == CUZK_STAGE_QUOTIENT || partition->job->ended) {
            cuzk_partition_set_phase(engine, partition, CUZK_PHASE_AWAITING_SUMS);
            continue;
        }
        partition->pass = engine->jobs->last_pass;
        if (cuzk_is_sealing(partition->job->kind))
            cuzk_pacer_served(&engine->jobs->pacer, cuzk_partition_view_of(partition)->device_seconds);
        cuzk_checking_start(engine, partition);
    }
}

/* An error in a shared pass cannot be laid on one job, so each tries again by itself. */
static void take_failure(cuzk_engine_device *device, const cuzk_step *step, cuzk_status status) {
    cuzk_engine *engine = device->engine;
    if (status != CUZK_ERR_CANCELLED) {
        cuzk_error_prefix("device %u (%s)", device->index, device->backend->name);
        cuzk_device_failed(device, status);
    }
    for (unsigned i = 0; i < step->count; i++) {
        cuzk_partition *partition = step->members[i];
        cuzk_partition_set_phase(engine, partition, CUZK_PHASE_AWAITING_SUMS);
        if (is_shared(step))
            partition->job->shares_no_pass = true;
        else
            cuzk_job_end(engine, partition->job, status);
    }
}

static void step_task(cuzk_engine *engine, void *subject) {
    cuzk_lane_state *lane = subject;
    cuzk_unlock(engine);
    const cuzk_status status = compute_unlocked(lane);
    cuzk_lock(engine);
    cuzk_device_set_working(lane->device, lane->lane, false);
    cuzk_keys_give_back(engine, lane->circuit, lane->device->index);
    count_step(engine, lane, (cuzk_interval){lane->started, cuzk_engine_now(engine)});
    if (status == CUZK_OK)
        take_results(engine, &lane->step);
    else
        take_failure(lane->device, &lane->step, status);
    lane->step.count = 0;
}

static void start_step(cuzk_engine *engine, cuzk_lane_state *lane, const cuzk_step *step, double now) {
    cuzk_device_set_working(lane->device, lane->lane, true);
    lane->step = *step;
    lane->started = now;
    lane->held_seconds = 0;
    lane->circuit = step->members[0]->job->circuit;
    lane->key = cuzk_keys_borrow(engine, lane->circuit, lane->device->index);
    for (unsigned i = 0; i < step->count; i++) {
        cuzk_partition *partition = step->members[i];
        cuzk_partition_begin(engine, partition, step->stage == CUZK_STAGE_SUMS ? CUZK_PHASE_SUMS : CUZK_PHASE_QUOTIENT,
                             step->stage);
        partition->device = lane->device->index;
        partition->key_generation = cuzk_keys_generation(engine);
        cuzk_partition_view_of(partition)->device = (int)partition->device;
    }
    cuzk_task_post(&engine->tasks, &lane->task, step_task, lane);
}

/* A quotient made with a key that is going, or on a lost device, is made again. */
static void recall_orphans(cuzk_engine *engine) {
    for (cuzk_job *job = engine->jobs->queue; job; job = job->next) {
        for (unsigned i = 0; i < job->partition_count; i++) {
            cuzk_partition *partition = &job->partitions[i];
            if (partition->phase != CUZK_PHASE_AWAITING_SUMS) continue;
            if (cuzk_mask_has(cuzk_keys_stale(engine, job->circuit), partition->device) ||
                engine->devices[partition->device].state == CUZK_DEVICE_LOST)
                cuzk_partition_set_phase(engine, partition, CUZK_PHASE_BUILT);
        }
    }
}

cuzk_step cuzk_lane_next_step(const cuzk_lane_state *lane, double now) {
    const cuzk_engine_device *device = lane->device;
    const cuzk_engine *engine = device->engine;
    /* The main lane would only stop at its first checkpoint while the urgent one works. */
    if (device->state == CUZK_DEVICE_LOST || device->working[lane->lane] || device->working[CUZK_LANE_URGENT])
        return (cuzk_step){.ask_again = INFINITY};
    cuzk_mask capable[CUZK_CIRCUITS];
    cuzk_idle_lane idle = {
        .device = device->index,
        .lane = lane->lane,
        .takes_new = cuzk_mask_has(cuzk_usable_devices(engine), device->index),
        .capable = capable,
        .max_batch_size = engine->settings.max_batch_size,
        .max_batch_wait = cuzk_engine_takes(engine, CUZK_KIND_POREP) ? engine->settings.max_batch_wait_seconds : 0,
    };
    for (unsigned circuit = 0; circuit < CUZK_CIRCUITS; circuit++) {
        capable[circuit] = cuzk_keys_capable(engine, circuit);
        if (cuzk_mask_has(cuzk_keys_ready(engine, circuit), device->index)) idle.ready_circuits |= CUZK_MASK(circuit);
    }
    return cuzk_policy_step(engine->jobs->queue, &idle, now);
}

static void find_work(cuzk_engine *engine, cuzk_lane_state *lane) {
    const double now = cuzk_engine_now(engine);
    const cuzk_step step = cuzk_lane_next_step(lane, now);
    if (step.count)
        start_step(engine, lane, &step, now);
    else
        cuzk_engine_wake_at(engine, step.ask_again);
}

/* Idle before busy, then the one that has worked least. */
static cuzk_engine_device *least_loaded(cuzk_engine *engine, cuzk_mask among) {
    cuzk_engine_device *best = NULL;
    for (unsigned i = 0; i < engine->device_count; i++) {
        cuzk_engine_device *device = &engine->devices[i];
        if (!(among & CUZK_MASK(i))) continue;
        const bool busy = cuzk_device_is_busy(device);
        if (!best || (busy == cuzk_device_is_busy(best) ? device->busy_seconds < best->busy_seconds : !busy))
            best = device;
    }
    return best;
}

void cuzk_advance_lanes(cuzk_engine *engine) {
    recall_orphans(engine);
    static const cuzk_lane order[] = {CUZK_LANE_URGENT, CUZK_LANE_MAIN};
    for (unsigned i = 0; i < CUZK_LANES; i++) {
        cuzk_mask left = CUZK_MASK_ALL;
        for (cuzk_engine_device *device; (device = least_loaded(engine, left)); left &= ~CUZK_MASK(device->index))
            find_work(engine, &engine->jobs->lanes[device->index][order[i]]);
    }
}
