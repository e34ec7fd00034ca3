/* Which devices are trusted with work. */
#include "base/log.h"
#include "base/numbers.h"
#include "engine/core.h"

cuzk_mask cuzk_usable_devices(const cuzk_engine *engine) {
    cuzk_mask by_health[CUZK_HEALTH_LOST + 1] = {0};
    for (unsigned i = 0; i < engine->station_count; i++)
        by_health[engine->stations[i].health] |= cuzk_mask_of(i);
    return by_health[CUZK_HEALTH_OK] ? by_health[CUZK_HEALTH_OK] : by_health[CUZK_HEALTH_SET_ASIDE];
}

static void lose(cuzk_station *station) {
    cuzk_log(CUZK_LOG_ERROR, NULL, "device %u is lost until a restart, so the prover drains: %s", station->index,
             cuzk_error_message());
    station->health = CUZK_HEALTH_LOST;
    station->engine->events_due |= cuzk_mask_of(CUZK_EVENT_DEVICE_LOST);
    cuzk_engine_begin_drain(station->engine);
    if (cuzk_usable_devices(station->engine)) return;
    for (cuzk_job *job = station->engine->queue; job; job = job->next)
        cuzk_job_end(job, CUZK_ERR_DEVICE_LOST);
}

void cuzk_device_failed(cuzk_station *station, cuzk_status status) {
    if (station->health == CUZK_HEALTH_LOST || (status != CUZK_ERR_DEVICE && status != CUZK_ERR_DEVICE_LOST)) return;
    const cuzk_engine_settings *settings = &station->engine->settings;
    station->failures++;
    if (status == CUZK_ERR_DEVICE_LOST) {
        lose(station);
    } else if (++station->strikes >= settings->max_device_failures) {
        if (station->health == CUZK_HEALTH_OK)
            cuzk_log(CUZK_LOG_ERROR, NULL, "device %u (%s) is set aside after %u failures in a row; the last: %s",
                     station->index, station->device->name, station->strikes, cuzk_error_message());
        station->health = CUZK_HEALTH_SET_ASIDE;
        station->set_aside_until = cuzk_engine_now(station->engine) + settings->set_aside_seconds;
    }
}

void cuzk_device_succeeded(cuzk_station *station) {
    station->strikes = 0;
    if (station->health == CUZK_HEALTH_SET_ASIDE &&
        (cuzk_usable_devices(station->engine) & cuzk_mask_of(station->index)))
        station->health = CUZK_HEALTH_OK;
}

/* A device that comes back keeps its strikes, so one more failure sets it aside again. */
void cuzk_advance_health(cuzk_engine *engine) {
    for (unsigned i = 0; i < engine->station_count; i++) {
        cuzk_station *station = &engine->stations[i];
        if (station->health != CUZK_HEALTH_SET_ASIDE || cuzk_engine_now(engine) < station->set_aside_until) continue;
        cuzk_log(CUZK_LOG_INFO, NULL, "device %u gets another chance", i);
        station->health = CUZK_HEALTH_OK;
    }
}

cuzk_status cuzk_device_poll(cuzk_station *station) {
    uint64_t used = 0, free_bytes = 0;
    cuzk_unlock(station->engine);
    const cuzk_status status = station->device->ops->memory(station->device, &used, &free_bytes);
    cuzk_lock(station->engine);
    if (status == CUZK_ERR_DEVICE_LOST) cuzk_device_failed(station, status);
    if (status != CUZK_OK) return status;
    station->vram_used = used;
    station->vram_free = free_bytes;
    station->vram_peak = cuzk_max(station->vram_peak, used);
    return CUZK_OK;
}
