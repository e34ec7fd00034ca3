/* Keeps each device's lanes at work, one step at a time. */
#include "engine/jobs/private.h"

#include <math.h>

/* A quotient made with a key that is going, or on a device that is out of action, is made again. */
static void recall_orphans(cuzk_engine *engine) {
    for (cuzk_job *job = engine->jobs->queue; job; job = job->next) {
        for (unsigned i = 0; i < job->partition_count; i++) {
            cuzk_partition *partition = &job->partitions[i];
            if (partition->phase != CUZK_PHASE_AWAITING_SUMS) continue;
            if (cuzk_mask_has(cuzk_keys_stale(engine, job->circuit), partition->device) ||
                cuzk_device_is_replaced(&engine->devices[partition->device]))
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
    if (!engine->jobs->queue) return (cuzk_step){.ask_again = INFINITY};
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
        if (!cuzk_mask_has(cuzk_keys_ready(engine, circuit), device->index)) continue;
        idle.ready_circuits |= CUZK_MASK(circuit);
        if (device->backend->backend != CUZK_BACKEND_CPU && cuzk_keys_streams_from_file(engine, circuit, device->index))
            idle.streaming_circuits |= CUZK_MASK(circuit);
    }
    return cuzk_policy_step(engine->jobs->queue, &idle, now);
}

static void find_work(cuzk_engine *engine, cuzk_lane_state *lane) {
    const double now = cuzk_engine_now(engine);
    const cuzk_step step = cuzk_lane_next_step(lane, now);
    if (step.count)
        cuzk_step_start(engine, lane, &step, now);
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
    for (unsigned i = 0; i < engine->device_count; i++)
        for (cuzk_lane lane = 0; lane < CUZK_LANES; lane++)
            cuzk_step_watch(engine, &engine->jobs->lanes[i][lane]);
    recall_orphans(engine);
    static const cuzk_lane order[] = {CUZK_LANE_URGENT, CUZK_LANE_MAIN};
    for (unsigned i = 0; i < CUZK_LANES; i++) {
        cuzk_mask left = CUZK_MASK_ALL;
        for (cuzk_engine_device *device; (device = least_loaded(engine, left)); left &= ~CUZK_MASK(device->index))
            find_work(engine, &engine->jobs->lanes[device->index][order[i]]);
    }
}
