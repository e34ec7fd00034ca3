/* The faults that keep an engine from being ready. Those who find one set it, and clear it when it is mended. */
#include "base/log.h"
#include "engine/private.h"

#include <string.h>

static cuzk_fault *fault_of(cuzk_health *health, const char *subject) {
    for (unsigned i = 0; i < health->fault_count; i++)
        if (strcmp(health->faults[i].subject, subject) == 0) return &health->faults[i];
    return NULL;
}

static void announce_change(cuzk_engine *engine) {
    cuzk_note_change(engine);
    if (engine->life != CUZK_LIFE_STARTING && engine->life != CUZK_LIFE_STOPPED)
        cuzk_engine_raise(engine, CUZK_EVENT_HEALTH_CHANGED);
}

void cuzk_fault_set(cuzk_engine *engine, cuzk_fault_kind kind, const char *subject) {
    cuzk_fault fault = {.kind = kind};
    snprintf(fault.subject, sizeof fault.subject, "%s", subject);
    snprintf(fault.message, sizeof fault.message, "%s", cuzk_error_message());
    cuzk_fault *known = fault_of(&engine->health, subject);
    if (known && known->kind == kind && strcmp(known->message, fault.message) == 0) return;
    CUZK_INVARIANT(known || engine->health.fault_count < CUZK_MAX_FAULTS);
    if (!known) known = &engine->health.faults[engine->health.fault_count++];
    *known = fault;
    cuzk_log(CUZK_LOG_ERROR, NULL, "not ready: %s", fault.message);
    announce_change(engine);
}

void cuzk_fault_clear(cuzk_engine *engine, const char *subject) {
    cuzk_health *health = &engine->health;
    cuzk_fault *fault = fault_of(health, subject);
    if (!fault) return;
    cuzk_log(CUZK_LOG_INFO, NULL, "this no longer holds: %s", fault->message);
    const cuzk_fault *last = &health->faults[--health->fault_count];
    memmove(fault, fault + 1, (size_t)(last - fault) * sizeof *fault);
    announce_change(engine);
}

void cuzk_advance_health(cuzk_engine *engine) {
    static const cuzk_engine_state states[] = {
        [CUZK_LIFE_STARTING] = CUZK_ENGINE_STARTING,       [CUZK_LIFE_SERVING] = CUZK_ENGINE_READY,
        [CUZK_LIFE_ENDING_SEALING] = CUZK_ENGINE_DRAINING, [CUZK_LIFE_POST_ONLY] = CUZK_ENGINE_DRAINING,
        [CUZK_LIFE_FINISHING] = CUZK_ENGINE_DRAINING,      [CUZK_LIFE_STOPPED] = CUZK_ENGINE_STOPPED};
    cuzk_engine_state state = states[engine->life];
    if (state == CUZK_ENGINE_READY && engine->health.fault_count) state = CUZK_ENGINE_UNREADY;
    if (state == engine->health.state) return;
    engine->health.state = state;
    announce_change(engine);
}

void cuzk_engine_health(cuzk_engine *engine, cuzk_health *health) {
    cuzk_lock(engine);
    *health = engine->health;
    cuzk_unlock(engine);
}

cuzk_engine_state cuzk_engine_current_state(cuzk_engine *engine) {
    cuzk_lock(engine);
    const cuzk_engine_state state = engine->health.state;
    cuzk_unlock(engine);
    return state;
}
