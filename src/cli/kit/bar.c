#include "cli/kit/bar.h"

#include "base/clock.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WIDTH = 30, SHUTTLE = 4, FRAME_NANOSECONDS = 200000000, SECOND = 1000000000 };

static struct {
    bool on_terminal, showing;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stopped;
    const char *label;
    double start;
    uint64_t steps;
    atomic_uint_fast64_t done;
    double (*measure)(void *context);
    void *context;
} bar = {.lock = PTHREAD_MUTEX_INITIALIZER, .stopped = PTHREAD_COND_INITIALIZER};

void cuzk_bar_prepare(void) {
    const char *terminal = getenv("TERM");
    bar.on_terminal = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    if (bar.on_terminal) setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
}

static void draw(unsigned frame) {
    char cells[WIDTH + 1] = {0}, percent[8] = "";
    memset(cells, ' ', WIDTH);
    if (bar.steps) {
        const double done = (double)bar.done + (bar.measure ? bar.measure(bar.context) : 0);
        const double share = fmin(done / (double)bar.steps, 1);
        memset(cells, '=', (size_t)(share * WIDTH));
        snprintf(percent, sizeof percent, " %3.0f%%", 100 * share);
    } else {
        const int span = WIDTH - SHUTTLE;
        memset(cells + span - abs(span - (int)(frame % (2 * span))), '=', SHUTTLE);
    }
    flockfile(stderr);
    fprintf(stderr, "%s [%s]%s %.0f s", bar.label, cells, percent, cuzk_now() - bar.start);
    fflush(stderr);
    fputs("\r\033[K", stderr); /* stays in the buffer, so that whatever is written next first wipes the bar */
    funlockfile(stderr);
}

static void *animate(void *unused) {
    pthread_mutex_lock(&bar.lock);
    for (unsigned frame = 0; bar.showing; frame++) {
        struct timespec next;
        clock_gettime(CLOCK_REALTIME, &next);
        next.tv_sec += (next.tv_nsec + FRAME_NANOSECONDS) / SECOND;
        next.tv_nsec = (next.tv_nsec + FRAME_NANOSECONDS) % SECOND;
        pthread_cond_timedwait(&bar.stopped, &bar.lock, &next);
        if (bar.showing) draw(frame);
    }
    pthread_mutex_unlock(&bar.lock);
    return unused;
}

void cuzk_bar_start(const char *label, uint64_t steps) {
    cuzk_bar_stop();
    if (!bar.on_terminal) return;
    pthread_mutex_lock(&bar.lock);
    bar.label = label;
    bar.steps = steps;
    bar.done = 0;
    bar.start = cuzk_now();
    bar.showing = pthread_create(&bar.thread, NULL, animate, NULL) == 0;
    pthread_mutex_unlock(&bar.lock);
}

void cuzk_bar_step(void) {
    bar.done++;
}

void cuzk_bar_follow(double (*measure)(void *context), void *context) {
    pthread_mutex_lock(&bar.lock);
    bar.measure = measure;
    bar.context = context;
    pthread_mutex_unlock(&bar.lock);
}

void cuzk_bar_stop(void) {
    if (!bar.showing) return;
    pthread_mutex_lock(&bar.lock);
    bar.showing = false;
    pthread_cond_signal(&bar.stopped);
    pthread_mutex_unlock(&bar.lock);
    pthread_join(bar.thread, NULL);
    fflush(stderr);
}
