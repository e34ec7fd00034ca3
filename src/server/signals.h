/* The process's signals, on a thread that waits for nothing else, so that it can end the process whatever is stuck. */
#ifndef CUZK_SERVER_SIGNALS_H
#define CUZK_SERVER_SIGNALS_H

#include "base/status.h"

#include <event2/event.h>
#include <stdbool.h>

/* From now on SIGTERM, SIGINT and SIGHUP activate `wake`, and a second SIGTERM or SIGINT ends the process within
 * seconds. The calling thread, and those that it starts later, no longer receive them. */
cuzk_status cuzk_signals_start(struct event *wake);

/* For the same thread. Does nothing if the start failed. */
void cuzk_signals_end(void);

/* How often SIGTERM or SIGINT has come, and which of them last. */
unsigned cuzk_signals_stop_count(void);
const char *cuzk_signals_stop_name(void);

/* Whether SIGHUP has come since this was last called. */
bool cuzk_signals_take_hangup(void);

/* Ends the process in so many seconds, or with INFINITY never, unless cuzk_signals_end comes first. */
void cuzk_signals_set_deadline(double seconds);

/* If the process has to be ended, its status is that of an error. */
void cuzk_signals_note_failure(void);

#endif
