#include "base/pages.h"

#include "base/numbers.h"

#include <sys/mman.h>

void *cuzk_pages_alloc(size_t bytes) {
    void *pages = mmap(NULL, cuzk_max(bytes, 1), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return NULL;
    madvise(pages, bytes, MADV_HUGEPAGE); /* only advice: a refusal costs speed alone */
    return pages;
}

void cuzk_pages_free(void *pages, size_t bytes) {
    if (pages) munmap(pages, cuzk_max(bytes, 1));
}
