/* Finds out whether each installed key can be used, before a job does, and tries again until one that cannot is mended.
 * A key that is to be preloaded is tried by preloading it. Any other is inspected, which reads only its start. */
#include "engine/keys/private.h"

#include <math.h>
#include <stdio.h>

static const double LEAST_PAUSE_SECONDS = 2, PAUSE_PER_SECOND_SPENT = 10;

static void set_state(cuzk_engine *engine, cuzk_key_check *check, cuzk_check_state state) {
    CUZK_INVARIANT((check->state == CUZK_CHECK_IDLE) != (state == CUZK_CHECK_IDLE));
    check->state = state;
    if (state != CUZK_CHECK_IDLE) {
        check->due = false;
        check->began = cuzk_engine_now(engine);
    }
    cuzk_note_change(engine);
}

static cuzk_status describe_stall(const cuzk_engine *engine, const cuzk_key_entry *entry) {
    return CUZK_FAIL(CUZK_ERR_KEY, "reading the key for %s has stalled: %s does not answer", entry->name,
                     cuzk_key_path_in(engine->settings.params_dir, entry->id, "params").text);
}

static void update_fault(cuzk_engine *engine, const cuzk_key_entry *entry) {
    const cuzk_key_check *check = &entry->check;
    if (!check->stalled && !*check->problem.message) {
        cuzk_fault_clear(engine, entry->name);
        return;
    }
    char *message = cuzk_error_set_aside();
    if (check->stalled)
        describe_stall(engine, entry);
    else
        cuzk_error_set("%s", check->problem.message);
    cuzk_fault_set(engine, check->stalled ? CUZK_FAULT_KEY : check->problem.kind, entry->name);
    cuzk_error_restore(message);
}

static void note_sound(cuzk_engine *engine, cuzk_key_entry *entry) {
    entry->check.problem.message[0] = 0;
    entry->check.needs_load = false;
    update_fault(engine, entry);
}

/* Trying again takes at most a tenth of the time. */
static void note_problem(cuzk_engine *engine, cuzk_key_entry *entry, cuzk_status status, const char *action,
                         double began) {
    cuzk_key_check *check = &entry->check;
    const double now = cuzk_engine_now(engine);
    check->problem.kind = status == CUZK_ERR_MEMORY ? CUZK_FAULT_KEY_SIZE : CUZK_FAULT_KEY;
    snprintf(check->problem.message, sizeof check->problem.message, "cannot %s %s: %s", action, entry->name,
             cuzk_error_message());
    check->retry_at = now + fmax(LEAST_PAUSE_SECONDS, PAUSE_PER_SECOND_SPENT * (now - began));
    update_fault(engine, entry);
}

static bool is_preloaded(const cuzk_engine *engine, const cuzk_key_entry *entry) {
    const bool is_winning = entry->id.kind == CUZK_KIND_WINNING_POST && entry->check.files.listed;
    return engine->settings.preload[entry->index] || (is_winning && engine->settings.preload_winning);
}

static void inspect_task(cuzk_engine *engine, void *subject) {
    cuzk_key_entry *entry = subject;
    cuzk_circuit *circuit;
    cuzk_vk *vk;
    cuzk_status status = cuzk_entry_open_unlocking(engine, &circuit, &vk, entry);
    if (status == CUZK_OK) {
        cuzk_unlock(engine);
        cuzk_circuit_free(circuit);
        cuzk_vk_free(vk);
        cuzk_lock(engine);
        status = cuzk_planning_check_size(engine, entry);
    }
    set_state(engine, &entry->check, CUZK_CHECK_IDLE);
    if (status != CUZK_OK)
        note_problem(engine, entry, status, "prove", entry->check.began);
    else if (!entry->check.needs_load)
        note_sound(engine, entry);
}

void cuzk_keys_take_preload(cuzk_engine *engine, unsigned circuit, cuzk_status status) {
    cuzk_key_entry *entry = &engine->keys->entries[circuit];
    set_state(engine, &entry->check, CUZK_CHECK_IDLE);
    if (status == CUZK_OK)
        note_sound(engine, entry);
    else if (status != CUZK_ERR_UNAVAILABLE && status != CUZK_ERR_CANCELLED)
        note_problem(engine, entry, status, is_preloaded(engine, entry) ? "preload" : "prove", entry->check.began);
}

void cuzk_check_take_load(cuzk_engine *engine, cuzk_key_entry *entry, cuzk_status status, double began) {
    if (entry->check.state == CUZK_CHECK_PRELOADING || !engine->settings.watch_keys) return;
    if (status != CUZK_ERR_KEY) return;
    entry->check.needs_load = true;
    note_problem(engine, entry, status, is_preloaded(engine, entry) ? "preload" : "prove", began);
}

void cuzk_check_soon(cuzk_engine *engine, cuzk_key_entry *entry) {
    entry->check.due = true;
    cuzk_note_change(engine);
}

static bool is_at_work(const cuzk_key_check *check, cuzk_check_state state) {
    return check->state == state && !check->stalled;
}

/* Each holds a compiled circuit outside the budget, so they take turns. WinningPoSt's key comes first, since the others
 * must fit beside it. */
static bool inspection_must_wait(const cuzk_engine *engine) {
    for (const cuzk_key_entry *entry = engine->keys->entries; entry < engine->keys->entries + CUZK_CIRCUITS; entry++) {
        if (is_at_work(&entry->check, CUZK_CHECK_INSPECTING)) return true;
        if (is_at_work(&entry->check, CUZK_CHECK_PRELOADING) && entry->lane == CUZK_LANE_URGENT) return true;
    }
    return false;
}

static bool needs_no_file(const cuzk_engine *engine, const cuzk_key_entry *entry) {
    const cuzk_mask holders = cuzk_keys_holders(engine, entry->index);
    for (unsigned i = 0; i < engine->device_count; i++)
        if (cuzk_mask_has(holders, i) && !entry->copies[i].is_whole) return false;
    return holders != 0;
}

static void start_check(cuzk_engine *engine, cuzk_key_entry *entry) {
    cuzk_key_check *check = &entry->check;
    const bool watched = engine->settings.watch_keys && check->files.listed;
    if (is_preloaded(engine, entry) || (watched && check->needs_load)) {
        set_state(engine, check, CUZK_CHECK_PRELOADING);
        const cuzk_status status = engine->keys->client->preload(engine, entry->index);
        if (status != CUZK_OK) cuzk_keys_take_preload(engine, entry->index, status);
    } else if (!watched) {
        check->due = false;
        note_sound(engine, entry);
    } else if (!needs_no_file(engine, entry) && !inspection_must_wait(engine)) {
        /* A key that is all in memory proves whatever becomes of its files, so its check stays due until it is dropped.
         */
        set_state(engine, check, CUZK_CHECK_INSPECTING);
        cuzk_task_post(&engine->tasks, &check->task, inspect_task, entry);
    }
}

/* WinningPoSt's circuits come last in the numbering, and go first. */
void cuzk_advance_checks(cuzk_engine *engine) {
    if (!engine->keys->survey.done_once || !cuzk_engine_takes(engine, CUZK_KIND_POREP)) return;
    for (unsigned i = CUZK_CIRCUITS; i--;) {
        cuzk_key_entry *entry = &engine->keys->entries[i];
        if (entry->check.due && entry->check.state == CUZK_CHECK_IDLE) start_check(engine, entry);
    }
}

static double reading_silence(const cuzk_engine *engine, const cuzk_key_entry *entry) {
    return entry->readers || entry->hung ? cuzk_silence_since(engine, entry->progress) : 0;
}

void cuzk_check_keep_up(cuzk_engine *engine, cuzk_key_entry *entry) {
    cuzk_key_check *check = &entry->check;
    check->stalled = entry->hung || reading_silence(engine, entry) > engine->settings.stall_seconds;
    update_fault(engine, entry);
    const bool may_retry = engine->settings.watch_keys && check->state == CUZK_CHECK_IDLE;
    if (may_retry && *check->problem.message && cuzk_engine_now(engine) >= check->retry_at)
        cuzk_check_soon(engine, entry);
}

bool cuzk_keys_is_stalled(const cuzk_engine *engine, unsigned circuit) {
    return engine->keys->entries[circuit].check.stalled;
}

cuzk_status cuzk_keys_check_reading(const cuzk_engine *engine, unsigned circuit) {
    const cuzk_key_entry *entry = &engine->keys->entries[circuit];
    return cuzk_silence_is_hopeless(engine, reading_silence(engine, entry)) ? describe_stall(engine, entry) : CUZK_OK;
}

bool cuzk_keys_are_starting(const cuzk_engine *engine) {
    const struct cuzk_keys *keys = engine->keys;
    if (!keys->survey.done_once) return !keys->survey.stalled;
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        const cuzk_key_check *check = &keys->entries[i].check;
        if (is_at_work(check, CUZK_CHECK_INSPECTING) || is_at_work(check, CUZK_CHECK_PRELOADING)) return true;
        if (check->due && check->state == CUZK_CHECK_IDLE && !needs_no_file(engine, &keys->entries[i])) return true;
    }
    return false;
}
