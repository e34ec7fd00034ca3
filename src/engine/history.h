/* What an engine remembers for those who watch it: counts, histograms and recent stages. */
#ifndef CUZK_ENGINE_HISTORY_H
#define CUZK_ENGINE_HISTORY_H

#include "engine/snapshot.h"

enum { CUZK_HISTORY_SPANS = 4096, CUZK_HISTORY_MINUTES = 60 };

/* All zero is an empty one. */
typedef struct {
    cuzk_kind_view kinds[CUZK_KINDS];
    uint64_t retries, preemptions, batches, key_loads, key_evictions, key_moves;
    uint64_t bus_bytes, disk_bytes;
    uint64_t scalars, zero_scalars;
    uint64_t pinned_allocations, pinned_reuses;
    unsigned synthesis_peak;

    double first_arrival;
    struct {
        uint64_t minute;
        unsigned completed;
    } minutes[CUZK_HISTORY_MINUTES];
    uint64_t span_count;
    cuzk_trace_span spans[CUZK_HISTORY_SPANS];
} cuzk_history;

void cuzk_history_add_result(cuzk_history *history, const cuzk_result *result, double now);
void cuzk_history_add_span(cuzk_history *history, const cuzk_trace_span *span);

/* Fills the snapshot's counters and rate. */
void cuzk_history_report(const cuzk_history *history, cuzk_snapshot *snapshot, double now);

cuzk_status cuzk_history_trace(const cuzk_history *history, cuzk_trace **trace);

#endif
