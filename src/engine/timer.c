/* The thread for what happens by the clock: the pacer's and batches' deadlines, and a round of upkeep each second. */
#include "engine/jobs/jobs.h"

#include <math.h>
#include <string.h>

static const double UPKEEP_SECONDS = 1, OVERSLEPT_SECONDS = 3;

void cuzk_engine_wake_at(cuzk_engine *engine, double time) {
    if (time >= engine->next_alarm) return;
    engine->next_alarm = time;
    pthread_cond_signal(&engine->alarm);
}

double cuzk_silence_since(const cuzk_engine *engine, double time) {
    return cuzk_engine_now(engine) - fmax(time, engine->awake_since);
}

/* Pinning a large key takes a sound device half a minute, so a short watchdog only reports. */
bool cuzk_silence_is_hopeless(const cuzk_engine *engine, double seconds) {
    return seconds > fmax(engine->settings.watchdog_seconds, 6 * engine->settings.stall_seconds);
}

static void keep_up(cuzk_engine *engine, double now) {
    for (unsigned i = 0; i < engine->device_count; i++)
        cuzk_device_keep_up(&engine->devices[i], now);
    cuzk_keys_keep_up(engine);
    cuzk_jobs_keep_up(engine);
    cuzk_tasks_fill(&engine->tasks);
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
            if (now > next_upkeep + OVERSLEPT_SECONDS) engine->awake_since = now;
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
