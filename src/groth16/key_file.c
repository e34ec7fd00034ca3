#include "groth16/key_file.h"

#include "base/file.h"
#include "base/numbers.h"
#include "groth16/points.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static cuzk_status unreadable(const char *path) {
    const int error = errno;
    return error == ENOENT ? CUZK_FAIL(CUZK_ERR_KEY, "%s does not exist", path)
                           : CUZK_FAIL(CUZK_ERR_KEY, "cannot read %s: %s", path, strerror(error));
}

cuzk_status cuzk_key_file_open(cuzk_key_file *file, const char *path) {
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe of that name must not hang us */
    if (fd < 0) return unreadable(path);
    struct stat facts;
    cuzk_status status = fstat(fd, &facts) == 0 ? CUZK_OK : unreadable(path);
    if (status == CUZK_OK && !S_ISREG(facts.st_mode)) status = CUZK_FAIL(CUZK_ERR_KEY, "%s is not a file", path);
    if (status == CUZK_OK) {
        *file = (cuzk_key_file){fd, strdup(path), (uint64_t)facts.st_size, facts.st_mtim};
        if (file->path) return CUZK_OK;
        status = CUZK_OUT_OF_MEMORY();
    }
    close(fd);
    return status;
}

cuzk_status cuzk_key_file_copy(cuzk_key_file *copy, const cuzk_key_file *file) {
    *copy = (cuzk_key_file){fcntl(file->fd, F_DUPFD_CLOEXEC, 0), NULL, file->length, file->modified};
    if (copy->fd < 0) return CUZK_FAIL(CUZK_ERR_IO, "cannot keep %s open: %s", file->path, strerror(errno));
    copy->path = strdup(file->path);
    return copy->path ? CUZK_OK : CUZK_OUT_OF_MEMORY();
}

void cuzk_key_file_close(cuzk_key_file *file) {
    if (file->fd >= 0) close(file->fd);
    free(file->path);
}

cuzk_status cuzk_key_file_read(const cuzk_key_file *file, void *bytes, size_t length, uint64_t offset) {
    return cuzk_file_read_at(file->fd, file->path, bytes, length, offset) == CUZK_OK ? CUZK_OK : CUZK_ERR_KEY;
}

cuzk_status cuzk_key_file_check_unchanged(const cuzk_key_file *file) {
    struct stat facts;
    if (fstat(file->fd, &facts) != 0) return unreadable(file->path);
    if ((uint64_t)facts.st_size == file->length && facts.st_mtim.tv_sec == file->modified.tv_sec &&
        facts.st_mtim.tv_nsec == file->modified.tv_nsec)
        return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_KEY, "%s changed while it was being read", file->path);
}

static bool starts_with_text(const uint8_t *bytes, size_t length) {
    enum { SAMPLE_BYTES = 48 };
    for (size_t i = 0; i < cuzk_min(length, SAMPLE_BYTES); i++)
        if (bytes[i] < ' ' && bytes[i] != '\n' && bytes[i] != '\r' && bytes[i] != '\t') return false;
    return true;
}

cuzk_status cuzk_key_read_start(uint32_t *inputs, const uint8_t *bytes, size_t length) {
    if (length == 0) return CUZK_FAIL(CUZK_ERR_KEY, "the file is empty");
    blst_p1_affine alpha;
    const bool complete = length >= sizeof alpha;
    const char *fault = complete ? cuzk_point_decode(CUZK_G1, &alpha, bytes) : NULL;
    if ((fault || !complete) && starts_with_text(bytes, length))
        return CUZK_FAIL(CUZK_ERR_KEY, "the file holds text, not a key; a failed download may have left an error page");
    if (fault) return CUZK_FAIL(CUZK_ERR_KEY, "the file is damaged or is not a key: its first point %s", fault);
    if (length < cuzk_vk_file_bytes(0))
        return CUZK_FAIL(CUZK_ERR_KEY, "the file is cut short in its header, after %zu bytes", length);
    memcpy(inputs, bytes + CUZK_FIXED_POINTS_BYTES, CUZK_COUNT_BYTES);
    *inputs = be32toh(*inputs);
    if (*inputs == 0 || *inputs > CUZK_MAX_INPUTS)
        return CUZK_FAIL(CUZK_ERR_KEY, "the file is damaged: it counts %u inputs, and a key has 1 to %d", *inputs,
                         CUZK_MAX_INPUTS);
    return CUZK_OK;
}

const char *cuzk_section_name(cuzk_section section) {
    static const char *const names[CUZK_SECTIONS] = {"inputs", "H", "L", "A", "B in G1", "B in G2"};
    return names[section];
}
