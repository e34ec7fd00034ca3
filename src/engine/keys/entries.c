/* A circuit's entry: its states, and the compiling and freeing of the circuit. */
#include "base/numbers.h"
#include "engine/keys/private.h"
#include "engine/keys/source.h"

enum { WITNESS_ALIGNMENT = 4096 };

static void set_state(cuzk_engine *engine, cuzk_key_entry *entry, cuzk_entry_state state) {
    static const cuzk_mask successors[] = {
        [CUZK_ENTRY_EMPTY] = CUZK_MASK(CUZK_ENTRY_COMPILING),
        [CUZK_ENTRY_COMPILING] = CUZK_MASK(CUZK_ENTRY_READY) | CUZK_MASK(CUZK_ENTRY_EMPTY),
        [CUZK_ENTRY_READY] = CUZK_MASK(CUZK_ENTRY_DROPPING),
        [CUZK_ENTRY_DROPPING] = CUZK_MASK(CUZK_ENTRY_EMPTY),
    };
    CUZK_INVARIANT(cuzk_mask_has(successors[entry->state], state));
    entry->state = state;
    cuzk_note_memory_freed(engine);
}

static bool loads_are_abandoned_unlocked(void *engine) {
    return ((cuzk_engine *)engine)->keys->abandon_loads;
}

/* A PoSt may come to wait for its key after the load has begun, so that key ranks as a PoSt from the start. */
cuzk_workers cuzk_entry_workers(cuzk_engine *engine, const cuzk_key_entry *entry) {
    const cuzk_kind kind = entry->id.kind;
    const uint64_t own = cuzk_is_sealing(kind) ? CUZK_RANK_PRELOAD : cuzk_rank_of(kind, CUZK_PRIORITY_HIGH, 0);
    return (cuzk_workers){.pool = engine->pool,
                          .rank = cuzk_min(own, cuzk_demand_for(engine, entry->index).first_rank),
                          .cancelled = loads_are_abandoned_unlocked,
                          .context = engine};
}

void cuzk_entry_enter_files(cuzk_engine *engine, cuzk_key_entry *entry) {
    if (!entry->readers) entry->progress = cuzk_engine_now(engine);
    entry->readers += !engine->settings.dev_keys;
    cuzk_unlock(engine);
}

void cuzk_entry_leave_files(cuzk_engine *engine, cuzk_key_entry *entry) {
    cuzk_lock(engine);
    entry->readers -= !engine->settings.dev_keys;
    entry->progress = cuzk_engine_now(engine);
}

/* The files are checked on both sides of compiling, which is slow. */
cuzk_status cuzk_entry_open_unlocking(cuzk_engine *engine, cuzk_circuit **circuit, cuzk_vk **vk,
                                      cuzk_key_entry *entry) {
    const cuzk_engine_settings *settings = &engine->settings;
    uint64_t file_bytes;
    *circuit = NULL;
    *vk = NULL;
    cuzk_entry_enter_files(engine, entry);
    cuzk_status status = cuzk_key_find(settings, &file_bytes, entry->id);
    const bool installed = status == CUZK_OK && !settings->dev_keys;
    /* A wait for the engine's pool would pass for a stalled file. */
    cuzk_workers own = {0};
    if (installed) status = cuzk_pool_new(&own.pool, settings->threads);
    if (status == CUZK_OK) status = cuzk_key_read_vk(settings, &own, vk, entry->id);
    cuzk_pool_free(own.pool);
    cuzk_entry_leave_files(engine, entry);
    entry->installed = installed;
    entry->file_bytes = file_bytes;
    CUZK_TRY(status);

    cuzk_unlock(engine);
    status = engine->workload->compile(circuit, entry->id);
    cuzk_lock(engine);
    cuzk_entry_enter_files(engine, entry);
    if (status == CUZK_OK) status = cuzk_key_match(settings, entry->id, *circuit, *vk);
    if (status != CUZK_OK) {
        cuzk_circuit_free(*circuit);
        cuzk_vk_free(*vk);
    }
    cuzk_entry_leave_files(engine, entry);
    return status;
}

uint64_t cuzk_entry_block_bytes(const cuzk_key_entry *entry, const cuzk_circuit *circuit) {
    return cuzk_circuit_describe(entry->id)->partitions * cuzk_round_up(cuzk_witness_bytes(circuit), WITNESS_ALIGNMENT);
}

static void compile_task(cuzk_engine *engine, void *subject) {
    cuzk_key_entry *entry = subject;
    cuzk_circuit *circuit;
    cuzk_vk *vk;
    const cuzk_status status = cuzk_entry_open_unlocking(engine, &circuit, &vk, entry);
    if (status != CUZK_OK) {
        set_state(engine, entry, CUZK_ENTRY_EMPTY);
        engine->keys->client->load_failed(engine, entry->index, CUZK_MASK_ALL, status);
        engine->keys->client->unavailable(engine, entry->index, status);
        if (entry->check.state == CUZK_CHECK_IDLE && !*entry->check.problem.message) cuzk_check_soon(engine, entry);
        return;
    }
    set_state(engine, entry, CUZK_ENTRY_READY);
    entry->circuit = circuit;
    entry->vk = vk;
    entry->block_bytes = cuzk_entry_block_bytes(entry, circuit);
    cuzk_budget_adjust(&engine->budget, CUZK_USE_CIRCUITS, &entry->circuit_bytes,
                       cuzk_circuit_bytes(circuit) + cuzk_vk_file_bytes(circuit->inputs));
}

bool cuzk_entry_compile(cuzk_engine *engine, cuzk_key_entry *entry) {
    if (entry->state == CUZK_ENTRY_EMPTY) {
        set_state(engine, entry, CUZK_ENTRY_COMPILING);
        cuzk_task_post(&engine->tasks, &entry->task, compile_task, entry);
    }
    return entry->state == CUZK_ENTRY_READY;
}

static void drop_task(cuzk_engine *engine, void *subject) {
    cuzk_key_entry *entry = subject;
    while (entry->idle_blocks)
        cuzk_block_drop_idle_unlocking(engine, entry);
    cuzk_circuit *circuit = entry->circuit;
    cuzk_vk *vk = entry->vk;
    entry->circuit = NULL;
    entry->vk = NULL;
    cuzk_unlock(engine);
    cuzk_circuit_free(circuit);
    cuzk_vk_free(vk);
    cuzk_lock(engine);
    cuzk_budget_adjust(&engine->budget, CUZK_USE_CIRCUITS, &entry->circuit_bytes, 0);
    entry->starved = false;
    set_state(engine, entry, CUZK_ENTRY_EMPTY);
}

void cuzk_entry_start_drop(cuzk_engine *engine, cuzk_key_entry *entry) {
    set_state(engine, entry, CUZK_ENTRY_DROPPING);
    cuzk_task_post(&engine->tasks, &entry->task, drop_task, entry);
}

void cuzk_entry_drop_unlocking(cuzk_engine *engine, cuzk_key_entry *entry) {
    set_state(engine, entry, CUZK_ENTRY_DROPPING);
    drop_task(engine, entry);
}

void cuzk_keys_look_for(cuzk_engine *engine, unsigned circuit) {
    cuzk_key_entry *entry = &engine->keys->entries[circuit];
    if (!entry->installed && !engine->settings.dev_keys) cuzk_entry_compile(engine, entry);
}

double cuzk_keys_progress(const cuzk_engine *engine, unsigned circuit) {
    return engine->keys->entries[circuit].progress;
}

const cuzk_circuit *cuzk_keys_circuit(const cuzk_engine *engine, unsigned circuit) {
    return engine->keys->entries[circuit].circuit;
}

const cuzk_vk *cuzk_keys_vk(const cuzk_engine *engine, unsigned circuit) {
    return engine->keys->entries[circuit].vk;
}
