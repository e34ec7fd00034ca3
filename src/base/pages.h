/* Large buffers, straight from the kernel, so that freeing one really returns it. */
#ifndef CUZK_BASE_PAGES_H
#define CUZK_BASE_PAGES_H

#include <stddef.h>

/* Zeroed and page-aligned, in huge pages where the kernel allows. Null when out of memory. */
void *cuzk_pages_alloc(size_t bytes);

/* `pages` may be null. */
void cuzk_pages_free(void *pages, size_t bytes);

#endif
