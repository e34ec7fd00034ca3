#include "server/signals.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/numbers.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { ABORT_SECONDS = 5, ERROR_STATUS = 2 };

static const int numbers[] = {SIGTERM, SIGINT, SIGHUP};

static struct {
    struct event *wake;
    pthread_t thread;
    bool started;
    sigset_t set, old_mask;
    struct sigaction old_actions[CUZK_COUNT_OF(numbers)];

    atomic_int bell; /* an eventfd that wakes the thread */
    atomic_uint stop_count;
    atomic_int latest_stop;
    atomic_bool hangup, failed, ending;
    _Atomic double deadline;
} signals;

static void on_signal(int number) {
    const int saved = errno;
    if (number == SIGHUP) {
        signals.hangup = true;
    } else {
        signals.latest_stop = number;
        signals.stop_count++;
    }
    eventfd_write(signals.bell, 1);
    errno = saved;
}

/* exit() would run the CUDA runtime's handlers, which wait for a hung device. */
static void end_process(void) {
    cuzk_log(CUZK_LOG_WARN, NULL, "stopped without waiting any longer for a device or a file");
    cuzk_log_flush();
    _exit(signals.failed ? ERROR_STATUS : 0);
}

static void *watch_signals(void *unused) {
    pthread_sigmask(SIG_UNBLOCK, &signals.set, NULL);
    double abort_deadline = INFINITY;
    while (!signals.ending) {
        if (signals.stop_count > 1) abort_deadline = fmin(abort_deadline, cuzk_now() + ABORT_SECONDS);
        const double left = fmin(abort_deadline, signals.deadline) - cuzk_now();
        if (left <= 0) end_process();
        struct pollfd bell = {.fd = signals.bell, .events = POLLIN};
        eventfd_t rings;
        if (poll(&bell, 1, isinf(left) ? -1 : (int)ceil(left * 1e3)) > 0 && eventfd_read(bell.fd, &rings) == 0)
            event_active(signals.wake, 0, 0);
    }
    return unused;
}

/* The kernel would choose the main thread for a signal even while that is stuck in a driver or a lost file server. */
cuzk_status cuzk_signals_start(struct event *wake) {
    signals.wake = wake;
    signals.stop_count = 0;
    signals.hangup = signals.failed = signals.ending = false;
    signals.deadline = INFINITY;
    sigemptyset(&signals.set);
    for (size_t i = 0; i < CUZK_COUNT_OF(numbers); i++)
        sigaddset(&signals.set, numbers[i]);
    if ((signals.bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return CUZK_FAIL(CUZK_ERR_IO, "cannot watch for signals: %m");
    if (pthread_create(&signals.thread, NULL, watch_signals, NULL) != 0) {
        close(signals.bell);
        return CUZK_FAIL(CUZK_ERR_MEMORY, "out of memory or threads");
    }
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < CUZK_COUNT_OF(numbers); i++)
        sigaction(numbers[i], &action, &signals.old_actions[i]);
    pthread_sigmask(SIG_BLOCK, &signals.set, &signals.old_mask);
    signals.started = true;
    return CUZK_OK;
}

void cuzk_signals_end(void) {
    if (!signals.started) return;
    signals.started = false;
    signals.ending = true;
    eventfd_write(signals.bell, 1);
    pthread_join(signals.thread, NULL);
    pthread_sigmask(SIG_SETMASK, &signals.old_mask, NULL);
    for (size_t i = 0; i < CUZK_COUNT_OF(numbers); i++)
        sigaction(numbers[i], &signals.old_actions[i], NULL);
    close(signals.bell);
}

unsigned cuzk_signals_stop_count(void) {
    return signals.stop_count;
}

const char *cuzk_signals_stop_name(void) {
    return signals.latest_stop == SIGINT ? "SIGINT" : "SIGTERM";
}

bool cuzk_signals_take_hangup(void) {
    return atomic_exchange(&signals.hangup, false);
}

void cuzk_signals_set_deadline(double seconds) {
    signals.deadline = cuzk_now() + seconds;
    if (signals.started) eventfd_write(signals.bell, 1);
}

void cuzk_signals_note_failure(void) {
    signals.failed = true;
}
