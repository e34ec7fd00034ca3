/* Threads for work that waits: on the pool, a device or a disk. There are as many as there are tasks at once, so no
 * task is ever stuck behind another. Everything here needs the owner's lock held, except cuzk_tasks_dismiss. */
#ifndef CUZK_ENGINE_TASKS_H
#define CUZK_ENGINE_TASKS_H

#include "base/status.h"

#include <pthread.h>
#include <stdbool.h>

typedef struct cuzk_engine cuzk_engine;

/* Called and left with the lock held. It drops the lock around anything slow. */
typedef void (*cuzk_task_body)(cuzk_engine *engine, void *subject);

/* Lives in its subject, so posting cannot fail. It may be posted again, or freed, once it has begun. */
typedef struct cuzk_task {
    struct cuzk_task *next;
    cuzk_task_body run;
    void *subject;
} cuzk_task;

enum { CUZK_MAX_TASKS = 1024 };

typedef struct {
    pthread_mutex_t *lock;
    cuzk_engine *engine;
    void (*after_task)(cuzk_engine *engine);
    pthread_cond_t work;
    cuzk_task *first, *last;
    unsigned queued, busy, size;
    bool dismissed;
    pthread_t threads[CUZK_MAX_TASKS];
} cuzk_tasks;

/* `tasks` is zeroed. Dismiss it even if this fails. */
cuzk_status cuzk_tasks_start(cuzk_tasks *tasks, pthread_mutex_t *lock, cuzk_engine *engine,
                             void (*after_task)(cuzk_engine *engine));

void cuzk_task_post(cuzk_tasks *tasks, cuzk_task *task, cuzk_task_body run, void *subject);

/* Starts the threads that are lacking. Posting does so too; this tries again after the system has refused one. */
void cuzk_tasks_fill(cuzk_tasks *tasks);

/* Ends the threads. No task may be left. */
void cuzk_tasks_dismiss(cuzk_tasks *tasks);

#endif
