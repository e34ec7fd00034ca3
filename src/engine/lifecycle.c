/* An engine's state, from starting to stopped, and the events that tell of it. */
#include "engine/jobs/jobs.h"

void cuzk_engine_set_state(cuzk_engine *engine, cuzk_engine_state state) {
    static const cuzk_mask successors[] = {
        [CUZK_ENGINE_STARTING] = CUZK_MASK(CUZK_ENGINE_READY) | CUZK_MASK(CUZK_ENGINE_DRAINING),
        [CUZK_ENGINE_READY] = CUZK_MASK(CUZK_ENGINE_DRAINING),
        [CUZK_ENGINE_DRAINING] = CUZK_MASK(CUZK_ENGINE_STOPPED),
        [CUZK_ENGINE_STOPPED] = 0,
    };
    CUZK_INVARIANT(cuzk_mask_has(successors[engine->state], state));
    engine->state = state;
    cuzk_note_change(engine);
}

void cuzk_engine_raise(cuzk_engine *engine, cuzk_engine_event event) {
    engine->events_due |= CUZK_MASK(event);
    cuzk_note_change(engine);
}

void cuzk_advance_lifecycle(cuzk_engine *engine) {
    if (engine->state == CUZK_ENGINE_STARTING && !cuzk_jobs_are_preloading(engine)) {
        cuzk_engine_set_state(engine, CUZK_ENGINE_READY);
        cuzk_engine_raise(engine, CUZK_EVENT_READY);
    }
    if (engine->state == CUZK_ENGINE_DRAINING && cuzk_jobs_are_all_answered(engine)) {
        cuzk_engine_set_state(engine, CUZK_ENGINE_STOPPED);
        cuzk_engine_raise(engine, CUZK_EVENT_STOPPED);
    }
}

cuzk_engine_state cuzk_engine_current_state(cuzk_engine *engine) {
    cuzk_lock(engine);
    const cuzk_engine_state state = engine->state;
    cuzk_unlock(engine);
    return state;
}

void cuzk_engine_wait_ready(cuzk_engine *engine) {
    cuzk_lock(engine);
    while (engine->state == CUZK_ENGINE_STARTING)
        cuzk_wait_unlocking(engine);
    cuzk_unlock(engine);
}

void cuzk_engine_begin_drain(cuzk_engine *engine) {
    if (!cuzk_engine_is_ending(engine->state)) cuzk_engine_set_state(engine, CUZK_ENGINE_DRAINING);
}

void cuzk_engine_drain(cuzk_engine *engine) {
    cuzk_lock(engine);
    cuzk_engine_begin_drain(engine);
    cuzk_unlock(engine);
}

void cuzk_engine_abort(cuzk_engine *engine) {
    cuzk_lock(engine);
    cuzk_engine_begin_drain(engine);
    cuzk_jobs_end_all(engine, CUZK_FAIL(CUZK_ERR_CANCELLED, "cancelled: the prover is shutting down"));
    cuzk_unlock(engine);
}
