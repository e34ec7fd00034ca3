#include "support/scratch.h"

#include "support/check.h"

#include <dirent.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PATHS = 64 };

static char directory[PATH_MAX];
static char *paths[MOST_PATHS];
static size_t path_count;

int scratch_make(void **state) {
    (void)state;
    const char *parent = getenv("TMPDIR");
    snprintf(directory, sizeof directory, "%s/cuzk-test-XXXXXX", parent ? parent : "/tmp");
    return mkdtemp(directory) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *facts, int type, struct FTW *place) {
    (void)facts, (void)type, (void)place;
    return remove(path);
}

int scratch_remove(void **state) {
    (void)state;
    while (path_count)
        free(paths[--path_count]);
    return nftw(directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name) {
    for (size_t i = 0; i < path_count; i++)
        if (strcmp(paths[i] + strlen(directory) + 1, name) == 0) return paths[i];
    assert_true(path_count < MOST_PATHS);
    assert_true(asprintf(&paths[path_count], "%s/%s", directory, name) > 0);
    return paths[path_count++];
}

size_t scratch_count(const char *name) {
    struct dirent **entries = NULL;
    const int count = scandir(scratch_path(name), &entries, NULL, NULL);
    assert_true(count >= 2);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return (size_t)count - 2; /* . and .. */
}
