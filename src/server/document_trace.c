/* GET /trace, in Chrome's trace format. Spans on one track must not overlap, so each goes on the first track of its
 * group that is free: a group for the CPU, and one for each device. */
#include "server/documents.h"

#include "base/numbers.h"
#include "net/json.h"

#include <stdlib.h>

enum { GROUPS = 1 + CUZK_MAX_DEVICES, TRACKS = 256 };

typedef struct {
    int64_t free_from[TRACKS];
    unsigned track_count;
} group;

static int64_t microseconds(double seconds) {
    return (int64_t)(seconds * 1e6);
}

static int by_start(const void *left, const void *right) {
    const double a = ((const cuzk_trace_span *)left)->time.start, b = ((const cuzk_trace_span *)right)->time.start;
    return (a > b) - (a < b);
}

static unsigned place(group *tracks, cuzk_interval time) {
    unsigned track = 0;
    while (track + 1 < TRACKS && tracks->free_from[track] > microseconds(time.start))
        track++;
    tracks->free_from[track] = microseconds(time.end);
    tracks->track_count = (unsigned)cuzk_max(tracks->track_count, track + 1);
    return track;
}

/* Viewers take ids for those of processes and threads: 0 is special, and a thread's is unique. */
static void open_event(yajl_gen json, const char *phase, const char *name, unsigned group_index, unsigned track) {
    cuzk_json_object(json, NULL);
    cuzk_json_text(json, "ph", phase);
    cuzk_json_text(json, "name", name);
    cuzk_json_count(json, "pid", group_index + 1);
    cuzk_json_count(json, "tid", (group_index + 1) * 1000 + track);
}

static void write_span(yajl_gen json, const cuzk_trace_span *span, group *groups) {
    const unsigned index = (unsigned)(span->device + 1);
    open_event(json, "X", cuzk_stage_name(span->stage), index, place(&groups[index], span->time));
    cuzk_json_text(json, "cat", cuzk_engine_kind_name(span->kind));
    cuzk_json_count(json, "ts", microseconds(span->time.start));
    cuzk_json_count(json, "dur", microseconds(span->time.end) - microseconds(span->time.start));
    cuzk_json_object(json, "args");
    cuzk_json_text(json, span->serial ? "job_id" : "circuit_id", span->job_id);
    if (span->partition >= 0) cuzk_json_count(json, "partition", span->partition);
    yajl_gen_map_close(json);
    yajl_gen_map_close(json);
}

static void write_group_name(yajl_gen json, unsigned index) {
    char name[32] = "CPU";
    if (index > 0) snprintf(name, sizeof name, "device %u", index - 1);
    open_event(json, "M", "process_name", index, 0);
    cuzk_json_object(json, "args");
    cuzk_json_text(json, "name", name);
    yajl_gen_map_close(json);
    yajl_gen_map_close(json);
}

static void write_trace(yajl_gen json, cuzk_trace *trace) {
    group groups[GROUPS] = {0};
    qsort(trace->spans, trace->count, sizeof *trace->spans, by_start);
    cuzk_json_object(json, NULL);
    cuzk_json_text(json, "displayTimeUnit", "ms");
    cuzk_json_list(json, "traceEvents");
    for (size_t i = 0; i < trace->count; i++)
        write_span(json, &trace->spans[i], groups);
    for (unsigned i = 0; i < GROUPS; i++)
        if (groups[i].track_count > 0) write_group_name(json, i);
    yajl_gen_array_close(json);
    yajl_gen_map_close(json);
}

cuzk_status cuzk_document_trace(FILE *out, const cuzk_sources *sources) {
    cuzk_trace *trace;
    CUZK_TRY(cuzk_engine_trace(sources->engine, &trace));
    yajl_gen json = cuzk_json_new(out);
    if (json) write_trace(json, trace);
    free(trace);
    if (!json) return CUZK_OUT_OF_MEMORY();
    yajl_gen_free(json);
    fputc('\n', out);
    return CUZK_OK;
}
