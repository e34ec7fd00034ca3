/* Threads for work that waits: on the pool, a device or a disk. There are as many as there are errands at once, so no
 * errand is ever stuck behind another. Everything here needs the owner's lock held, except cuzk_crew_dismiss. */
#ifndef CUZK_ENGINE_CREW_H
#define CUZK_ENGINE_CREW_H

#include "base/status.h"

#include <pthread.h>
#include <stdbool.h>

typedef struct cuzk_engine cuzk_engine;

/* Called and left with the lock held. It drops the lock around anything slow. */
typedef void (*cuzk_errand_fn)(cuzk_engine *engine, void *subject);

/* Lives in its subject, so posting cannot fail. It may be posted again, or freed, once it has begun. */
typedef struct cuzk_errand {
    struct cuzk_errand *next;
    cuzk_errand_fn run;
    void *subject;
} cuzk_errand;

enum { CUZK_CREW_LIMIT = 1024 };

typedef struct {
    pthread_mutex_t *lock;
    cuzk_engine *engine;
    void (*after_errand)(cuzk_engine *engine);
    pthread_cond_t work;
    cuzk_errand *first, *last;
    unsigned queued, busy, size;
    bool dismissed;
    pthread_t threads[CUZK_CREW_LIMIT];
} cuzk_crew;

/* `crew` is zeroed. Dismiss it even if this fails. */
cuzk_status cuzk_crew_start(cuzk_crew *crew, pthread_mutex_t *lock, cuzk_engine *engine,
                            void (*after_errand)(cuzk_engine *engine));

void cuzk_crew_post(cuzk_crew *crew, cuzk_errand *errand, cuzk_errand_fn run, void *subject);

/* Starts the threads that are lacking. Posting does so too; this tries again after the system has refused one. */
void cuzk_crew_fill(cuzk_crew *crew);

/* Ends the threads. No errand may be left. */
void cuzk_crew_dismiss(cuzk_crew *crew);

#endif
