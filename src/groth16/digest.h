/* The digest by which published keys are known: the first 32 hex digits of the file's BLAKE2b-512. */
#ifndef CUZK_GROTH16_DIGEST_H
#define CUZK_GROTH16_DIGEST_H

#include "base/pool.h"

typedef struct {
    char hex[33];
} cuzk_digest;

/* `report` may be null. It is called from any thread, one call at a time, and `done` never falls. */
typedef struct {
    void (*report)(void *context, uint64_t done_bytes, uint64_t total_bytes);
    void *context;
} cuzk_progress;

cuzk_status cuzk_digest_of_bytes(cuzk_digest *digest, const void *bytes, size_t length);

/* Hashes a file on the calling thread; `workers` only says when to give up. With a `cache_directory`, the digest is
 * remembered there, and an unchanged file is not read again. A directory that cannot be written is no error.
 * `progress` may be null. A missing or unreadable file is CUZK_ERR_KEY. */
cuzk_status cuzk_digest_of_file(const cuzk_workers *workers, cuzk_digest *digest, const char *path,
                                const char *cache_directory, const cuzk_progress *progress);

#endif
