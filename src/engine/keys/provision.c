/* Decides which circuits are compiled and which devices get their keys. */
#include "base/log.h"
#include "engine/keys/private.h"

cuzk_mask cuzk_keys_capable(const cuzk_engine *engine, unsigned circuit) {
    const cuzk_key_entry *entry = &engine->keys->entries[circuit];
    if (entry->state != CUZK_ENTRY_READY) return 0;
    const double now = cuzk_engine_now(engine);
    cuzk_mask devices = cuzk_copies_occupied(engine, entry);
    for (unsigned i = 0; i < engine->device_count; i++)
        if (now >= entry->copies[i].retry_after) devices |= CUZK_MASK(i);
    return devices & cuzk_usable_devices(engine);
}

/* Idle before busy, then the one with the most VRAM free. */
static unsigned roomiest(const cuzk_engine *engine, cuzk_mask among) {
    cuzk_mask idle = 0;
    for (unsigned i = 0; i < engine->device_count; i++)
        if (!engine->devices[i].working[CUZK_LANE_MAIN] && !engine->keys->lanes[i][CUZK_LANE_MAIN].placing)
            idle |= CUZK_MASK(i);
    if (among & idle) among &= idle;
    unsigned best = (unsigned)__builtin_ctz(among);
    for (unsigned i = 0; i < engine->device_count; i++)
        if (cuzk_mask_has(among, i) && engine->devices[i].vram_free > engine->devices[best].vram_free) best = i;
    return best;
}

cuzk_obstacle cuzk_keys_provide(cuzk_engine *engine, unsigned circuit, cuzk_mask devices) {
    cuzk_key_entry *entry = &engine->keys->entries[circuit];
    if (!cuzk_entry_compile(engine, entry)) return CUZK_OBSTACLE_KEY;
    if (devices & cuzk_keys_holders(engine, circuit)) return CUZK_OBSTACLE_NONE;
    const bool worth_trying = !entry->starved || engine->keys->epoch != entry->starved_epoch;
    if (worth_trying && !(devices & cuzk_copies_occupied(engine, entry))) {
        const cuzk_mask untried = devices & cuzk_keys_capable(engine, circuit);
        cuzk_loading_start(engine, &entry->copies[roomiest(engine, untried ? untried : devices)], CUZK_LOAD_REQUIRED);
    }
    return entry->starved ? CUZK_OBSTACLE_MEMORY : CUZK_OBSTACLE_KEY;
}

void cuzk_keys_begin_preload(cuzk_engine *engine, unsigned circuit) {
    engine->keys->entries[circuit].preloads++;
    cuzk_note_change(engine);
}

void cuzk_keys_end_preload(cuzk_engine *engine, unsigned circuit) {
    engine->keys->entries[circuit].preloads--;
    cuzk_note_memory_freed(engine);
}

void cuzk_keys_preload(cuzk_engine *engine, unsigned circuit, cuzk_mask devices) {
    cuzk_key_entry *entry = &engine->keys->entries[circuit];
    if (!devices || !cuzk_entry_compile(engine, entry)) return;
    for (unsigned i = 0; i < engine->device_count; i++)
        if (cuzk_mask_has(devices, i) && entry->copies[i].state == CUZK_COPY_EMPTY)
            cuzk_loading_start(engine, &entry->copies[i], CUZK_LOAD_PRELOAD);
}

cuzk_status cuzk_keys_evict(cuzk_engine *engine, uint64_t *freed_bytes, unsigned circuit) {
    cuzk_key_entry *entry = &engine->keys->entries[circuit];
    const unsigned users = cuzk_demand_for(engine, circuit).users;
    if (users)
        return CUZK_FAIL(CUZK_ERR_BUSY, "the key for %s is in use by %u %s", entry->name, users,
                         users == 1 ? "job" : "jobs");
    if (entry->preloads || cuzk_copies_in(engine, entry, CUZK_COPIES_COMING))
        return CUZK_FAIL(CUZK_ERR_BUSY, "the key for %s is being loaded", entry->name);
    const cuzk_mask holders = cuzk_keys_holders(engine, circuit);
    if (!holders) return CUZK_OK;
    *freed_bytes = entry->circuit_bytes + entry->block_count * entry->block_bytes;
    for (unsigned i = 0; i < engine->device_count; i++) {
        if (!cuzk_mask_has(holders, i)) continue;
        cuzk_copy_make_stale(engine, &entry->copies[i]);
        *freed_bytes += entry->copies[i].vram_bytes + entry->copies[i].host_bytes;
        engine->history.key_evictions++;
    }
    cuzk_log(CUZK_LOG_INFO, NULL, "evicting the key for %s on request", entry->name);
    return CUZK_OK;
}

/* The circuit follows its last key, unless someone wants it again by then. */
bool cuzk_keys_eviction_is_over(const cuzk_engine *engine, unsigned circuit) {
    return !cuzk_keys_stale(engine, circuit) && engine->keys->entries[circuit].state != CUZK_ENTRY_DROPPING;
}

static bool is_loading_a_key(const cuzk_engine *engine, unsigned device) {
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++)
        if (cuzk_mask_has(CUZK_COPIES_COMING, engine->keys->entries[i].copies[device].state)) return true;
    return false;
}

/* Idle devices get a copy of a key that has more partitions waiting than devices. Any device gets one if partitions
 * have failed on all those that have it. */
static void spread(cuzk_engine *engine, cuzk_key_entry *entry, const cuzk_demand *demand) {
    const cuzk_mask usable = cuzk_usable_devices(engine);
    if (!(usable & cuzk_copies_in(engine, entry, CUZK_COPIES_PLACED))) return;
    const cuzk_mask candidates = cuzk_keys_capable(engine, entry->index) & ~cuzk_copies_occupied(engine, entry);
    for (unsigned i = 0; i < engine->device_count; i++) {
        if (!cuzk_mask_has(candidates, i)) continue;
        const cuzk_mask holders = usable & cuzk_copies_occupied(engine, entry);
        const bool idle = !engine->devices[i].working[CUZK_LANE_MAIN] && !is_loading_a_key(engine, i);
        const bool all_have_failed = !(holders & ~demand->failed_devices);
        if (all_have_failed || (idle && demand->backlog > cuzk_mask_count(holders)))
            cuzk_loading_start(engine, &entry->copies[i], CUZK_LOAD_SPARE);
    }
}

static void tend(cuzk_engine *engine, cuzk_key_entry *entry) {
    const cuzk_demand demand = cuzk_demand_for(engine, entry->index);
    if (demand.users) entry->last_used = cuzk_engine_now(engine);
    if (entry->starved && (!demand.users || cuzk_copies_in(engine, entry, CUZK_COPIES_PLACED))) {
        entry->starved = false;
        cuzk_note_change(engine);
    }
    for (unsigned i = 0; i < engine->device_count; i++) {
        cuzk_key_copy *copy = &entry->copies[i];
        if (copy->state != CUZK_COPY_READY) continue;
        if (copy->stale && !copy->running && !copy->guarded)
            cuzk_copy_start_drop(engine, copy);
        else if (!copy->stale && demand.admitted)
            cuzk_copy_review(engine, copy);
    }
    if (demand.backlog) spread(engine, entry, &demand);
    if (!demand.users && !entry->preloads && !entry->blocks_in_use && !cuzk_copies_occupied(engine, entry))
        cuzk_entry_start_drop(engine, entry);
}

void cuzk_advance_keys(cuzk_engine *engine) {
    if (engine->life == CUZK_LIFE_STOPPED) engine->keys->abandon_loads = true;
    cuzk_advance_checks(engine);
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++)
        if (engine->keys->entries[i].state == CUZK_ENTRY_READY) tend(engine, &engine->keys->entries[i]);
}
