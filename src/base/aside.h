/* One call on a thread of its own, for serial work that should overlap the caller's and hold no thread of the pool. */
#ifndef CUZK_BASE_ASIDE_H
#define CUZK_BASE_ASIDE_H

#include "base/status.h"

#include <pthread.h>

typedef struct {
    pthread_t thread;
    cuzk_status (*call)(void *context);
    void *context;
    cuzk_status status;
    char *message;
} cuzk_aside;

/* If it succeeds, `aside` must stay in place until it is joined. */
cuzk_status cuzk_aside_start(cuzk_aside *aside, cuzk_status (*call)(void *context), void *context);

/* Waits for the call. Yields `own`, the status of the caller's work, if that failed; else the call's, with its message.
 */
cuzk_status cuzk_aside_join(cuzk_aside *aside, cuzk_status own);

#endif
