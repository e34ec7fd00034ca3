#include "groth16/digest.h"

#include "base/file.h"
#include "base/numbers.h"
#include "groth16/key_file.h"

#include <inttypes.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HEX_DIGITS = sizeof(cuzk_digest) - 1, READ_BYTES = 1 << 20, REPORT_BYTES = 64 * READ_BYTES };

static cuzk_status hash_failed(void) {
    return CUZK_FAIL(CUZK_ERR_INTERNAL, "OpenSSL cannot compute BLAKE2b");
}

static void spell_digest(cuzk_digest *digest, const uint8_t *hash) {
    for (size_t i = 0; i < HEX_DIGITS / 2; i++)
        snprintf(digest->hex + 2 * i, 3, "%02x", hash[i]);
}

cuzk_status cuzk_digest_of_bytes(cuzk_digest *digest, const void *bytes, size_t length) {
    uint8_t hash[EVP_MAX_MD_SIZE];
    if (!EVP_Digest(bytes, length, hash, NULL, EVP_blake2b512(), NULL)) return hash_failed();
    spell_digest(digest, hash);
    return CUZK_OK;
}

/* A file's record in the cache is its heading, then the digest and a line feed. A record of another version, size or
 * time has another heading, so there is nothing to parse. */
typedef struct {
    char *path, *heading;
} record;

/* Leaves null what it cannot make. */
static record record_for(const cuzk_key_file *file, const char *cache_directory) {
    record made = {0};
    cuzk_digest name;
    char *key_path = cache_directory ? realpath(file->path, NULL) : NULL;
    if (key_path && cuzk_digest_of_bytes(&name, key_path, strlen(key_path)) == CUZK_OK) {
        if (asprintf(&made.path, "%s/%s.digest", cache_directory, name.hex) < 0) made.path = NULL;
        if (asprintf(&made.heading, "cuzk-digest 1\npath %s\nsize %" PRIu64 "\nmtime %jd.%09ld\ndigest ", key_path,
                     file->length, (intmax_t)file->modified.tv_sec, file->modified.tv_nsec) < 0)
            made.heading = NULL;
    }
    free(key_path);
    return made;
}

bool cuzk_digest_recall(cuzk_digest *digest, const cuzk_key_file *file, const char *cache_directory) {
    const record wanted = record_for(file, cache_directory);
    uint8_t *text = NULL;
    bool found = false;
    if (wanted.path && wanted.heading) {
        const size_t start = strlen(wanted.heading), whole = start + HEX_DIGITS + 1;
        size_t length = 0;
        found = cuzk_file_read(&text, &length, wanted.path, whole) == CUZK_OK && length == whole &&
                memcmp(text, wanted.heading, start) == 0 &&
                strspn((const char *)text + start, "0123456789abcdef") == HEX_DIGITS;
        if (found) snprintf(digest->hex, sizeof digest->hex, "%.*s", HEX_DIGITS, (const char *)text + start);
    }
    free(text);
    free(wanted.path);
    free(wanted.heading);
    return found;
}

void cuzk_digest_remember(const cuzk_digest *digest, const cuzk_key_file *file, const char *cache_directory) {
    const record made = record_for(file, cache_directory);
    char *text = NULL;
    if (made.path && made.heading && asprintf(&text, "%s%s\n", made.heading, digest->hex) >= 0) {
        if (cuzk_directory_make(cache_directory) == CUZK_OK) cuzk_file_replace(made.path, text, strlen(text));
        free(text);
    }
    free(made.path);
    free(made.heading);
}

static cuzk_status hash_file(const cuzk_workers *workers, cuzk_digest *digest, const cuzk_key_file *file,
                             const cuzk_progress *progress, EVP_MD_CTX *state, uint8_t *buffer) {
    if (!EVP_DigestInit_ex(state, EVP_blake2b512(), NULL)) return hash_failed();
    for (uint64_t done = 0; done < file->length;) {
        if (workers->cancelled && workers->cancelled(workers->context))
            return CUZK_FAIL(CUZK_ERR_CANCELLED, "cancelled");
        const size_t length = cuzk_min(READ_BYTES, file->length - done);
        CUZK_TRY(cuzk_key_file_read(file, buffer, length, done));
        if (!EVP_DigestUpdate(state, buffer, length)) return hash_failed();
        done += length;
        if (progress && progress->report && (done % REPORT_BYTES == 0 || done == file->length))
            progress->report(progress->context, done, file->length);
    }
    uint8_t hash[EVP_MAX_MD_SIZE];
    if (!EVP_DigestFinal_ex(state, hash, NULL)) return hash_failed();
    spell_digest(digest, hash);
    return cuzk_key_file_check_unchanged(file);
}

cuzk_status cuzk_digest_compute(const cuzk_workers *workers, cuzk_digest *digest, const cuzk_key_file *file,
                                const char *cache_directory, const cuzk_progress *progress) {
    EVP_MD_CTX *state = EVP_MD_CTX_new();
    uint8_t *buffer = malloc(READ_BYTES);
    const cuzk_status status =
        state && buffer ? hash_file(workers, digest, file, progress, state, buffer) : CUZK_OUT_OF_MEMORY();
    free(buffer);
    EVP_MD_CTX_free(state);
    if (status == CUZK_OK) cuzk_digest_remember(digest, file, cache_directory);
    return status;
}

cuzk_status cuzk_digest_of_file(const cuzk_workers *workers, cuzk_digest *digest, const char *path,
                                const char *cache_directory, const cuzk_progress *progress) {
    cuzk_key_file file;
    CUZK_TRY(cuzk_key_file_open(&file, path));
    const cuzk_status status = cuzk_digest_recall(digest, &file, cache_directory)
                                   ? CUZK_OK
                                   : cuzk_digest_compute(workers, digest, &file, cache_directory, progress);
    cuzk_key_file_close(&file);
    return status;
}
