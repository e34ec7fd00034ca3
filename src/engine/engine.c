/* An engine's start, its heartbeat and its end. */
#include "base/limits.h"
#include "base/log.h"
#include "base/numbers.h"
#include "base/units.h"
#include "engine/core.h"
#include "engine/key_source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void cuzk_engine_advance(cuzk_engine *engine) {
    if (engine->closing) return;
    cuzk_advance_health(engine);
    cuzk_advance_admission(engine);
    cuzk_advance_lanes(engine);
    cuzk_advance_witnesses(engine);
    cuzk_advance_keys(engine);
    cuzk_advance_key_calls(engine);
    cuzk_advance_decoding(engine);
    cuzk_advance_delivery(engine);
    if (engine->state == CUZK_ENGINE_STOPPED) engine->abandon_loads = true;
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
    return cuzk_budget_init(&engine->budget, own, limits.memory_bytes);
}

static void lay_out(cuzk_engine *engine, const cuzk_devices *devices) {
    engine->station_count = devices->count;
    for (unsigned i = 0; i < devices->count; i++) {
        cuzk_station *station = &engine->stations[i];
        *station = (cuzk_station){.engine = engine, .device = devices->at[i], .index = i};
        for (unsigned lane = 0; lane < CUZK_LANES; lane++)
            station->lanes[lane].station = station;
    }
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        cuzk_entry *entry = &engine->entries[i];
        const cuzk_circuit_id id = cuzk_circuit_at(i);
        *entry = (cuzk_entry){.index = i,
                              .id = id,
                              .name = cuzk_circuit_describe(id)->name,
                              .lane = cuzk_lane_of(id.kind),
                              .last_used = -1};
        for (unsigned device = 0; device < devices->count; device++)
            entry->slots[device] = (cuzk_slot){.entry = entry, .device = device};
    }
}

static void list_keys(cuzk_engine *engine) {
    const cuzk_engine_settings *settings = &engine->settings;
    if (settings->dev_keys) {
        cuzk_log(CUZK_LOG_WARN, NULL,
                 "USING DEVELOPMENT KEYS from seed %" PRIu64
                 ": anyone can forge their proofs, and the chain accepts none",
                 settings->dev_seed);
        return;
    }
    char names[CUZK_CIRCUITS * 16] = "";
    size_t length = 0;
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        cuzk_entry *entry = &engine->entries[i];
        entry->installed = cuzk_key_find(settings, &entry->file_bytes, entry->id) == CUZK_OK;
        if (entry->installed) length += (size_t)snprintf(names + length, sizeof names - length, " %s", entry->name);
    }
    if (length)
        cuzk_log(CUZK_LOG_INFO, NULL, "keys in %s:%s", settings->params_dir, names);
    else
        cuzk_log(CUZK_LOG_WARN, NULL, "there are no keys in %s, so every job will fail", settings->params_dir);
}

/* WinningPoSt's circuits come last in the numbering, and go first. */
static cuzk_status order_preloads(cuzk_engine *engine) {
    const cuzk_engine_settings *settings = &engine->settings;
    for (unsigned i = CUZK_CIRCUITS; i--;) {
        cuzk_entry *entry = &engine->entries[i];
        if (settings->preload[i] || (settings->preload_winning && entry->installed && entry->lane == CUZK_LANE_URGENT))
            CUZK_TRY(cuzk_key_calls_add(engine, entry, false, NULL, NULL));
    }
    return CUZK_OK;
}

static cuzk_status start(cuzk_engine *engine, const cuzk_engine_settings *settings) {
    CUZK_TRY(cuzk_crew_start(&engine->crew, &engine->lock, engine, cuzk_engine_advance));
    CUZK_TRY(take_settings(engine, settings));
    CUZK_TRY(cuzk_pool_new(&engine->pool, engine->settings.threads));
    for (unsigned i = 0; i < engine->station_count; i++)
        CUZK_TRY(cuzk_device_poll(&engine->stations[i]));
    cuzk_log(CUZK_LOG_INFO, NULL, "%u threads, and a memory budget of %s, of which %s is for the queue",
             engine->settings.threads, cuzk_format_size(engine->budget.total_bytes).text,
             cuzk_format_size(engine->budget.queue_bytes).text);
    list_keys(engine);
    CUZK_TRY(order_preloads(engine));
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
    lay_out(engine, devices);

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

static void drop_everything(cuzk_engine *engine) {
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        for (unsigned device = 0; device < engine->station_count; device++)
            cuzk_slot_drop(engine, &engine->entries[i].slots[device]);
        cuzk_entry_drop(engine, &engine->entries[i]);
    }
    engine->settings.result_ttl_seconds = -1;
    cuzk_records_expire(engine);
}

void cuzk_engine_free(cuzk_engine *engine) {
    if (!engine) return;
    cuzk_engine_abort(engine);
    cuzk_lock(engine);
    while (engine->crew.size && (engine->state != CUZK_ENGINE_STOPPED || engine->crew.busy || engine->crew.queued))
        cuzk_wait_for_change(engine);
    engine->closing = true;
    pthread_cond_signal(&engine->alarm);
    drop_everything(engine);
    cuzk_unlock(engine);
    if (engine->timer_runs) pthread_join(engine->timer, NULL);
    cuzk_crew_dismiss(&engine->crew);
    cuzk_pool_free(engine->pool);
    pthread_cond_destroy(&engine->alarm);
    pthread_cond_destroy(&engine->changed);
    pthread_mutex_destroy(&engine->lock);
    free(engine->params_dir);
    free(engine->cache_dir);
    free(engine);
}

cuzk_engine_state cuzk_engine_current_state(cuzk_engine *engine) {
    cuzk_lock(engine);
    const cuzk_engine_state state = engine->state;
    cuzk_unlock(engine);
    return state;
}

void cuzk_engine_wait_ready(cuzk_engine *engine) {
    cuzk_lock(engine);
    while (engine->state == CUZK_ENGINE_STARTING)
        cuzk_wait_for_change(engine);
    cuzk_unlock(engine);
}

void cuzk_engine_begin_drain(cuzk_engine *engine) {
    if (engine->state < CUZK_ENGINE_DRAINING) engine->state = CUZK_ENGINE_DRAINING;
}

void cuzk_engine_drain(cuzk_engine *engine) {
    cuzk_lock(engine);
    cuzk_engine_begin_drain(engine);
    cuzk_engine_advance(engine);
    cuzk_unlock(engine);
}

void cuzk_engine_abort(cuzk_engine *engine) {
    cuzk_lock(engine);
    cuzk_engine_begin_drain(engine);
    for (cuzk_job *job = engine->queue; job; job = job->next)
        cuzk_job_end(job, CUZK_FAIL(CUZK_ERR_CANCELLED, "cancelled: the prover is shutting down"));
    cuzk_engine_advance(engine);
    cuzk_unlock(engine);
}

cuzk_pool *cuzk_engine_pool(cuzk_engine *engine) {
    return engine->pool;
}
