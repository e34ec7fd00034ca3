/* A key's copy on one device: its states, its charges, and its use by steps. */
#include "base/numbers.h"
#include "engine/keys/private.h"

void cuzk_copy_set_state(cuzk_engine *engine, cuzk_key_copy *copy, cuzk_copy_state state) {
    static const cuzk_mask successors[] = {
        [CUZK_COPY_EMPTY] = CUZK_MASK(CUZK_COPY_PLANNING),
        [CUZK_COPY_PLANNING] =
            CUZK_MASK(CUZK_COPY_LOADING) | CUZK_MASK(CUZK_COPY_EMPTY) | CUZK_MASK(CUZK_COPY_DROPPING),
        [CUZK_COPY_LOADING] = CUZK_MASK(CUZK_COPY_READY) | CUZK_MASK(CUZK_COPY_DROPPING),
        [CUZK_COPY_READY] = CUZK_MASK(CUZK_COPY_MOVING) | CUZK_MASK(CUZK_COPY_DROPPING),
        [CUZK_COPY_MOVING] = CUZK_MASK(CUZK_COPY_READY),
        [CUZK_COPY_DROPPING] = CUZK_MASK(CUZK_COPY_EMPTY),
    };
    CUZK_INVARIANT(cuzk_mask_has(successors[copy->state], state));
    if (copy->state == CUZK_COPY_LOADING && state == CUZK_COPY_READY) copy->generation = ++engine->keys->generation;
    /* A copy that has settled can be evicted, and one that has gone leaves its memory. */
    if (state == CUZK_COPY_READY || copy->state == CUZK_COPY_DROPPING) cuzk_note_memory_freed(engine);
    copy->state = state;
    cuzk_note_change(engine);
}

cuzk_mask cuzk_copies_in(const cuzk_engine *engine, const cuzk_key_entry *entry, cuzk_mask states) {
    cuzk_mask devices = 0;
    for (unsigned i = 0; i < engine->device_count; i++)
        if (cuzk_mask_has(states, entry->copies[i].state) && !entry->copies[i].stale) devices |= CUZK_MASK(i);
    return devices;
}

cuzk_mask cuzk_copies_occupied(const cuzk_engine *engine, const cuzk_key_entry *entry) {
    const cuzk_mask all = CUZK_MASK(engine->device_count) - 1;
    return all & ~cuzk_copies_in(engine, entry, CUZK_MASK(CUZK_COPY_EMPTY));
}

cuzk_mask cuzk_keys_holders(const cuzk_engine *engine, unsigned circuit) {
    return cuzk_copies_in(engine, &engine->keys->entries[circuit], CUZK_COPIES_LOADED);
}

cuzk_mask cuzk_keys_ready(const cuzk_engine *engine, unsigned circuit) {
    return cuzk_copies_in(engine, &engine->keys->entries[circuit], CUZK_MASK(CUZK_COPY_READY));
}

cuzk_mask cuzk_keys_stale(const cuzk_engine *engine, unsigned circuit) {
    cuzk_mask devices = 0;
    for (unsigned i = 0; i < engine->device_count; i++)
        if (engine->keys->entries[circuit].copies[i].stale) devices |= CUZK_MASK(i);
    return devices;
}

cuzk_device_key *cuzk_keys_borrow(cuzk_engine *engine, unsigned circuit, unsigned device) {
    cuzk_key_copy *copy = &engine->keys->entries[circuit].copies[device];
    CUZK_INVARIANT(copy->state == CUZK_COPY_READY && !copy->running);
    copy->running = true;
    return copy->key;
}

void cuzk_keys_give_back(cuzk_engine *engine, unsigned circuit, unsigned device) {
    cuzk_key_entry *entry = &engine->keys->entries[circuit];
    entry->copies[device].running = false;
    entry->last_used = cuzk_engine_now(engine);
    cuzk_note_change(engine);
}

uint64_t cuzk_keys_generation(const cuzk_engine *engine) {
    return engine->keys->generation;
}

void cuzk_copy_make_stale(cuzk_engine *engine, cuzk_key_copy *copy) {
    copy->stale = true;
    cuzk_note_change(engine);
}

void cuzk_keys_distrust(cuzk_engine *engine, unsigned circuit, unsigned device, uint64_t generation) {
    cuzk_key_copy *copy = &engine->keys->entries[circuit].copies[device];
    if (cuzk_mask_has(CUZK_COPIES_LOADED, copy->state) && copy->generation <= generation)
        cuzk_copy_make_stale(engine, copy);
}

void cuzk_copy_charge(cuzk_engine *engine, cuzk_key_copy *copy, uint64_t host_bytes, uint64_t workspace_bytes) {
    cuzk_budget_adjust(&engine->budget, CUZK_USE_KEYS, &copy->host_bytes, host_bytes);
    copy->workspace_bytes = workspace_bytes;
    uint64_t most = 0;
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        const cuzk_key_entry *entry = &engine->keys->entries[i];
        if (entry->lane == copy->entry->lane) most = cuzk_max(most, entry->copies[copy->device].workspace_bytes);
    }
    cuzk_budget_adjust(&engine->budget, CUZK_USE_WORKSPACE, &cuzk_lane_of_copy(engine, copy)->workspace_bytes, most);
}

static void drop_task(cuzk_engine *engine, void *subject) {
    cuzk_key_copy *copy = subject;
    cuzk_engine_device *device = &engine->devices[copy->device];
    cuzk_device_key *key = copy->key;
    copy->key = NULL;
    if (key) {
        cuzk_device_call call;
        cuzk_device_enter(device, &call);
        device->backend->ops->key_free(key);
        cuzk_device_leave(device, &call);
        cuzk_device_poll_unlocking(device);
    }
    cuzk_copy_charge(engine, copy, 0, 0);
    copy->vram_bytes = 0;
    copy->stale = false;
    cuzk_copy_set_state(engine, copy, CUZK_COPY_EMPTY);
}

void cuzk_copy_start_drop(cuzk_engine *engine, cuzk_key_copy *copy) {
    cuzk_copy_set_state(engine, copy, CUZK_COPY_DROPPING);
    cuzk_task_post(&engine->tasks, &copy->task, drop_task, copy);
}

void cuzk_copy_drop_unlocking(cuzk_engine *engine, cuzk_key_copy *copy) {
    cuzk_copy_set_state(engine, copy, CUZK_COPY_DROPPING);
    drop_task(engine, copy);
}
