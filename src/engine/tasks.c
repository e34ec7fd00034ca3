#include "engine/tasks.h"

static void *run_tasks(void *argument) {
    cuzk_tasks *tasks = argument;
    pthread_mutex_lock(tasks->lock);
    while (!tasks->dismissed) {
        if (!tasks->first) {
            pthread_cond_wait(&tasks->work, tasks->lock);
            continue;
        }
        const cuzk_task task = *tasks->first;
        tasks->first = task.next;
        tasks->queued--;
        tasks->busy++;
        task.run(tasks->engine, task.subject);
        tasks->busy--;
        tasks->after_task(tasks->engine);
    }
    pthread_mutex_unlock(tasks->lock);
    return NULL;
}

static void grow_to(cuzk_tasks *tasks, unsigned size) {
    while (tasks->size < size && tasks->size < CUZK_MAX_TASKS &&
           pthread_create(&tasks->threads[tasks->size], NULL, run_tasks, tasks) == 0)
        tasks->size++;
}

cuzk_status cuzk_tasks_start(cuzk_tasks *tasks, pthread_mutex_t *lock, cuzk_engine *engine,
                             void (*after_task)(cuzk_engine *engine)) {
    enum { FIRST_SIZE = 4 };
    tasks->lock = lock;
    tasks->engine = engine;
    tasks->after_task = after_task;
    pthread_cond_init(&tasks->work, NULL);
    grow_to(tasks, FIRST_SIZE);
    return tasks->size == FIRST_SIZE ? CUZK_OK : CUZK_FAIL(CUZK_ERR_MEMORY, "cannot start the engine's threads");
}

void cuzk_task_post(cuzk_tasks *tasks, cuzk_task *task, cuzk_task_body run, void *subject) {
    *task = (cuzk_task){.run = run, .subject = subject};
    *(tasks->first ? &tasks->last->next : &tasks->first) = task;
    tasks->last = task;
    tasks->queued++;
    cuzk_tasks_fill(tasks);
    pthread_cond_signal(&tasks->work);
}

void cuzk_tasks_fill(cuzk_tasks *tasks) {
    grow_to(tasks, tasks->busy + tasks->queued);
}

void cuzk_tasks_dismiss(cuzk_tasks *tasks) {
    pthread_mutex_lock(tasks->lock);
    tasks->dismissed = true;
    pthread_cond_broadcast(&tasks->work);
    pthread_mutex_unlock(tasks->lock);
    for (unsigned i = 0; i < tasks->size; i++)
        pthread_join(tasks->threads[i], NULL);
    pthread_cond_destroy(&tasks->work);
}
