#include "journal/file.h"

#include "base/file.h"
#include "base/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FORMAT_NAME "cuzk-jobs"
enum { FORMAT_VERSION = 1, MAX_FILE_BYTES = 512 << 20 };

typedef struct {
    char text[PATH_MAX + 16];
} file_path;

static file_path path_in(const char *folder, const char *name) {
    file_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

static file_path journal_path(const char *folder) {
    return path_in(folder, "jobs.jsonl");
}

static file_path lock_path(const char *folder) {
    return path_in(folder, "jobs.lock");
}

cuzk_status cuzk_journal_folder_take(int *lock, const char *folder) {
    const file_path path = lock_path(folder);
    CUZK_TRY(cuzk_directory_make(folder));
    const int fd = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0) return CUZK_FAIL(CUZK_ERR_IO, "cannot open %s: %m", path.text);
    /* A file system that has no locks still keeps a journal. */
    if (fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0 && (errno == EAGAIN || errno == EACCES)) {
        close(fd);
        return CUZK_FAIL(CUZK_ERR_BUSY, "another daemon uses %s: give each its own daemon.state_dir", folder);
    }
    cuzk_drafts_delete(folder, "jobs.jsonl");
    *lock = fd;
    return CUZK_OK;
}

bool cuzk_journal_folder_is_taken(const char *folder) {
    const int fd = open(lock_path(folder).text, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    struct flock holder = {.l_type = F_RDLCK};
    const bool is_taken = fcntl(fd, F_OFD_GETLK, &holder) == 0 && holder.l_type != F_UNLCK;
    close(fd);
    return is_taken;
}

static cuzk_status check_heading(const char *line, const char *path) {
    yajl_val heading = NULL;
    cuzk_tree_parse(&heading, line);
    const bool is_journal = strcmp(cuzk_tree_text(heading, "format"), FORMAT_NAME) == 0;
    const int64_t version = cuzk_tree_count(heading, "version");
    yajl_tree_free(heading);
    if (!is_journal) return CUZK_FAIL(CUZK_ERR_INPUT, "%s is not a journal of jobs: move it away", path);
    if (version == FORMAT_VERSION) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_INPUT,
                     "%s is of version %" PRId64 ", but this cuzk knows only version %d: upgrade, or move it away",
                     path, version, FORMAT_VERSION);
}

static cuzk_status read_line(cuzk_entries *jobs, size_t *damaged_lines, const char *line) {
    yajl_val object = NULL;
    cuzk_job_facts facts;
    cuzk_status status = CUZK_OK;
    if (cuzk_tree_parse(&object, line) == CUZK_OK && cuzk_facts_read(&facts, object)) {
        cuzk_entry *entry = cuzk_entry_new(&facts);
        status = entry ? cuzk_entries_add(jobs, entry) : CUZK_OUT_OF_MEMORY();
        cuzk_entry_release(entry);
    } else {
        ++*damaged_lines;
    }
    yajl_tree_free(object);
    return status;
}

static void keep_each_jobs_last(cuzk_entries *jobs) {
    size_t kept = 0;
    cuzk_entries_sort(jobs);
    for (size_t i = 0; i < jobs->count; i++) {
        if (i + 1 < jobs->count &&
            jobs->at[i]->facts.started_microseconds == jobs->at[i + 1]->facts.started_microseconds)
            cuzk_entry_release(jobs->at[i]);
        else
            jobs->at[kept++] = jobs->at[i];
    }
    jobs->count = kept;
}

cuzk_status cuzk_journal_file_read(cuzk_entries *jobs, size_t *damaged_lines, const char *folder) {
    const file_path path = journal_path(folder);
    uint8_t *bytes = NULL;
    size_t length = 0;
    *damaged_lines = 0;
    CUZK_TRY(cuzk_file_read(&bytes, &length, path.text, MAX_FILE_BYTES));
    char *text = (char *)bytes;
    cuzk_status status = CUZK_OK;
    for (char *line = text, *end; line < text + length && status == CUZK_OK; line = end + 1) {
        end = memchr(line, '\n', (size_t)(text + length - line));
        if (!end) end = text + length;
        *end = '\0';
        status = line == text ? check_heading(line, path.text) : read_line(jobs, damaged_lines, line);
    }
    free(bytes);
    keep_each_jobs_last(jobs);
    return status;
}

static cuzk_status spell_lines(char **text, size_t *length, const cuzk_entries *jobs, bool with_heading) {
    FILE *out = open_memstream(text, length);
    if (!out) return CUZK_OUT_OF_MEMORY();
    yajl_gen json = cuzk_json_new(out);
    if (with_heading) fprintf(out, "{\"format\":\"" FORMAT_NAME "\",\"version\":%d}\n", FORMAT_VERSION);
    for (size_t i = 0; json && i < jobs->count; i++) {
        cuzk_json_object(json, NULL);
        cuzk_facts_write(json, &jobs->at[i]->facts);
        yajl_gen_map_close(json);
        yajl_gen_reset(json, "\n");
    }
    const bool is_whole = json && !ferror(out);
    if (json) yajl_gen_free(json);
    return fclose(out) == 0 && is_whole ? CUZK_OK : CUZK_OUT_OF_MEMORY();
}

static cuzk_status append_text(const char *path, const void *text, size_t length) {
    const int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0) return CUZK_FAIL(CUZK_ERR_IO, "cannot open %s: %m", path);
    const bool written = write(fd, text, length) == (ssize_t)length && fdatasync(fd) == 0;
    return close(fd) == 0 && written ? CUZK_OK : CUZK_FAIL(CUZK_ERR_IO, "cannot add to %s", path);
}

static cuzk_status write_jobs(uint64_t *bytes, const char *folder, const cuzk_entries *jobs, bool replaces) {
    char *text = NULL;
    size_t length = 0;
    cuzk_status status = spell_lines(&text, &length, jobs, replaces);
    if (status == CUZK_OK)
        status = (replaces ? cuzk_file_replace : append_text)(journal_path(folder).text, text, length);
    *bytes += length;
    free(text);
    return status;
}

cuzk_status cuzk_journal_file_replace(uint64_t *bytes, const char *folder, const cuzk_entries *jobs) {
    CUZK_TRY(cuzk_directory_make(folder));
    return write_jobs(bytes, folder, jobs, true);
}

cuzk_status cuzk_journal_file_append(uint64_t *bytes, const char *folder, const cuzk_entries *jobs) {
    return write_jobs(bytes, folder, jobs, false);
}
