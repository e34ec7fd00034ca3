/* An external processor of damocles: tasks on standard input and answers on standard output, proved by a daemon. */
#ifndef CUZK_DAMOCLES_PROCESSOR_H
#define CUZK_DAMOCLES_PROCESSOR_H

#include "grpc/client.h"

typedef struct {
    const char *stage;                               /* "c2" or "snap_prove" */
    cuzk_status (*new_client)(cuzk_client **client); /* called from many threads */
    double patience_seconds;                         /* how long a task waits for a daemon that is away or full */
    uint64_t max_task_bytes;
} cuzk_processor_settings;

/* Returns once standard input has ended and every task has its answer. */
cuzk_status cuzk_processor_run(const cuzk_processor_settings *settings);

#endif
