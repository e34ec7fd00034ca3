#include "base/log_queue.h"

#include "base/numbers.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <time.h>
#include <unistd.h>

enum { FLUSH_SECONDS = 2 };

/* How full the queue may be with a line of each level in it. Chatter therefore cannot take the room of errors. */
static const size_t room_for[] = {
    [CUZK_LOG_DEBUG] = CUZK_MIB / 2,
    [CUZK_LOG_INFO] = CUZK_MIB,
    [CUZK_LOG_WARN] = 3 * CUZK_MIB / 2,
    [CUZK_LOG_ERROR] = 2 * CUZK_MIB,
};

typedef struct entry {
    STAILQ_ENTRY(entry) link;
    uint64_t losses_told; /* 0 unless this is the line that tells of lost lines */
    size_t length;
    char text[];
} entry;

/* The lock is never held during a write. An entry stays in the queue until it has been written. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t filled, emptied;
    STAILQ_HEAD(, entry) entries;
    size_t bytes;
    uint64_t losses_untold;
    bool is_telling_losses;
    int file;
    cuzk_loss_line_fn loss_line;
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER,
           .filled = PTHREAD_COND_INITIALIZER,
           .entries = STAILQ_HEAD_INITIALIZER(queue.entries)};

static atomic_uint_fast64_t dropped_lines;

static void count_as_lost(const char *text, size_t length) {
    uint64_t lines = 0;
    for (size_t i = 0; i < length; i++)
        lines += text[i] == '\n';
    queue.losses_untold += lines;
    dropped_lines += lines;
}

/* Null when out of memory. */
static entry *append(const char *text, size_t length) {
    entry *added = malloc(sizeof *added + length);
    if (!added) return NULL;
    *added = (entry){.length = length};
    memcpy(added->text, text, length);
    STAILQ_INSERT_TAIL(&queue.entries, added, link);
    queue.bytes += length;
    pthread_cond_signal(&queue.filled);
    return added;
}

void cuzk_log_queue_add(cuzk_log_level level, const char *text, size_t length) {
    pthread_mutex_lock(&queue.lock);
    const bool fits = queue.bytes + length <= room_for[level];
    if (!fits || !append(text, length)) count_as_lost(text, length);
    pthread_mutex_unlock(&queue.lock);
}

/* One such line at a time, behind the backlog, so that a slow reader does not get more of them than of the log. */
static void tell_of_losses(void) {
    if (queue.losses_untold == 0 || queue.is_telling_losses) return;
    char *line = queue.loss_line(queue.losses_untold);
    entry *added = line ? append(line, strlen(line)) : NULL;
    free(line);
    if (!added) return;
    added->losses_told = queue.losses_untold;
    queue.losses_untold = 0;
    queue.is_telling_losses = true;
}

/* Blocks. Returns how much was written, which is less than all on a full disk or a closed pipe. */
static size_t write_fully(const char *text, size_t length) {
    size_t done = 0;
    while (done < length) {
        const ssize_t written = write(queue.file, text + done, length - done);
        if (written > 0)
            done += (size_t)written;
        else if (written < 0 && errno == EAGAIN) /* our parent has made the descriptor non-blocking */
            poll(&(struct pollfd){.fd = queue.file, .events = POLLOUT}, 1, -1);
        else if (written == 0 || errno != EINTR)
            break;
    }
    return done;
}

/* Blocks. `is_torn` says that the file ends in the middle of a line, which the next must not be joined to. */
static bool write_entry(const entry *next, bool *is_torn) {
    if (*is_torn && write_fully("\n", 1) != 1) return false;
    const size_t written = write_fully(next->text, next->length);
    *is_torn = written > 0 && written < next->length;
    return written == next->length;
}

static void retire(entry *first, bool was_written) {
    STAILQ_REMOVE_HEAD(&queue.entries, link);
    queue.bytes -= first->length;
    if (first->losses_told) queue.is_telling_losses = false;
    if (was_written)
        tell_of_losses();
    else if (first->losses_told)
        queue.losses_untold += first->losses_told;
    else
        count_as_lost(first->text, first->length);
    free(first);
    if (STAILQ_EMPTY(&queue.entries)) pthread_cond_broadcast(&queue.emptied);
}

static void *write_for_ever(void *unused) {
    bool is_torn = false;
    pthread_mutex_lock(&queue.lock);
    for (;;) {
        while (STAILQ_EMPTY(&queue.entries))
            pthread_cond_wait(&queue.filled, &queue.lock);
        entry *first = STAILQ_FIRST(&queue.entries);
        pthread_mutex_unlock(&queue.lock);
        const bool was_written = write_entry(first, &is_torn);
        pthread_mutex_lock(&queue.lock);
        retire(first, was_written);
    }
    return unused;
}

/* The thread takes no signal: a handler must not wait behind a hung write, and SIGPIPE and SIGXFSZ become errors. */
static bool start_writer(void) {
    sigset_t all, before;
    pthread_t writer;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started = pthread_create(&writer, NULL, write_for_ever, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) pthread_detach(writer);
    return started;
}

cuzk_status cuzk_log_queue_start(int file, cuzk_loss_line_fn loss_line) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&queue.emptied, &monotonic);
    pthread_condattr_destroy(&monotonic);
    queue.file = file;
    queue.loss_line = loss_line;
    return start_writer() ? CUZK_OK : CUZK_FAIL(CUZK_ERR_MEMORY, "cannot start the log's thread");
}

void cuzk_log_flush(void) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += FLUSH_SECONDS;
    pthread_mutex_lock(&queue.lock);
    for (int error = 0; !error && !STAILQ_EMPTY(&queue.entries);)
        error = pthread_cond_timedwait(&queue.emptied, &queue.lock, &deadline);
    pthread_mutex_unlock(&queue.lock);
}

uint64_t cuzk_log_dropped_lines(void) {
    return dropped_lines;
}
