/* ASan sees no overrun or leak of mapped pages, so the fuzzers are linked with these in place of base/pages.c. */
#include "base/numbers.h"

#include <malloc.h>
#include <stdlib.h>

void *heap_pages_alloc(size_t bytes) __asm__("__wrap_cuzk_pages_alloc");
void heap_pages_free(void *pages, size_t bytes) __asm__("__wrap_cuzk_pages_free");

void *heap_pages_alloc(size_t bytes) {
    return calloc(1, cuzk_max(bytes, 1));
}

/* munmap must be given the length that was mapped. Under ASan, the usable size is the one that was asked for. */
void heap_pages_free(void *pages, size_t bytes) {
    if (pages && malloc_usable_size(pages) != cuzk_max(bytes, 1)) abort();
    free(pages);
}
