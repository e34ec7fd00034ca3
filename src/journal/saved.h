/* Requests that failed, as files in the state folder's `failed`. PoSt and sealing each have half of the room. A file is
 * named by its job's kind and start, so no client chooses a name. */
#ifndef CUZK_JOURNAL_SAVED_H
#define CUZK_JOURNAL_SAVED_H

#include "filecoin/request.h"
#include "journal/entry.h"

#include <limits.h>

enum { CUZK_MAX_SAVED_REQUESTS = 256 };

typedef struct {
    int64_t started_microseconds;
    cuzk_kind kind;
    uint64_t bytes;
} cuzk_saved_file;

typedef struct {
    cuzk_saved_file at[CUZK_MAX_SAVED_REQUESTS];
    unsigned count;
} cuzk_saved_files;

typedef struct {
    char text[PATH_MAX + 64];
} cuzk_saved_path;

cuzk_saved_path cuzk_saved_path_of(const char *folder, cuzk_kind kind, int64_t started_microseconds);
bool cuzk_saved_files_have(const cuzk_saved_files *files, const cuzk_job_facts *job);

/* No less than its file takes. */
uint64_t cuzk_saved_bytes_for(const cuzk_request *request);

/* These two may block for as long as the disk does. A folder that cannot be read has no files. */
void cuzk_saved_files_find(cuzk_saved_files *files, const char *folder);

/* Deletes the oldest to make room, of which the request may take half. It must be the only writer. */
cuzk_status cuzk_saved_files_add(const char *folder, uint64_t room_bytes, const cuzk_job_facts *job,
                                 const cuzk_request *request);

#endif
