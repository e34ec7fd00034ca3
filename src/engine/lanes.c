/* Keeps each device's lanes at work, one step at a time. */
#include "engine/core.h"

static bool is_working(const cuzk_station *station, cuzk_lane lane) {
    return station->lanes[lane].step.count > 0;
}

static bool is_busy(const cuzk_station *station) {
    return is_working(station, CUZK_LANE_MAIN) || is_working(station, CUZK_LANE_URGENT);
}

double cuzk_station_busy_seconds(const cuzk_station *station, double now) {
    return station->busy_seconds + (is_busy(station) ? now - station->busy_since : 0);
}

static void count_busy_time(cuzk_station *station, double now) {
    station->busy_seconds = cuzk_station_busy_seconds(station, now);
    station->busy_since = now;
}

static cuzk_slot *slot_of(const cuzk_lane_state *lane) {
    return &lane->station->engine->entries[lane->step.members[0]->job->circuit].slots[lane->station->index];
}

double cuzk_lanes_yield(cuzk_station *station) {
    if (!is_working(station, CUZK_LANE_URGENT)) return 0;
    const double start = cuzk_engine_now(station->engine);
    while (is_working(station, CUZK_LANE_URGENT))
        cuzk_wait_for_change(station->engine);
    return cuzk_engine_now(station->engine) - start;
}

/* A running step's members do not change, so this needs no lock. */
static bool is_unwanted(void *context) {
    const cuzk_step *step = &((const cuzk_lane_state *)context)->step;
    for (unsigned i = 0; i < step->count; i++)
        if (!step->members[i]->job->ended) return false;
    return true;
}

static cuzk_status checkpoint(void *context) {
    cuzk_lane_state *lane = context;
    cuzk_engine *engine = lane->station->engine;
    cuzk_lock(engine);
    const double held = lane == &lane->station->lanes[CUZK_LANE_MAIN] ? cuzk_lanes_yield(lane->station) : 0;
    lane->held_seconds += held;
    engine->history.preemptions += held > 0;
    for (unsigned i = 0; i < lane->step.count; i++)
        lane->step.members[i]->job->progress = cuzk_engine_now(engine);
    cuzk_unlock(engine);
    return is_unwanted(lane) ? CUZK_FAIL(CUZK_ERR_CANCELLED, "cancelled") : CUZK_OK;
}

/* Runs with no lock. */
static cuzk_status compute(cuzk_lane_state *lane, cuzk_device_key *key) {
    const cuzk_step *step = &lane->step;
    const cuzk_device *device = lane->station->device;
    cuzk_partition *first = step->members[0];
    /* What a GPU asks of the CPU is little, and it waits for it. */
    const bool in_line = device->backend == CUZK_BACKEND_CPU || first->job->rank < CUZK_RANK_SERVICE;
    const cuzk_run run = {.workers = {.pool = lane->station->engine->pool,
                                      .rank = in_line ? first->job->rank : CUZK_RANK_SERVICE,
                                      .cancelled = is_unwanted,
                                      .context = lane},
                          .checkpoint = checkpoint,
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
                           (int)lane->station->index, time);
        cuzk_job_errand_ends(engine, job);
    }
}

static void take_results(cuzk_engine *engine, const cuzk_step *step) {
    engine->history.batches += is_shared(step);
    engine->last_pass += step->stage == CUZK_STAGE_SUMS;
    for (unsigned i = 0; i < step->count; i++) {
        cuzk_partition *partition = step->members[i];
        partition->phase = CUZK_PHASE_AWAITING_SUMS;
        if (step->stage == CUZK_STAGE_QUOTIENT || partition->job->ended) continue;
        partition->pass = engine->last_pass;
        if (cuzk_is_sealing(partition->job->kind))
            cuzk_pacer_served(&engine->pacer, cuzk_partition_view_of(partition)->device_seconds);
        cuzk_checking_start(engine, partition);
    }
}

/* An error in a shared pass cannot be laid on one job, so each tries again by itself. */
static void take_failure(cuzk_station *station, const cuzk_step *step, cuzk_status status) {
    if (status != CUZK_ERR_CANCELLED) {
        cuzk_error_prefix("device %u (%s)", station->index, station->device->name);
        cuzk_device_failed(station, status);
    }
    for (unsigned i = 0; i < step->count; i++) {
        cuzk_partition *partition = step->members[i];
        partition->phase = CUZK_PHASE_AWAITING_SUMS;
        if (is_shared(step))
            partition->job->shares_no_pass = true;
        else
            cuzk_job_end(partition->job, status);
    }
}

static void run_step(cuzk_engine *engine, void *subject) {
    cuzk_lane_state *lane = subject;
    cuzk_slot *slot = slot_of(lane);
    cuzk_device_key *key = slot->key;
    cuzk_unlock(engine);
    const cuzk_status status = compute(lane, key);
    cuzk_lock(engine);
    const double now = cuzk_engine_now(engine);
    count_busy_time(lane->station, now);
    count_step(engine, lane, (cuzk_interval){lane->started, now});
    slot->running = false;
    slot->entry->last_used = now;
    if (status == CUZK_OK)
        take_results(engine, &lane->step);
    else
        take_failure(lane->station, &lane->step, status);
    lane->step.count = 0;
}

static void start_step(cuzk_engine *engine, cuzk_lane_state *lane, const cuzk_step *step, double now) {
    count_busy_time(lane->station, now);
    lane->step = *step;
    lane->started = now;
    lane->held_seconds = 0;
    slot_of(lane)->running = true;
    for (unsigned i = 0; i < step->count; i++) {
        cuzk_partition *partition = step->members[i];
        cuzk_partition_begin(engine, partition, step->stage == CUZK_STAGE_SUMS ? CUZK_PHASE_SUMS : CUZK_PHASE_QUOTIENT,
                             step->stage);
        partition->device = lane->station->index;
        partition->key_generation = engine->history.key_loads;
        cuzk_partition_view_of(partition)->device = (int)partition->device;
    }
    cuzk_crew_post(&engine->crew, &lane->errand, run_step, lane);
}

/* A quotient made with a key that is going, or on a lost device, is made again. */
static void recall_orphans(cuzk_engine *engine) {
    for (cuzk_job *job = engine->queue; job; job = job->next) {
        for (unsigned i = 0; i < job->partition_count; i++) {
            cuzk_partition *partition = &job->partitions[i];
            if (partition->phase != CUZK_PHASE_AWAITING_SUMS) continue;
            if (engine->entries[job->circuit].slots[partition->device].stale ||
                engine->stations[partition->device].health == CUZK_HEALTH_LOST)
                partition->phase = CUZK_PHASE_BUILT;
        }
    }
}

static void offer_lane(cuzk_engine *engine, cuzk_station *station, cuzk_lane lane, const cuzk_mask *capable) {
    /* The main lane would only stop at its first checkpoint while the urgent one works. */
    if (station->health == CUZK_HEALTH_LOST || is_working(station, lane) || is_working(station, CUZK_LANE_URGENT))
        return;
    cuzk_idle_lane idle = {
        .device = station->index,
        .lane = lane,
        .takes_new = cuzk_usable_devices(engine) & cuzk_mask_of(station->index),
        .capable = capable,
        .max_batch_size = engine->settings.max_batch_size,
        .max_batch_wait = engine->state < CUZK_ENGINE_DRAINING ? engine->settings.max_batch_wait_seconds : 0,
    };
    for (unsigned circuit = 0; circuit < CUZK_CIRCUITS; circuit++) {
        const cuzk_slot *slot = &engine->entries[circuit].slots[station->index];
        if (slot->state == CUZK_SLOT_READY && !slot->stale) idle.ready_circuits |= cuzk_mask_of(circuit);
    }
    const double now = cuzk_engine_now(engine);
    const cuzk_step step = cuzk_policy_step(engine->queue, &idle, now);
    if (step.count)
        start_step(engine, &station->lanes[lane], &step, now);
    else
        cuzk_engine_wake_at(engine, step.ask_again);
}

/* Idle before busy, then the one that has worked least. */
static cuzk_station *least_loaded(cuzk_engine *engine, cuzk_mask among) {
    cuzk_station *best = NULL;
    for (unsigned i = 0; i < engine->station_count; i++) {
        cuzk_station *station = &engine->stations[i];
        if (!(among & cuzk_mask_of(i))) continue;
        if (!best || is_busy(station) < is_busy(best) ||
            (is_busy(station) == is_busy(best) && station->busy_seconds < best->busy_seconds))
            best = station;
    }
    return best;
}

void cuzk_advance_lanes(cuzk_engine *engine) {
    recall_orphans(engine);
    cuzk_mask capable[CUZK_CIRCUITS];
    for (unsigned circuit = 0; circuit < CUZK_CIRCUITS; circuit++)
        capable[circuit] = cuzk_keys_capable(engine, &engine->entries[circuit]);
    static const cuzk_lane order[] = {CUZK_LANE_URGENT, CUZK_LANE_MAIN};
    for (unsigned i = 0; i < CUZK_LANES; i++) {
        cuzk_mask left = ~(cuzk_mask)0;
        for (cuzk_station *station; (station = least_loaded(engine, left)); left &= ~cuzk_mask_of(station->index))
            offer_lane(engine, station, order[i], capable);
    }
}
