/* One pool of threads runs every parallel loop of the process, the most urgent loop first. */
#ifndef CUZK_BASE_POOL_H
#define CUZK_BASE_POOL_H

#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct cuzk_pool cuzk_pool;

/* Who runs a caller's loops, and on what terms. All zero means the calling thread alone. */
typedef struct {
    cuzk_pool *pool;
    uint64_t rank;                    /* a lower rank goes first; equal ranks go in order of arrival */
    bool (*cancelled)(void *context); /* may be null; asked before each task, from any thread */
    void *context;
    bool in_background; /* on the pool's nicer threads, if it has any */
} cuzk_workers;

typedef cuzk_status (*cuzk_task_fn)(void *context, size_t index);

cuzk_status cuzk_pool_new(cuzk_pool **pool, unsigned threads);

/* The same, and unless `niceness` is 0 as many threads again, which are so much nicer. */
cuzk_status cuzk_pool_new_with_background(cuzk_pool **pool, unsigned threads, unsigned niceness);

/* No loop may be running. `pool` may be null. */
void cuzk_pool_free(cuzk_pool *pool);

/* How many tasks can run at once. */
unsigned cuzk_workers_count(const cuzk_workers *workers);

/* Runs task(context, i) for each i < count, starting them in order, and waits. Any thread may call it, tasks too.
 * After a failure no more tasks start, and the caller gets the status and message of the lowest index that failed.
 * An urgent loop waits for a running task to end, so keep tasks to tens of milliseconds. */
cuzk_status cuzk_parallel(const cuzk_workers *workers, size_t count, cuzk_task_fn task, void *context);

#endif
