/* Prometheus's text format. No label holds a client's text. */
#include "server/documents.h"

#include "base/limits.h"
#include "base/log.h"
#include "base/numbers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void family(FILE *out, const char *name, const char *type, const char *help) {
    fprintf(out, "# HELP cuzk_%s %s\n# TYPE cuzk_%s %s\n", name, help, name, type);
}

/* Fifteen digits keep counts and bytes whole. */
static void sample(FILE *out, const char *name, const char *labels, double value) {
    fprintf(out, *labels ? "cuzk_%s{%s} %.15g\n" : "cuzk_%s%s %.15g\n", name, labels, value);
}

static void gauge(FILE *out, const char *name, double value, const char *help) {
    family(out, name, "gauge", help);
    sample(out, name, "", value);
}

static void counter(FILE *out, const char *name, uint64_t value, const char *help) {
    family(out, name, "counter", help);
    sample(out, name, "", (double)value);
}

typedef char label_set[160];

/* A family with a sample for each label set, from one member of each element of an array. */
#define LABELLED(out, name, type, help, labels, count, value_at_i)                                                     \
    do {                                                                                                               \
        family(out, name, type, help);                                                                                 \
        for (unsigned i = 0; i < (count); i++)                                                                         \
            sample(out, name, (labels)[i], (double)(value_at_i));                                                      \
    } while (0)

static void write_totals(FILE *out, const cuzk_snapshot *now) {
    family(out, "build_info", "gauge", "Always 1; the label has the version.");
    sample(out, "build_info", "version=\"" CUZK_VERSION "\"", 1);
    gauge(out, "uptime_seconds", now->uptime_seconds, "Time since the daemon started.");
    gauge(out, "ready", now->state == CUZK_ENGINE_READY,
          "1 unless the daemon is warming up, has a fault or is draining.");
    counter(out, "proofs_completed_total", now->total_completed, "Jobs that ended with a verified proof.");
    counter(out, "proofs_failed_total", now->total_failed, "Jobs that ended with an error.");
    gauge(out, "proofs_per_hour", now->proofs_per_hour, "The rate of completed jobs over the last hour.");
    gauge(out, "queue_depth", now->queue_depth, "Jobs that have not started.");
    gauge(out, "running_jobs", now->running_jobs, "Jobs that have started and not ended.");
    gauge(out, "stalled_jobs", now->stalled_jobs, "Running jobs in which the watchdog sees no progress.");
    gauge(out, "stored_results", now->stored_results, "Results that AwaitProof can still fetch.");
    gauge(out, "gpu_workers", now->device_count, "Devices, each with one worker.");
    gauge(out, "threads", now->threads, "Threads for CPU work.");
    gauge(out, "synthesis_active", now->synthesis_active, "Partitions whose witnesses are being built.");
    gauge(out, "witnesses_held", now->witnesses_held, "Partitions that hold witness memory.");
    gauge(out, "partitions_awaiting_device", now->awaiting_device, "Partitions with a witness that wait for a device.");
    gauge(out, "partitions_on_device", now->on_device, "Partitions in a device's hands.");
    gauge(out, "partitions_verifying", now->verifying, "Partitions whose proofs are being checked.");
    gauge(out, "pacer_interval_seconds", now->pacer_interval_seconds, "Time between witness starts; 0 with no pacer.");
    counter(out, "retries_total", now->retries, "Partitions proved again after a fault.");
    counter(out, "preemptions_total", now->preemptions, "Times that WinningPoSt held a running job up.");
    counter(out, "batches_total", now->batches, "Passes over a key that jobs shared.");
    counter(out, "key_loads_total", now->key_loads, "Keys loaded or made.");
    counter(out, "key_evictions_total", now->key_evictions, "Keys dropped from memory.");
    counter(out, "key_moves_total", now->key_moves, "Keys moved between VRAM and host memory.");
    counter(out, "streamed_bus_bytes_total", now->bus_bytes,
            "What proofs have sent to GPUs: witnesses and streamed keys.");
    counter(out, "streamed_disk_bytes_total", now->disk_bytes, "What proofs have read from key files.");
    counter(out, "log_lines_dropped_total", cuzk_log_dropped_lines(), "Lines that the log's reader did not take.");
}

/* The messages have paths, and change as a fault goes on, so they are no labels. */
static void write_faults(FILE *out, const cuzk_health *health) {
    label_set labels[CUZK_MAX_FAULTS];
    for (unsigned i = 0; i < health->fault_count; i++)
        snprintf(labels[i], sizeof labels[i], "cause=\"%s\",subject=\"%s\"",
                 cuzk_fault_kind_name(health->faults[i].kind), health->faults[i].subject);
    LABELLED(out, "fault", "gauge", "1 for each thing that keeps the daemon from being ready.", labels,
             health->fault_count, 1);
}

static void write_memory(FILE *out, const cuzk_memory_view *memory) {
    static const char *const uses[] = {"use=\"requests\"", "use=\"witnesses\"", "use=\"witness_pool\"",
                                       "use=\"keys\"",     "use=\"circuits\"",  "use=\"workspace\""};
    const uint64_t bytes[] = {
        memory->request_bytes, memory->witness_in_use_bytes, memory->witness_bytes - memory->witness_in_use_bytes,
        memory->key_bytes,     memory->circuit_bytes,        memory->workspace_bytes};
    gauge(out, "memory_budget_bytes", (double)memory->total_bytes, "The budget of host memory.");
    LABELLED(out, "memory_used_bytes", "gauge", "What is taken of the budget.", uses, CUZK_COUNT_OF(uses), bytes[i]);
    gauge(out, "memory_peak_bytes", (double)memory->peak_bytes, "The most that has been taken of the budget.");
    gauge(out, "memory_peak_rss_bytes", (double)cuzk_peak_rss_bytes(), "The process's largest resident size.");
    gauge(out, "memory_pinned_bytes", (double)memory->pinned_bytes, "Pinned host memory, for witnesses and keys.");
    counter(out, "pinned_allocations_total", memory->pinned_allocations, "Witness buffers newly pinned.");
    counter(out, "pinned_reuses_total", memory->pinned_reuses, "Witness buffers taken from the pool.");
}

static void write_sum_and_count(FILE *out, const char *name, const char *labels, const cuzk_histogram *histogram) {
    fprintf(out, "cuzk_%s_sum{%s} %.15g\n", name, labels, histogram->sum);
    fprintf(out, "cuzk_%s_count{%s} %" PRIu64 "\n", name, labels, histogram->count);
}

static void write_histogram(FILE *out, const char *name, const char *labels, const cuzk_histogram *histogram) {
    for (unsigned i = 0; i < CUZK_HISTOGRAM_BUCKETS; i++)
        fprintf(out, "cuzk_%s_bucket{%s,le=\"%g\"} %" PRIu64 "\n", name, labels, cuzk_histogram_bound(i),
                histogram->buckets[i]);
    fprintf(out, "cuzk_%s_bucket{%s,le=\"+Inf\"} %" PRIu64 "\n", name, labels, histogram->count);
    write_sum_and_count(out, name, labels, histogram);
}

static void write_kinds(FILE *out, const cuzk_kind_view *kinds, const cuzk_journal_summary *past) {
    label_set labels[CUZK_KINDS];
    for (unsigned i = 0; i < CUZK_KINDS; i++)
        snprintf(labels[i], sizeof labels[i], "proof_kind=\"%s\"", cuzk_engine_kind_label(CUZK_KIND_POREP + i));
    LABELLED(out, "proofs_completed", "counter", "Completed jobs by kind.", labels, CUZK_KINDS, kinds[i].completed);
    LABELLED(out, "proofs_failed", "counter", "Failed jobs by kind.", labels, CUZK_KINDS, kinds[i].failed);
    LABELLED(out, "proofs_failed_last_hour", "gauge", "Failures of the last hour, with PoSts that were never read.",
             labels, CUZK_KINDS, past->tallies[i][CUZK_LAST_HOUR].counts[CUZK_ENTRY_FAILED]);
    LABELLED(out, "proofs_cancelled_total", "counter", "Cancelled jobs.", labels, CUZK_KINDS, kinds[i].cancelled);
    LABELLED(out, "proofs_lost_total", "counter", "PoSts whose callers left, and jobs that a crash cut off.", labels,
             CUZK_KINDS, past->lost[i]);
    LABELLED(out, "proofs_lost_last_hour", "gauge", "Lost jobs of the last hour, which a restart does not forget.",
             labels, CUZK_KINDS, past->tallies[i][CUZK_LAST_HOUR].counts[CUZK_ENTRY_LOST]);
    LABELLED(out, "proofs_refused_total", "counter", "Requests that the queue had no room for.", labels, CUZK_KINDS,
             kinds[i].refused);
    LABELLED(out, "jobs_pending", "gauge", "Jobs that have not started.", labels, CUZK_KINDS, kinds[i].pending);
    LABELLED(out, "jobs_in_progress", "gauge", "Jobs that have started.", labels, CUZK_KINDS, kinds[i].in_progress);

    family(out, "proof_duration_seconds", "histogram", "Time from arrival to proof.");
    for (unsigned i = 0; i < CUZK_KINDS; i++)
        write_histogram(out, "proof_duration_seconds", labels[i], &kinds[i].duration);
    family(out, "stage_duration_seconds", "histogram", "A completed job's time in a stage, summed over partitions.");
    for (unsigned i = 0; i < CUZK_KINDS; i++) {
        for (cuzk_stage stage = 0; stage < CUZK_STAGES && kinds[i].completed > 0; stage++) {
            label_set both;
            snprintf(both, sizeof both, "%.64s,stage=\"%s\"", labels[i], cuzk_stage_name(stage));
            write_histogram(out, "stage_duration_seconds", both, &kinds[i].stages[stage]);
        }
    }
}

static void write_devices(FILE *out, const cuzk_device_view *devices, unsigned count) {
    label_set labels[CUZK_MAX_DEVICES];
    for (unsigned i = 0; i < count; i++)
        snprintf(labels[i], sizeof labels[i], "device=\"%u\",backend=\"%s\",uuid=\"%s\"", i,
                 cuzk_backend_label(devices[i].backend), devices[i].uuid);
    LABELLED(out, "device_healthy", "gauge", "0 if the device is set aside, stalled or lost.", labels, count,
             strcmp(devices[i].health, "ok") == 0);
    LABELLED(out, "device_busy_seconds_total", "counter", "Time spent proving.", labels, count,
             devices[i].busy_seconds);
    LABELLED(out, "device_queued_partitions", "gauge", "Partitions placed on the device.", labels, count,
             devices[i].queued_partitions);
    LABELLED(out, "device_partitions_total", "counter", "Partitions proved.", labels, count,
             devices[i].partitions_proved);
    LABELLED(out, "device_failures_total", "counter", "Errors and bad results.", labels, count, devices[i].failures);
    LABELLED(out, "device_vram_total_bytes", "gauge", "The card's memory, or gpus.vram_limit.", labels, count,
             devices[i].vram_total_bytes);
    LABELLED(out, "device_vram_used_bytes", "gauge", "VRAM that the daemon holds.", labels, count,
             devices[i].vram_used_bytes);
    LABELLED(out, "device_vram_free_bytes", "gauge", "VRAM that the daemon could still take.", labels, count,
             devices[i].vram_free_bytes);
}

static void write_keys(FILE *out, const cuzk_key_view *keys, unsigned count) {
    label_set labels[CUZK_CIRCUITS];
    for (unsigned i = 0; i < count; i++)
        snprintf(labels[i], sizeof labels[i], "circuit=\"%s\"", keys[i].circuit);
    LABELLED(out, "key_loaded", "gauge", "1 if the key is in memory.", labels, count, keys[i].tier != CUZK_TIER_COLD);
    LABELLED(out, "key_development", "gauge", "1 if the key is not the published one.", labels, count,
             keys[i].development);
    LABELLED(out, "key_vram_bytes", "gauge", "The key's VRAM, on all devices.", labels, count, keys[i].vram_bytes);
    LABELLED(out, "key_host_bytes", "gauge", "The key's host memory.", labels, count, keys[i].host_bytes);
    LABELLED(out, "key_disk_bytes", "gauge", "What proofs stream of the key from its file.", labels, count,
             keys[i].disk_bytes);
    LABELLED(out, "key_users", "gauge", "Jobs that hold the key.", labels, count, keys[i].users);
}

cuzk_status cuzk_document_metrics(FILE *out, const cuzk_sources *sources) {
    cuzk_snapshot *now;
    cuzk_journal_summary past;
    CUZK_TRY(cuzk_journal_summarize(sources->journal, &past));
    CUZK_TRY(cuzk_engine_snapshot(sources->engine, &now));
    write_totals(out, now);
    gauge(out, "journal_fault", *past.state.fault != 0,
          "1 while the journal of jobs cannot be kept in daemon.state_dir.");
    write_faults(out, &now->health);
    write_memory(out, &now->memory);
    write_kinds(out, now->kinds, &past);
    write_devices(out, now->devices, now->device_count);
    write_keys(out, now->keys, now->key_count);
    free(now);
    return CUZK_OK;
}
