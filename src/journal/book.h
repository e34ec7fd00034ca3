/* The journal's jobs in memory. Each kind has its own room, so that a day of sealing pushes no PoSt out. */
#ifndef CUZK_JOURNAL_BOOK_H
#define CUZK_JOURNAL_BOOK_H

#include "journal/entry.h"

enum { CUZK_BOOK_BYTES_PER_KIND = 8 << 20 };

/* It must stay in place. Its owner does the locking. */
typedef struct {
    struct cuzk_chapter {
        TAILQ_HEAD(cuzk_entry_queue, cuzk_entry) entries; /* in the order in which they were added */
        size_t bytes;
    } chapters[CUZK_KINDS];
    uint64_t revision; /* of the latest entry */
} cuzk_book;

void cuzk_book_init(cuzk_book *book);
void cuzk_book_clear(cuzk_book *book);

/* Holds the entry, and drops the oldest jobs that have ended if there is no room. A job that has not ended stays until
 * it is removed. */
void cuzk_book_add(cuzk_book *book, cuzk_entry *entry);
void cuzk_book_remove(cuzk_book *book, cuzk_entry *entry);

/* The same for an ended job that is older than all the others. It has revision 0. */
void cuzk_book_add_earlier(cuzk_book *book, cuzk_entry *entry);

/* Adds to `found` the entries of this revision or a later one that `wanted` accepts, unless that is null. */
typedef bool (*cuzk_entry_test)(const cuzk_job_facts *facts, const void *context);
cuzk_status cuzk_book_find(cuzk_book *book, cuzk_entries *found, uint64_t revision, cuzk_entry_test wanted,
                           const void *context);

#endif
