#include "journal/book.h"

static struct cuzk_chapter *chapter_of(cuzk_book *book, const cuzk_entry *entry) {
    return &book->chapters[cuzk_kind_index(entry->facts.kind)];
}

void cuzk_book_init(cuzk_book *book) {
    *book = (cuzk_book){0};
    for (unsigned i = 0; i < CUZK_KINDS; i++)
        TAILQ_INIT(&book->chapters[i].entries);
}

void cuzk_book_clear(cuzk_book *book) {
    for (unsigned i = 0; i < CUZK_KINDS; i++) {
        for (cuzk_entry *entry = TAILQ_FIRST(&book->chapters[i].entries), *next; entry; entry = next) {
            next = TAILQ_NEXT(entry, link);
            cuzk_entry_release(entry);
        }
    }
    cuzk_book_init(book);
}

void cuzk_book_remove(cuzk_book *book, cuzk_entry *entry) {
    struct cuzk_chapter *chapter = chapter_of(book, entry);
    TAILQ_REMOVE(&chapter->entries, entry, link);
    chapter->bytes -= entry->bytes;
    cuzk_entry_release(entry);
}

static void hold(cuzk_book *book, cuzk_entry *added) {
    struct cuzk_chapter *chapter = chapter_of(book, added);
    cuzk_entry_keep(added);
    chapter->bytes += added->bytes;
    cuzk_entry *entry = TAILQ_FIRST(&chapter->entries);
    for (cuzk_entry *next; entry && chapter->bytes > CUZK_BOOK_BYTES_PER_KIND; entry = next) {
        next = TAILQ_NEXT(entry, link);
        if (entry->facts.state != CUZK_ENTRY_ACCEPTED) cuzk_book_remove(book, entry);
    }
}

void cuzk_book_add(cuzk_book *book, cuzk_entry *entry) {
    entry->revision = ++book->revision;
    TAILQ_INSERT_TAIL(&chapter_of(book, entry)->entries, entry, link);
    hold(book, entry);
}

void cuzk_book_add_earlier(cuzk_book *book, cuzk_entry *entry) {
    TAILQ_INSERT_HEAD(&chapter_of(book, entry)->entries, entry, link);
    hold(book, entry);
}

cuzk_status cuzk_book_find(cuzk_book *book, cuzk_entries *found, uint64_t revision, cuzk_entry_test wanted,
                           const void *context) {
    for (unsigned i = 0; i < CUZK_KINDS; i++) {
        cuzk_entry *entry = TAILQ_LAST(&book->chapters[i].entries, cuzk_entry_queue);
        for (; entry && entry->revision >= revision; entry = TAILQ_PREV(entry, cuzk_entry_queue, link))
            if (!wanted || wanted(&entry->facts, context)) CUZK_TRY(cuzk_entries_add(found, entry));
    }
    return CUZK_OK;
}
