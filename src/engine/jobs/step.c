/* One step on a device: its start, its checkpoints, and its end or abandonment. */
#include "engine/jobs/private.h"

#include <math.h>

/* How long an unwanted step has to reach a checkpoint, before its jobs are answered without it. */
static const double GRACE_SECONDS = 1;

static bool is_unwanted_unlocked(void *lane) {
    return ((cuzk_lane_state *)lane)->operation.unwanted;
}

static cuzk_status checkpoint_unlocked(void *context) {
    cuzk_lane_state *lane = context;
    cuzk_engine *engine = lane->device->engine;
    cuzk_lock(engine);
    const double held = cuzk_device_checkpoint_unlocking(lane->device, lane->lane);
    lane->held_seconds += held;
    engine->history.preemptions += held > 0;
    for (unsigned i = 0; i < lane->step.count; i++)
        cuzk_job_owner(lane->step.members[i]->job)->progress = cuzk_engine_now(engine);
    lane->file_heard_at += held;
    const cuzk_status status =
        cuzk_keys_watch_file(engine, lane->circuit, &lane->operation.traffic, &lane->file_heard_at);
    cuzk_unlock(engine);
    return is_unwanted_unlocked(lane) ? CUZK_FAIL(CUZK_ERR_CANCELLED, "cancelled") : status;
}

static cuzk_status compute_unlocked(cuzk_lane_state *lane) {
    cuzk_operation *operation = &lane->operation;
    const cuzk_device *device = lane->device->backend;
    /* What a GPU asks of the CPU is little, and it waits for it. */
    const bool in_line = device->backend == CUZK_BACKEND_CPU || operation->rank < CUZK_RANK_SERVICE;
    const cuzk_run run = {.workers = {.pool = lane->device->engine->pool,
                                      .rank = in_line ? operation->rank : CUZK_RANK_SERVICE,
                                      .cancelled = is_unwanted_unlocked,
                                      .context = lane,
                                      .in_background = in_line && operation->is_sealing},
                          .checkpoint = checkpoint_unlocked,
                          .context = lane,
                          .traffic = &operation->traffic};
    if (cuzk_step_is_combined(operation->stage, operation->count))
        return device->ops->all_sums(operation->key, &run, operation->quotients, operation->sums, operation->witnesses,
                                     operation->count);
    if (operation->stage == CUZK_STAGE_QUOTIENT)
        return device->ops->quotient_sum(operation->key, &run, operation->quotients, operation->witnesses);
    return device->ops->witness_sums(operation->key, &run, operation->sums, operation->witnesses, operation->count);
}

static bool is_shared(const cuzk_step *step) {
    return step->members[0]->job != step->members[step->count - 1]->job;
}

/* Gives each member its share of the step's time. A job's members are next to each other. */
static void count_step(cuzk_engine *engine, cuzk_lane_state *lane, cuzk_interval time) {
    const cuzk_step *step = &lane->step;
    for (unsigned i = 0; i < step->count; i++) {
        const double share = (time.end - time.start - lane->held_seconds) / step->count;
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

/* The members' shares add up to the whole. */
static void count_traffic(cuzk_engine *engine, const cuzk_step *step, const cuzk_traffic *traffic) {
    engine->history.bus_bytes += traffic->bus_bytes;
    engine->history.disk_bytes += traffic->disk_bytes;
    engine->history.scalars += traffic->scalars;
    engine->history.zero_scalars += traffic->zero_scalars;
    for (unsigned i = 0; i < step->count; i++) {
        cuzk_result *result = &step->members[i]->job->record->result;
        result->bus_bytes += (traffic->bus_bytes + i) / step->count;
        result->disk_bytes += (traffic->disk_bytes + i) / step->count;
    }
}

static void take_results(cuzk_engine *engine, const cuzk_step *step, const cuzk_operation *operation) {
    const bool has_sums = step->stage == CUZK_STAGE_SUMS || cuzk_step_is_combined(step->stage, step->count);
    engine->history.batches += is_shared(step);
    engine->jobs->last_pass += has_sums;
    for (unsigned i = 0; i < step->count; i++) {
        cuzk_partition *partition = step->members[i];
        if (step->stage == CUZK_STAGE_QUOTIENT) partition->quotient = operation->quotients[i];
        if (!has_sums || partition->job->ended) {
            cuzk_partition_set_phase(engine, partition, CUZK_PHASE_AWAITING_SUMS);
            continue;
        }
        partition->sums = operation->sums[i];
        partition->pass = engine->jobs->last_pass;
        if (cuzk_is_sealing(partition->job->kind))
            cuzk_pacer_served(&engine->jobs->pacer, cuzk_partition_view_of(partition)->device_seconds);
        cuzk_checking_start(engine, partition);
    }
}

static void undo(cuzk_engine *engine, const cuzk_step *step) {
    for (unsigned i = 0; i < step->count; i++)
        cuzk_partition_set_phase(engine, step->members[i],
                                 step->stage == CUZK_STAGE_SUMS ? CUZK_PHASE_AWAITING_SUMS : CUZK_PHASE_BUILT);
}

/* A step that we stopped, or whose file hung, is taken again later. An error in a shared pass cannot be laid on one
 * job, so each tries again by itself. */
static void take_failure(cuzk_engine_device *device, const cuzk_step *step, cuzk_status status) {
    cuzk_engine *engine = device->engine;
    undo(engine, step);
    if (status == CUZK_ERR_CANCELLED || status == CUZK_ERR_TIMEOUT) return;
    if (status != CUZK_ERR_KEY) cuzk_error_prefix("device %u (%s)", device->index, device->backend->name);
    cuzk_device_failed(device, status);
    for (unsigned i = 0; i < step->count; i++) {
        if (is_shared(step))
            step->members[i]->job->shares_no_pass = true;
        else
            cuzk_job_end(engine, step->members[i]->job, status);
    }
}

static void step_task(cuzk_engine *engine, void *subject) {
    cuzk_lane_state *lane = subject;
    cuzk_unlock(engine);
    cuzk_status status = compute_unlocked(lane);
    cuzk_lock(engine);
    if (status == CUZK_ERR_KEY && cuzk_keys_fall_back(engine, lane->circuit, cuzk_keys_generation(engine)))
        status = CUZK_ERR_CANCELLED;
    cuzk_device_set_working(lane->device, lane->lane, false);
    cuzk_keys_give_back(engine, lane->circuit, lane->device->index, status);
    count_traffic(engine, &lane->step, &lane->operation.traffic);
    for (unsigned i = 0; i < lane->operation.count; i++)
        cuzk_block_release(engine, lane->operation.blocks[i]);
    count_step(engine, lane, (cuzk_interval){lane->started, cuzk_engine_now(engine)});
    if (status != CUZK_OK)
        take_failure(lane->device, &lane->step, status);
    else if (lane->step.count)
        take_results(engine, &lane->step, &lane->operation);
    lane->step.count = 0;
}

/* Takes its partitions away from a step. The lane stays taken until the device returns. */
static void abandon_step(cuzk_engine *engine, cuzk_lane_state *lane, double now) {
    cuzk_step *step = &lane->step;
    lane->operation.unwanted = true;
    count_step(engine, lane, (cuzk_interval){lane->started, now});
    undo(engine, step);
    step->count = 0;
}

void cuzk_step_watch(cuzk_engine *engine, cuzk_lane_state *lane) {
    const cuzk_step *step = &lane->step;
    if (!step->count) return;
    const double now = cuzk_engine_now(engine);
    unsigned ended = 0;
    for (unsigned i = 0; i < step->count; i++)
        ended += step->members[i]->job->ended;
    const bool gives_way = cuzk_step_is_combined(step->stage, step->count) &&
                           cuzk_policy_deadline_waits(engine->jobs->queue, step->members[0]->job);
    if (ended == step->count) lane->abandon_at = fmin(lane->abandon_at, now + GRACE_SECONDS);
    if (ended == step->count || gives_way) lane->operation.unwanted = true;
    if (now >= lane->abandon_at || (lane->device->stalled && (ended || cuzk_device_is_replaced(lane->device))))
        abandon_step(engine, lane, now);
    else
        cuzk_engine_wake_at(engine, lane->abandon_at);
}

void cuzk_step_start(cuzk_engine *engine, cuzk_lane_state *lane, const cuzk_step *step, double now) {
    cuzk_device_set_working(lane->device, lane->lane, true);
    lane->step = *step;
    lane->started = lane->file_heard_at = now;
    lane->held_seconds = 0;
    lane->circuit = step->members[0]->job->circuit;
    lane->abandon_at = INFINITY;
    lane->operation = (cuzk_operation){.stage = step->stage,
                                       .count = step->count,
                                       .rank = step->members[0]->job->rank,
                                       .is_sealing = cuzk_is_sealing(step->members[0]->job->kind),
                                       .key = cuzk_keys_borrow(engine, lane->circuit, lane->device->index)};
    for (unsigned i = 0; i < step->count; i++) {
        cuzk_partition *partition = step->members[i];
        lane->operation.blocks[i] = cuzk_block_share(partition->job->block);
        lane->operation.witnesses[i] = partition->witness;
        cuzk_partition_begin(engine, partition, step->stage == CUZK_STAGE_SUMS ? CUZK_PHASE_SUMS : CUZK_PHASE_QUOTIENT,
                             step->stage);
        partition->device = lane->device->index;
        partition->key_generation = cuzk_keys_generation(engine);
        cuzk_partition_view_of(partition)->device = (int)partition->device;
    }
    cuzk_task_post(&engine->tasks, &lane->task, step_task, lane);
}
