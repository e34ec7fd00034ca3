/* An engine's life, from starting to stopped, and the events that tell of it. */
#include "engine/jobs/jobs.h"

#define TAKING_SEALING (CUZK_MASK(CUZK_LIFE_STARTING) | CUZK_MASK(CUZK_LIFE_SERVING))
#define TAKING_POST (TAKING_SEALING | CUZK_MASK(CUZK_LIFE_ENDING_SEALING) | CUZK_MASK(CUZK_LIFE_POST_ONLY))

static void set_life(cuzk_engine *engine, cuzk_life life) {
    static const cuzk_mask predecessors[] = {
        [CUZK_LIFE_SERVING] = CUZK_MASK(CUZK_LIFE_STARTING),         [CUZK_LIFE_ENDING_SEALING] = TAKING_SEALING,
        [CUZK_LIFE_POST_ONLY] = CUZK_MASK(CUZK_LIFE_ENDING_SEALING), [CUZK_LIFE_FINISHING] = TAKING_POST,
        [CUZK_LIFE_STOPPED] = CUZK_MASK(CUZK_LIFE_FINISHING),
    };
    CUZK_INVARIANT(cuzk_mask_has(predecessors[life], engine->life));
    engine->life = life;
    if (life == CUZK_LIFE_SERVING) cuzk_engine_raise(engine, CUZK_EVENT_READY);
    if (life == CUZK_LIFE_POST_ONLY || life == CUZK_LIFE_STOPPED) cuzk_engine_raise(engine, CUZK_EVENT_SEALING_ENDED);
    if (life == CUZK_LIFE_STOPPED) cuzk_engine_raise(engine, CUZK_EVENT_STOPPED);
    cuzk_note_change(engine);
}

void cuzk_engine_raise(cuzk_engine *engine, cuzk_engine_event event) {
    if (event != CUZK_EVENT_HEALTH_CHANGED && cuzk_mask_has(engine->events_raised, event)) return;
    engine->events_raised |= CUZK_MASK(event);
    engine->events_due |= CUZK_MASK(event);
    cuzk_note_change(engine);
}

bool cuzk_engine_takes(const cuzk_engine *engine, cuzk_kind kind) {
    return cuzk_mask_has(cuzk_is_sealing(kind) ? TAKING_SEALING : TAKING_POST, engine->life);
}

void cuzk_engine_stop_sealing(cuzk_engine *engine) {
    if (cuzk_mask_has(TAKING_SEALING, engine->life)) set_life(engine, CUZK_LIFE_ENDING_SEALING);
}

void cuzk_engine_stop_taking_jobs(cuzk_engine *engine) {
    if (cuzk_mask_has(TAKING_POST, engine->life)) set_life(engine, CUZK_LIFE_FINISHING);
}

void cuzk_advance_lifecycle(cuzk_engine *engine) {
    if (engine->life == CUZK_LIFE_STARTING && !cuzk_keys_are_starting(engine)) set_life(engine, CUZK_LIFE_SERVING);
    if (engine->life == CUZK_LIFE_ENDING_SEALING && !cuzk_jobs_are_sealing(engine))
        set_life(engine, CUZK_LIFE_POST_ONLY);
    if (engine->life == CUZK_LIFE_FINISHING && cuzk_jobs_are_all_answered(engine)) set_life(engine, CUZK_LIFE_STOPPED);
}

void cuzk_engine_wait_ready(cuzk_engine *engine) {
    cuzk_lock(engine);
    while (engine->life == CUZK_LIFE_STARTING)
        cuzk_wait_unlocking(engine);
    cuzk_unlock(engine);
}

void cuzk_engine_end_sealing(cuzk_engine *engine) {
    cuzk_lock(engine);
    cuzk_engine_stop_sealing(engine);
    cuzk_unlock(engine);
}

void cuzk_engine_drain(cuzk_engine *engine) {
    cuzk_lock(engine);
    cuzk_engine_stop_taking_jobs(engine);
    cuzk_unlock(engine);
}

/* Callers abort after a failure of their own, whose message they still need. */
void cuzk_engine_abort(cuzk_engine *engine) {
    char *message = cuzk_error_set_aside();
    cuzk_lock(engine);
    cuzk_engine_stop_taking_jobs(engine);
    cuzk_jobs_end_all(engine, CUZK_FAIL(CUZK_ERR_CANCELLED, "cancelled: the prover is shutting down"));
    cuzk_unlock(engine);
    cuzk_error_restore(message);
}
