/* What became of a daemon's jobs. It is kept in memory, and a thread of its own copies it to a folder, so that no disk
 * can hold up a job. Any thread may call any function. */
#ifndef CUZK_JOURNAL_JOURNAL_H
#define CUZK_JOURNAL_JOURNAL_H

#include "engine/engine.h"
#include "journal/entry.h"

typedef struct cuzk_journal cuzk_journal;

/* Returns at once, and reads the folder's earlier jobs meanwhile. With an empty `folder` it is only in memory. Failed
 * requests may take `saved_bytes` of the disk. */
cuzk_status cuzk_journal_open(cuzk_journal **journal, const char *folder, uint64_t saved_bytes);

/* Blocks. A folder's journal as it is now, for lists. It changes nothing there. */
cuzk_status cuzk_journal_read(cuzk_journal **journal, const char *folder);

/* Waits a few seconds at most for the disk. Its jobs must have ended. `journal` may be null. */
void cuzk_journal_close(cuzk_journal *journal);

/* Has the journal record the job that a submission starts. The submission's `release` then comes a little later, but
 * still before any `done`. */
void cuzk_journal_follow(cuzk_journal *journal, cuzk_submission *submission, const char *peer);

/* Records work that has just ended without ever reaching the engine. Its start follows from its length. */
void cuzk_journal_add(cuzk_journal *journal, const cuzk_job_facts *facts);

/* Lists. */

/* All zero asks for every job. */
typedef struct {
    unsigned kinds;        /* bit cuzk_kind_index for each kind that is wanted, or 0 */
    bool failed;           /* only those that failed or were lost */
    double within_seconds; /* of their ends; a live job always is */
    uint64_t limit;
} cuzk_job_query;

/* A kind by any of its names, or "post" or "sealing". */
cuzk_status cuzk_job_query_set_kind(cuzk_job_query *query, const char *name);

/* The JSON of docs/api.md's /jobs. `engine` tells which jobs are running, and may be null. It waits a moment for what
 * is being read or saved. */
cuzk_status cuzk_journal_list(FILE *out, cuzk_journal *journal, cuzk_engine *engine, const cuzk_job_query *query);

/* Summaries. */

typedef enum { CUZK_LAST_HOUR, CUZK_LAST_DAY, CUZK_PERIODS } cuzk_period;

typedef struct {
    uint64_t counts[CUZK_ENTRY_STATES];
    double median_seconds, worst_seconds; /* of the completed; negative if there are none */
} cuzk_tally;

typedef struct {
    bool has_folder;
    char fault[512]; /* why the folder is not up to date, or empty */
} cuzk_journal_state;

typedef struct {
    cuzk_journal_state state;
    cuzk_tally tallies[CUZK_KINDS][CUZK_PERIODS];
    uint64_t lost[CUZK_KINDS]; /* since the start, with those that were then found to have been cut off */
} cuzk_journal_summary;

cuzk_status cuzk_journal_summarize(cuzk_journal *journal, cuzk_journal_summary *summary);

/* Adds the members `on_disk` and `fault` to an object. */
void cuzk_journal_state_write(yajl_gen json, const cuzk_journal_state *state);

/* The latest jobs that failed or were lost, the latest first. PoSt and sealing can each take only the places that the
 * other leaves of its half. */
cuzk_status cuzk_journal_failures(cuzk_journal *journal, cuzk_entries *failures, size_t most);

#endif
