#include "engine/history.h"

#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>

double cuzk_histogram_bound(unsigned bucket) {
    static const double bounds[CUZK_HISTOGRAM_BUCKETS] = {0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1,   2.5,
                                                          5,    10,    15,   30,  60,   120, 300, 1800};
    return bounds[bucket];
}

static void observe(cuzk_histogram *histogram, double seconds) {
    for (unsigned i = 0; i < CUZK_HISTOGRAM_BUCKETS; i++)
        histogram->buckets[i] += seconds <= cuzk_histogram_bound(i);
    histogram->count++;
    histogram->sum += seconds;
}

static void add_completion(cuzk_history *history, const cuzk_result *result, double now) {
    cuzk_kind_view *kind = &history->kinds[cuzk_kind_index(result->kind)];
    const double arrival = now - result->total_seconds;
    uint64_t earlier = 0;
    for (unsigned i = 0; i < CUZK_KINDS; i++)
        earlier += history->kinds[i].completed;
    history->first_arrival = earlier ? fmin(history->first_arrival, arrival) : arrival;
    kind->completed++;
    observe(&kind->duration, result->total_seconds);
    for (unsigned stage = 0; stage < CUZK_STAGES; stage++)
        observe(&kind->stages[stage], result->stage_seconds[stage]);

    const uint64_t minute = (uint64_t)(now / 60), at = minute % CUZK_HISTORY_MINUTES;
    if (history->minutes[at].minute != minute) history->minutes[at].completed = 0;
    history->minutes[at].minute = minute;
    history->minutes[at].completed++;
}

void cuzk_history_add_result(cuzk_history *history, const cuzk_result *result, double now) {
    cuzk_kind_view *kind = &history->kinds[cuzk_kind_index(result->kind)];
    if (result->status == CUZK_OK)
        add_completion(history, result, now);
    else if (result->status == CUZK_ERR_CANCELLED)
        kind->cancelled++;
    else
        kind->failed++;
}

void cuzk_history_add_span(cuzk_history *history, const cuzk_trace_span *span) {
    history->spans[history->span_count++ % CUZK_HISTORY_SPANS] = *span;
}

static void report_last_hour(const cuzk_history *history, cuzk_snapshot *snapshot, double now) {
    const double first_minute = floor(now / 60) - (CUZK_HISTORY_MINUTES - 1);
    unsigned completed = 0;
    for (unsigned i = 0; i < CUZK_HISTORY_MINUTES; i++)
        if ((double)history->minutes[i].minute >= first_minute) completed += history->minutes[i].completed;
    const double seconds = now - fmax(history->first_arrival, first_minute * 60);
    snapshot->completed_last_hour = completed;
    snapshot->proofs_per_hour = seconds > 0 ? completed * 3600.0 / seconds : 0;
}

void cuzk_history_report(const cuzk_history *history, cuzk_snapshot *snapshot, double now) {
    for (unsigned i = 0; i < CUZK_KINDS; i++) {
        snapshot->kinds[i] = history->kinds[i];
        snapshot->total_completed += history->kinds[i].completed;
        snapshot->total_failed += history->kinds[i].failed;
        snapshot->total_cancelled += history->kinds[i].cancelled;
    }
    report_last_hour(history, snapshot, now);
    snapshot->retries = history->retries;
    snapshot->preemptions = history->preemptions;
    snapshot->batches = history->batches;
    snapshot->key_loads = history->key_loads;
    snapshot->key_evictions = history->key_evictions;
    snapshot->key_moves = history->key_moves;
    snapshot->bus_bytes = history->bus_bytes;
    snapshot->disk_bytes = history->disk_bytes;
    snapshot->scalars = history->scalars;
    snapshot->zero_scalars = history->zero_scalars;
    snapshot->memory.pinned_allocations = history->pinned_allocations;
    snapshot->memory.pinned_reuses = history->pinned_reuses;
    snapshot->synthesis_peak = history->synthesis_peak;
}

cuzk_status cuzk_history_trace(const cuzk_history *history, cuzk_trace **out) {
    const size_t count = cuzk_min(history->span_count, CUZK_HISTORY_SPANS);
    cuzk_trace *trace = malloc(sizeof *trace + count * sizeof(cuzk_trace_span));
    if (!trace) return CUZK_OUT_OF_MEMORY();
    trace->count = count;
    for (size_t i = 0; i < count; i++)
        trace->spans[i] = history->spans[(history->span_count - count + i) % CUZK_HISTORY_SPANS];
    *out = trace;
    return CUZK_OK;
}
