/* The last hour and day in figures, and the latest failures. */
#include "base/clock.h"
#include "base/numbers.h"
#include "engine/policy/terms.h"
#include "journal/private.h"

#include <stdlib.h>
#include <string.h>

static const double PERIOD_SECONDS[CUZK_PERIODS] = {3600, 86400};

static bool is_later(const cuzk_job_facts *facts, const void *time) {
    return cuzk_facts_time(facts) >= *(const double *)time;
}

static int compare_durations(const void *left, const void *right) {
    const double a = (*(cuzk_entry *const *)left)->facts.total_seconds;
    const double b = (*(cuzk_entry *const *)right)->facts.total_seconds;
    return (a > b) - (a < b);
}

/* The jobs are sorted by duration. */
static cuzk_tally tally_of(const cuzk_entries *jobs, cuzk_kind kind, double since) {
    cuzk_tally tally = {.median_seconds = -1, .worst_seconds = -1};
    for (size_t i = 0; i < jobs->count; i++) {
        const cuzk_job_facts *facts = &jobs->at[i]->facts;
        tally.counts[facts->state] += facts->kind == kind && is_later(facts, &since);
    }
    const uint64_t completed = tally.counts[CUZK_ENTRY_COMPLETED];
    for (size_t i = 0, rank = 0; rank < completed; i++) {
        const cuzk_job_facts *facts = &jobs->at[i]->facts;
        if (facts->state != CUZK_ENTRY_COMPLETED || facts->kind != kind || !is_later(facts, &since)) continue;
        if (rank == (completed - 1) / 2) tally.median_seconds = facts->total_seconds;
        if (rank == completed / 2) tally.median_seconds = (tally.median_seconds + facts->total_seconds) / 2;
        tally.worst_seconds = facts->total_seconds;
        rank++;
    }
    return tally;
}

cuzk_status cuzk_journal_summarize(cuzk_journal *journal, cuzk_journal_summary *summary) {
    const double now = cuzk_wall_time(), yesterday = now - PERIOD_SECONDS[CUZK_LAST_DAY];
    cuzk_entries jobs = {0};
    pthread_mutex_lock(&journal->lock);
    const cuzk_status status = cuzk_book_find(&journal->book, &jobs, 0, is_later, &yesterday);
    memcpy(summary->lost, journal->lost, sizeof summary->lost);
    cuzk_journal_read_state(journal, &summary->state);
    pthread_mutex_unlock(&journal->lock);
    if (jobs.count) qsort((void *)jobs.at, jobs.count, sizeof(cuzk_entry *), compare_durations);
    for (unsigned i = 0; i < CUZK_KINDS; i++)
        for (cuzk_period period = 0; period < CUZK_PERIODS; period++)
            summary->tallies[i][period] = tally_of(&jobs, CUZK_KIND_POREP + i, now - PERIOD_SECONDS[period]);
    cuzk_entries_free(&jobs);
    return status;
}

void cuzk_journal_state_write(yajl_gen json, const cuzk_journal_state *state) {
    cuzk_json_flag(json, "on_disk", state->has_folder && !*state->fault);
    cuzk_json_text(json, "fault", *state->fault ? state->fault : NULL);
}

static bool is_failure(const cuzk_job_facts *facts, const void *unused) {
    (void)unused;
    return cuzk_facts_are_of_failure(facts);
}

static int compare_latest_first(const void *left, const void *right) {
    const double a = cuzk_facts_time(&(*(cuzk_entry *const *)left)->facts);
    const double b = cuzk_facts_time(&(*(cuzk_entry *const *)right)->facts);
    return (a < b) - (a > b);
}

cuzk_status cuzk_journal_failures(cuzk_journal *journal, cuzk_entries *failures, size_t most) {
    cuzk_entries all = {0};
    pthread_mutex_lock(&journal->lock);
    cuzk_status status = cuzk_book_find(&journal->book, &all, 0, is_failure, NULL);
    pthread_mutex_unlock(&journal->lock);
    if (all.count) qsort((void *)all.at, all.count, sizeof(cuzk_entry *), compare_latest_first);

    size_t sealing = 0;
    for (size_t i = 0; i < all.count; i++)
        sealing += cuzk_is_sealing(all.at[i]->facts.kind);
    size_t post_places = cuzk_min(all.count - sealing, most - cuzk_min(sealing, most / 2));
    size_t sealing_places = most - post_places;
    for (size_t i = 0; i < all.count && status == CUZK_OK; i++) {
        size_t *places = cuzk_is_sealing(all.at[i]->facts.kind) ? &sealing_places : &post_places;
        if (!*places) continue;
        --*places;
        status = cuzk_entries_add(failures, all.at[i]);
    }
    cuzk_entries_free(&all);
    return status;
}
