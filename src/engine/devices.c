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

cuzk_mask cuzk_usable_devices(const cuzk_engine *engine) {
    cuzk_mask by_state[CUZK_DEVICE_STATES] = {0};
    for (unsigned i = 0; i < engine->device_count; i++)
        by_state[engine->devices[i].state] |= CUZK_MASK(i);
    return by_state[CUZK_DEVICE_OK] ? by_state[CUZK_DEVICE_OK] : by_state[CUZK_DEVICE_SET_ASIDE];
}

static void lose(cuzk_engine_device *device) {
    cuzk_log(CUZK_LOG_ERROR, NULL, "device %u is lost until a restart, so the prover drains: %s", device->index,
             cuzk_error_message());
    device->cause = strdup(cuzk_error_message());
    set_state(device, CUZK_DEVICE_LOST);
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
    device->busy_since = now;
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

cuzk_status cuzk_device_poll_unlocking(cuzk_engine_device *device) {
    uint64_t used = 0, free_bytes = 0;
    cuzk_unlock(device->engine);
    const cuzk_status status = device->backend->ops->memory(device->backend, &used, &free_bytes);
    cuzk_lock(device->engine);
    if (status == CUZK_ERR_DEVICE_LOST) cuzk_device_failed(device, status);
    if (status != CUZK_OK) return status;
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

void cuzk_device_keep_up(cuzk_engine_device *device, double now) {
    const uint64_t at = ++device->sample_count % CUZK_LOAD_SAMPLES;
    device->samples[at].time = now;
    device->samples[at].busy_seconds = cuzk_device_busy_seconds(device, now);
    if (device->polling || device->state == CUZK_DEVICE_LOST || device->engine->life == CUZK_LIFE_STOPPED) return;
    device->polling = true;
    cuzk_task_post(&device->engine->tasks, &device->poll_task, poll_task, device);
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
                               .health = names[device->state],
                               .busy_seconds = cuzk_device_busy_seconds(device, now),
                               .partitions_proved = device->partitions_proved,
                               .failures = device->failures};
    memcpy(view->name, backend->name, sizeof view->name);
    memcpy(view->uuid, backend->uuid, sizeof view->uuid);
    const uint64_t oldest = (device->sample_count + 1) % CUZK_LOAD_SAMPLES;
    const double busy = view->busy_seconds - device->samples[oldest].busy_seconds;
    view->load = fmin(busy / (now - device->samples[oldest].time), 1);
}
