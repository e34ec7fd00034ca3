/* Whole files in, and files out that appear complete or not at all. Every failure's message has the path. */
#ifndef CUZK_BASE_FILE_H
#define CUZK_BASE_FILE_H

#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Reads a file or a pipe into memory that the caller frees, with a 0 byte after its `length` bytes.
 * CUZK_ERR_NOT_FOUND if it is absent, CUZK_ERR_INPUT if it is longer than `limit`, else CUZK_ERR_IO. */
cuzk_status cuzk_file_read(uint8_t **bytes, size_t *length, const char *path, size_t limit);

/* Makes or replaces a file in one step. A link is followed; a pipe or a device is written to. */
cuzk_status cuzk_file_replace(const char *path, const void *bytes, size_t length);

/* Makes a file in one step. CUZK_ERR_INPUT if the name is taken. */
cuzk_status cuzk_file_create(const char *path, const void *bytes, size_t length);

/* Makes a directory and its missing parents. */
cuzk_status cuzk_directory_make(const char *path);

/* Exactly `length` bytes at `offset` of an open file. `path` is for messages. */
cuzk_status cuzk_file_read_at(int fd, const char *path, void *bytes, size_t length, uint64_t offset);

cuzk_status cuzk_file_write_at(int fd, const char *path, const void *bytes, size_t length, uint64_t offset);

/* Fails if the disk has no room for a file of this length. Where space cannot be reserved, a later write fails. */
cuzk_status cuzk_file_reserve(int fd, const char *path, uint64_t length);

/* A new file that gets its name only once it is complete. */
typedef struct cuzk_draft cuzk_draft;

/* Reserves `length` bytes of disk. CUZK_ERR_INPUT if the name is taken. */
cuzk_status cuzk_draft_new(cuzk_draft **draft, const char *path, uint64_t length);

/* The same, but it can be read meanwhile at `working_path`, where it takes the place of whatever a
 * killed process left. The caller sees to it that no other uses that path. */
cuzk_status cuzk_draft_new_at(cuzk_draft **draft, const char *path, const char *working_path, uint64_t length);

/* Several threads may write different parts at once. */
cuzk_status cuzk_draft_write(cuzk_draft *draft, const void *bytes, size_t length, uint64_t offset);

/* Flushes the file to disk and names it. CUZK_ERR_INPUT if the name was taken meanwhile. */
cuzk_status cuzk_draft_publish(cuzk_draft *draft);

/* Nothing stays of a draft that was not published. `draft` may be null. */
void cuzk_draft_free(cuzk_draft *draft);

/* Deletes what crashes left in a folder of the drafts of files that match a shell pattern. Nobody may be writing one.
 */
void cuzk_drafts_delete(const char *folder, const char *pattern);

#endif
