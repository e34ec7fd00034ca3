/* The engine's devices: which are trusted with work, how busy they are, and how much VRAM they have. */
#include "base/log.h"
#include "base/numbers.h"
#include "engine/private.h"

#include <math.h>
#include <string.h>

static void set_state(cuzk_engine_device *device, cuzk_device_state state) {
    CUZK_INVARIANT(device->state != CUZK_DEVICE_LOST);
    device->state = state;
    cuzk_note_change(device->engine);
}

static cuzk_mask devices_that_are(const cuzk_engine *engine, cuzk_device_state state, bool stalled) {
    cuzk_mask devices = 0;
    for (unsigned i = 0; i < engine->device_count; i++)
        if (engine->devices[i].state == state && engine->devices[i].stalled == stalled) devices |= CUZK_MASK(i);
    return devices;
}

static cuzk_mask answering_devices(const cuzk_engine *engine) {
    const cuzk_mask healthy = devices_that_are(engine, CUZK_DEVICE_OK, false);
    return healthy ? healthy : devices_that_are(engine, CUZK_DEVICE_SET_ASIDE, false);
}

cuzk_mask cuzk_usable_devices(const cuzk_engine *engine) {
    const cuzk_mask answering = answering_devices(engine);
    if (answering) return answering;
    return devices_that_are(engine, CUZK_DEVICE_OK, true) | devices_that_are(engine, CUZK_DEVICE_SET_ASIDE, true);
}

bool cuzk_device_is_replaced(const cuzk_engine_device *device) {
    const bool out_of_action = device->stalled || device->state == CUZK_DEVICE_LOST;
    return out_of_action && !cuzk_mask_has(cuzk_usable_devices(device->engine), device->index);
}

/* A device's trouble is the engine's only while no other can do its work. */
static void update_faults(cuzk_engine *engine) {
    const bool none_answers = !answering_devices(engine);
    for (unsigned i = 0; i < engine->device_count; i++) {
        const cuzk_engine_device *device = &engine->devices[i];
        char subject[sizeof engine->health.faults[0].subject];
        snprintf(subject, sizeof subject, "device %u", i);
        if (!none_answers) {
            cuzk_fault_clear(engine, subject);
            continue;
        }
        char *message = cuzk_error_set_aside();
        if (device->state == CUZK_DEVICE_LOST)
            cuzk_error_set("device %u is lost until a restart: %s", i, device->cause ? device->cause : "");
        else
            cuzk_error_set("device %u (%s) is stalled, and no other works: look for Xid errors in dmesg", i,
                           device->backend->name);
        cuzk_fault_set(engine, CUZK_FAULT_DEVICE, subject);
        cuzk_error_restore(message);
    }
}

static void lose(cuzk_engine_device *device) {
    cuzk_log(CUZK_LOG_ERROR, NULL, "device %u is lost until a restart, so the prover drains: %s", device->index,
             cuzk_error_message());
    device->cause = strdup(cuzk_error_message());
    set_state(device, CUZK_DEVICE_LOST);
    update_faults(device->engine);
    cuzk_engine_raise(device->engine, CUZK_EVENT_DEVICE_LOST);
    cuzk_engine_stop_sealing(device->engine);
    if (!cuzk_usable_devices(device->engine)) cuzk_engine_stop_taking_jobs(device->engine);
}

void cuzk_device_failed(cuzk_engine_device *device, cuzk_status status) {
    if (device->state == CUZK_DEVICE_LOST || (status != CUZK_ERR_DEVICE && status != CUZK_ERR_DEVICE_LOST)) return;
    const cuzk_engine_settings *settings = &device->engine->settings;
    device->failures++;
    if (status == CUZK_ERR_DEVICE_LOST) {
        lose(device);
    } else if (++device->strikes >= settings->max_device_failures) {
        if (device->state == CUZK_DEVICE_OK)
            cuzk_log(CUZK_LOG_ERROR, NULL, "device %u (%s) is set aside after %u failures in a row; the last: %s",
                     device->index, device->backend->name, device->strikes, cuzk_error_message());
        set_state(device, CUZK_DEVICE_SET_ASIDE);
        device->set_aside_until = cuzk_engine_now(device->engine) + settings->set_aside_seconds;
    }
}

void cuzk_device_succeeded(cuzk_engine_device *device) {
    device->strikes = 0;
    if (device->state == CUZK_DEVICE_SET_ASIDE && cuzk_mask_has(cuzk_usable_devices(device->engine), device->index))
        set_state(device, CUZK_DEVICE_OK);
}

/* A device that comes back keeps its strikes, so one more failure sets it aside again. */
void cuzk_advance_devices(cuzk_engine *engine) {
    for (unsigned i = 0; i < engine->device_count; i++) {
        cuzk_engine_device *device = &engine->devices[i];
        if (device->state != CUZK_DEVICE_SET_ASIDE || cuzk_engine_now(engine) < device->set_aside_until) continue;
        cuzk_log(CUZK_LOG_INFO, NULL, "device %u gets another chance", i);
        set_state(device, CUZK_DEVICE_OK);
    }
}

bool cuzk_device_is_busy(const cuzk_engine_device *device) {
    return device->working[CUZK_LANE_MAIN] || device->working[CUZK_LANE_URGENT];
}

double cuzk_device_busy_seconds(const cuzk_engine_device *device, double now) {
    return device->busy_seconds + (cuzk_device_is_busy(device) ? now - device->busy_since : 0);
}

void cuzk_device_set_working(cuzk_engine_device *device, cuzk_lane lane, bool working) {
    const double now = cuzk_engine_now(device->engine);
    CUZK_INVARIANT(device->working[lane] != working);
    device->busy_seconds = cuzk_device_busy_seconds(device, now);
    device->busy_since = device->heard_from[lane] = now;
    device->working[lane] = working;
    cuzk_note_change(device->engine);
}

double cuzk_device_yield_unlocking(cuzk_engine_device *device) {
    if (!device->working[CUZK_LANE_URGENT]) return 0;
    const double start = cuzk_engine_now(device->engine);
    while (device->working[CUZK_LANE_URGENT])
        cuzk_wait_unlocking(device->engine);
    return cuzk_engine_now(device->engine) - start;
}

double cuzk_device_checkpoint_unlocking(cuzk_engine_device *device, cuzk_lane lane) {
    device->heard_from[lane] = INFINITY;
    const double held = lane == CUZK_LANE_MAIN ? cuzk_device_yield_unlocking(device) : 0;
    device->heard_from[lane] = cuzk_engine_now(device->engine);
    return held;
}

void cuzk_device_enter(cuzk_engine_device *device, cuzk_device_call *call) {
    *call = (cuzk_device_call){.next = device->calls, .began = cuzk_engine_now(device->engine)};
    device->calls = call;
    device->call_count++;
    cuzk_unlock(device->engine);
}

void cuzk_device_leave(cuzk_engine_device *device, cuzk_device_call *call) {
    cuzk_lock(device->engine);
    cuzk_device_call **link = &device->calls;
    while (*link != call)
        link = &(*link)->next;
    *link = call->next;
}

cuzk_status cuzk_device_poll_unlocking(cuzk_engine_device *device) {
    uint64_t used = 0, free_bytes = 0;
    const uint64_t count_if_alone = device->calls ? 0 : device->call_count + 1;
    cuzk_device_call call;
    cuzk_device_enter(device, &call);
    const cuzk_status status = device->backend->ops->memory(device->backend, &used, &free_bytes);
    cuzk_device_leave(device, &call);
    const bool alone = device->call_count == count_if_alone;
    if (alone) device->measured_at = call.began;
    if (status == CUZK_ERR_DEVICE_LOST) cuzk_device_failed(device, status);
    if (status != CUZK_OK) return status;
    if (alone) device->vram_for_us = used + free_bytes;
    device->vram_used = used;
    device->vram_free = free_bytes;
    device->vram_peak = cuzk_max(device->vram_peak, used);
    return CUZK_OK;
}

/* On a thread of its own, since a hung driver must not stop the timer. */
static void poll_task(cuzk_engine *engine, void *subject) {
    (void)engine;
    cuzk_engine_device *device = subject;
    cuzk_device_poll_unlocking(device);
    device->polling = false;
}

void cuzk_device_poll_soon(cuzk_engine_device *device) {
    if (device->polling || device->state == CUZK_DEVICE_LOST || device->engine->life == CUZK_LIFE_STOPPED) return;
    device->polling = true;
    cuzk_task_post(&device->engine->tasks, &device->poll_task, poll_task, device);
}

/* The CPU is never stalled: when it is silent, it is at more urgent work. */
static void look_for_stall(cuzk_engine_device *device) {
    cuzk_engine *engine = device->engine;
    if (device->backend->backend == CUZK_BACKEND_CPU) return;
    bool stalled = false;
    device->hung_lanes = 0;
    for (cuzk_lane lane = 0; lane < CUZK_LANES; lane++) {
        const double silence = device->working[lane] ? cuzk_silence_since(engine, device->heard_from[lane]) : 0;
        stalled |= silence > engine->settings.stall_seconds;
        /* The main lane waits for the urgent one. */
        if (cuzk_silence_is_hopeless(engine, silence))
            device->hung_lanes |= CUZK_MASK(lane) | CUZK_MASK(CUZK_LANE_MAIN);
    }
    for (const cuzk_device_call *call = device->calls; call; call = call->next)
        if (cuzk_silence_is_hopeless(engine, cuzk_silence_since(engine, call->began)))
            device->hung_lanes = CUZK_MASK_ALL;
    stalled |= device->hung_lanes != 0;
    if (stalled == device->stalled) return;
    device->stalled = stalled;
    cuzk_log(stalled ? CUZK_LOG_ERROR : CUZK_LOG_INFO, NULL, "device %u (%s) %s", device->index, device->backend->name,
             stalled ? "has stopped answering" : "answers again");
    update_faults(engine);
    cuzk_note_change(engine);
}

void cuzk_device_keep_up(cuzk_engine_device *device, double now) {
    look_for_stall(device);
    const uint64_t at = ++device->sample_count % CUZK_LOAD_SAMPLES;
    device->samples[at].time = now;
    device->samples[at].busy_seconds = cuzk_device_busy_seconds(device, now);
    cuzk_device_poll_soon(device);
}

void cuzk_device_report(const cuzk_engine_device *device, cuzk_device_view *view, double now) {
    static const char *const names[] = {
        [CUZK_DEVICE_OK] = "ok", [CUZK_DEVICE_SET_ASIDE] = "set_aside", [CUZK_DEVICE_LOST] = "lost"};
    const cuzk_device *backend = device->backend;
    *view = (cuzk_device_view){.backend = backend->backend,
                               .ordinal = backend->ordinal,
                               .vram_total_bytes = backend->vram_bytes,
                               .vram_used_bytes = device->vram_used,
                               .vram_free_bytes = device->vram_free,
                               .vram_peak_bytes = device->vram_peak,
                               .health = device->stalled && device->state != CUZK_DEVICE_LOST ? "stalled"
                                                                                              : names[device->state],
                               .busy_seconds = cuzk_device_busy_seconds(device, now),
                               .partitions_proved = device->partitions_proved,
                               .failures = device->failures};
    memcpy(view->name, backend->name, sizeof view->name);
    memcpy(view->uuid, backend->uuid, sizeof view->uuid);
    const uint64_t oldest = (device->sample_count + 1) % CUZK_LOAD_SAMPLES;
    const double busy = view->busy_seconds - device->samples[oldest].busy_seconds;
    view->load = fmin(busy / (now - device->samples[oldest].time), 1);
}
