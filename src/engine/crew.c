#include "engine/crew.h"

static void *run_errands(void *argument) {
    cuzk_crew *crew = argument;
    pthread_mutex_lock(crew->lock);
    while (!crew->dismissed) {
        if (!crew->first) {
            pthread_cond_wait(&crew->work, crew->lock);
            continue;
        }
        const cuzk_errand errand = *crew->first;
        crew->first = errand.next;
        crew->queued--;
        crew->busy++;
        errand.run(crew->engine, errand.subject);
        crew->busy--;
        crew->after_errand(crew->engine);
    }
    pthread_mutex_unlock(crew->lock);
    return NULL;
}

static void grow_to(cuzk_crew *crew, unsigned size) {
    while (crew->size < size && crew->size < CUZK_CREW_LIMIT &&
           pthread_create(&crew->threads[crew->size], NULL, run_errands, crew) == 0)
        crew->size++;
}

cuzk_status cuzk_crew_start(cuzk_crew *crew, pthread_mutex_t *lock, cuzk_engine *engine,
                            void (*after_errand)(cuzk_engine *engine)) {
    enum { FIRST_SIZE = 4 };
    crew->lock = lock;
    crew->engine = engine;
    crew->after_errand = after_errand;
    pthread_cond_init(&crew->work, NULL);
    grow_to(crew, FIRST_SIZE);
    return crew->size == FIRST_SIZE ? CUZK_OK : CUZK_FAIL(CUZK_ERR_MEMORY, "cannot start the engine's threads");
}

void cuzk_crew_post(cuzk_crew *crew, cuzk_errand *errand, cuzk_errand_fn run, void *subject) {
    *errand = (cuzk_errand){.run = run, .subject = subject};
    *(crew->first ? &crew->last->next : &crew->first) = errand;
    crew->last = errand;
    crew->queued++;
    cuzk_crew_fill(crew);
    pthread_cond_signal(&crew->work);
}

void cuzk_crew_fill(cuzk_crew *crew) {
    grow_to(crew, crew->busy + crew->queued);
}

void cuzk_crew_dismiss(cuzk_crew *crew) {
    pthread_mutex_lock(crew->lock);
    crew->dismissed = true;
    pthread_cond_broadcast(&crew->work);
    pthread_mutex_unlock(crew->lock);
    for (unsigned i = 0; i < crew->size; i++)
        pthread_join(crew->threads[i], NULL);
    pthread_cond_destroy(&crew->work);
}
