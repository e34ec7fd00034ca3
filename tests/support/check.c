#include "support/check.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void check_status(cuzk_status got, cuzk_status want, const char *text, const char *file, int line) {
    if (got == want && (want == CUZK_OK || strstr(cuzk_error_message(), text))) return;
    print_error("got status %d \"%s\", wanted %d \"%s\"\n", got, got == CUZK_OK ? "" : cuzk_error_message(), want,
                text);
    _fail(file, line);
}

const char *outside_file(const char *name) {
    static char path[PATH_MAX];
    const char *folder = getenv("CUZK_TEST_DATA");
    if (folder) snprintf(path, sizeof path, "%s/%s", folder, name);
    if (!folder || access(path, R_OK) != 0) skip_because("%s is not under CUZK_TEST_DATA", name);
    return path;
}
