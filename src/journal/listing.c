/* Lists of jobs. */
#include "base/clock.h"
#include "base/numbers.h"
#include "journal/private.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { SETTLING_SECONDS = 2, MAX_LIST_BYTES = 8 << 20 };

#define KIND(kind) (1U << (CUZK_KIND_##kind - CUZK_KIND_POREP))

cuzk_status cuzk_job_query_set_kind(cuzk_job_query *query, const char *name) {
    static const struct {
        const char *names[4];
        unsigned kinds;
    } known[] = {
        {{"porep", "porepc2", "c2", "porepsealcommit"}, KIND(POREP)},
        {{"snap", "snapupdate", "snapdeals", "snapdealsupdate"}, KIND(SNAP)},
        {{"wpost", "windowpost", "wdpost", "window"}, KIND(WINDOW_POST)},
        {{"winning", "winningpost", "winpost"}, KIND(WINNING_POST)},
        {{"post"}, KIND(WINDOW_POST) | KIND(WINNING_POST)},
        {{"sealing"}, KIND(POREP) | KIND(SNAP)},
    };
    char plain[32] = "";
    for (size_t from = 0, to = 0; name[from] && to + 1 < sizeof plain; from++)
        if (!strchr("-_ ", name[from])) plain[to++] = (char)tolower((unsigned char)name[from]);
    for (size_t i = 0; i < CUZK_COUNT_OF(known); i++) {
        for (size_t j = 0; j < CUZK_COUNT_OF(known[i].names) && known[i].names[j]; j++) {
            if (strcmp(plain, known[i].names[j]) != 0) continue;
            query->kinds = known[i].kinds;
            return CUZK_OK;
        }
    }
    return CUZK_FAIL(CUZK_ERR_INPUT, "\"%.64s\" is no kind of job: use porep, snap, wpost, winning, post or sealing",
                     name);
}

typedef struct {
    const cuzk_job_query *query;
    double now;
    cuzk_entries jobs;
    cuzk_saved_files saved;
    cuzk_journal_state state;
    cuzk_snapshot *snapshot;
} listing;

static bool is_wanted(const cuzk_job_facts *facts, const void *context) {
    const listing *list = context;
    const cuzk_job_query *query = list->query;
    if (query->kinds && !(query->kinds >> cuzk_kind_index(facts->kind) & 1)) return false;
    if (query->failed && !cuzk_facts_are_of_failure(facts)) return false;
    return query->within_seconds <= 0 || facts->state == CUZK_ENTRY_ACCEPTED ||
           list->now - cuzk_facts_time(facts) <= query->within_seconds;
}

/* Whoever has just heard of a failure expects to see its saved request. A disk that has long been silent gets no more
 * time. */
static cuzk_status gather(listing *list, cuzk_journal *journal) {
    pthread_mutex_lock(&journal->lock);
    const double deadline = journal->busy_since + SETTLING_SECONDS;
    while (journal->busy_since > 0 && cuzk_journal_wait(journal, deadline)) {
    }
    const cuzk_status status = cuzk_book_find(&journal->book, &list->jobs, 0, is_wanted, list);
    list->saved = journal->saved;
    cuzk_journal_read_state(journal, &list->state);
    pthread_mutex_unlock(&journal->lock);
    cuzk_entries_sort(&list->jobs);
    return status;
}

static void add_the_present(cuzk_job_facts *facts, const cuzk_snapshot *snapshot) {
    facts->state = CUZK_ENTRY_QUEUED;
    for (const cuzk_job_view *view = snapshot->jobs; view < snapshot->jobs + snapshot->job_count; view++) {
        if (strcmp(view->job_id, facts->job_id) != 0) continue;
        facts->state = strcmp(view->state, "queued") == 0 ? CUZK_ENTRY_QUEUED : CUZK_ENTRY_RUNNING;
        facts->circuit = view->circuit;
    }
}

static void write_job(yajl_gen json, const listing *list, const char *folder, cuzk_job_facts facts) {
    const bool is_saved = cuzk_facts_are_of_failure(&facts) && cuzk_saved_files_have(&list->saved, &facts);
    if (facts.state == CUZK_ENTRY_ACCEPTED && list->snapshot) add_the_present(&facts, list->snapshot);
    cuzk_json_object(json, NULL);
    cuzk_facts_write(json, &facts);
    cuzk_json_text(json, "saved_request",
                   is_saved ? cuzk_saved_path_of(folder, facts.kind, facts.started_microseconds).text : NULL);
    yajl_gen_map_close(json);
}

static cuzk_status write_list(FILE *out, const listing *list, const char *folder) {
    yajl_gen json = cuzk_json_new(out);
    if (!json) return CUZK_OUT_OF_MEMORY();
    const uint64_t most = list->query->limit ? cuzk_min(list->query->limit, list->jobs.count) : list->jobs.count;
    size_t listed = 0;
    cuzk_json_object(json, NULL);
    cuzk_journal_state_write(json, &list->state);
    cuzk_json_list(json, "jobs");
    for (; listed < most && ftell(out) < MAX_LIST_BYTES; listed++)
        write_job(json, list, folder, list->jobs.at[list->jobs.count - 1 - listed]->facts);
    yajl_gen_array_close(json);
    cuzk_json_count(json, "unlisted_jobs", (int64_t)(list->jobs.count - listed));
    yajl_gen_map_close(json);
    yajl_gen_free(json);
    fputc('\n', out);
    return CUZK_OK;
}

cuzk_status cuzk_journal_list(FILE *out, cuzk_journal *journal, cuzk_engine *engine, const cuzk_job_query *query) {
    listing list = {.query = query, .now = cuzk_wall_time()};
    cuzk_status status = gather(&list, journal);
    if (status == CUZK_OK && engine) status = cuzk_engine_snapshot(engine, &list.snapshot);
    if (status == CUZK_OK) status = write_list(out, &list, journal->folder);
    free(list.snapshot);
    cuzk_entries_free(&list.jobs);
    return status;
}
