/* Preloads, with WinningPoSt's warm-up, and evictions. */
#include "base/file.h"
#include "base/log.h"
#include "engine/core.h"

#include <stdlib.h>
#include <string.h>

/* Keeps the first failure. */
static void note_failure(cuzk_key_call *call, cuzk_status status) {
    if (call->outcome.status != CUZK_OK) return;
    call->outcome.status = status;
    call->message = strdup(cuzk_error_message());
}

static void finish(cuzk_engine *engine, cuzk_key_call *call) {
    call->finished = true;
    call->entry->preloads -= !call->evicts;
    call->outcome.seconds = cuzk_engine_now(engine) - call->started;
    call->outcome.message = call->outcome.status == CUZK_OK ? "" : call->message ? call->message : "out of memory";
    engine->epoch++;
}

void cuzk_key_calls_note_failure(cuzk_engine *engine, const cuzk_entry *entry, cuzk_mask devices, cuzk_status status) {
    for (cuzk_key_call *call = engine->key_calls; call; call = call->next) {
        if (call->entry != entry || call->evicts || call->finished) continue;
        call->tried |= status == CUZK_ERR_KEY ? ~(cuzk_mask)0 : devices;
        note_failure(call, status);
    }
}

void cuzk_key_calls_warmed_up(cuzk_key_call *call, const cuzk_result *result) {
    call->warm_ups--;
    call->warm |= result->status == CUZK_OK;
    if (result->status != CUZK_OK)
        note_failure(call, CUZK_FAIL(result->status, "its warm-up failed: %s", result->message));
}

/* A sample takes the whole way of a request, so that the first real one finds every table built and page touched. */
static void warm_up(cuzk_engine *engine, cuzk_key_call *call, unsigned device) {
    call->warmed |= cuzk_mask_of(device);
    cuzk_job *job = cuzk_job_new(engine, call->entry->id.kind, CUZK_PRIORITY_CRITICAL);
    if (!job) {
        note_failure(call, CUZK_OUT_OF_MEMORY());
        return;
    }
    job->warm_up_for = call;
    job->devices = cuzk_mask_of(device);
    strcpy(job->record->result.job_id, "warm-up");
    cuzk_job_enqueue(engine, job);
    call->warm_ups++;
}

/* It succeeds if at least one device ends up with a key that works. */
static void advance_preload(cuzk_engine *engine, cuzk_key_call *call) {
    cuzk_entry *entry = call->entry;
    if (engine->state >= CUZK_ENGINE_DRAINING) {
        if (call->warm_ups) return;
        note_failure(call, CUZK_FAIL(CUZK_ERR_UNAVAILABLE, "the prover is shutting down"));
        finish(engine, call);
        return;
    }
    const cuzk_mask usable = cuzk_usable_devices(engine);
    if ((usable & ~call->tried) && !cuzk_keys_compile(engine, entry)) return;
    const cuzk_mask ready = usable & cuzk_keys_in_state(engine, entry, CUZK_SLOT_READY, CUZK_SLOT_MOVING);
    const cuzk_mask empty = usable & cuzk_keys_in_state(engine, entry, CUZK_SLOT_EMPTY, CUZK_SLOT_EMPTY);
    const bool needs_warming = entry->lane == CUZK_LANE_URGENT && !call->outcome.was_loaded;
    for (unsigned i = 0; i < engine->station_count; i++) {
        if (empty & ~call->tried & cuzk_mask_of(i)) cuzk_loading_start(engine, &entry->slots[i], CUZK_LOAD_PRELOAD);
        if (needs_warming && (ready & ~call->warmed & cuzk_mask_of(i))) warm_up(engine, call, i);
    }
    if (call->warm_ups || (usable & ~ready & ~call->tried)) return;
    if (ready && (call->warm || !needs_warming)) {
        if (call->message) cuzk_log(CUZK_LOG_WARN, NULL, "not every device has %s: %s", entry->name, call->message);
        call->outcome.status = CUZK_OK;
    }
    finish(engine, call);
}

static void begin_eviction(cuzk_engine *engine, cuzk_key_call *call) {
    cuzk_entry *entry = call->entry;
    const unsigned users = cuzk_policy_demand(engine->queue, entry->index).users;
    if (users || entry->preloads || cuzk_keys_in_state(engine, entry, CUZK_SLOT_PLANNING, CUZK_SLOT_LOADING)) {
        note_failure(call, users ? CUZK_FAIL(CUZK_ERR_BUSY, "the key for %s is in use by %u %s", entry->name, users,
                                             users == 1 ? "job" : "jobs")
                                 : CUZK_FAIL(CUZK_ERR_BUSY, "the key for %s is being loaded", entry->name));
        finish(engine, call);
        return;
    }
    if (!call->outcome.was_loaded) return;
    const cuzk_mask holders = cuzk_keys_in_state(engine, entry, CUZK_SLOT_READY, CUZK_SLOT_MOVING);
    call->outcome.freed_bytes = entry->circuit_bytes + entry->slab_count * entry->slab_bytes;
    for (unsigned i = 0; i < engine->station_count; i++) {
        if (!(holders & cuzk_mask_of(i))) continue;
        entry->slots[i].stale = true;
        call->outcome.freed_bytes += entry->slots[i].vram_bytes + entry->slots[i].host_bytes;
        engine->history.key_evictions++;
    }
    cuzk_log(CUZK_LOG_INFO, NULL, "evicting the key for %s on request", entry->name);
}

/* The circuit follows its last key, unless someone wants it again by then. */
static bool eviction_is_over(const cuzk_engine *engine, const cuzk_entry *entry) {
    for (unsigned i = 0; i < engine->station_count; i++)
        if (entry->slots[i].stale) return false;
    return entry->state != CUZK_ENTRY_DROPPING;
}

void cuzk_advance_key_calls(cuzk_engine *engine) {
    for (cuzk_key_call *call = engine->key_calls; call; call = call->next) {
        if (call->finished) continue;
        if (!call->evicts)
            advance_preload(engine, call);
        else if (eviction_is_over(engine, call->entry))
            finish(engine, call);
    }
}

cuzk_status cuzk_key_calls_add(cuzk_engine *engine, cuzk_entry *entry, bool evicts, cuzk_key_done_fn done,
                               void *context) {
    if (engine->state >= CUZK_ENGINE_DRAINING) return CUZK_FAIL(CUZK_ERR_UNAVAILABLE, "the prover is shutting down");
    cuzk_key_call *call = malloc(sizeof *call);
    if (!call) return CUZK_OUT_OF_MEMORY();
    *call = (cuzk_key_call){
        .entry = entry, .evicts = evicts, .started = cuzk_engine_now(engine), .done = done, .context = context};
    const cuzk_mask holders = cuzk_keys_in_state(engine, entry, CUZK_SLOT_READY, CUZK_SLOT_MOVING);
    call->outcome.was_loaded = evicts ? holders != 0 : !(cuzk_usable_devices(engine) & ~holders);
    cuzk_key_call **link = &engine->key_calls;
    while (*link)
        link = &(*link)->next;
    *link = call;
    entry->preloads += !evicts;
    if (evicts) begin_eviction(engine, call);
    return CUZK_OK;
}

static cuzk_status ask(cuzk_engine *engine, cuzk_circuit_id circuit, bool evicts, cuzk_key_done_fn done,
                       void *context) {
    cuzk_lock(engine);
    const cuzk_status status =
        cuzk_key_calls_add(engine, &engine->entries[cuzk_circuit_index(circuit)], evicts, done, context);
    if (status == CUZK_OK) cuzk_engine_advance(engine);
    cuzk_unlock(engine);
    return status;
}

cuzk_status cuzk_engine_preload(cuzk_engine *engine, cuzk_circuit_id circuit, cuzk_key_done_fn done, void *context) {
    return ask(engine, circuit, false, done, context);
}

cuzk_status cuzk_engine_evict(cuzk_engine *engine, cuzk_circuit_id circuit, cuzk_key_done_fn done, void *context) {
    return ask(engine, circuit, true, done, context);
}

cuzk_status cuzk_engine_save_vk(cuzk_engine *engine, cuzk_circuit_id circuit, const char *path) {
    const cuzk_entry *entry = &engine->entries[cuzk_circuit_index(circuit)];
    cuzk_lock(engine);
    const size_t length = entry->vk ? cuzk_vk_file_bytes(entry->vk->inputs) : 0;
    uint8_t *bytes = length ? malloc(length) : NULL;
    if (bytes) cuzk_vk_encode(bytes, entry->vk);
    cuzk_unlock(engine);
    if (!length) return CUZK_FAIL(CUZK_ERR_NOT_FOUND, "the key for %s is not loaded", entry->name);
    const cuzk_status status = bytes ? cuzk_file_create(path, bytes, length) : CUZK_OUT_OF_MEMORY();
    free(bytes);
    return status;
}
