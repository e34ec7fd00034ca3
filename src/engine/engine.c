/* An engine's start, its heartbeat and its end. */
#include "base/limits.h"
#include "base/log.h"
#include "base/numbers.h"
#include "base/units.h"
#include "engine/jobs/jobs.h"

#include <stdlib.h>
#include <string.h>

/* The stages are asked until none has anything left to start, so their order never decides whether work starts, only
 * which work gets something scarce. */
static void ask_each_stage(cuzk_engine *engine) {
    cuzk_advance_devices(engine);
    /* Before the keys, so that a preload that has failed wants its key no longer. */
    cuzk_advance_key_calls(engine);
    /* Before the lanes, so that a key that must move does so between two steps. */
    cuzk_advance_keys(engine);
    /* Before the lanes, which hold sealing back for a WindowPoSt only if nothing stands in its way. */
    cuzk_advance_admission(engine);
    /* Before the witnesses, since the pacer counts what still waits for a device. */
    cuzk_advance_lanes(engine);
    cuzk_advance_witnesses(engine);
    cuzk_advance_decoding(engine);
    cuzk_advance_aggregating(engine);
    cuzk_advance_lifecycle(engine);
    cuzk_advance_health(engine);
    cuzk_advance_delivery(engine);
}

void cuzk_engine_advance(cuzk_engine *engine) {
    engine->needs_advance = false;
    if (engine->closing || !engine->jobs) return;
    char *message = cuzk_error_set_aside();
    double began;
    do {
        engine->needs_advance = false;
        began = cuzk_engine_now(engine);
        ask_each_stage(engine);
    } while (engine->needs_advance);
    cuzk_error_restore(message);
    if (cuzk_checks_invariants()) {
        cuzk_keys_check_invariants(engine);
        cuzk_jobs_check_invariants(engine, began);
    }
    pthread_cond_broadcast(&engine->changed);
}

static cuzk_status take_settings(cuzk_engine *engine, const cuzk_engine_settings *given) {
    const cuzk_limits limits = cuzk_limits_read();
    const cuzk_engine_settings defaults = cuzk_engine_defaults();
    cuzk_engine_settings *own = &engine->settings;
    *own = *given;
    own->params_dir = engine->params_dir = strdup(given->params_dir ? given->params_dir : defaults.params_dir);
    own->cache_dir = engine->cache_dir = given->cache_dir ? strdup(given->cache_dir) : NULL;
    if (!own->params_dir || (given->cache_dir && !own->cache_dir)) return CUZK_OUT_OF_MEMORY();
    if (!own->threads) own->threads = limits.threads;
    if (!own->max_parallel_synthesis) own->max_parallel_synthesis = defaults.max_parallel_synthesis;
    if (!own->max_queued_jobs) own->max_queued_jobs = defaults.max_queued_jobs;
    if (!own->max_device_failures) own->max_device_failures = defaults.max_device_failures;
    own->max_parallel_synthesis = (unsigned)cuzk_min(own->max_parallel_synthesis, own->threads);
    own->max_parallel_decodes = (unsigned)cuzk_min(cuzk_max(own->max_parallel_decodes, 1), own->threads);
    own->max_batch_size = (unsigned)cuzk_min(cuzk_max(own->max_batch_size, 1), CUZK_MAX_BATCH);
    own->max_gpu_queue_depth =
        (unsigned)cuzk_min(own->max_gpu_queue_depth, (uint64_t)defaults.max_queued_jobs * CUZK_MAX_PARTITIONS);
    own->workload = engine->workload = given->workload ? given->workload : cuzk_filecoin_workload();
    if (given->budget_bytes > limits.memory_bytes)
        cuzk_log(CUZK_LOG_WARN, NULL, "the memory budget of %s is cut to the %s that this process may use",
                 cuzk_format_size(given->budget_bytes).text, cuzk_format_size(limits.memory_bytes).text);
    return cuzk_budget_init(&engine->budget, own, &limits);
}

static cuzk_status start(cuzk_engine *engine, const cuzk_engine_settings *settings) {
    CUZK_TRY(cuzk_tasks_start(&engine->tasks, &engine->lock, engine, cuzk_engine_advance));
    CUZK_TRY(take_settings(engine, settings));
    CUZK_TRY(cuzk_pool_new_with_background(&engine->pool, engine->settings.threads, engine->settings.sealing_nice));
    for (unsigned i = 0; i < engine->device_count; i++)
        CUZK_TRY(cuzk_device_poll_unlocking(&engine->devices[i]));
    cuzk_log(CUZK_LOG_INFO, NULL, "%u threads, and a memory budget of %s, of which %s is for the queue",
             engine->settings.threads, cuzk_format_size(engine->budget.total_bytes).text,
             cuzk_format_size(engine->budget.queue_bytes).text);
    CUZK_TRY(cuzk_keys_new(engine, &cuzk_jobs_as_keys_client));
    CUZK_TRY(cuzk_jobs_new(engine));
    return cuzk_timer_start(engine);
}

cuzk_status cuzk_engine_new(cuzk_engine **out, const cuzk_engine_settings *settings, const cuzk_devices *devices,
                            const cuzk_engine_listener *listener) {
    if (devices->count == 0) return CUZK_FAIL(CUZK_ERR_INPUT, "an engine needs a device");
    cuzk_engine *engine = calloc(1, sizeof *engine);
    if (!engine) return CUZK_OUT_OF_MEMORY();
    engine->origin = cuzk_now();
    pthread_mutex_init(&engine->lock, NULL);
    pthread_cond_init(&engine->changed, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&engine->alarm, &monotonic);
    pthread_condattr_destroy(&monotonic);
    engine->device_count = devices->count;
    for (unsigned i = 0; i < devices->count; i++)
        engine->devices[i] = (cuzk_engine_device){.engine = engine, .backend = devices->at[i], .index = i};

    cuzk_lock(engine);
    const cuzk_status status = start(engine, settings);
    if (status == CUZK_OK) {
        if (listener) engine->listener = *listener;
        *out = engine;
        cuzk_engine_advance(engine);
    }
    cuzk_unlock(engine);
    if (status == CUZK_OK) return CUZK_OK;
    char *message = strdup(cuzk_error_message());
    cuzk_engine_free(engine);
    cuzk_error_set("%s", message ? message : "out of memory");
    free(message);
    return status;
}

void cuzk_engine_free(cuzk_engine *engine) {
    if (!engine) return;
    if (engine->jobs) cuzk_engine_abort(engine);
    cuzk_lock(engine);
    while (engine->jobs && (engine->life != CUZK_LIFE_STOPPED || engine->tasks.busy || engine->tasks.queued))
        cuzk_wait_unlocking(engine);
    engine->closing = true;
    pthread_cond_signal(&engine->alarm);
    cuzk_keys_free(engine);
    cuzk_jobs_free(engine);
    cuzk_unlock(engine);
    if (engine->timer_runs) pthread_join(engine->timer, NULL);
    cuzk_tasks_dismiss(&engine->tasks);
    cuzk_pool_free(engine->pool);
    pthread_cond_destroy(&engine->alarm);
    pthread_cond_destroy(&engine->changed);
    pthread_mutex_destroy(&engine->lock);
    for (unsigned i = 0; i < engine->device_count; i++)
        free(engine->devices[i].cause);
    free(engine->params_dir);
    free(engine->cache_dir);
    free(engine);
}

cuzk_pool *cuzk_engine_pool(cuzk_engine *engine) {
    return engine->pool;
}
