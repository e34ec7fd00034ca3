/* The thread for what happens by the clock: the pacer's and batches' deadlines, and a round of upkeep each second. */
#include "base/log.h"
#include "engine/core.h"

#include <math.h>
#include <string.h>

static const double UPKEEP_SECONDS = 1;

void cuzk_engine_wake_at(cuzk_engine *engine, double time) {
    if (time >= engine->next_alarm) return;
    engine->next_alarm = time;
    pthread_cond_signal(&engine->alarm);
}

static void watch_job(cuzk_engine *engine, cuzk_job *job, double now) {
    const bool waits_for_key = job->obstacle == CUZK_OBSTACLE_KEY;
    const double quiet = now - fmax(job->progress, waits_for_key ? engine->entries[job->circuit].progress : 0);
    const bool stalled = (job->errands || waits_for_key) && quiet > engine->settings.watchdog_seconds;
    if (stalled && !job->record->view.stalled)
        cuzk_log(CUZK_LOG_ERROR, cuzk_job_id(job), "no progress for %.0f s", quiet);
    job->record->view.stalled = stalled;
}

/* An errand, since a hung driver must not stop the watchdog. */
static void poll_device(cuzk_engine *engine, void *subject) {
    (void)engine;
    cuzk_station *station = subject;
    cuzk_device_poll(station);
    station->polling = false;
}

static void watch_station(cuzk_engine *engine, cuzk_station *station, double now) {
    const uint64_t at = ++station->sample_count % CUZK_LOAD_SAMPLES;
    station->samples[at].time = now;
    station->samples[at].busy_seconds = cuzk_station_busy_seconds(station, now);
    if (station->polling || station->health == CUZK_HEALTH_LOST || engine->state == CUZK_ENGINE_STOPPED) return;
    station->polling = true;
    cuzk_crew_post(&engine->crew, &station->poll_errand, poll_device, station);
}

static void keep_up(cuzk_engine *engine, double now) {
    for (cuzk_job *job = engine->queue; job; job = job->next)
        watch_job(engine, job, now);
    for (unsigned i = 0; i < engine->station_count; i++)
        watch_station(engine, &engine->stations[i], now);
    cuzk_records_expire(engine);
    cuzk_crew_fill(&engine->crew);
    engine->epoch++; /* keys age, and other processes free VRAM */
}

static void *keep_time(void *argument) {
    cuzk_engine *engine = argument;
    double next_upkeep = UPKEEP_SECONDS;
    cuzk_lock(engine);
    while (!engine->closing) {
        const double now = cuzk_engine_now(engine);
        if (now < engine->next_alarm) {
            const double due = engine->origin + engine->next_alarm;
            const struct timespec until = {.tv_sec = (time_t)due, .tv_nsec = (long)((due - floor(due)) * 1e9)};
            pthread_cond_timedwait(&engine->alarm, &engine->lock, &until);
            continue;
        }
        if (now >= next_upkeep) {
            keep_up(engine, now);
            next_upkeep = now + UPKEEP_SECONDS;
        }
        engine->next_alarm = next_upkeep;
        cuzk_engine_advance(engine);
    }
    cuzk_unlock(engine);
    return NULL;
}

cuzk_status cuzk_timer_start(cuzk_engine *engine) {
    const int error = pthread_create(&engine->timer, NULL, keep_time, engine);
    if (error) return CUZK_FAIL(CUZK_ERR_MEMORY, "cannot start the engine's timer: %s", strerror(error));
    engine->timer_runs = true;
    return CUZK_OK;
}
