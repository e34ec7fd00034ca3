/* The journal's start and end. */
#include "base/clock.h"
#include "base/log.h"
#include "journal/file.h"
#include "journal/private.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>

enum { CLOSING_SECONDS = 3, HUNG_SECONDS = 10 };

/* Saved requests' paths are shown to clients, whose current folder is another. */
static char *absolute_path(const char *path) {
    char *here = *path == '/' ? NULL : realpath(".", NULL), *whole = NULL;
    if (asprintf(&whole, "%s%s%s", here ? here : "", here ? "/" : "", path) < 0) whole = NULL;
    free(here);
    return whole;
}

static cuzk_status make_journal(cuzk_journal **out, const char *folder) {
    cuzk_journal *journal = calloc(1, sizeof *journal);
    if (!journal || (*folder && !(journal->folder = absolute_path(folder)))) {
        free(journal);
        return CUZK_OUT_OF_MEMORY();
    }
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&journal->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&journal->lock, NULL);
    cuzk_book_init(&journal->book);
    STAILQ_INIT(&journal->unsaved);
    *out = journal;
    return CUZK_OK;
}

void cuzk_journal_free(cuzk_journal *journal) {
    cuzk_book_clear(&journal->book);
    pthread_cond_destroy(&journal->changed);
    pthread_mutex_destroy(&journal->lock);
    free(journal->folder);
    free(journal);
}

void cuzk_journal_wake_writer(cuzk_journal *journal) {
    if (!journal->has_writer) return;
    journal->has_news = true;
    if (journal->busy_since == 0) journal->busy_since = cuzk_now();
    pthread_cond_broadcast(&journal->changed);
}

bool cuzk_journal_wait(cuzk_journal *journal, double deadline) {
    if (isinf(deadline)) return pthread_cond_wait(&journal->changed, &journal->lock) == 0;
    const struct timespec time = {(time_t)deadline, (long)((deadline - floor(deadline)) * 1e9)};
    return pthread_cond_timedwait(&journal->changed, &journal->lock, &time) == 0;
}

void cuzk_journal_read_state(const cuzk_journal *journal, cuzk_journal_state *state) {
    const double silence = journal->disk_since > 0 ? cuzk_now() - journal->disk_since : 0;
    state->has_folder = journal->folder != NULL;
    if (silence > HUNG_SECONDS)
        snprintf(state->fault, sizeof state->fault, "%.400s has not answered for %.0f s", journal->folder, silence);
    else
        snprintf(state->fault, sizeof state->fault, "%s", journal->fault);
}

static cuzk_status mark_lost(cuzk_entry **entry) {
    cuzk_job_facts facts = (*entry)->facts;
    facts.state = CUZK_ENTRY_LOST;
    facts.cause = "the daemon ended before this job did: it crashed, was killed or lost power";
    cuzk_entry *lost = cuzk_entry_new(&facts);
    if (!lost) return CUZK_OUT_OF_MEMORY();
    cuzk_entry_release(*entry);
    *entry = lost;
    return CUZK_OK;
}

cuzk_status cuzk_journal_load(cuzk_journal *journal, bool marks_lost) {
    cuzk_entries jobs = {0};
    cuzk_saved_files saved;
    size_t damaged_lines = 0;
    uint64_t lost[CUZK_KINDS] = {0};
    cuzk_status status = cuzk_journal_file_read(&jobs, &damaged_lines, journal->folder);
    for (size_t i = 0; i < jobs.count && status == CUZK_OK && marks_lost; i++) {
        const cuzk_job_facts *facts = &jobs.at[i]->facts;
        if (facts->state >= CUZK_ENTRY_COMPLETED) continue;
        if (journal->has_writer)
            cuzk_log(CUZK_LOG_ERROR, facts->job_id, "lost: the last daemon ended before this %s did",
                     cuzk_engine_kind_name(facts->kind));
        lost[cuzk_kind_index(facts->kind)]++;
        status = mark_lost(&jobs.at[i]);
    }
    if (status == CUZK_OK) {
        if (damaged_lines) cuzk_log(CUZK_LOG_WARN, NULL, "damaged lines in the journal of jobs: %zu", damaged_lines);
        cuzk_saved_files_find(&saved, journal->folder);
        pthread_mutex_lock(&journal->lock);
        for (size_t i = jobs.count; i--;)
            cuzk_book_add_earlier(&journal->book, jobs.at[i]);
        for (unsigned i = 0; i < CUZK_KINDS; i++)
            journal->lost[i] += lost[i];
        journal->saved = saved;
        pthread_mutex_unlock(&journal->lock);
    }
    cuzk_entries_free(&jobs);
    return status;
}

cuzk_status cuzk_journal_read(cuzk_journal **out, const char *folder) {
    cuzk_journal *journal = NULL;
    CUZK_TRY(make_journal(&journal, folder));
    const cuzk_status status = cuzk_journal_load(journal, !cuzk_journal_folder_is_taken(folder));
    if (status == CUZK_OK)
        *out = journal;
    else
        cuzk_journal_free(journal);
    return status;
}

cuzk_status cuzk_journal_open(cuzk_journal **out, const char *folder, uint64_t saved_bytes) {
    cuzk_journal *journal = NULL;
    CUZK_TRY(make_journal(&journal, folder));
    journal->saved_bytes = saved_bytes;
    journal->has_writer = journal->folder != NULL;
    cuzk_journal_wake_writer(journal);

    /* The writer takes no signal, so that a limit on a file's size is only an error. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int error =
        journal->has_writer ? pthread_create(&journal->writer, NULL, cuzk_journal_write_for_ever, journal) : 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error) {
        cuzk_journal_free(journal);
        return CUZK_FAIL(CUZK_ERR_MEMORY, "cannot start the journal's thread");
    }
    *out = journal;
    return CUZK_OK;
}

void cuzk_journal_close(cuzk_journal *journal) {
    if (!journal) return;
    if (journal->has_writer) {
        const pthread_t writer = journal->writer;
        const double deadline = cuzk_now() + CLOSING_SECONDS;
        pthread_mutex_lock(&journal->lock);
        journal->is_closing = true;
        cuzk_journal_wake_writer(journal);
        while (!journal->writer_has_ended && cuzk_journal_wait(journal, deadline)) {
        }
        const bool is_abandoned = journal->is_abandoned = !journal->writer_has_ended;
        pthread_mutex_unlock(&journal->lock);
        if (is_abandoned) {
            cuzk_log(CUZK_LOG_WARN, NULL, "stopping without waiting any longer for the journal's disk");
            pthread_detach(writer); /* it frees the journal, if it ever comes back */
            return;
        }
        pthread_join(writer, NULL);
    }
    cuzk_journal_free(journal);
}
