/* Copies of an engine's state, for those who watch it. */
#include "engine/jobs/jobs.h"

#include <stdlib.h>

static void report_memory(const cuzk_engine *engine, cuzk_memory_view *memory) {
    const cuzk_budget *budget = &engine->budget;
    memory->total_bytes = budget->total_bytes;
    memory->used_bytes = cuzk_budget_used(budget);
    memory->available_bytes = cuzk_less(memory->total_bytes, memory->used_bytes);
    memory->peak_bytes = budget->peak_bytes;
    memory->request_bytes = budget->used[CUZK_USE_REQUESTS];
    memory->witness_bytes = budget->used[CUZK_USE_WITNESSES];
    memory->key_bytes = budget->used[CUZK_USE_KEYS];
    memory->circuit_bytes = budget->used[CUZK_USE_CIRCUITS];
    memory->workspace_bytes = budget->used[CUZK_USE_WORKSPACE];
    memory->pinned_bytes = memory->witness_bytes + memory->key_bytes;
}

static void report(const cuzk_engine *engine, cuzk_snapshot *snapshot) {
    const double now = cuzk_engine_now(engine);
    snapshot->uptime_seconds = now;
    snapshot->state = engine->health.state;
    snapshot->health = engine->health;
    snapshot->threads = engine->settings.threads;
    snapshot->synthesis_max_concurrent = engine->settings.max_parallel_synthesis;
    cuzk_history_report(&engine->history, snapshot, now);
    report_memory(engine, &snapshot->memory);
    snapshot->device_count = engine->device_count;
    for (unsigned i = 0; i < engine->device_count; i++)
        cuzk_device_report(&engine->devices[i], &snapshot->devices[i], now);
    cuzk_keys_report(engine, snapshot);
    cuzk_jobs_report(engine, snapshot, now);
}

static int by_serial(const void *left, const void *right) {
    const cuzk_job_view *a = left, *b = right;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

cuzk_status cuzk_engine_snapshot(cuzk_engine *engine, cuzk_snapshot **out) {
    cuzk_lock(engine);
    const size_t jobs = cuzk_jobs_report_size(engine);
    cuzk_snapshot *snapshot = calloc(1, sizeof *snapshot + jobs * sizeof(cuzk_job_view));
    if (snapshot) report(engine, snapshot);
    cuzk_unlock(engine);
    if (!snapshot) return CUZK_OUT_OF_MEMORY();
    qsort(snapshot->jobs, snapshot->job_count, sizeof(cuzk_job_view), by_serial);
    *out = snapshot;
    return CUZK_OK;
}

cuzk_status cuzk_engine_trace(cuzk_engine *engine, cuzk_trace **trace) {
    cuzk_lock(engine);
    const cuzk_status status = cuzk_history_trace(&engine->history, trace);
    cuzk_unlock(engine);
    return status;
}
