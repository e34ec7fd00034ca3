#include "journal/saved.h"

#include "base/file.h"
#include "engine/policy/terms.h"
#include "filecoin/request_file.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    HEADING_BYTES = 4096, /* the id, the numbers and the fields' names */
    ITEM_BYTES = 16,      /* around each vanilla proof */
    SPARE_DISK_BYTES = 256 << 20,
};

static cuzk_saved_path folder_of_files(const char *folder) {
    cuzk_saved_path path;
    snprintf(path.text, sizeof path.text, "%s/failed", folder);
    return path;
}

cuzk_saved_path cuzk_saved_path_of(const char *folder, cuzk_kind kind, int64_t started_microseconds) {
    cuzk_saved_path path;
    snprintf(path.text, sizeof path.text, "%s/failed/%s-%" PRId64 ".json", folder, cuzk_engine_kind_name(kind),
             started_microseconds);
    return path;
}

bool cuzk_saved_files_have(const cuzk_saved_files *files, const cuzk_job_facts *job) {
    for (unsigned i = 0; i < files->count; i++)
        if (files->at[i].started_microseconds == job->started_microseconds) return true;
    return false;
}

uint64_t cuzk_saved_bytes_for(const cuzk_request *request) {
    return HEADING_BYTES + request->vanilla_proof_count * ITEM_BYTES + cuzk_request_payload_bytes(request) / 3 * 4;
}

/* False if the name is none of ours. */
static bool read_name(cuzk_saved_file *file, const char *name) {
    for (unsigned i = 0; i < CUZK_KINDS; i++) {
        const char *kind = cuzk_engine_kind_name(CUZK_KIND_POREP + i);
        const size_t length = strlen(kind);
        if (strncmp(name, kind, length) != 0 || name[length] != '-') continue;
        char *rest = NULL;
        *file = (cuzk_saved_file){strtoll(name + length + 1, &rest, 10), CUZK_KIND_POREP + i, 0};
        return strcmp(rest, ".json") == 0;
    }
    return false;
}

void cuzk_saved_files_find(cuzk_saved_files *files, const char *folder) {
    files->count = 0;
    DIR *listing = opendir(folder_of_files(folder).text);
    if (!listing) return;
    for (const struct dirent *item; files->count < CUZK_MAX_SAVED_REQUESTS && (item = readdir(listing));) {
        cuzk_saved_file file;
        struct stat facts;
        if (!read_name(&file, item->d_name) ||
            stat(cuzk_saved_path_of(folder, file.kind, file.started_microseconds).text, &facts) != 0)
            continue;
        file.bytes = (uint64_t)facts.st_size;
        files->at[files->count++] = file;
    }
    closedir(listing);
}

static int compare_latest_first(const void *left, const void *right) {
    const cuzk_saved_file *a = left, *b = right;
    return (a->started_microseconds < b->started_microseconds) - (a->started_microseconds > b->started_microseconds);
}

static void make_room(const char *folder, cuzk_kind kind, uint64_t needed_bytes, uint64_t share_bytes) {
    cuzk_saved_files files;
    cuzk_drafts_delete(folder_of_files(folder).text, "*.json");
    cuzk_saved_files_find(&files, folder);
    qsort(files.at, files.count, sizeof *files.at, compare_latest_first);
    unsigned count = 1;
    for (const cuzk_saved_file *file = files.at; file < files.at + files.count; file++) {
        if (cuzk_is_sealing(file->kind) != cuzk_is_sealing(kind)) continue;
        needed_bytes += file->bytes;
        if (++count > CUZK_MAX_SAVED_REQUESTS / 2 || needed_bytes > share_bytes)
            unlink(cuzk_saved_path_of(folder, file->kind, file->started_microseconds).text);
    }
}

cuzk_status cuzk_saved_files_add(const char *folder, uint64_t room_bytes, const cuzk_job_facts *job,
                                 const cuzk_request *request) {
    const uint64_t bytes = cuzk_saved_bytes_for(request);
    struct statvfs disk;
    CUZK_TRY(cuzk_directory_make(folder_of_files(folder).text));
    make_room(folder, job->kind, bytes, room_bytes / 2);
    if (statvfs(folder, &disk) == 0 && disk.f_blocks && disk.f_bavail * disk.f_frsize < bytes + SPARE_DISK_BYTES)
        return CUZK_FAIL(CUZK_ERR_IO, "the disk of %s is nearly full", folder);
    return cuzk_request_file_write(cuzk_saved_path_of(folder, job->kind, job->started_microseconds).text, request);
}
