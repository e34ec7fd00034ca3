#include "base/pages.h"

#include "base/numbers.h"

#include <sys/mman.h>
#include <unistd.h>

static void *map(size_t bytes, int protection) {
    void *pages = mmap(NULL, cuzk_max(bytes, 1), protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return NULL;
    madvise(pages, bytes, MADV_HUGEPAGE); /* only advice: a refusal costs speed alone */
    return pages;
}

void *cuzk_pages_alloc(size_t bytes) {
    return map(bytes, PROT_READ | PROT_WRITE);
}

void *cuzk_pages_reserve(size_t bytes) {
    return map(bytes, PROT_NONE);
}

bool cuzk_pages_commit(void *pages, size_t bytes) {
    return mprotect(pages, bytes, PROT_READ | PROT_WRITE) == 0;
}

void cuzk_pages_release(void *pages, size_t bytes) {
    madvise(pages, bytes, MADV_DONTNEED);
    mprotect(pages, bytes, PROT_NONE);
}

size_t cuzk_page_bytes(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

void cuzk_pages_free(void *pages, size_t bytes) {
    if (pages) munmap(pages, cuzk_max(bytes, 1));
}
