/* Large buffers, straight from the kernel, so that freeing one really returns it. */
#ifndef CUZK_BASE_PAGES_H
#define CUZK_BASE_PAGES_H

#include <stdbool.h>
#include <stddef.h>

/* Zeroed and page-aligned, in huge pages where the kernel allows. Null when out of memory. */
void *cuzk_pages_alloc(size_t bytes);

/* `pages` may be null. */
void cuzk_pages_free(void *pages, size_t bytes);

/* Addresses with no memory behind them, for cuzk_pages_free. Null if there are too few. */
void *cuzk_pages_reserve(size_t bytes);

/* These give memory to whole pages of a reservation, and take it back. Pages that have it already keep their bytes. */
bool cuzk_pages_commit(void *pages, size_t bytes);
void cuzk_pages_release(void *pages, size_t bytes);

size_t cuzk_page_bytes(void);

#endif
