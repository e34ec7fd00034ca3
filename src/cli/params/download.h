/* A download that survives broken connections and restarts, and gets its name only once its digest is right. Until
 * then it is NAME.download. */
#ifndef CUZK_CLI_PARAMS_DOWNLOAD_H
#define CUZK_CLI_PARAMS_DOWNLOAD_H

#include "base/status.h"

#include <stdint.h>

typedef struct {
    const char *label; /* for the log and the progress bar */
    const char *url, *path, *digest;
    uint64_t least_bytes, most_bytes;
    const char *cache_directory; /* where the digest is remembered */
    unsigned attempts;           /* in a row that get no further */
    double stall_seconds;
} cuzk_download;

/* Replaces any file at `path`, but only on success. */
cuzk_status cuzk_download_run(const cuzk_download *download);

#endif
