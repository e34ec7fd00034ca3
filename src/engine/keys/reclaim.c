/* Frees host memory: idle blocks, keys and circuits, the least recently used first. */
#include "base/log.h"
#include "base/units.h"
#include "engine/keys/private.h"

/* An idle block, a key, or a circuit that has no key. */
typedef struct {
    cuzk_key_entry *entry; /* null if there is nothing to take */
    cuzk_key_copy *copy;
    bool block;
} victim;

static bool may_evict(const cuzk_engine *engine, const cuzk_key_entry *entry, const cuzk_reclaim_terms *terms) {
    const cuzk_demand demand = cuzk_demand_for(engine, entry->index);
    if (demand.admitted || entry->preloads || demand.first_rank <= terms->rank) return false;
    const double idle = cuzk_engine_now(engine) - entry->last_used;
    return terms->pressing || (!demand.users && idle >= engine->settings.eviction_min_idle_seconds);
}

static victim victim_in(const cuzk_engine *engine, cuzk_key_entry *entry, const cuzk_reclaim_terms *terms) {
    if (entry->state != CUZK_ENTRY_READY || entry->lane == CUZK_LANE_URGENT || entry == terms->for_entry)
        return (victim){0};
    if (entry->idle_blocks && !terms->device) return (victim){.entry = entry, .block = true};
    if (!may_evict(engine, entry, terms)) return (victim){0};
    for (unsigned i = 0; i < engine->device_count; i++) {
        cuzk_key_copy *copy = &entry->copies[i];
        const bool helps = !terms->device || cuzk_mask_has(terms->device, i);
        if (helps && copy->state == CUZK_COPY_READY && !copy->guarded && !copy->running)
            return (victim){.entry = entry, .copy = copy};
    }
    if (terms->device || entry->blocks_in_use || cuzk_copies_occupied(engine, entry)) return (victim){0};
    return (victim){.entry = entry};
}

/* What is cheap to get back goes before any key. */
static bool goes_before(const victim *one, const victim *other) {
    const bool one_is_key = one->copy != NULL, other_is_key = other->copy != NULL;
    if (one_is_key != other_is_key) return other_is_key;
    return one->entry->last_used < other->entry->last_used;
}

static victim find_victim(cuzk_engine *engine, const cuzk_reclaim_terms *terms) {
    victim best = {0};
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        const victim found = victim_in(engine, &engine->keys->entries[i], terms);
        if (found.entry && (!best.entry || goes_before(&found, &best))) best = found;
    }
    return best;
}

bool cuzk_reclaim_one_unlocking(cuzk_engine *engine, const cuzk_reclaim_terms *terms) {
    const victim found = find_victim(engine, terms);
    cuzk_key_entry *entry = found.entry;
    if (!entry) return false;
    if (found.block) {
        cuzk_block_drop_idle_unlocking(engine, entry);
        return true;
    }
    if (found.copy) {
        cuzk_log(CUZK_LOG_INFO, NULL, "evicting the key for %s from device %u, to make room for %s", entry->name,
                 found.copy->device, terms->for_entry->name);
        engine->history.key_evictions++;
        cuzk_copy_drop_unlocking(engine, found.copy);
    }
    const bool unused = !entry->blocks_in_use && !entry->preloads;
    if (unused && !cuzk_copies_occupied(engine, entry)) cuzk_entry_drop_unlocking(engine, entry);
    return true;
}

/* A load that is itself still looking for room does not count, or two could wait for each other. */
static bool is_in_flux(const cuzk_engine *engine, const cuzk_key_entry *entry) {
    const cuzk_mask settled = CUZK_MASK(CUZK_COPY_EMPTY) | CUZK_MASK(CUZK_COPY_PLANNING) | CUZK_MASK(CUZK_COPY_READY);
    if (entry->preloads || entry->state == CUZK_ENTRY_COMPILING || entry->state == CUZK_ENTRY_DROPPING) return true;
    if (entry->blocks_in_use > cuzk_demand_for(engine, entry->index).admitted) return true;
    for (unsigned i = 0; i < engine->device_count; i++) {
        const cuzk_key_copy *copy = &entry->copies[i];
        if (!cuzk_mask_has(settled, copy->state) || copy->stale || copy->guarded) return true;
    }
    return false;
}

bool cuzk_memory_may_come_free(const cuzk_engine *engine, uint64_t rank) {
    if (engine->keys->client->may_free_memory(engine, rank)) return true;
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++)
        if (is_in_flux(engine, &engine->keys->entries[i])) return true;
    return engine->keys->unpinning_bytes > 0;
}

cuzk_status cuzk_memory_shortage(const cuzk_key_entry *entry, uint64_t needed_bytes, uint64_t possible_bytes) {
    return CUZK_FAIL(CUZK_ERR_MEMORY, "%s needs %s of memory, but the budget has only %s for it", entry->name,
                     cuzk_format_size(needed_bytes).text, cuzk_format_size(possible_bytes).text);
}

static void reclaim_task(cuzk_engine *engine, void *subject) {
    struct cuzk_keys *keys = subject;
    if (cuzk_demand_for(engine, keys->reclaim_terms.for_entry->index).short_of_memory)
        cuzk_reclaim_one_unlocking(engine, &keys->reclaim_terms);
    keys->reclaiming = false;
}

cuzk_status cuzk_block_seek_memory(cuzk_engine *engine, unsigned circuit, uint64_t rank, bool pressing) {
    struct cuzk_keys *keys = engine->keys;
    if (keys->reclaiming) return CUZK_OK;
    const cuzk_key_entry *entry = &keys->entries[circuit];
    keys->reclaim_terms = (cuzk_reclaim_terms){.for_entry = entry, .rank = rank, .pressing = pressing};
    keys->reclaiming = find_victim(engine, &keys->reclaim_terms).entry != NULL;
    if (keys->reclaiming) cuzk_task_post(&engine->tasks, &keys->reclaim_task, reclaim_task, keys);
    if (keys->reclaiming || cuzk_memory_may_come_free(engine, rank)) return CUZK_OK;
    return cuzk_memory_shortage(entry, entry->block_bytes, cuzk_budget_available(&engine->budget));
}
