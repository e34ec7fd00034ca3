#include "base/pool.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

typedef struct loop {
    struct loop *next;
    const cuzk_workers *workers;
    cuzk_task_fn task;
    void *context;
    size_t count, started, running;
    size_t failed_index;
    cuzk_status status;
    char *message;
    pthread_cond_t finished;
} loop;

struct cuzk_pool {
    pthread_mutex_t lock;
    pthread_cond_t work;
    loop *open_loops; /* those with tasks left to start, by rank */
    bool stopping;
    unsigned thread_count; /* for each kind of loop */
    int niceness;          /* of the background's threads, which follow the others; 0 if it has none */
    unsigned started_count;
    pthread_t threads[];
};

static _Thread_local const cuzk_pool *own_pool;

static cuzk_status run_task(const cuzk_workers *workers, cuzk_task_fn task, void *context, size_t index) {
    if (workers->cancelled && workers->cancelled(workers->context)) return CUZK_FAIL(CUZK_ERR_CANCELLED, "cancelled");
    return task(context, index);
}

static bool is_for_background(const cuzk_pool *pool, const loop *each) {
    return pool->niceness && each->workers->in_background;
}

/* The background also stands back for our own more urgent loops, since niceness does not share out a CPU quota. */
static loop *next_loop(const cuzk_pool *pool, bool in_background) {
    loop *each = pool->open_loops;
    if (in_background) return each && is_for_background(pool, each) ? each : NULL;
    while (each && is_for_background(pool, each))
        each = each->next;
    return each;
}

static void close_loop(cuzk_pool *pool, loop *closed) {
    closed->started = closed->count;
    for (loop **link = &pool->open_loops; *link; link = &(*link)->next) {
        if (*link == closed) {
            *link = closed->next;
            if (pool->niceness && next_loop(pool, true)) pthread_cond_broadcast(&pool->work);
            return;
        }
    }
}

/* Called and left with the lock held. */
static void run_next_task(cuzk_pool *pool, loop *current) {
    const size_t index = current->started++;
    current->running++;
    if (current->started == current->count) close_loop(pool, current);
    pthread_mutex_unlock(&pool->lock);
    const cuzk_status status = run_task(current->workers, current->task, current->context, index);
    pthread_mutex_lock(&pool->lock);
    if (status != CUZK_OK && index < current->failed_index) {
        close_loop(pool, current);
        current->failed_index = index;
        current->status = status;
        free(current->message);
        current->message = strdup(cuzk_error_message());
    }
    if (--current->running == 0 && current->started == current->count) pthread_cond_signal(&current->finished);
}

static void *serve_loops(cuzk_pool *pool, bool in_background) {
    own_pool = pool;
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        loop *next = next_loop(pool, in_background);
        if (next)
            run_next_task(pool, next);
        else
            pthread_cond_wait(&pool->work, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static void *serve_foreground(void *pool) {
    return serve_loops(pool, false);
}

/* On Linux niceness is a thread's own. Only root could lower it again, so these threads do nothing else. */
static void *serve_background(void *argument) {
    cuzk_pool *pool = argument;
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + pool->niceness);
    return serve_loops(pool, true);
}

cuzk_status cuzk_pool_new(cuzk_pool **pool, unsigned threads) {
    return cuzk_pool_new_with_background(pool, threads, 0);
}

cuzk_status cuzk_pool_new_with_background(cuzk_pool **out, unsigned threads, unsigned niceness) {
    if (threads == 0) return CUZK_FAIL(CUZK_ERR_INPUT, "a pool needs at least one thread");
    const unsigned all = niceness ? 2 * threads : threads;
    cuzk_pool *pool = calloc(1, sizeof *pool + all * sizeof(pthread_t));
    if (!pool) return CUZK_OUT_OF_MEMORY();
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->work, NULL);
    pool->thread_count = threads;
    pool->niceness = (int)niceness;
    for (unsigned i = 0; i < all; pool->started_count = ++i) {
        const int error =
            pthread_create(&pool->threads[i], NULL, i < threads ? serve_foreground : serve_background, pool);
        if (error) {
            cuzk_pool_free(pool);
            return CUZK_FAIL(CUZK_ERR_MEMORY, "cannot start %u threads: %s", all, strerror(error));
        }
    }
    *out = pool;
    return CUZK_OK;
}

void cuzk_pool_free(cuzk_pool *pool) {
    if (!pool) return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->work);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->started_count; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->work);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

unsigned cuzk_workers_count(const cuzk_workers *workers) {
    return workers->pool ? workers->pool->thread_count : 1;
}

cuzk_status cuzk_parallel(const cuzk_workers *workers, size_t count, cuzk_task_fn task, void *context) {
    cuzk_pool *pool = workers->pool;
    if (!pool || count == 0) {
        for (size_t i = 0; i < count; i++)
            CUZK_TRY(run_task(workers, task, context, i));
        return CUZK_OK;
    }
    loop own = {.workers = workers, .task = task, .context = context, .count = count, .failed_index = count};
    pthread_cond_init(&own.finished, NULL);
    pthread_mutex_lock(&pool->lock);
    loop **link = &pool->open_loops;
    while (*link && (*link)->workers->rank <= workers->rank)
        link = &(*link)->next;
    own.next = *link;
    *link = &own;
    pthread_cond_broadcast(&pool->work);
    /* A pool thread works on its own loop, or nested loops could leave every thread waiting. Other threads only wait,
     * so that the pool's size bounds the cores in use. */
    while (own_pool == pool && own.started < count)
        run_next_task(pool, &own);
    while (own.started < count || own.running)
        pthread_cond_wait(&own.finished, &pool->lock);
    close_loop(pool, &own);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_destroy(&own.finished);
    if (own.status != CUZK_OK) cuzk_error_set("%s", own.message ? own.message : "out of memory");
    free(own.message);
    return own.status;
}
