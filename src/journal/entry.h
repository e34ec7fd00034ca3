/* What the journal knows of one job, and its form in JSON, which is the same on disk and in lists. */
#ifndef CUZK_JOURNAL_ENTRY_H
#define CUZK_JOURNAL_ENTRY_H

#include "engine/snapshot.h"
#include "net/json.h"
#include "net/json_tree.h"

#include <stdatomic.h>
#include <sys/queue.h>

typedef enum {
    CUZK_ENTRY_ACCEPTED, /* a list tells from the engine which of the next two that means */
    CUZK_ENTRY_QUEUED,
    CUZK_ENTRY_RUNNING,
    CUZK_ENTRY_COMPLETED,
    CUZK_ENTRY_CANCELLED,
    CUZK_ENTRY_FAILED,
    CUZK_ENTRY_LOST,
    CUZK_ENTRY_STATES
} cuzk_entry_state;

const char *cuzk_entry_state_name(cuzk_entry_state state);

/* No text is null, and what is not known is empty or negative. */
typedef struct {
    int64_t started_microseconds; /* since 1970; no two jobs have the same, so it also names the job */
    cuzk_kind kind;
    cuzk_entry_state state;
    uint64_t registered_proof, miner_id;
    double total_seconds, stage_seconds[CUZK_STAGES];
    const char *job_id, *circuit, *sectors, *peer, *cause;
} cuzk_job_facts;

static inline bool cuzk_facts_are_of_failure(const cuzk_job_facts *facts) {
    return facts->state == CUZK_ENTRY_FAILED || facts->state == CUZK_ENTRY_LOST;
}

/* When it ended, or else when it started, in seconds since 1970. */
double cuzk_facts_time(const cuzk_job_facts *facts);

/* The start of a cause, for documents that are asked for every second. */
typedef struct {
    char text[4096];
} cuzk_short_cause;

cuzk_short_cause cuzk_short_cause_of(const cuzk_job_facts *facts);

/* Writes the members of an object that is open. */
void cuzk_facts_write(yajl_gen json, const cuzk_job_facts *facts);

/* The texts point into `object`. False if it is no job. */
bool cuzk_facts_read(cuzk_job_facts *facts, yajl_val object);

/* Facts that own their texts and never change. Counted, so that a reader needs no lock. */
typedef struct cuzk_entry {
    cuzk_job_facts facts;
    size_t bytes;
    atomic_uint holders;

    /* The book's. */
    TAILQ_ENTRY(cuzk_entry) link;
    uint64_t revision;

    char texts[];
} cuzk_entry;

/* Room for the numbers of a whole partition's bad sectors, with which such a cause starts. */
enum { CUZK_MAX_CAUSE_BYTES = 32 << 10 };

/* Has one holder. Null when out of memory. */
cuzk_entry *cuzk_entry_new(const cuzk_job_facts *facts);

/* Adds a holder, and returns `entry`. */
cuzk_entry *cuzk_entry_keep(cuzk_entry *entry);

/* `entry` may be null. */
void cuzk_entry_release(cuzk_entry *entry);

/* Holds each of its entries. All zero is an empty one. */
typedef struct {
    cuzk_entry **at;
    size_t count, capacity;
} cuzk_entries;

cuzk_status cuzk_entries_add(cuzk_entries *entries, cuzk_entry *entry);
void cuzk_entries_free(cuzk_entries *entries);

/* The earliest to start comes first, and of one job's entries the one that has not ended. */
void cuzk_entries_sort(cuzk_entries *entries);

#endif
