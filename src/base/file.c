#include "base/file.h"

#include "base/numbers.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

struct cuzk_draft {
    int fd;
    char *path;
    char *working_path; /* null while the file has no name at all */
};

static cuzk_status failed_to(const char *action, const char *path) {
    const int error = errno;
    return CUZK_FAIL(CUZK_ERR_IO, "cannot %s %s: %s", action, path, strerror(error));
}

static cuzk_status too_long(const char *path, size_t limit) {
    return CUZK_FAIL(CUZK_ERR_INPUT, "%s is longer than the limit of %zu bytes", path, limit);
}

static cuzk_status name_taken(const char *path) {
    return CUZK_FAIL(CUZK_ERR_INPUT, "%s already exists, and is never overwritten", path);
}

/* The buffer always has a byte to spare, which shows the end of a file of known size without growing. */
static cuzk_status read_to_end(int fd, uint8_t **bytes, size_t *length, const char *path, size_t limit) {
    struct stat facts;
    if (fstat(fd, &facts) != 0) return failed_to("read", path);
    const uint64_t expected = S_ISREG(facts.st_mode) ? (uint64_t)facts.st_size : 0;
    if (expected > limit) return too_long(path, limit);
    for (size_t capacity = 0;;) {
        if (*length == capacity) {
            capacity = cuzk_min(cuzk_max(expected, cuzk_max(2 * capacity, 4096)), limit) + 1;
            uint8_t *larger = realloc(*bytes, capacity);
            if (!larger) return CUZK_OUT_OF_MEMORY();
            *bytes = larger;
        }
        const ssize_t got = read(fd, *bytes + *length, capacity - *length);
        if (got < 0 && errno == EINTR) continue;
        if (got < 0) return failed_to("read", path);
        if (got == 0) break;
        *length += (size_t)got;
        if (*length > limit) return too_long(path, limit);
    }
    (*bytes)[*length] = 0;
    return CUZK_OK;
}

cuzk_status cuzk_file_read(uint8_t **bytes, size_t *length, const char *path, size_t limit) {
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? CUZK_FAIL(CUZK_ERR_NOT_FOUND, "%s does not exist", path) : failed_to("open", path);
    uint8_t *content = NULL;
    size_t content_length = 0;
    const cuzk_status status = read_to_end(fd, &content, &content_length, path, limit);
    close(fd);
    if (status != CUZK_OK) {
        free(content);
        return status;
    }
    *bytes = content;
    *length = content_length;
    return CUZK_OK;
}

cuzk_status cuzk_file_read_at(int fd, const char *path, void *bytes, size_t length, uint64_t offset) {
    for (size_t done = 0; done < length;) {
        const ssize_t got = pread(fd, (uint8_t *)bytes + done, length - done, (off_t)(offset + done));
        if (got < 0 && errno == EINTR) continue;
        if (got < 0) return failed_to("read", path);
        if (got == 0) return CUZK_FAIL(CUZK_ERR_IO, "%s ends early, at byte %" PRIu64, path, offset + done);
        done += (size_t)got;
    }
    return CUZK_OK;
}

cuzk_status cuzk_file_write_at(int fd, const char *path, const void *bytes, size_t length, uint64_t offset) {
    for (size_t done = 0; done < length;) {
        const ssize_t put = pwrite(fd, (const uint8_t *)bytes + done, length - done, (off_t)(offset + done));
        if (put < 0 && errno == EINTR) continue;
        if (put < 0) return failed_to("write", path);
        done += (size_t)put;
    }
    return CUZK_OK;
}

cuzk_status cuzk_file_reserve(int fd, const char *path, uint64_t length) {
    if (!length || fallocate(fd, 0, 0, (off_t)length) == 0) return CUZK_OK;
    const int error = errno;
    if (error != ENOSPC && error != EDQUOT && error != EFBIG) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_IO, "cannot reserve %" PRIu64 " bytes for %s: %s", length, path, strerror(error));
}

cuzk_status cuzk_directory_make(const char *path) {
    char *prefix = strdup(path);
    if (!prefix) return CUZK_OUT_OF_MEMORY();
    cuzk_status status = CUZK_OK;
    for (char *end = prefix + strspn(prefix, "/"); status == CUZK_OK; *end++ = '/') {
        end += strcspn(end, "/");
        const bool last = *end == '\0';
        *end = '\0';
        struct stat facts;
        if (mkdir(prefix, 0777) != 0) {
            const int error = errno;
            if (stat(prefix, &facts) != 0 || !S_ISDIR(facts.st_mode))
                status = CUZK_FAIL(CUZK_ERR_IO, "cannot make the directory %s: %s", prefix, strerror(error));
        }
        if (last) break;
    }
    free(prefix);
    return status;
}

/* A file with no name vanishes even if the process is killed. Network file systems have none, so failing is fine. */
static void open_unnamed(cuzk_draft *draft) {
    char *copy = strdup(draft->path);
    if (copy) draft->fd = open(dirname(copy), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    free(copy);
}

static cuzk_status open_named(cuzk_draft *draft) {
    uint32_t tag = 0;
    char *name = NULL;
    if (getrandom(&tag, sizeof tag, 0) < 0) return failed_to("create", draft->path);
    if (asprintf(&name, "%s.%08" PRIx32 ".part", draft->path, tag) < 0) return CUZK_OUT_OF_MEMORY();
    draft->fd = open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    if (draft->fd >= 0) {
        draft->working_path = name;
        return CUZK_OK;
    }
    const cuzk_status status = failed_to("create", draft->path);
    free(name);
    return status;
}

static cuzk_status open_draft(cuzk_draft **out, const char *path, uint64_t length, bool named) {
    cuzk_draft *draft = malloc(sizeof *draft);
    if (!draft) return CUZK_OUT_OF_MEMORY();
    *draft = (cuzk_draft){.fd = -1, .path = strdup(path)};
    cuzk_status status = draft->path ? CUZK_OK : CUZK_OUT_OF_MEMORY();
    if (status == CUZK_OK && !named) open_unnamed(draft);
    if (status == CUZK_OK && draft->fd < 0) status = open_named(draft);
    if (status == CUZK_OK) status = cuzk_file_reserve(draft->fd, path, length);
    if (status != CUZK_OK) {
        cuzk_draft_free(draft);
        return status;
    }
    *out = draft;
    return CUZK_OK;
}

cuzk_status cuzk_draft_new(cuzk_draft **draft, const char *path, uint64_t length) {
    struct stat facts;
    return lstat(path, &facts) == 0 ? name_taken(path) : open_draft(draft, path, length, false);
}

cuzk_status cuzk_draft_new_at(cuzk_draft **out, const char *path, const char *working_path, uint64_t length) {
    struct stat facts;
    if (lstat(path, &facts) == 0) return name_taken(path);
    cuzk_draft *draft = malloc(sizeof *draft);
    if (!draft) return CUZK_OUT_OF_MEMORY();
    *draft = (cuzk_draft){.path = strdup(path), .working_path = strdup(working_path)};
    unlink(working_path);
    draft->fd = open(working_path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    cuzk_status status = draft->fd < 0 ? failed_to("create", working_path) : cuzk_file_reserve(draft->fd, path, length);
    if (!draft->path || !draft->working_path) status = CUZK_OUT_OF_MEMORY();
    if (status == CUZK_OK)
        *out = draft;
    else
        cuzk_draft_free(draft);
    return status;
}

cuzk_status cuzk_draft_write(cuzk_draft *draft, const void *bytes, size_t length, uint64_t offset) {
    return cuzk_file_write_at(draft->fd, draft->path, bytes, length, offset);
}

cuzk_status cuzk_draft_publish(cuzk_draft *draft) {
    if (fsync(draft->fd) != 0) return failed_to("write", draft->path);
    char unnamed[32];
    snprintf(unnamed, sizeof unnamed, "/proc/self/fd/%d", draft->fd);
    const char *source = draft->working_path ? draft->working_path : unnamed;
    if (linkat(AT_FDCWD, source, AT_FDCWD, draft->path, AT_SYMLINK_FOLLOW) == 0) return CUZK_OK;
    return errno == EEXIST ? name_taken(draft->path) : failed_to("create", draft->path);
}

void cuzk_draft_free(cuzk_draft *draft) {
    if (!draft) return;
    if (draft->fd >= 0) close(draft->fd);
    if (draft->working_path) unlink(draft->working_path);
    free(draft->working_path);
    free(draft->path);
    free(draft);
}

void cuzk_drafts_delete(const char *folder, const char *pattern) {
    char draft_pattern[NAME_MAX], path[PATH_MAX];
    snprintf(draft_pattern, sizeof draft_pattern, "%s.????????.part", pattern);
    DIR *listing = opendir(folder);
    if (!listing) return;
    for (const struct dirent *item; (item = readdir(listing));)
        if (fnmatch(draft_pattern, item->d_name, 0) == 0 &&
            snprintf(path, sizeof path, "%s/%s", folder, item->d_name) < (int)sizeof path)
            unlink(path);
    closedir(listing);
}

cuzk_status cuzk_file_create(const char *path, const void *bytes, size_t length) {
    cuzk_draft *draft = NULL;
    CUZK_TRY(cuzk_draft_new(&draft, path, length));
    cuzk_status status = cuzk_draft_write(draft, bytes, length, 0);
    if (status == CUZK_OK) status = cuzk_draft_publish(draft);
    cuzk_draft_free(draft);
    return status;
}

static cuzk_status write_to_stream(const char *path, const void *bytes, size_t length) {
    FILE *stream = fopen(path, "we");
    if (!stream) return failed_to("open", path);
    const bool written = fwrite(bytes, 1, length, stream) == length;
    return fclose(stream) == 0 && written ? CUZK_OK : failed_to("write", path);
}

cuzk_status cuzk_file_replace(const char *path, const void *bytes, size_t length) {
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) return write_to_stream(path, bytes, length);
    char *target = exists ? realpath(path, NULL) : strdup(path);
    if (!target) return failed_to("write", path);
    cuzk_draft *draft = NULL;
    cuzk_status status = open_draft(&draft, target, length, true);
    if (status != CUZK_OK) goto done;
    if (exists) fchmod(draft->fd, old.st_mode & 0777); /* some file systems have no modes to keep */
    if ((status = cuzk_draft_write(draft, bytes, length, 0)) != CUZK_OK) goto done;
    if (fsync(draft->fd) != 0 || rename(draft->working_path, target) != 0) status = failed_to("write", path);
done:
    cuzk_draft_free(draft);
    free(target);
    return status;
}
