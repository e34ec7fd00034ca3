#include "journal/entry.h"

#include "base/numbers.h"
#include "base/utf8.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The microseconds of any later time would not fit. */
static const double LATEST_TIME = 1e12;

const char *cuzk_entry_state_name(cuzk_entry_state state) {
    static const char *const names[] = {"accepted", "queued", "running", "completed", "cancelled", "failed", "lost"};
    return names[state];
}

double cuzk_facts_time(const cuzk_job_facts *facts) {
    return (double)facts->started_microseconds / 1e6 + fmax(facts->total_seconds, 0);
}

/* Copies at most `most` bytes and a 0, and returns the place after that. */
static char *copy_within(char *place, const char *text, size_t most) {
    static const char ending[] = " [cut short]";
    const bool is_cut = strnlen(text, most + 1) > most;
    const size_t kept = is_cut ? cuzk_utf8_prefix(text, most - strlen(ending)) : strlen(text);
    return stpcpy(mempcpy(place, text, kept), is_cut ? ending : "") + 1;
}

cuzk_short_cause cuzk_short_cause_of(const cuzk_job_facts *facts) {
    cuzk_short_cause cause;
    copy_within(cause.text, facts->cause, sizeof cause.text - 1);
    return cause;
}

static void put_text(yajl_gen json, const char *key, const char *text) {
    cuzk_json_text(json, key, *text ? text : NULL);
}

static void put_unsigned(yajl_gen json, const char *key, uint64_t value) {
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, value);
    cuzk_json_literal(json, key, digits);
}

void cuzk_facts_write(yajl_gen json, const cuzk_job_facts *facts) {
    cuzk_json_text(json, "job_id", facts->job_id);
    cuzk_json_text(json, "proof_kind", cuzk_engine_kind_name(facts->kind));
    cuzk_json_text(json, "state", cuzk_entry_state_name(facts->state));
    put_text(json, "circuit_id", facts->circuit);
    put_unsigned(json, "registered_proof", facts->registered_proof);
    put_unsigned(json, "miner_id", facts->miner_id);
    put_text(json, "sectors", facts->sectors);
    put_text(json, "peer", facts->peer);
    cuzk_json_real(json, "started_at", (double)facts->started_microseconds / 1e6);
    cuzk_json_real(json, "total_secs", facts->total_seconds);
    cuzk_json_object(json, "stage_secs");
    for (cuzk_stage stage = 0; stage < CUZK_STAGES && facts->total_seconds >= 0; stage++)
        cuzk_json_real(json, cuzk_stage_name(stage), facts->stage_seconds[stage]);
    yajl_gen_map_close(json);
    put_text(json, "cause", facts->cause);
}

static uint64_t read_unsigned(yajl_val object, const char *key) {
    yajl_val value = cuzk_tree_get(object, key);
    return YAJL_IS_NUMBER(value) ? strtoull(value->u.number.r, NULL, 10) : 0;
}

bool cuzk_facts_read(cuzk_job_facts *facts, yajl_val object) {
    const double started = cuzk_tree_real(object, "started_at");
    if (started < 0 || started > LATEST_TIME) return false;
    *facts = (cuzk_job_facts){.started_microseconds = llround(started * 1e6),
                              .state = CUZK_ENTRY_STATES,
                              .registered_proof = read_unsigned(object, "registered_proof"),
                              .miner_id = read_unsigned(object, "miner_id"),
                              .total_seconds = cuzk_tree_real(object, "total_secs"),
                              .job_id = cuzk_tree_text(object, "job_id"),
                              .circuit = cuzk_tree_text(object, "circuit_id"),
                              .sectors = cuzk_tree_text(object, "sectors"),
                              .peer = cuzk_tree_text(object, "peer"),
                              .cause = cuzk_tree_text(object, "cause")};
    for (cuzk_stage stage = 0; stage < CUZK_STAGES; stage++)
        facts->stage_seconds[stage] = cuzk_tree_real(cuzk_tree_get(object, "stage_secs"), cuzk_stage_name(stage));
    for (cuzk_entry_state state = 0; state < CUZK_ENTRY_STATES; state++)
        if (strcmp(cuzk_tree_text(object, "state"), cuzk_entry_state_name(state)) == 0) facts->state = state;
    bool has_kind = false;
    for (unsigned i = 0; i < CUZK_KINDS && !has_kind; i++) {
        facts->kind = CUZK_KIND_POREP + i;
        has_kind = strcmp(cuzk_tree_text(object, "proof_kind"), cuzk_engine_kind_name(facts->kind)) == 0;
    }
    return has_kind && facts->state != CUZK_ENTRY_STATES;
}

cuzk_entry *cuzk_entry_new(const cuzk_job_facts *facts) {
    cuzk_job_facts own = *facts;
    const char **texts[] = {&own.job_id, &own.circuit, &own.sectors, &own.peer, &own.cause};
    size_t bytes = sizeof(cuzk_entry);
    for (size_t i = 0; i < CUZK_COUNT_OF(texts); i++)
        bytes += strnlen(*texts[i], CUZK_MAX_CAUSE_BYTES) + 1;
    cuzk_entry *entry = calloc(1, bytes);
    if (!entry) return NULL;

    char *place = entry->texts;
    for (size_t i = 0; i < CUZK_COUNT_OF(texts); i++) {
        const char *text = *texts[i];
        *texts[i] = place;
        place = copy_within(place, text, CUZK_MAX_CAUSE_BYTES);
    }
    entry->facts = own;
    entry->bytes = bytes;
    atomic_init(&entry->holders, 1);
    return entry;
}

cuzk_entry *cuzk_entry_keep(cuzk_entry *entry) {
    atomic_fetch_add(&entry->holders, 1);
    return entry;
}

void cuzk_entry_release(cuzk_entry *entry) {
    if (entry && atomic_fetch_sub(&entry->holders, 1) == 1) free(entry);
}

cuzk_status cuzk_entries_add(cuzk_entries *entries, cuzk_entry *entry) {
    if (entries->count == entries->capacity) {
        const size_t capacity = 2 * entries->capacity + 16;
        cuzk_entry **larger = (cuzk_entry **)reallocarray((void *)entries->at, capacity, sizeof(cuzk_entry *));
        if (!larger) return CUZK_OUT_OF_MEMORY();
        entries->at = larger;
        entries->capacity = capacity;
    }
    entries->at[entries->count++] = cuzk_entry_keep(entry);
    return CUZK_OK;
}

void cuzk_entries_free(cuzk_entries *entries) {
    for (size_t i = 0; i < entries->count; i++)
        cuzk_entry_release(entries->at[i]);
    free((void *)entries->at);
    *entries = (cuzk_entries){0};
}

static int compare_starts(const void *left, const void *right) {
    const cuzk_job_facts *a = &(*(cuzk_entry *const *)left)->facts, *b = &(*(cuzk_entry *const *)right)->facts;
    if (a->started_microseconds == b->started_microseconds) return (int)a->state - (int)b->state;
    return a->started_microseconds < b->started_microseconds ? -1 : 1;
}

void cuzk_entries_sort(cuzk_entries *entries) {
    if (entries->count) qsort((void *)entries->at, entries->count, sizeof(cuzk_entry *), compare_starts);
}
