/* The keys as a whole: their start and end, their invariants and their report. */
#include "base/log.h"
#include "engine/keys/private.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* A job counts half as much towards its key's weight after so long. */
static const double HALF_LIFE_SECONDS = 1800, LEAST_WEIGHT = 1e-6;

cuzk_status cuzk_keys_new(cuzk_engine *engine, const cuzk_keys_client *client) {
    struct cuzk_keys *keys = engine->keys = calloc(1, sizeof *keys);
    if (!keys) return CUZK_OUT_OF_MEMORY();
    keys->client = client;
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        cuzk_key_entry *entry = &keys->entries[i];
        const cuzk_circuit_id id = cuzk_circuit_at(i);
        *entry = (cuzk_key_entry){.index = i,
                                  .id = id,
                                  .name = cuzk_circuit_describe(id)->name,
                                  .lane = cuzk_lane_of(id.kind),
                                  .weight = LEAST_WEIGHT,
                                  .last_used = -1,
                                  .wanted_since = -1,
                                  .check.due = true};
        for (unsigned device = 0; device < engine->device_count; device++)
            entry->copies[device] = (cuzk_key_copy){.entry = entry, .device = device};
    }
    for (unsigned device = 0; device < engine->device_count; device++)
        for (cuzk_lane lane = 0; lane < CUZK_LANES; lane++)
            keys->workspaces[device][lane] = (cuzk_workspace){.device = device, .lane = lane};
    if (engine->settings.dev_keys)
        cuzk_log(CUZK_LOG_WARN, NULL,
                 "USING DEVELOPMENT KEYS from seed %" PRIu64
                 ": anyone can forge their proofs, and the chain accepts none",
                 engine->settings.dev_seed);
    cuzk_planning_start(engine);
    cuzk_survey_keep_up(engine);
    return CUZK_OK;
}

void cuzk_keys_free(cuzk_engine *engine) {
    for (unsigned i = 0; engine->keys && i < CUZK_CIRCUITS; i++)
        CUZK_INVARIANT(engine->keys->entries[i].state == CUZK_PART_ABSENT);
    free(engine->keys);
    engine->keys = NULL;
}

/* WinningPoSt's circuits come last in the numbering, and are the first to get what has come free. */
void cuzk_advance_keys(cuzk_engine *engine) {
    if (engine->life == CUZK_LIFE_STOPPED) engine->keys->abandon_loads = true;
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++)
        for (unsigned device = 0; device < engine->device_count; device++)
            cuzk_copy_observe(&engine->keys->entries[i].copies[device]);
    cuzk_advance_checks(engine);
    cuzk_planning_advance(engine);
    for (unsigned i = CUZK_CIRCUITS; i--;)
        cuzk_entry_advance(engine, &engine->keys->entries[i]);
    cuzk_workspaces_advance(engine);
}

void cuzk_keys_keep_up(cuzk_engine *engine) {
    cuzk_survey_keep_up(engine);
    for (cuzk_key_entry *entry = engine->keys->entries; entry < engine->keys->entries + CUZK_CIRCUITS; entry++) {
        entry->weight = fmax(entry->weight * exp2(-1 / HALF_LIFE_SECONDS), LEAST_WEIGHT);
        if (entry->hung && entry->image && !cuzk_image_is_hung(entry->image)) entry->hung = false;
        cuzk_check_keep_up(engine, entry);
    }
}

static void check_entry(const cuzk_engine *engine, const cuzk_key_entry *entry) {
    CUZK_INVARIANT(entry->state == CUZK_PART_READY || !(entry->demand.admitted || entry->blocks || entry->image_state));
    CUZK_INVARIANT(entry->state != CUZK_PART_ABSENT || !(entry->circuit_bytes || entry->doomed));
    CUZK_INVARIANT(entry->image_state != CUZK_PART_ABSENT || !(entry->ram_bytes || entry->stale));
    CUZK_INVARIANT(cuzk_blocks_count(entry, true) >= entry->demand.admitted);
    for (const cuzk_key_copy *copy = entry->copies; copy < entry->copies + engine->device_count; copy++) {
        const bool in_use = copy->running || copy->filling;
        CUZK_INVARIANT(copy->state == CUZK_PART_ABSENT ? !(copy->key || copy->vram_bytes) : entry->image != NULL);
        CUZK_INVARIANT(!in_use || (copy->state == CUZK_PART_READY && entry->image_state == CUZK_PART_READY));
        CUZK_INVARIANT(!copy->running || engine->devices[copy->device].working[entry->lane]);
    }
}

void cuzk_keys_check_invariants(const cuzk_engine *engine) {
    const struct cuzk_keys *keys = engine->keys;
    uint64_t held[CUZK_USES] = {[CUZK_USE_WORKSPACE] =
                                    keys->step_ram_bytes[CUZK_LANE_MAIN] + keys->step_ram_bytes[CUZK_LANE_URGENT]};
    for (const cuzk_key_entry *entry = keys->entries; entry < keys->entries + CUZK_CIRCUITS; entry++) {
        check_entry(engine, entry);
        held[CUZK_USE_WITNESSES] += (cuzk_blocks_count(entry, false) + entry->blocks_going) * entry->size.block_bytes;
        held[CUZK_USE_CIRCUITS] += entry->circuit_bytes;
        held[CUZK_USE_KEYS] += entry->ram_bytes;
        held[CUZK_USE_WORKSPACE] += entry->making_charge;
    }
    for (cuzk_use use = 0; use < CUZK_USES; use++)
        CUZK_INVARIANT(use == CUZK_USE_REQUESTS || engine->budget.used[use] == held[use]);
}

static void report_key(const cuzk_engine *engine, const cuzk_key_entry *entry, cuzk_key_view *view) {
    const cuzk_list_bytes in_ram = entry->image ? cuzk_image_held(entry->image) : (cuzk_list_bytes){0};
    *view = (cuzk_key_view){
        .circuit = entry->name,
        .development = entry->vk && !cuzk_key_is_published(&engine->settings, entry->id, entry->vk),
        .derived = entry->form.derived != NULL,
        .derived_refused = entry->form.refused,
        .device_mask = cuzk_keys_holders(engine, entry->index),
        .host_bytes = cuzk_list_total(&entry->present.ram),
        .file_bytes = entry->file_bytes,
        .circuit_bytes = entry->circuit_bytes,
        .users = entry->demand.users,
        .last_used = entry->last_used,
    };
    const bool open = view->device_mask || (cuzk_list_total(&in_ram) && !entry->stale);
    view->loading = cuzk_entry_is_wanted(entry) && !view->device_mask && entry->state != CUZK_PART_ABSENT;
    view->evictable = open && !view->users && entry->lane == CUZK_LANE_MAIN;
    uint64_t least_in_vram = view->device_mask ? UINT64_MAX : 0;
    for (const cuzk_key_copy *copy = entry->copies; copy < entry->copies + engine->device_count; copy++) {
        view->vram_bytes += copy->vram_bytes;
        view->loading |= copy->filling;
        if (!cuzk_mask_has(view->device_mask, copy->device)) continue;
        const cuzk_list_bytes in_vram = cuzk_key_held(copy->key);
        least_in_vram = cuzk_min(least_in_vram, cuzk_list_total(&in_vram));
    }
    const uint64_t all = cuzk_list_total(&entry->size.needs.lists);
    const bool on_cpu = engine->keys->machine.backend == CUZK_BACKEND_CPU;
    view->disk_bytes = open ? cuzk_less(all, least_in_vram + cuzk_list_total(&in_ram)) : entry->file_bytes;
    view->tier = (on_cpu ? cuzk_list_total(&in_ram) : least_in_vram) == all ? CUZK_TIER_HOT : CUZK_TIER_WARM;
    if (!open) view->tier = CUZK_TIER_COLD;
}

void cuzk_keys_report(const cuzk_engine *engine, cuzk_snapshot *snapshot) {
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        const cuzk_key_entry *entry = &engine->keys->entries[i];
        snapshot->memory.witness_in_use_bytes += entry->demand.admitted * entry->size.block_bytes;
        if (entry->installed || entry->state != CUZK_PART_ABSENT)
            report_key(engine, entry, &snapshot->keys[snapshot->key_count++]);
    }
}
