#include "groth16/derive/work_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Raise the version whenever the steps or the arrays change. */
enum { VERSION = 2, HEADER_BYTES = 4096 };

typedef struct {
    char magic[16];
    uint64_t version;
    cuzk_derived_header key;
    uint64_t steps_done;
} work_header;

uint64_t cuzk_work_file_bytes(uint64_t points) {
    return HEADER_BYTES + points * sizeof(blst_p1_affine);
}

static cuzk_status failed_to(const char *action, const cuzk_work_file *file) {
    return CUZK_FAIL(CUZK_ERR_IO, "cannot %s %s: %m", action, file->path);
}

/* A file system that has no locks is used all the same. */
static cuzk_status open_and_lock(cuzk_work_file *file) {
    file->fd = open(file->path, O_CREAT | O_RDWR | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (file->fd < 0) return failed_to("create", file);
    if (flock(file->fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return CUZK_OK;
    close(file->fd);
    file->fd = -1;
    return CUZK_FAIL(CUZK_ERR_BUSY, "another process is deriving this key, in %s", file->path);
}

cuzk_status cuzk_work_file_open(cuzk_work_file *file, const char *key_path, const cuzk_derived_header *key,
                                cuzk_work_lengths lengths) {
    *file = (cuzk_work_file){.fd = -1, .lengths = lengths};
    char *path = NULL;
    if (asprintf(&path, "%s.work", key_path) < 0) return CUZK_OUT_OF_MEMORY();
    file->path = path;
    CUZK_TRY(open_and_lock(file));
    const work_header fresh = {"cuzk deriving", VERSION, *key, 0};
    work_header found;
    struct stat facts;
    file->steps_done = UINT64_MAX; /* until it is known to be worthless, it is not to be deleted */
    if (fstat(file->fd, &facts) != 0) return failed_to("read", file);
    file->trimmed = (uint64_t)facts.st_size == lengths.trimmed;
    if (file->trimmed || (uint64_t)facts.st_size == lengths.whole) {
        CUZK_TRY(cuzk_file_read_at(file->fd, path, &found, sizeof found, 0));
        file->steps_done = found.steps_done;
        if (memcmp(&found, &fresh, offsetof(work_header, steps_done)) == 0) return CUZK_OK;
    }
    file->steps_done = 0;
    file->trimmed = false;
    if (ftruncate(file->fd, 0) != 0 || ftruncate(file->fd, (off_t)lengths.whole) != 0) return failed_to("write", file);
    return cuzk_file_write_at(file->fd, path, &fresh, sizeof fresh, 0);
}

void cuzk_work_file_close(cuzk_work_file *file, bool delete) {
    if (file->fd >= 0) {
        if (delete) unlink(file->path);
        close(file->fd);
    }
    free(file->path);
}

cuzk_status cuzk_work_file_read(const cuzk_work_file *file, blst_p1_affine *points, uint64_t first, size_t count) {
    return cuzk_file_read_at(file->fd, file->path, points, count * sizeof *points, cuzk_work_file_bytes(first));
}

cuzk_status cuzk_work_file_write(const cuzk_work_file *file, const blst_p1_affine *points, uint64_t first,
                                 size_t count) {
    return cuzk_file_write_at(file->fd, file->path, points, count * sizeof *points, cuzk_work_file_bytes(first));
}

/* The count must reach the disk too, since a later step overwrites what this one read. */
cuzk_status cuzk_work_file_commit(cuzk_work_file *file) {
    const uint64_t steps = file->steps_done + 1;
    if (fdatasync(file->fd) != 0) return failed_to("write", file);
    CUZK_TRY(cuzk_file_write_at(file->fd, file->path, &steps, sizeof steps, offsetof(work_header, steps_done)));
    file->steps_done = steps;
    return fdatasync(file->fd) == 0 ? CUZK_OK : failed_to("write", file);
}

cuzk_status cuzk_work_file_trim(cuzk_work_file *file) {
    file->trimmed = ftruncate(file->fd, (off_t)file->lengths.trimmed) == 0;
    return file->trimmed ? CUZK_OK : failed_to("write", file);
}
