/* A circuit's entry: the compiling and freeing of the circuit, which all its other parts need. */
#include "engine/keys/private.h"

void cuzk_part_set_state(cuzk_engine *engine, cuzk_part_state *part, cuzk_part_state state) {
    static const cuzk_mask successors[] = {
        [CUZK_PART_ABSENT] = CUZK_MASK(CUZK_PART_COMING),
        [CUZK_PART_COMING] = CUZK_MASK(CUZK_PART_READY) | CUZK_MASK(CUZK_PART_ABSENT),
        [CUZK_PART_READY] = CUZK_MASK(CUZK_PART_MOVING) | CUZK_MASK(CUZK_PART_GOING),
        [CUZK_PART_MOVING] = CUZK_MASK(CUZK_PART_READY),
        [CUZK_PART_GOING] = CUZK_MASK(CUZK_PART_ABSENT),
    };
    CUZK_INVARIANT(cuzk_mask_has(successors[*part], state));
    *part = state;
    cuzk_note_change(engine);
}

static bool loads_are_abandoned_unlocked(void *engine) {
    return ((cuzk_engine *)engine)->keys->abandon_loads;
}

/* A PoSt may come to wait for its key after the load has begun, so that key ranks as a PoSt from the start. */
cuzk_workers cuzk_entry_workers(cuzk_engine *engine, const cuzk_key_entry *entry) {
    const cuzk_kind kind = entry->id.kind;
    const uint64_t own = cuzk_is_sealing(kind) ? CUZK_RANK_PRELOAD : cuzk_rank_of(kind, CUZK_PRIORITY_HIGH, 0);
    return (cuzk_workers){.pool = engine->pool,
                          .rank = cuzk_min(own, entry->demand.first_rank),
                          .cancelled = loads_are_abandoned_unlocked,
                          .context = engine};
}

void cuzk_entry_enter_files(cuzk_engine *engine, cuzk_key_entry *entry) {
    if (!entry->readers && !entry->hung) entry->progress = cuzk_engine_now(engine);
    entry->readers += !engine->settings.dev_keys;
    cuzk_unlock(engine);
}

void cuzk_entry_leave_files(cuzk_engine *engine, cuzk_key_entry *entry) {
    cuzk_lock(engine);
    entry->readers -= !engine->settings.dev_keys;
    if (!entry->hung) entry->progress = cuzk_engine_now(engine);
}

static cuzk_status read_vk_unlocking(cuzk_engine *engine, cuzk_vk **vk, cuzk_key_entry *entry) {
    const cuzk_engine_settings *settings = &engine->settings;
    uint64_t file_bytes;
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
    return status;
}

static cuzk_status compile_unlocking(cuzk_engine *engine, cuzk_circuit **circuit, cuzk_key_entry *entry) {
    cuzk_form_size size;
    cuzk_unlock(engine);
    const cuzk_status status = engine->workload->compile(circuit, entry->id);
    if (status == CUZK_OK) size = cuzk_form_size_unlocked(engine, entry->id, *circuit);
    cuzk_lock(engine);
    if (status == CUZK_OK) cuzk_form_take_stock_size(entry, &size);
    return status;
}

/* The files are checked on both sides of compiling, which is slow. */
cuzk_status cuzk_entry_open_unlocking(cuzk_engine *engine, cuzk_circuit **circuit, cuzk_vk **vk,
                                      cuzk_key_entry *entry) {
    *circuit = NULL;
    *vk = NULL;
    CUZK_TRY(read_vk_unlocking(engine, vk, entry));
    cuzk_status status = compile_unlocking(engine, circuit, entry);
    cuzk_entry_enter_files(engine, entry);
    if (status == CUZK_OK) status = cuzk_key_match(&engine->settings, entry->id, *circuit, *vk);
    if (status != CUZK_OK) {
        cuzk_circuit_free(*circuit);
        cuzk_vk_free(*vk);
    }
    cuzk_entry_leave_files(engine, entry);
    return status;
}

void cuzk_entry_fail(cuzk_engine *engine, cuzk_key_entry *entry, cuzk_status status) {
    engine->keys->client->load_failed(engine, entry->index, CUZK_MASK_ALL, status);
    engine->keys->client->unavailable(engine, entry->index, status);
    if (entry->state == CUZK_PART_ABSENT || entry->doomed) return;
    entry->doomed = true;
    cuzk_note_change(engine);
}

static void forget(cuzk_engine *engine, cuzk_key_entry *entry) {
    cuzk_budget_adjust(&engine->budget, CUZK_USE_CIRCUITS, &entry->circuit_bytes, 0);
    entry->doomed = false;
    entry->stock_after = 0;
    for (unsigned i = 0; i < engine->device_count; i++)
        entry->copies[i].barred_until = 0;
    cuzk_part_set_state(engine, &entry->state, CUZK_PART_ABSENT);
}

static void compile_task(cuzk_engine *engine, void *subject) {
    cuzk_key_entry *entry = subject;
    cuzk_circuit *circuit;
    cuzk_vk *vk;
    const cuzk_status status = cuzk_entry_open_unlocking(engine, &circuit, &vk, entry);
    if (status != CUZK_OK) {
        forget(engine, entry);
        cuzk_entry_fail(engine, entry, status);
        if (entry->check.state == CUZK_CHECK_IDLE && !*entry->check.problem.message) cuzk_check_soon(engine, entry);
        return;
    }
    entry->circuit = circuit;
    entry->vk = vk;
    cuzk_budget_adjust(&engine->budget, CUZK_USE_CIRCUITS, &entry->circuit_bytes, entry->size.circuit_bytes);
    cuzk_part_set_state(engine, &entry->state, CUZK_PART_READY);
}

static void drop_task(cuzk_engine *engine, void *subject) {
    cuzk_key_entry *entry = subject;
    cuzk_circuit *circuit = entry->circuit;
    cuzk_vk *vk = entry->vk;
    entry->circuit = NULL;
    entry->vk = NULL;
    cuzk_unlock(engine);
    cuzk_circuit_free(circuit);
    cuzk_vk_free(vk);
    cuzk_lock(engine);
    forget(engine, entry);
}

/* The first time, a circuit is compiled before its size is known. The safety margin covers that. */
static void compile_if_it_has_room(cuzk_engine *engine, cuzk_key_entry *entry) {
    const bool has_room =
        cuzk_target_of(engine, entry)->fits && entry->size.circuit_bytes <= cuzk_budget_available(&engine->budget);
    if (entry->sized && !has_room) return;
    cuzk_budget_adjust(&engine->budget, CUZK_USE_CIRCUITS, &entry->circuit_bytes, entry->size.circuit_bytes);
    cuzk_part_set_state(engine, &entry->state, CUZK_PART_COMING);
    cuzk_task_post(&engine->tasks, &entry->task, compile_task, entry);
}

void cuzk_entry_advance(cuzk_engine *engine, cuzk_key_entry *entry) {
    const bool fits = cuzk_target_of(engine, entry)->fits;
    const bool wanted = cuzk_entry_is_wanted(entry) && engine->life != CUZK_LIFE_STOPPED && cuzk_usable_devices(engine);
    if (wanted && entry->sized && !fits && !entry->doomed) cuzk_planning_judge(engine, entry);
    if (wanted && entry->state == CUZK_PART_ABSENT) compile_if_it_has_room(engine, entry);
    if (entry->state != CUZK_PART_READY) return;

    cuzk_blocks_advance(engine, entry);
    cuzk_image_advance(engine, entry);
    for (unsigned i = 0; i < engine->device_count; i++)
        cuzk_copy_advance(engine, &entry->copies[i]);
    cuzk_filling_advance(engine, entry);
    if (fits || entry->image_state != CUZK_PART_ABSENT || entry->blocks || entry->blocks_going) return;
    cuzk_part_set_state(engine, &entry->state, CUZK_PART_GOING);
    cuzk_task_post(&engine->tasks, &entry->task, drop_task, entry);
}
