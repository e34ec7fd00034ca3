#ifndef CUZK_NET_TIMER_H
#define CUZK_NET_TIMER_H

#include <event2/event.h>
#include <math.h>

/* Capped at about 30 years, since clients choose some of these times. */
static inline struct timeval cuzk_timeval(double seconds) {
    seconds = fmin(seconds, 1e9);
    return (struct timeval){(time_t)seconds, (suseconds_t)(fmod(seconds, 1) * 1e6)};
}

/* Starts a timer, or moves one that is running. */
static inline void cuzk_timer_set(struct event *timer, double seconds) {
    const struct timeval delay = cuzk_timeval(seconds);
    evtimer_add(timer, &delay);
}

#endif
