/* The keys as a whole: their start and end, their invariants and their report. */
#include "base/log.h"
#include "engine/keys/private.h"
#include "engine/keys/source.h"

#include <inttypes.h>
#include <stdlib.h>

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
                                  .last_used = -1,
                                  .check.due = true};
        for (unsigned device = 0; device < engine->device_count; device++)
            entry->copies[device] = (cuzk_key_copy){.entry = entry, .device = device};
    }
    if (engine->settings.dev_keys)
        cuzk_log(CUZK_LOG_WARN, NULL,
                 "USING DEVELOPMENT KEYS from seed %" PRIu64
                 ": anyone can forge their proofs, and the chain accepts none",
                 engine->settings.dev_seed);
    cuzk_survey_keep_up(engine);
    return CUZK_OK;
}

void cuzk_keys_free_unlocking(cuzk_engine *engine) {
    for (unsigned i = 0; engine->keys && i < CUZK_CIRCUITS; i++) {
        cuzk_key_entry *entry = &engine->keys->entries[i];
        for (unsigned device = 0; device < engine->device_count; device++)
            if (entry->copies[device].state == CUZK_COPY_READY)
                cuzk_copy_drop_unlocking(engine, &entry->copies[device]);
        if (entry->state == CUZK_ENTRY_READY) cuzk_entry_drop_unlocking(engine, entry);
    }
    free(engine->keys);
    engine->keys = NULL;
}

void cuzk_keys_note_demand_fell(cuzk_engine *engine) {
    cuzk_note_memory_freed(engine);
}

void cuzk_keys_keep_up(cuzk_engine *engine) {
    cuzk_survey_keep_up(engine);
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++)
        cuzk_check_keep_up(engine, &engine->keys->entries[i]);
    /* Keys age, and other processes free VRAM. */
    cuzk_note_memory_freed(engine);
}

static void check_entry(const cuzk_engine *engine, const cuzk_key_entry *entry) {
    const cuzk_demand demand = cuzk_demand_for(engine, entry->index);
    unsigned idle_blocks = 0;
    for (const cuzk_witness_block *block = entry->idle_blocks; block; block = block->next)
        idle_blocks++;
    CUZK_INVARIANT(idle_blocks + entry->blocks_in_use == entry->block_count);
    CUZK_INVARIANT(entry->state == CUZK_ENTRY_READY || !(demand.admitted || cuzk_copies_occupied(engine, entry)));
    CUZK_INVARIANT(entry->state != CUZK_ENTRY_EMPTY || !(entry->block_count || entry->circuit_bytes));
    for (unsigned i = 0; i < engine->device_count; i++) {
        const cuzk_key_copy *copy = &entry->copies[i];
        CUZK_INVARIANT(!cuzk_mask_has(CUZK_COPIES_LOADED, copy->state) || copy->key);
        CUZK_INVARIANT(copy->state != CUZK_COPY_EMPTY || !(copy->key || copy->host_bytes || copy->vram_bytes));
        CUZK_INVARIANT(!copy->running || engine->devices[i].working[entry->lane]);
        CUZK_INVARIANT(copy->state != CUZK_COPY_READY || !copy->stale || copy->running || copy->guarded);
    }
}

void cuzk_keys_check_invariants(const cuzk_engine *engine) {
    const struct cuzk_keys *keys = engine->keys;
    uint64_t held[CUZK_USES] = {[CUZK_USE_WITNESSES] = keys->unpinning_bytes};
    for (const cuzk_key_entry *entry = keys->entries; entry < keys->entries + CUZK_CIRCUITS; entry++) {
        check_entry(engine, entry);
        held[CUZK_USE_WITNESSES] += entry->block_count * entry->block_bytes;
        held[CUZK_USE_CIRCUITS] += entry->circuit_bytes;
        for (unsigned i = 0; i < engine->device_count; i++) {
            held[CUZK_USE_KEYS] += entry->copies[i].host_bytes;
            held[CUZK_USE_WORKSPACE] += entry->copies[i].scratch_bytes;
        }
    }
    for (unsigned i = 0; i < engine->device_count; i++)
        for (unsigned lane = 0; lane < CUZK_LANES; lane++)
            held[CUZK_USE_WORKSPACE] += keys->lanes[i][lane].workspace_bytes;
    for (cuzk_use use = 0; use < CUZK_USES; use++)
        CUZK_INVARIANT(use == CUZK_USE_REQUESTS || engine->budget.used[use] == held[use]);
}

static void report_key(const cuzk_engine *engine, const cuzk_key_entry *entry, cuzk_key_view *view) {
    *view = (cuzk_key_view){
        .circuit = entry->name,
        .loading = entry->state == CUZK_ENTRY_COMPILING || cuzk_copies_in(engine, entry, CUZK_COPIES_COMING),
        .development = entry->vk && !cuzk_key_is_published(&engine->settings, entry->id, entry->vk),
        .device_mask = cuzk_keys_holders(engine, entry->index),
        .file_bytes = entry->file_bytes,
        .circuit_bytes = entry->circuit_bytes,
        .users = cuzk_demand_for(engine, entry->index).users,
        .last_used = entry->last_used,
    };
    view->tier = view->device_mask ? CUZK_TIER_HOT : CUZK_TIER_COLD;
    view->evictable = view->device_mask && !view->users && entry->lane == CUZK_LANE_MAIN;
    for (unsigned i = 0; i < engine->device_count; i++) {
        const cuzk_key_copy *copy = &entry->copies[i];
        view->vram_bytes += copy->vram_bytes;
        view->host_bytes += copy->host_bytes;
        if (cuzk_mask_has(view->device_mask, i) && copy->vram_bytes && copy->host_bytes) view->tier = CUZK_TIER_WARM;
    }
}

void cuzk_keys_report(const cuzk_engine *engine, cuzk_snapshot *snapshot) {
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        const cuzk_key_entry *entry = &engine->keys->entries[i];
        snapshot->memory.witness_in_use_bytes += cuzk_demand_for(engine, i).admitted * entry->block_bytes;
        if (entry->installed || entry->state != CUZK_ENTRY_EMPTY)
            report_key(engine, entry, &snapshot->keys[snapshot->key_count++]);
    }
}
