#include "base/numbers.h"
#include "engine/core.h"
#include "engine/key_source.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double RECENT_SECONDS = 30;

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

static void report_device(const cuzk_station *station, cuzk_device_view *view, double now) {
    static const char *const health[] = {"ok", "set_aside", "lost"};
    const cuzk_device *device = station->device;
    *view = (cuzk_device_view){.backend = device->backend,
                               .ordinal = device->ordinal,
                               .vram_total_bytes = device->vram_bytes,
                               .vram_used_bytes = station->vram_used,
                               .vram_free_bytes = station->vram_free,
                               .vram_peak_bytes = station->vram_peak,
                               .health = health[station->health],
                               .busy_seconds = cuzk_station_busy_seconds(station, now),
                               .partitions_proved = station->partitions_proved,
                               .failures = station->failures};
    memcpy(view->name, device->name, sizeof view->name);
    memcpy(view->uuid, device->uuid, sizeof view->uuid);
    const uint64_t oldest = (station->sample_count + 1) % CUZK_LOAD_SAMPLES;
    view->load =
        fmin((view->busy_seconds - station->samples[oldest].busy_seconds) / (now - station->samples[oldest].time), 1);
    for (unsigned lane = 0; lane < CUZK_LANES; lane++) {
        const cuzk_step *step = &station->lanes[lane].step;
        if (!step->count) continue;
        view->proving = true;
        memcpy(view->job_id, cuzk_job_id(step->members[0]->job), sizeof view->job_id);
        view->kind = step->members[0]->job->kind;
        view->partition = step->count == 1 ? (int)step->members[0]->index : -1;
        view->proving_since = station->lanes[lane].started;
    }
}

static void report_key(const cuzk_engine *engine, const cuzk_entry *entry, cuzk_key_view *view) {
    *view = (cuzk_key_view){
        .circuit = entry->name,
        .loading = entry->state == CUZK_ENTRY_COMPILING ||
                   cuzk_keys_in_state(engine, entry, CUZK_SLOT_PLANNING, CUZK_SLOT_LOADING),
        .development = entry->vk && !cuzk_key_is_published(&engine->settings, entry->id, entry->vk),
        .device_mask = cuzk_keys_in_state(engine, entry, CUZK_SLOT_READY, CUZK_SLOT_MOVING),
        .file_bytes = entry->file_bytes,
        .circuit_bytes = entry->circuit_bytes,
        .users = cuzk_policy_demand(engine->queue, entry->index).users,
        .last_used = entry->last_used,
    };
    view->tier = view->device_mask ? CUZK_TIER_HOT : CUZK_TIER_COLD;
    view->evictable = view->device_mask && !view->users && entry->lane == CUZK_LANE_MAIN;
    for (unsigned i = 0; i < engine->station_count; i++) {
        const cuzk_slot *slot = &entry->slots[i];
        view->vram_bytes += slot->vram_bytes;
        view->host_bytes += slot->host_bytes;
        if ((view->device_mask & cuzk_mask_of(i)) && slot->vram_bytes && slot->host_bytes) view->tier = CUZK_TIER_WARM;
    }
}

static void report_job(const cuzk_engine *engine, const cuzk_job *job, cuzk_snapshot *snapshot) {
    static const cuzk_partition_state states[] = {
        CUZK_PARTITION_PENDING, CUZK_PARTITION_SYNTHESIZING, CUZK_PARTITION_SYNTH_DONE, CUZK_PARTITION_GPU,
        CUZK_PARTITION_GPU,     CUZK_PARTITION_GPU,          CUZK_PARTITION_GPU,        CUZK_PARTITION_DONE};
    const bool running = job->phase == CUZK_JOB_ADMITTED;
    cuzk_job_view *view = &snapshot->jobs[snapshot->job_count++];
    *view = job->record->view;
    view->state = running ? "running" : "queued";
    view->partitions_done = cuzk_job_count(job, CUZK_PHASE_DONE, CUZK_PHASE_DONE);
    for (unsigned i = 0; i < job->partition_count; i++) {
        const cuzk_partition *partition = &job->partitions[i];
        view->partitions[i].state = states[partition->phase];
        if (partition->phase == CUZK_PHASE_AWAITING_SUMS) snapshot->devices[partition->device].queued_partitions++;
    }

    cuzk_kind_view *kind = &snapshot->kinds[cuzk_kind_index(job->kind)];
    kind->pending += !running;
    kind->in_progress += running;
    snapshot->queue_depth += !running;
    snapshot->running_jobs += running;
    snapshot->stalled_jobs += view->stalled;
    snapshot->synthesis_active += cuzk_job_count(job, CUZK_PHASE_BUILDING, CUZK_PHASE_BUILDING);
    snapshot->awaiting_device += cuzk_job_count(job, CUZK_PHASE_BUILT, CUZK_PHASE_BUILT);
    snapshot->on_device += cuzk_job_count(job, CUZK_PHASE_QUOTIENT, CUZK_PHASE_SUMS);
    snapshot->verifying += cuzk_job_count(job, CUZK_PHASE_VERIFYING, CUZK_PHASE_VERIFYING);
    if (!running) return;
    snapshot->witnesses_held += job->partition_count;
    snapshot->memory.witness_in_use_bytes += engine->entries[job->circuit].slab_bytes;
}

static void report(const cuzk_engine *engine, cuzk_snapshot *snapshot) {
    const double now = cuzk_engine_now(engine);
    snapshot->uptime_seconds = now;
    snapshot->state = engine->state;
    snapshot->threads = engine->settings.threads;
    snapshot->synthesis_max_concurrent = engine->settings.max_parallel_synthesis;
    const cuzk_pacer_load load = cuzk_witnesses_load(engine);
    snapshot->pacer_interval_seconds = load.target ? cuzk_pacer_interval(&engine->pacer, &load) : 0;
    cuzk_history_report(&engine->history, snapshot, now);
    report_memory(engine, &snapshot->memory);
    snapshot->device_count = engine->station_count;
    for (unsigned i = 0; i < engine->station_count; i++)
        report_device(&engine->stations[i], &snapshot->devices[i], now);
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        const cuzk_entry *entry = &engine->entries[i];
        if (entry->installed || entry->state != CUZK_ENTRY_EMPTY)
            report_key(engine, entry, &snapshot->keys[snapshot->key_count++]);
    }
    for (const cuzk_job *job = engine->queue; job; job = job->next)
        if (!job->warm_up_for) report_job(engine, job, snapshot);
    for (const cuzk_record *record = engine->records; record; record = record->older)
        if (++snapshot->stored_results <= CUZK_RECENT_JOBS && now - record->view.life.end < RECENT_SECONDS)
            snapshot->jobs[snapshot->job_count++] = record->view;
}

static int by_serial(const void *left, const void *right) {
    const cuzk_job_view *a = left, *b = right;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

cuzk_status cuzk_engine_snapshot(cuzk_engine *engine, cuzk_snapshot **out) {
    cuzk_lock(engine);
    size_t jobs = CUZK_RECENT_JOBS;
    for (const cuzk_job *job = engine->queue; job; job = job->next)
        jobs++;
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
