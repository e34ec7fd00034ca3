/* The journal's thread. The book is the truth, so whatever goes wrong with the file, writing it afresh mends it. */
#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"
#include "engine/policy/terms.h"
#include "journal/file.h"
#include "journal/private.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    RETRY_SECONDS = 2,
    LEAST_GROWTH_BYTES = 1 << 20,
    MAX_UNSAVED_BYTES = 256 << 20, /* outside the budget, while a slow disk catches up; sealing may fill half */
};

typedef struct {
    cuzk_journal *journal;
    int folder_lock;
    bool has_loaded, file_is_whole;
    uint64_t written_revision;
    uint64_t file_bytes, fresh_bytes; /* now, and when it was last written afresh */
    double retry_at;                  /* infinite unless the last try failed */
} writer;

static cuzk_status write_book(writer *self, bool afresh) {
    cuzk_journal *journal = self->journal;
    cuzk_entries jobs = {0};
    pthread_mutex_lock(&journal->lock);
    const uint64_t revision = journal->book.revision;
    cuzk_status status = cuzk_book_find(&journal->book, &jobs, afresh ? 0 : self->written_revision + 1, NULL, NULL);
    pthread_mutex_unlock(&journal->lock);
    cuzk_entries_sort(&jobs);
    if (status == CUZK_OK && afresh) {
        self->file_bytes = 0;
        status = cuzk_journal_file_replace(&self->file_bytes, journal->folder, &jobs);
        self->fresh_bytes = self->file_bytes;
    } else if (status == CUZK_OK && jobs.count) {
        status = cuzk_journal_file_append(&self->file_bytes, journal->folder, &jobs);
    }
    cuzk_entries_free(&jobs);
    self->written_revision = revision;
    self->file_is_whole = status == CUZK_OK;
    return status;
}

static cuzk_status update_file(writer *self) {
    if (self->folder_lock < 0) CUZK_TRY(cuzk_journal_folder_take(&self->folder_lock, self->journal->folder));
    if (!self->has_loaded) {
        const cuzk_status status = cuzk_journal_load(self->journal, true);
        if (status != CUZK_OK && status != CUZK_ERR_NOT_FOUND) return status;
        self->has_loaded = true;
    }
    const bool has_room = self->file_bytes < self->fresh_bytes + self->fresh_bytes / 2 + LEAST_GROWTH_BYTES;
    if (self->file_is_whole && has_room && write_book(self, false) == CUZK_OK) return CUZK_OK;
    return write_book(self, true);
}

static void try_to_update_file(writer *self) {
    cuzk_journal *journal = self->journal;
    const bool had_failed = !isinf(self->retry_at), fails = update_file(self) != CUZK_OK;
    self->retry_at = fails ? cuzk_now() + RETRY_SECONDS : INFINITY;
    if (fails && !had_failed)
        cuzk_log(CUZK_LOG_WARN, NULL, "the journal of jobs is only in memory for now: %s", cuzk_error_message());
    if (!fails && had_failed) cuzk_log(CUZK_LOG_INFO, NULL, "the journal of jobs is on disk again");
    pthread_mutex_lock(&journal->lock);
    snprintf(journal->fault, sizeof journal->fault, "%s", fails ? cuzk_error_message() : "");
    pthread_mutex_unlock(&journal->lock);
}

static void forget_unsaved(cuzk_journal *journal, cuzk_unsaved *job) {
    pthread_mutex_lock(&journal->lock);
    journal->unsaved_bytes -= job->bytes;
    pthread_mutex_unlock(&journal->lock);
    cuzk_owned_request_free(&job->copy);
    cuzk_entry_release(job->entry);
    free(job);
}

static cuzk_status hand_over(cuzk_journal *journal, cuzk_entry *entry, const cuzk_request *request) {
    const uint64_t bytes = cuzk_saved_bytes_for(request);
    const uint64_t room = cuzk_is_sealing(entry->facts.kind) ? MAX_UNSAVED_BYTES / 2 : MAX_UNSAVED_BYTES;
    if (bytes > journal->saved_bytes / 2)
        return CUZK_FAIL(CUZK_ERR_INPUT, "its %s are over half of daemon.max_saved_bytes",
                         cuzk_format_size(bytes).text);
    cuzk_unsaved *job = calloc(1, sizeof *job);
    if (!job) return CUZK_OUT_OF_MEMORY();
    pthread_mutex_lock(&journal->lock);
    const bool has_room = !journal->unsaved_bytes || journal->unsaved_bytes + bytes <= room;
    journal->unsaved_bytes += job->bytes = bytes;
    pthread_mutex_unlock(&journal->lock);
    const cuzk_status status = has_room ? cuzk_owned_request_copy(&job->copy, request)
                                        : CUZK_FAIL(CUZK_ERR_BUSY, "others still wait for the disk");
    if (status != CUZK_OK) {
        forget_unsaved(journal, job);
        return status;
    }
    job->entry = cuzk_entry_keep(entry);
    pthread_mutex_lock(&journal->lock);
    STAILQ_INSERT_TAIL(&journal->unsaved, job, link);
    cuzk_journal_wake_writer(journal);
    pthread_mutex_unlock(&journal->lock);
    return CUZK_OK;
}

static void log_not_saved(const cuzk_job_facts *facts) {
    cuzk_log(CUZK_LOG_WARN, facts->job_id, "its request is not saved: %s", cuzk_error_message());
}

void cuzk_journal_save(cuzk_journal *journal, cuzk_entry *entry, const cuzk_request *request) {
    if (journal->has_writer && journal->saved_bytes && hand_over(journal, entry, request) != CUZK_OK)
        log_not_saved(&entry->facts);
}

static void save_request(const writer *self, cuzk_unsaved *job) {
    cuzk_journal *journal = self->journal;
    const cuzk_job_facts *facts = &job->entry->facts;
    const cuzk_status status =
        self->has_loaded ? cuzk_saved_files_add(journal->folder, journal->saved_bytes, facts, &job->copy.request)
                         : CUZK_FAIL(CUZK_ERR_IO, "%s cannot be used", journal->folder);
    if (status == CUZK_OK)
        cuzk_log(CUZK_LOG_INFO, facts->job_id, "its request is saved as %s",
                 cuzk_saved_path_of(journal->folder, facts->kind, facts->started_microseconds).text);
    else
        log_not_saved(facts);
    cuzk_saved_files saved;
    cuzk_saved_files_find(&saved, journal->folder);
    pthread_mutex_lock(&journal->lock);
    journal->saved = saved;
    pthread_mutex_unlock(&journal->lock);
    forget_unsaved(journal, job);
}

/* The file comes first, and again after each request, since a request is slow to save. */
static void do_round_unlocking(writer *self) {
    cuzk_journal *journal = self->journal;
    const bool may_update = isinf(self->retry_at) || cuzk_now() >= self->retry_at || journal->is_closing;
    cuzk_unsaved *job = STAILQ_FIRST(&journal->unsaved);
    if (job) STAILQ_REMOVE_HEAD(&journal->unsaved, link);
    journal->has_news = !STAILQ_EMPTY(&journal->unsaved);
    journal->disk_since = cuzk_now();
    pthread_mutex_unlock(&journal->lock);
    if (may_update) try_to_update_file(self);
    if (job) save_request(self, job);
    pthread_mutex_lock(&journal->lock);
    journal->disk_since = 0;
}

void *cuzk_journal_write_for_ever(void *context) {
    cuzk_journal *journal = context;
    writer self = {.journal = journal, .folder_lock = -1, .retry_at = INFINITY};
    pthread_mutex_lock(&journal->lock);
    for (;;) {
        do_round_unlocking(&self);
        if (journal->has_news) continue;
        if (journal->is_closing) break;
        journal->busy_since = 0;
        pthread_cond_broadcast(&journal->changed);
        while (!journal->has_news && cuzk_journal_wait(journal, self.retry_at)) {
        }
    }
    const bool is_abandoned = journal->is_abandoned;
    journal->writer_has_ended = true;
    pthread_cond_broadcast(&journal->changed);
    pthread_mutex_unlock(&journal->lock);
    if (self.folder_lock >= 0) close(self.folder_lock);
    if (is_abandoned) cuzk_journal_free(journal);
    return NULL;
}
