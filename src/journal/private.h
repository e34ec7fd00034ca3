/* The inside of the journal. */
#ifndef CUZK_JOURNAL_PRIVATE_H
#define CUZK_JOURNAL_PRIVATE_H

#include "journal/book.h"
#include "journal/journal.h"
#include "journal/saved.h"

#include <pthread.h>

/* A job that the journal follows. If it fails, this goes on to the writer with its request. */
typedef struct cuzk_followed {
    cuzk_journal *journal;
    cuzk_submission submission; /* as it was given */
    char *sectors, *peer;
    bool has_begun;
    cuzk_job_facts facts;
    cuzk_entry *entry; /* the latest; null when out of memory */
    uint64_t held_bytes;
    STAILQ_ENTRY(cuzk_followed) link;
} cuzk_followed;

/* Releases its request too. */
void cuzk_followed_free(cuzk_followed *job);

struct cuzk_journal {
    char *folder; /* absolute, or null */
    uint64_t saved_bytes;
    pthread_t writer;
    bool has_writer;

    /* The lock guards the rest. The engine takes it under its own, so it is never held during a call to the disk. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    cuzk_book book;
    int64_t last_start;
    uint64_t lost[CUZK_KINDS];
    cuzk_saved_files saved;
    STAILQ_HEAD(, cuzk_followed) unsaved;
    uint64_t unsaved_bytes;

    bool has_news;     /* for the writer */
    double busy_since; /* when the writer was last given work while it had none; 0 while it has none */
    double disk_since; /* when its current call to the disk began, or 0 */
    char fault[sizeof((cuzk_journal_state){0}.fault)];
    bool is_closing, writer_has_ended, is_abandoned;
};

/* journal.c */

void cuzk_journal_free(cuzk_journal *journal);

/* Blocks. Puts the folder's jobs before those in the book. */
cuzk_status cuzk_journal_load(cuzk_journal *journal, bool marks_lost);

/* These need the lock. The wait is until a change, or a time of cuzk_now; false if that time has come. */
void cuzk_journal_wake_writer(cuzk_journal *journal);
bool cuzk_journal_wait(cuzk_journal *journal, double deadline);
void cuzk_journal_read_state(const cuzk_journal *journal, cuzk_journal_state *state);

/* writer.c */

void *cuzk_journal_write_for_ever(void *journal);

#endif
