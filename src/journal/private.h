/* The inside of the journal. */
#ifndef CUZK_JOURNAL_PRIVATE_H
#define CUZK_JOURNAL_PRIVATE_H

#include "filecoin/owned_request.h"
#include "journal/book.h"
#include "journal/journal.h"
#include "journal/saved.h"

#include <pthread.h>

/* A failed job's request, on its way to the writer. It is a copy, since some callers wait for theirs to be released. */
typedef struct cuzk_unsaved {
    cuzk_entry *entry;
    cuzk_owned_request copy;
    uint64_t bytes;
    STAILQ_ENTRY(cuzk_unsaved) link;
} cuzk_unsaved;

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
    STAILQ_HEAD(, cuzk_unsaved) unsaved;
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

/* Copies a request for the writer to save, if there is room. It takes the lock. */
void cuzk_journal_save(cuzk_journal *journal, cuzk_entry *entry, const cuzk_request *request);

#endif
