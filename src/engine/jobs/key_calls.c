/* Preloads, with WinningPoSt's warm-up, and evictions. */
#include "base/file.h"
#include "base/log.h"
#include "engine/jobs/private.h"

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
    if (!call->evicts) cuzk_keys_end_preload(engine, call->circuit);
    call->outcome.seconds = cuzk_engine_now(engine) - call->started;
    call->outcome.message = call->outcome.status == CUZK_OK ? "" : call->message ? call->message : "out of memory";
    if (!call->done)
        cuzk_keys_take_preload(engine, call->circuit, CUZK_FAIL(call->outcome.status, "%s", call->outcome.message));
    cuzk_note_change(engine);
}

void cuzk_key_calls_note_failure(cuzk_engine *engine, unsigned circuit, cuzk_mask devices, cuzk_status status) {
    for (cuzk_key_call *call = engine->jobs->key_calls; call; call = call->next) {
        if (call->circuit != circuit || call->evicts || call->finished || call->hopeless) continue;
        call->hopeless = devices == CUZK_MASK_ALL;
        note_failure(call, status);
        cuzk_note_change(engine);
    }
    for (cuzk_job *job = engine->jobs->queue; job; job = job->next)
        if (job->warm_up_for && job->warm_up_for->circuit == circuit && (job->devices & devices))
            cuzk_job_end(engine, job, status);
}

void cuzk_key_calls_warmed_up(cuzk_key_call *call, const cuzk_result *result) {
    call->warm_ups--;
    call->warm |= result->status == CUZK_OK;
    if (result->status != CUZK_OK)
        note_failure(call, CUZK_FAIL(result->status, "its warm-up failed: %s", result->message));
}

/* A sample takes the whole way of a request, so that the first real one finds every table built and page touched. */
static void warm_up(cuzk_engine *engine, cuzk_key_call *call, unsigned device) {
    call->warmed |= CUZK_MASK(device);
    cuzk_job *job = cuzk_job_new(engine, cuzk_circuit_at(call->circuit).kind, CUZK_PRIORITY_CRITICAL);
    if (!job) {
        note_failure(call, CUZK_OUT_OF_MEMORY());
        return;
    }
    job->warm_up_for = call;
    job->devices = CUZK_MASK(device);
    strcpy(job->record->result.job_id, "warm-up");
    cuzk_job_enqueue(engine, job);
    call->warm_ups++;
}

/* It succeeds if at least one device ends up with a key that works. */
static void advance_preload(cuzk_engine *engine, cuzk_key_call *call) {
    if (!cuzk_engine_takes(engine, cuzk_circuit_at(call->circuit).kind)) {
        if (call->warm_ups) return;
        note_failure(call, CUZK_FAIL(CUZK_ERR_UNAVAILABLE, "the prover is shutting down"));
        finish(engine, call);
        return;
    }
    /* A caller gives up on a hung file, but the keys' own preload goes on if it ever answers. */
    if (call->done && !call->warm_ups && cuzk_keys_check_reading(engine, call->circuit) != CUZK_OK) {
        note_failure(call, CUZK_ERR_KEY);
        finish(engine, call);
        return;
    }
    const bool loaded = !call->hopeless && cuzk_keys_is_loaded(engine, call->circuit);
    const bool is_winning = cuzk_circuit_at(call->circuit).kind == CUZK_KIND_WINNING_POST;
    const bool needs_warming = is_winning && !call->outcome.was_loaded;
    for (unsigned i = 0; loaded && needs_warming && i < engine->device_count; i++)
        if (cuzk_mask_has(cuzk_keys_capable(engine, call->circuit) & ~call->warmed, i)) warm_up(engine, call, i);
    if (call->warm_ups || !(loaded || call->hopeless)) return;
    if (loaded && (call->warm || !needs_warming)) {
        if (call->message)
            cuzk_log(CUZK_LOG_WARN, NULL, "not every device has %s: %s", cuzk_circuit_name(call->circuit),
                     call->message);
        call->outcome.status = CUZK_OK;
    }
    finish(engine, call);
}

static void begin_eviction(cuzk_engine *engine, cuzk_key_call *call) {
    const cuzk_status status =
        cuzk_keys_evict(engine, &call->outcome.was_loaded, &call->outcome.freed_bytes, call->circuit);
    if (status == CUZK_OK) return;
    note_failure(call, status);
    finish(engine, call);
}

void cuzk_advance_key_calls(cuzk_engine *engine) {
    for (cuzk_key_call *call = engine->jobs->key_calls; call; call = call->next) {
        if (call->finished) continue;
        if (!call->evicts)
            advance_preload(engine, call);
        else if (cuzk_keys_eviction_is_over(engine, call->circuit) || engine->life == CUZK_LIFE_FINISHING)
            finish(engine, call);
    }
}

cuzk_status cuzk_key_calls_add(cuzk_engine *engine, unsigned circuit, bool evicts, cuzk_key_done_fn done,
                               void *context) {
    if (!cuzk_engine_takes(engine, cuzk_circuit_at(circuit).kind))
        return CUZK_FAIL(CUZK_ERR_UNAVAILABLE, "the prover is shutting down");
    cuzk_key_call *call = malloc(sizeof *call);
    if (!call) return CUZK_OUT_OF_MEMORY();
    *call = (cuzk_key_call){
        .circuit = circuit, .evicts = evicts, .started = cuzk_engine_now(engine), .done = done, .context = context};
    call->outcome.was_loaded = cuzk_keys_is_loaded(engine, circuit);
    cuzk_key_call **link = &engine->jobs->key_calls;
    while (*link)
        link = &(*link)->next;
    *link = call;
    if (evicts)
        begin_eviction(engine, call);
    else
        cuzk_keys_begin_preload(engine, circuit);
    cuzk_note_change(engine);
    return CUZK_OK;
}

static cuzk_status ask(cuzk_engine *engine, cuzk_circuit_id circuit, bool evicts, cuzk_key_done_fn done,
                       void *context) {
    cuzk_lock(engine);
    const cuzk_status status = cuzk_key_calls_add(engine, cuzk_circuit_index(circuit), evicts, done, context);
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
    cuzk_lock(engine);
    const cuzk_vk *vk = cuzk_keys_vk(engine, cuzk_circuit_index(circuit));
    const size_t length = vk ? cuzk_vk_file_bytes(vk->inputs) : 0;
    uint8_t *bytes = length ? malloc(length) : NULL;
    if (bytes) cuzk_vk_encode(bytes, vk);
    cuzk_unlock(engine);
    if (!length)
        return CUZK_FAIL(CUZK_ERR_NOT_FOUND, "the key for %s is not loaded", cuzk_circuit_describe(circuit)->name);
    const cuzk_status status = bytes ? cuzk_file_create(path, bytes, length) : CUZK_OUT_OF_MEMORY();
    free(bytes);
    return status;
}
