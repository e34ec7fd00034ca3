/* The pinned pool, and the freeing of slabs, keys and circuits, least recently used first. */
#include "base/log.h"
#include "base/numbers.h"
#include "base/units.h"
#include "engine/core.h"

#include <stdlib.h>

/* Memory that one device has pinned serves them all. */
static cuzk_device *pinner(const cuzk_engine *engine) {
    return engine->stations[0].device;
}

void cuzk_slab_reserve(cuzk_engine *engine, cuzk_entry *entry) {
    cuzk_budget_charge(&engine->budget, CUZK_USE_WITNESSES, entry->slab_bytes);
    entry->slab_count++;
}

cuzk_status cuzk_slab_allocate(cuzk_engine *engine, const cuzk_workers *workers, cuzk_slab **out, cuzk_entry *entry) {
    cuzk_device *device = pinner(engine);
    const uint64_t bytes = entry->slab_bytes;
    cuzk_unlock(engine);
    cuzk_slab *slab = calloc(1, sizeof *slab);
    const cuzk_status status =
        slab ? device->ops->host_alloc(device, workers, &slab->memory, bytes) : CUZK_OUT_OF_MEMORY();
    cuzk_lock(engine);
    if (status == CUZK_OK) {
        engine->history.pinned_allocations++;
        *out = slab;
        return CUZK_OK;
    }
    free(slab);
    cuzk_budget_refund(&engine->budget, CUZK_USE_WITNESSES, bytes);
    entry->slab_count--;
    cuzk_error_prefix("pinning %s for witnesses", cuzk_format_size(bytes).text);
    cuzk_device_failed(&engine->stations[0], status);
    return status;
}

void cuzk_slab_return(cuzk_entry *entry, cuzk_slab *slab) {
    slab->next = entry->idle_slabs;
    entry->idle_slabs = slab;
}

static void drop_idle_slab(cuzk_engine *engine, cuzk_entry *entry) {
    cuzk_slab *slab = entry->idle_slabs;
    const uint64_t bytes = entry->slab_bytes;
    entry->idle_slabs = slab->next;
    entry->slab_count--;
    engine->slabs_dropping++;
    cuzk_unlock(engine);
    pinner(engine)->ops->host_free(pinner(engine), slab->memory, bytes);
    free(slab);
    cuzk_lock(engine);
    engine->slabs_dropping--;
    cuzk_budget_refund(&engine->budget, CUZK_USE_WITNESSES, bytes);
    engine->epoch++;
}

void cuzk_slot_charge(cuzk_engine *engine, cuzk_slot *slot, uint64_t host_bytes, uint64_t workspace_bytes) {
    const cuzk_lane lane = slot->entry->lane;
    cuzk_budget_adjust(&engine->budget, CUZK_USE_KEYS, &slot->host_bytes, host_bytes);
    slot->workspace_bytes = workspace_bytes;
    uint64_t most = 0;
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++)
        if (engine->entries[i].lane == lane)
            most = cuzk_max(most, engine->entries[i].slots[slot->device].workspace_bytes);
    cuzk_budget_adjust(&engine->budget, CUZK_USE_WORKSPACE, &engine->stations[slot->device].lanes[lane].workspace_bytes,
                       most);
}

void cuzk_slot_drop(cuzk_engine *engine, void *subject) {
    cuzk_slot *slot = subject;
    cuzk_station *station = &engine->stations[slot->device];
    cuzk_device_key *key = slot->key;
    slot->key = NULL;
    if (key) {
        cuzk_unlock(engine);
        station->device->ops->key_free(key);
        cuzk_lock(engine);
        cuzk_device_poll(station);
    }
    cuzk_slot_charge(engine, slot, 0, 0);
    slot->vram_bytes = 0;
    slot->stale = false;
    slot->state = CUZK_SLOT_EMPTY;
    engine->epoch++;
}

void cuzk_entry_drop(cuzk_engine *engine, void *subject) {
    cuzk_entry *entry = subject;
    while (entry->idle_slabs)
        drop_idle_slab(engine, entry);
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
    entry->state = CUZK_ENTRY_EMPTY;
    engine->epoch++;
}

/* An idle slab, a key, or a circuit that has no key. */
typedef struct {
    cuzk_entry *entry; /* null if there is nothing to take */
    cuzk_slot *slot;
    bool slab;
} victim;

static bool is_keyless(const cuzk_engine *engine, const cuzk_entry *entry) {
    return cuzk_keys_in_state(engine, entry, CUZK_SLOT_EMPTY, CUZK_SLOT_EMPTY) ==
           cuzk_mask_of(engine->station_count) - 1;
}

static bool may_evict(const cuzk_engine *engine, const cuzk_entry *entry, const cuzk_reclaim_terms *terms) {
    const cuzk_demand demand = cuzk_policy_demand(engine->queue, entry->index);
    if (demand.admitted || entry->preloads || demand.first_rank <= terms->rank) return false;
    const double idle = cuzk_engine_now(engine) - entry->last_used;
    return terms->pressing || (!demand.users && idle >= engine->settings.eviction_min_idle_seconds);
}

static victim victim_in(const cuzk_engine *engine, cuzk_entry *entry, const cuzk_reclaim_terms *terms) {
    if (entry->state != CUZK_ENTRY_READY || entry->lane == CUZK_LANE_URGENT || entry == terms->for_entry)
        return (victim){0};
    if (entry->idle_slabs && !terms->device) return (victim){.entry = entry, .slab = true};
    if (!may_evict(engine, entry, terms)) return (victim){0};
    for (unsigned i = 0; i < engine->station_count; i++) {
        cuzk_slot *slot = &entry->slots[i];
        if (slot->state == CUZK_SLOT_READY && !slot->guarded && (!terms->device || terms->device == cuzk_mask_of(i)))
            return (victim){.entry = entry, .slot = slot};
    }
    return (victim){.entry = !terms->device && is_keyless(engine, entry) ? entry : NULL};
}

/* What is cheap to get back goes before any key. */
static victim find_victim(cuzk_engine *engine, const cuzk_reclaim_terms *terms) {
    victim best = {0};
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        const victim found = victim_in(engine, &engine->entries[i], terms);
        if (!found.entry) continue;
        if (!best.entry || !found.slot > !best.slot ||
            (!found.slot == !best.slot && found.entry->last_used < best.entry->last_used))
            best = found;
    }
    return best;
}

bool cuzk_reclaim_is_possible(cuzk_engine *engine, const cuzk_reclaim_terms *terms) {
    return find_victim(engine, terms).entry != NULL;
}

bool cuzk_reclaim_one(cuzk_engine *engine, const cuzk_reclaim_terms *terms) {
    const victim found = find_victim(engine, terms);
    cuzk_entry *entry = found.entry;
    if (!entry) return false;
    if (found.slab) {
        drop_idle_slab(engine, entry);
        return true;
    }
    if (found.slot) {
        cuzk_log(CUZK_LOG_INFO, NULL, "evicting the key for %s from device %u, to make room for %s", entry->name,
                 found.slot->device, terms->for_entry->name);
        engine->history.key_evictions++;
        found.slot->state = CUZK_SLOT_DROPPING;
        cuzk_slot_drop(engine, found.slot);
    }
    const bool unused = !cuzk_policy_demand(engine->queue, entry->index).admitted && !entry->preloads;
    if (unused && is_keyless(engine, entry)) {
        entry->state = CUZK_ENTRY_DROPPING;
        cuzk_entry_drop(engine, entry);
    }
    return true;
}

/* A load that is itself still looking for room does not count, or two could wait for each other. */
static bool is_in_flux(const cuzk_engine *engine, const cuzk_entry *entry) {
    if (entry->preloads || entry->state == CUZK_ENTRY_COMPILING || entry->state == CUZK_ENTRY_DROPPING) return true;
    for (unsigned i = 0; i < engine->station_count; i++) {
        const cuzk_slot *slot = &entry->slots[i];
        const bool settled = slot->state <= CUZK_SLOT_PLANNING || slot->state == CUZK_SLOT_READY;
        if (!settled || slot->stale || slot->guarded) return true;
    }
    return false;
}

bool cuzk_memory_may_come_free(const cuzk_engine *engine, uint64_t rank) {
    for (const cuzk_job *job = engine->queue; job; job = job->next)
        if (job->rank < rank || job->ended ||
            (job->rank > rank && job->phase == CUZK_JOB_ADMITTED && job->obstacle != CUZK_OBSTACLE_MEMORY))
            return true;
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++)
        if (is_in_flux(engine, &engine->entries[i])) return true;
    return engine->slabs_dropping > 0;
}

cuzk_status cuzk_memory_shortage(const cuzk_entry *entry, uint64_t needed_bytes, uint64_t possible_bytes) {
    return CUZK_FAIL(CUZK_ERR_MEMORY, "%s needs %s of memory, but the budget has only %s for it", entry->name,
                     cuzk_format_size(needed_bytes).text, cuzk_format_size(possible_bytes).text);
}
