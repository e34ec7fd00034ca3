/* GET /status. It has every field that the Rust daemon has, and none of those may go. */
#include "server/documents.h"

#include "base/clock.h"
#include "base/limits.h"
#include "base/log.h"
#include "net/json.h"

#include <math.h>
#include <stdlib.h>

enum { RECENT_FAILURES = 16 };

static void put_count(yajl_gen json, const char *key, uint64_t value) {
    cuzk_json_count(json, key, (int64_t)value);
}

static void put_milliseconds(yajl_gen json, const char *key, double seconds) {
    cuzk_json_count(json, key, seconds < 0 ? -1 : (int64_t)(seconds * 1e3 + 0.5));
}

/* Left out until it starts. */
static void put_stage(yajl_gen json, cuzk_stage stage, cuzk_interval time) {
    if (time.start < 0) return;
    cuzk_json_object(json, cuzk_stage_name(stage));
    cuzk_json_real(json, "start_secs", time.start);
    cuzk_json_real(json, "end_secs", time.end);
    yajl_gen_map_close(json);
}

static void write_memory(yajl_gen json, const cuzk_memory_view *memory) {
    cuzk_json_object(json, "memory");
    put_count(json, "total_bytes", memory->total_bytes);
    put_count(json, "used_bytes", memory->used_bytes);
    put_count(json, "available_bytes", memory->available_bytes);
    put_count(json, "peak_bytes", memory->peak_bytes);
    put_count(json, "peak_rss_bytes", cuzk_peak_rss_bytes());
    put_count(json, "request_bytes", memory->request_bytes);
    put_count(json, "witness_bytes", memory->witness_bytes);
    put_count(json, "witness_in_use_bytes", memory->witness_in_use_bytes);
    put_count(json, "key_bytes", memory->key_bytes);
    put_count(json, "circuit_bytes", memory->circuit_bytes);
    put_count(json, "workspace_bytes", memory->workspace_bytes);
    put_count(json, "pinned_bytes", memory->pinned_bytes);
    yajl_gen_map_close(json);
}

static void write_partition(yajl_gen json, const cuzk_partition_view *partition, unsigned index) {
    cuzk_json_object(json, NULL);
    put_count(json, "index", index);
    cuzk_json_text(json, "state", cuzk_partition_state_name(partition->state));
    put_milliseconds(json, "synth_ms", partition->witness_seconds);
    put_milliseconds(json, "gpu_ms", partition->device_seconds);
    cuzk_json_count(json, "worker_id", partition->device);
    cuzk_json_object(json, "stages");
    for (cuzk_stage stage = CUZK_STAGE_WITNESS; stage < CUZK_STAGES; stage++)
        put_stage(json, stage, partition->stages[stage]);
    yajl_gen_map_close(json);
    yajl_gen_map_close(json);
}

static void write_job(yajl_gen json, const cuzk_job_view *job, double now) {
    cuzk_json_object(json, NULL);
    cuzk_json_text(json, "job_id", job->job_id);
    cuzk_json_text(json, "proof_kind", cuzk_engine_kind_name(job->kind));
    cuzk_json_real(json, "started_secs_ago", now - job->life.start);
    put_count(json, "total_partitions", job->partition_count);
    put_count(json, "partitions_done", job->partitions_done);
    cuzk_json_list(json, "partitions");
    for (unsigned i = 0; i < job->partition_count; i++)
        write_partition(json, &job->partitions[i], i);
    yajl_gen_array_close(json);
    put_count(json, "serial", job->serial);
    cuzk_json_text(json, "circuit_id", *job->circuit ? job->circuit : NULL);
    cuzk_json_count(json, "priority", job->priority);
    cuzk_json_text(json, "state", job->state);
    cuzk_json_flag(json, "stalled", job->stalled);
    cuzk_json_real(json, "start_secs", job->life.start);
    cuzk_json_real(json, "end_secs", job->life.end);
    cuzk_json_object(json, "stages");
    put_stage(json, CUZK_STAGE_DECODE, job->decode);
    put_stage(json, CUZK_STAGE_KEY, job->key);
    yajl_gen_map_close(json);
    yajl_gen_map_close(json);
}

static void write_device(yajl_gen json, const cuzk_device_view *device, unsigned index, double now) {
    cuzk_json_object(json, NULL);
    put_count(json, "worker_id", index);
    cuzk_json_count(json, "gpu_ordinal", device->ordinal);
    cuzk_json_text(json, "state", device->proving ? "proving" : "idle");
    cuzk_json_text(json, "current_job", device->proving ? device->job_id : NULL);
    cuzk_json_count(json, "current_partition", device->proving ? device->partition : -1);
    cuzk_json_real(json, "busy_secs", device->proving ? now - device->proving_since : -1);
    cuzk_json_text(json, "backend", cuzk_backend_label(device->backend));
    cuzk_json_text(json, "name", device->name);
    cuzk_json_text(json, "uuid", device->uuid[0] ? device->uuid : NULL);
    cuzk_json_text(json, "health", device->health);
    cuzk_json_real(json, "load", device->load);
    cuzk_json_real(json, "total_busy_secs", device->busy_seconds);
    put_count(json, "vram_total_bytes", device->vram_total_bytes);
    put_count(json, "vram_used_bytes", device->vram_used_bytes);
    put_count(json, "vram_free_bytes", device->vram_free_bytes);
    put_count(json, "vram_peak_bytes", device->vram_peak_bytes);
    put_count(json, "queued_partitions", device->queued_partitions);
    put_count(json, "partitions_proved", device->partitions_proved);
    put_count(json, "failures", device->failures);
    yajl_gen_map_close(json);
}

static void write_allocations(yajl_gen json, const char *name, const cuzk_snapshot *now, bool circuits) {
    cuzk_json_list(json, name);
    for (const cuzk_key_view *key = now->keys; key < now->keys + now->key_count; key++) {
        if (circuits ? key->circuit_bytes == 0 : key->tier == CUZK_TIER_COLD) continue;
        cuzk_json_object(json, NULL);
        cuzk_json_text(json, "circuit_id", key->circuit);
        put_count(json, "bytes", circuits ? key->circuit_bytes : key->vram_bytes + key->host_bytes);
        cuzk_json_real(json, "last_used_secs_ago", key->last_used < 0 ? 0 : now->uptime_seconds - key->last_used);
        cuzk_json_flag(json, "evictable", key->evictable);
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
}

static void write_key(yajl_gen json, const cuzk_key_view *key) {
    cuzk_json_object(json, NULL);
    cuzk_json_text(json, "circuit_id", key->circuit);
    cuzk_json_text(json, "tier", cuzk_tier_name(key->tier));
    cuzk_json_flag(json, "loading", key->loading);
    cuzk_json_flag(json, "development", key->development);
    cuzk_json_text(json, "form", cuzk_form_name(key->derived));
    cuzk_json_flag(json, "derived_refused", key->derived_refused);
    put_count(json, "vram_bytes", key->vram_bytes);
    put_count(json, "host_bytes", key->host_bytes);
    put_count(json, "disk_bytes", key->disk_bytes);
    put_count(json, "file_bytes", key->file_bytes);
    put_count(json, "users", key->users);
    cuzk_json_list(json, "worker_ids");
    for (unsigned i = 0; i < CUZK_MAX_DEVICES; i++)
        if (key->device_mask >> i & 1) put_count(json, NULL, i);
    yajl_gen_array_close(json);
    yajl_gen_map_close(json);
}

static void write_by_kind(yajl_gen json, const char *name, const cuzk_snapshot *now, bool failed) {
    cuzk_json_object(json, name);
    for (unsigned i = 0; i < CUZK_KINDS; i++)
        put_count(json, cuzk_engine_kind_name(CUZK_KIND_POREP + i),
                  failed ? now->kinds[i].failed : now->kinds[i].completed);
    yajl_gen_map_close(json);
}

static void write_counters(yajl_gen json, const cuzk_snapshot *now, const cuzk_journal_summary *past) {
    uint64_t lost = 0;
    for (unsigned i = 0; i < CUZK_KINDS; i++)
        lost += past->lost[i];
    cuzk_json_object(json, "counters");
    put_count(json, "total_completed", now->total_completed);
    put_count(json, "total_failed", now->total_failed);
    write_by_kind(json, "completed_by_kind", now, false);
    write_by_kind(json, "failed_by_kind", now, true);
    put_count(json, "queue_depth", now->queue_depth);
    put_count(json, "running_jobs", now->running_jobs);
    put_count(json, "stalled_jobs", now->stalled_jobs);
    put_count(json, "total_cancelled", now->total_cancelled);
    put_count(json, "total_lost", lost);
    put_count(json, "retries", now->retries);
    put_count(json, "preemptions", now->preemptions);
    put_count(json, "batches", now->batches);
    put_count(json, "bus_bytes", now->bus_bytes);
    put_count(json, "disk_bytes", now->disk_bytes);
    put_count(json, "log_lines_dropped", cuzk_log_dropped_lines());
    put_count(json, "completed_last_hour", now->completed_last_hour);
    cuzk_json_real(json, "proofs_per_hour", now->proofs_per_hour);
    yajl_gen_map_close(json);
}

static void write_flow(yajl_gen json, const cuzk_snapshot *now) {
    cuzk_json_object(json, "synthesis");
    put_count(json, "max_concurrent", now->synthesis_max_concurrent);
    put_count(json, "active", now->synthesis_active);
    put_count(json, "peak", now->synthesis_peak);
    put_count(json, "threads", now->threads);
    cuzk_json_real(json, "pacer_interval_secs", now->pacer_interval_seconds);
    yajl_gen_map_close(json);

    cuzk_json_object(json, "buffers");
    put_count(json, "synth_in_flight", now->synthesis_active);
    put_count(json, "provers_in_flight", now->awaiting_device);
    put_count(json, "aux_in_flight", now->witnesses_held);
    put_count(json, "shells_in_flight", now->on_device);
    put_count(json, "pending_handles", now->verifying);
    yajl_gen_map_close(json);

    cuzk_json_list(json, "queues");
    for (unsigned i = 0; i < CUZK_KINDS; i++) {
        cuzk_json_object(json, NULL);
        cuzk_json_text(json, "proof_kind", cuzk_engine_kind_name(CUZK_KIND_POREP + i));
        put_count(json, "pending", now->kinds[i].pending);
        put_count(json, "in_progress", now->kinds[i].in_progress);
        put_count(json, "refused", now->kinds[i].refused);
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
}

static void write_failures(yajl_gen json, const cuzk_entries *failures) {
    const double now = cuzk_wall_time();
    cuzk_json_list(json, "recent_failures");
    for (size_t i = 0; i < failures->count; i++) {
        const cuzk_job_facts *failure = &failures->at[i]->facts;
        cuzk_json_object(json, NULL);
        cuzk_json_text(json, "job_id", failure->job_id);
        cuzk_json_text(json, "proof_kind", cuzk_engine_kind_name(failure->kind));
        cuzk_json_text(json, "state", cuzk_entry_state_name(failure->state));
        cuzk_json_real(json, "secs_ago", fmax(now - cuzk_facts_time(failure), 0));
        cuzk_json_text(json, "message", cuzk_short_cause_of(failure).text);
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
}

static void write_tally(yajl_gen json, const char *period, const cuzk_tally *tally) {
    cuzk_json_object(json, period);
    for (cuzk_entry_state state = CUZK_ENTRY_COMPLETED; state < CUZK_ENTRY_STATES; state++)
        put_count(json, cuzk_entry_state_name(state), tally->counts[state]);
    cuzk_json_real(json, "median_secs", tally->median_seconds);
    cuzk_json_real(json, "worst_secs", tally->worst_seconds);
    yajl_gen_map_close(json);
}

static void write_history(yajl_gen json, const cuzk_journal_summary *past) {
    cuzk_json_object(json, "history");
    cuzk_journal_state_write(json, &past->state);
    cuzk_json_list(json, "kinds");
    for (unsigned i = 0; i < CUZK_KINDS; i++) {
        cuzk_json_object(json, NULL);
        cuzk_json_text(json, "proof_kind", cuzk_engine_kind_name(CUZK_KIND_POREP + i));
        write_tally(json, "hour", &past->tallies[i][CUZK_LAST_HOUR]);
        write_tally(json, "day", &past->tallies[i][CUZK_LAST_DAY]);
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
    yajl_gen_map_close(json);
}

static void write_faults(yajl_gen json, const cuzk_health *health) {
    cuzk_json_list(json, "faults");
    for (const cuzk_fault *fault = health->faults; fault < health->faults + health->fault_count; fault++) {
        cuzk_json_object(json, NULL);
        cuzk_json_text(json, "cause", cuzk_fault_kind_name(fault->kind));
        cuzk_json_text(json, "subject", fault->subject);
        cuzk_json_text(json, "message", fault->message);
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
}

static void write_status(yajl_gen json, const cuzk_snapshot *now, const cuzk_journal_summary *past,
                         const cuzk_entries *failures) {
    cuzk_json_object(json, NULL);
    cuzk_json_real(json, "uptime_secs", now->uptime_seconds);
    cuzk_json_text(json, "version", CUZK_VERSION);
    cuzk_json_text(json, "state", cuzk_engine_state_name(now->state));
    write_faults(json, &now->health);
    cuzk_json_text(json, "backend", cuzk_backend_label(now->devices[0].backend));
    write_memory(json, &now->memory);
    write_flow(json, now);
    write_counters(json, now, past);
    cuzk_json_list(json, "gpu_workers");
    for (unsigned i = 0; i < now->device_count; i++)
        write_device(json, &now->devices[i], i, now->uptime_seconds);
    yajl_gen_array_close(json);
    cuzk_json_object(json, "allocations");
    write_allocations(json, "srs", now, false);
    write_allocations(json, "pce", now, true);
    yajl_gen_map_close(json);
    cuzk_json_list(json, "keys");
    for (unsigned i = 0; i < now->key_count; i++)
        write_key(json, &now->keys[i]);
    yajl_gen_array_close(json);
    write_history(json, past);
    write_failures(json, failures);
    cuzk_json_list(json, "pipelines");
    for (size_t i = 0; i < now->job_count; i++)
        write_job(json, &now->jobs[i], now->uptime_seconds);
    yajl_gen_array_close(json);
    yajl_gen_map_close(json);
}

cuzk_status cuzk_document_status(FILE *out, const cuzk_sources *sources) {
    cuzk_snapshot *now = NULL;
    cuzk_journal_summary past;
    cuzk_entries failures = {0};
    yajl_gen json = cuzk_json_new(out);
    if (!json) return CUZK_OUT_OF_MEMORY();
    cuzk_status status = cuzk_engine_snapshot(sources->engine, &now);
    if (status == CUZK_OK) status = cuzk_journal_summarize(sources->journal, &past);
    if (status == CUZK_OK) status = cuzk_journal_failures(sources->journal, &failures, RECENT_FAILURES);
    if (status == CUZK_OK) write_status(json, now, &past, &failures);
    cuzk_entries_free(&failures);
    free(now);
    yajl_gen_free(json);
    fputc('\n', out);
    return status;
}
