#include "cli/params/download.h"

#include "base/log.h"
#include "base/numbers.h"
#include "base/units.h"
#include "cli/kit/bar.h"
#include "cli/kit/sibling.h"
#include "cli/params/downloader/outcome.h"
#include "cli/params/keys.h"
#include "groth16/key_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <spawn.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

/* A whole file of wrong bytes is fetched once more, since the first may have grown from a bad start. */
enum { MAX_WRONG_FILES = 2, ERROR_PAGE_BYTES = 1 << 20, LOG2_MAX_PAUSE_SECONDS = 6 };

typedef struct {
    const cuzk_download *wanted;
    cuzk_path program, path;
    int fd;
    unsigned wrong_files;
} partial;

static uint64_t length_of(const partial *file) {
    struct stat about;
    return fstat(file->fd, &about) == 0 ? (uint64_t)about.st_size : 0;
}

static double measure(void *file) {
    return (double)length_of(file);
}

static cuzk_status open_partial(partial *file) {
    const char *path = file->path.text;
    struct stat opened, named;
    file->fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (file->fd < 0) return CUZK_FAIL(CUZK_ERR_IO, "cannot write %s: %m", path);
    /* The lock's last holder may have renamed the file since it was opened. */
    if ((flock(file->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) || fstat(file->fd, &opened) != 0 ||
        stat(path, &named) != 0 || opened.st_ino != named.st_ino)
        return CUZK_FAIL(CUZK_ERR_BUSY, "another process is downloading it, to %s", path);
    return CUZK_OK;
}

static cuzk_status check_room(const partial *file) {
    struct statvfs disk;
    if (fstatvfs(file->fd, &disk) != 0 || disk.f_blocks == 0) return CUZK_OK; /* it does not say */
    const uint64_t room = (uint64_t)disk.f_bfree * disk.f_frsize, have = length_of(file);
    if (have + room >= file->wanted->least_bytes) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_IO, "it needs %s more, and the disk has %s free",
                     cuzk_format_size(file->wanted->least_bytes - have).text, cuzk_format_size(room).text);
}

/* Gives an errno. */
static int spawn(pid_t *child, const partial *file, int error_fd) {
    char most[24], stall[24];
    snprintf(most, sizeof most, "%" PRIu64, file->wanted->most_bytes);
    snprintf(stall, sizeof stall, "%.0f", ceil(file->wanted->stall_seconds));
    char *const words[] = {(char *)file->program.text, (char *)file->wanted->url, most, stall, NULL};
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error) return error;
    error = posix_spawn_file_actions_adddup2(&actions, file->fd, STDOUT_FILENO);
    if (!error) error = posix_spawn_file_actions_adddup2(&actions, error_fd, STDERR_FILENO);
    if (!error) error = posix_spawn(child, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* The dynamic loader may have written warnings before it. */
static const char *last_line(char *text, size_t length) {
    while (length && text[length - 1] == '\n')
        text[--length] = '\0';
    const char *last_break = strrchr(text, '\n');
    return last_break ? last_break + 1 : text;
}

/* Any outcome but the first leaves its reason as the error message. */
static cuzk_download_outcome run_downloader(const partial *file) {
    int ends[2], ending = 0;
    pid_t child = 0;
    if (pipe2(ends, O_CLOEXEC) != 0) return CUZK_FAIL(CUZK_DOWNLOAD_IMPOSSIBLE, "cannot make a pipe: %m");
    const int error = spawn(&child, file, ends[1]);
    close(ends[1]);
    char said[4096] = "";
    size_t length = 0;
    for (ssize_t got; (got = read(ends[0], said + length, sizeof said - 1 - length)) > 0;)
        length += (size_t)got;
    close(ends[0]);
    if (error || waitpid(child, &ending, 0) < 0)
        return CUZK_FAIL(CUZK_DOWNLOAD_IMPOSSIBLE, "cannot run %s: %s", file->program.text,
                         strerror(error ? error : errno));
    if (WIFSIGNALED(ending))
        return CUZK_FAIL(CUZK_DOWNLOAD_IMPOSSIBLE, "%s ended: %s", file->program.text, strsignal(WTERMSIG(ending)));
    return CUZK_FAIL((cuzk_download_outcome)cuzk_min(WEXITSTATUS(ending), CUZK_DOWNLOAD_IMPOSSIBLE), "%s",
                     last_line(said, length));
}

/* Empties the file, and asks for another attempt. */
static cuzk_status start_over(const partial *file) {
    if (ftruncate(file->fd, 0) == 0) return CUZK_ERR_UNAVAILABLE;
    return CUZK_FAIL(CUZK_ERR_IO, "cannot empty %s: %m", file->path.text);
}

static cuzk_status publish(const partial *file, const cuzk_digest *digest) {
    cuzk_key_file key;
    if (fsync(file->fd) != 0 || rename(file->path.text, file->wanted->path) != 0)
        return CUZK_FAIL(CUZK_ERR_IO, "cannot write %s: %m", file->wanted->path);
    CUZK_TRY(cuzk_key_file_open(&key, file->wanted->path));
    cuzk_digest_remember(digest, &key, file->wanted->cache_directory);
    cuzk_key_file_close(&key);
    return CUZK_OK;
}

static cuzk_status judge(partial *file) {
    const uint64_t length = length_of(file);
    if (length < file->wanted->least_bytes) {
        cuzk_error_set("the gateway's answer ends after %" PRIu64 " bytes, too few to be this key", length);
        return length < ERROR_PAGE_BYTES ? start_over(file) : CUZK_ERR_UNAVAILABLE;
    }
    cuzk_digest digest;
    CUZK_TRY(cuzk_params_hash(&digest, file->path.text, NULL));
    if (strcmp(digest.hex, file->wanted->digest) == 0) return publish(file, &digest);
    file->wrong_files++;
    cuzk_error_set("the gateway sent other bytes: their digest is %s, not %s", digest.hex, file->wanted->digest);
    return start_over(file);
}

/* CUZK_ERR_UNAVAILABLE if another attempt may do better. */
static cuzk_status attempt(partial *file) {
    cuzk_bar_start("Downloading", file->wanted->least_bytes);
    cuzk_bar_follow(measure, file);
    const cuzk_download_outcome outcome = run_downloader(file);
    cuzk_bar_stop();
    cuzk_bar_follow(NULL, NULL);
    if (outcome == CUZK_DOWNLOAD_ENDED) return judge(file);
    if (outcome != CUZK_DOWNLOAD_OVERRAN) return outcome == CUZK_DOWNLOAD_BROKE ? CUZK_ERR_UNAVAILABLE : CUZK_ERR_IO;
    file->wrong_files++;
    return start_over(file);
}

static cuzk_status persist(partial *file) {
    uint64_t furthest = length_of(file);
    for (unsigned idle = 0;;) {
        const unsigned wrong_before = file->wrong_files;
        const cuzk_status status = attempt(file);
        if (status != CUZK_ERR_UNAVAILABLE) return status;
        const uint64_t length = length_of(file);
        idle = length > furthest ? 0 : idle + 1;
        furthest = file->wrong_files > wrong_before ? 0 : cuzk_max(furthest, length);
        if (idle >= file->wanted->attempts || file->wrong_files == MAX_WRONG_FILES)
            return CUZK_FAIL_WITHIN(status, "%s", file->wanted->url);
        cuzk_log(CUZK_LOG_WARN, NULL, "%s: %s; trying again with %s in hand", file->wanted->label, cuzk_error_message(),
                 cuzk_format_size(length).text);
        if (idle > 1) sleep(1U << cuzk_min(idle - 1, LOG2_MAX_PAUSE_SECONDS));
    }
}

cuzk_status cuzk_download_run(const cuzk_download *download) {
    partial file = {.wanted = download, .fd = -1};
    CUZK_TRY(cuzk_sibling_find(&file.program, "cuzk-fetch"));
    CUZK_TRY(cuzk_path_format(&file.path, "%s.download", download->path));
    cuzk_status status = open_partial(&file);
    if (status == CUZK_OK) {
        status = check_room(&file);
        if (status == CUZK_OK) status = persist(&file);
        if (length_of(&file) == 0) unlink(file.path.text);
    }
    if (file.fd >= 0) close(file.fd);
    return status;
}
