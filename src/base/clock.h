#ifndef CUZK_BASE_CLOCK_H
#define CUZK_BASE_CLOCK_H

#include <time.h>

/* Seconds on the monotonic clock. */
static inline double cuzk_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Seconds since 1970. */
static inline double cuzk_wall_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

#endif
