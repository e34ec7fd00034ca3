/* Shares out a device's VRAM. A key takes what is free and streams the rest from pinned memory. Other keys give way
 * only if they have long been idle, or if the newcomer cannot run at all. */
#include "base/log.h"
#include "base/numbers.h"
#include "base/units.h"
#include "engine/core.h"
#include "engine/key_source.h"

static const double REVIEW_SECONDS = 10;

static cuzk_station *station_of(cuzk_engine *engine, const cuzk_slot *slot) {
    return &engine->stations[slot->device];
}

/* Drops the lock meanwhile, as do all that plan, move or poll. */
static cuzk_status plan(cuzk_engine *engine, cuzk_footprint *footprint, const cuzk_slot *slot, uint64_t room) {
    cuzk_device *device = station_of(engine, slot)->device;
    const cuzk_circuit *circuit = slot->entry->circuit;
    cuzk_unlock(engine);
    const cuzk_status status = device->ops->key_plan(device, footprint, circuit, slot->entry->lane, room);
    cuzk_lock(engine);
    return status;
}

/* About the least room in which a key can be planned, between one that is too small and one that will do. */
static uint64_t least_room(cuzk_engine *engine, const cuzk_slot *slot, uint64_t too_small, uint64_t enough) {
    cuzk_footprint footprint;
    while (enough - too_small > enough / 128 + 1) {
        const uint64_t middle = too_small + (enough - too_small) / 2;
        *(plan(engine, &footprint, slot, middle) == CUZK_OK ? &enough : &too_small) = middle;
    }
    return enough;
}

/* The free VRAM less a little slack and, until its key is there, room for WinningPoSt. */
static uint64_t spare_vram(cuzk_engine *engine, const cuzk_slot *slot) {
    const cuzk_station *station = station_of(engine, slot);
    if (slot->entry->lane == CUZK_LANE_URGENT) return station->vram_free;
    const uint64_t card = station->device->vram_bytes;
    uint64_t for_winning = cuzk_min(CUZK_GIB, card / 16);
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++)
        if (engine->entries[i].lane == CUZK_LANE_URGENT && engine->entries[i].slots[slot->device].key) for_winning = 0;
    return cuzk_less(station->vram_free, for_winning + cuzk_min(256 * CUZK_MIB, card / 64));
}

/* Steps on the key pause meanwhile. The caller has guarded it. */
static void move(cuzk_engine *engine, cuzk_slot *slot, uint64_t vram_bytes, uint64_t expected_host_bytes) {
    cuzk_station *station = station_of(engine, slot);
    const cuzk_workers workers = {.pool = engine->pool, .rank = CUZK_RANK_SERVICE};
    cuzk_slot_charge(engine, slot, cuzk_max(slot->host_bytes, expected_host_bytes), slot->workspace_bytes);
    slot->state = CUZK_SLOT_MOVING;
    while (slot->running)
        cuzk_wait_for_change(engine);
    cuzk_unlock(engine);
    const cuzk_status status = station->device->ops->key_move(slot->key, &workers, vram_bytes);
    cuzk_lock(engine);
    slot->state = CUZK_SLOT_READY;
    slot->vram_bytes = slot->key->vram_bytes;
    cuzk_slot_charge(engine, slot, slot->key->host_bytes, slot->workspace_bytes);
    engine->history.key_moves++;
    engine->epoch++;
    if (status == CUZK_OK) {
        cuzk_log(CUZK_LOG_INFO, NULL, "the key for %s now has %s on device %u and %s in RAM", slot->entry->name,
                 cuzk_format_size(slot->vram_bytes).text, slot->device, cuzk_format_size(slot->host_bytes).text);
    } else {
        cuzk_log(CUZK_LOG_WARN, NULL, "dropping the key for %s, which could not be moved: %s", slot->entry->name,
                 cuzk_error_message());
        slot->stale = true;
        cuzk_device_failed(station, status);
    }
}

/* Moves up to `bytes` of a key to host memory, if the budget has room for them. */
static void demote(cuzk_engine *engine, cuzk_slot *slot, uint64_t bytes) {
    slot->guarded = true;
    cuzk_footprint footprint;
    uint64_t room = cuzk_less(slot->vram_bytes, bytes);
    cuzk_status status = plan(engine, &footprint, slot, room);
    if (status == CUZK_ERR_MEMORY) {
        room = least_room(engine, slot, room, slot->vram_bytes);
        status = plan(engine, &footprint, slot, room);
    }
    if (status == CUZK_OK && footprint.key_vram_bytes < slot->vram_bytes &&
        cuzk_less(footprint.key_host_bytes, slot->host_bytes) <= cuzk_budget_available(&engine->budget))
        move(engine, slot, room, footprint.key_host_bytes);
    slot->guarded = false;
    cuzk_engine_advance(engine);
}

/* Asks the least recently used key that has not been asked yet for `bytes` of VRAM. False if there is none. */
static bool ask_a_neighbour(cuzk_engine *engine, const cuzk_slot *asker, cuzk_mask *asked, uint64_t bytes,
                            bool pressing) {
    const double idle_before = cuzk_engine_now(engine) - engine->settings.eviction_min_idle_seconds;
    cuzk_slot *best = NULL;
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        cuzk_entry *entry = &engine->entries[i];
        cuzk_slot *slot = &entry->slots[asker->device];
        if (slot == asker || (*asked & cuzk_mask_of(i)) || entry->lane == CUZK_LANE_URGENT ||
            slot->state != CUZK_SLOT_READY || slot->guarded || slot->stale || !slot->vram_bytes)
            continue;
        if (!pressing && (entry->last_used > idle_before || cuzk_policy_demand(engine->queue, i).users)) continue;
        if (!best || entry->last_used < best->entry->last_used) best = slot;
    }
    if (!best) return false;
    *asked |= cuzk_mask_of(best->entry->index);
    demote(engine, best, bytes);
    return true;
}

/* The search for room for one key. */
typedef struct {
    cuzk_slot *slot;
    cuzk_reclaim_terms terms;
    cuzk_mask asked_idle, asked_any;
    uint64_t least_room; /* 0 until it has been needed */
    uint64_t best_room;  /* with every other key gone that can go */
    uint64_t room, scratch_bytes;
    cuzk_footprint footprint;
} search;

/* Beside the key, its load and later its witnesses must fit. A spare copy is worth having only with its own. */
static uint64_t scratch_for(cuzk_engine *engine, const cuzk_slot *slot) {
    const cuzk_entry *entry = slot->entry;
    const cuzk_workers workers = {.pool = engine->pool};
    const uint64_t slabs = slot->mode == CUZK_LOAD_SPARE ? 2 : entry->slab_count == 0;
    return cuzk_max(cuzk_key_fill_bytes(&engine->settings, &workers, entry->circuit), slabs * entry->slab_bytes);
}

/* The budget, less what WinningPoSt holds for good. */
static uint64_t capacity_for(const cuzk_engine *engine, const cuzk_entry *asker) {
    uint64_t held = 0;
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        const cuzk_entry *entry = &engine->entries[i];
        if (entry->lane != CUZK_LANE_URGENT || entry == asker) continue;
        held += entry->circuit_bytes + entry->slab_count * entry->slab_bytes;
        for (unsigned device = 0; device < engine->station_count; device++)
            held += entry->slots[device].host_bytes;
    }
    for (unsigned device = 0; device < engine->station_count && asker->lane != CUZK_LANE_URGENT; device++)
        held += engine->stations[device].lanes[CUZK_LANE_URGENT].workspace_bytes;
    return cuzk_less(cuzk_budget_capacity(&engine->budget), held);
}

/* Refuses at once, and evicts nothing for, a key that would not fit even with all the others gone. */
static cuzk_status check_it_can_fit(cuzk_engine *engine, search *wanted) {
    const cuzk_slot *slot = wanted->slot;
    cuzk_station *station = station_of(engine, slot);
    /* A key that is freed during the poll is counted twice rather than not at all. */
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++)
        if (engine->entries[i].lane == CUZK_LANE_MAIN)
            wanted->best_room += engine->entries[i].slots[slot->device].vram_bytes;
    CUZK_TRY(cuzk_device_poll(station));
    wanted->best_room += station->vram_free;
    cuzk_footprint best;
    CUZK_TRY(plan(engine, &best, slot, wanted->best_room));
    const uint64_t needed = slot->entry->circuit_bytes + best.key_host_bytes + best.workspace_host_bytes +
                            cuzk_max(scratch_for(engine, slot), slot->entry->slab_bytes);
    const uint64_t possible = capacity_for(engine, slot->entry);
    return needed <= possible ? CUZK_OK : cuzk_memory_shortage(slot->entry, needed, possible);
}

/* Frees something, and keeps later jobs from taking it. */
static bool reclaim(cuzk_engine *engine, const search *wanted, cuzk_mask device) {
    cuzk_reclaim_terms terms = wanted->terms;
    terms.device = device;
    if (wanted->slot->mode == CUZK_LOAD_REQUIRED) wanted->slot->entry->starved = true;
    return cuzk_reclaim_one(engine, &terms);
}

/* Plans the key in the VRAM that is free, or frees some and sets `*again`. */
static cuzk_status find_vram(cuzk_engine *engine, search *wanted, bool *again) {
    cuzk_slot *slot = wanted->slot;
    cuzk_station *station = station_of(engine, slot);
    CUZK_TRY(cuzk_device_poll(station));
    const uint64_t free_bytes = station->vram_free;
    wanted->room = spare_vram(engine, slot);
    const cuzk_status status = plan(engine, &wanted->footprint, slot, wanted->room);
    if (status == CUZK_OK && station->device->vram_bytes && wanted->footprint.key_host_bytes)
        *again = ask_a_neighbour(engine, slot, &wanted->asked_idle, wanted->footprint.key_host_bytes, false);
    if (status != CUZK_ERR_MEMORY) return status;

    if (!wanted->least_room)
        wanted->least_room = least_room(engine, slot, wanted->room, cuzk_max(wanted->best_room, wanted->room));
    const uint64_t lacking = cuzk_less(wanted->least_room, wanted->room);
    *again = ask_a_neighbour(engine, slot, &wanted->asked_idle, lacking, false) ||
             (wanted->terms.pressing && ask_a_neighbour(engine, slot, &wanted->asked_any, lacking, true));
    if (*again) return CUZK_OK;
    /* The slack is given up before another key is. */
    wanted->room = cuzk_min(wanted->least_room, free_bytes);
    if (wanted->least_room > free_bytes && (*again = reclaim(engine, wanted, cuzk_mask_of(slot->device))))
        return CUZK_OK;
    return plan(engine, &wanted->footprint, slot, wanted->room);
}

/* Finds that the planned key fits the budget, or frees something and sets `*again`. */
static cuzk_status find_host_memory(cuzk_engine *engine, search *wanted, bool *again) {
    const cuzk_slot *slot = wanted->slot;
    const cuzk_footprint *footprint = &wanted->footprint;
    const uint64_t workspace = station_of(engine, slot)->lanes[slot->entry->lane].workspace_bytes;
    wanted->scratch_bytes = scratch_for(engine, slot);
    const uint64_t needed =
        footprint->key_host_bytes + cuzk_less(footprint->workspace_host_bytes, workspace) + wanted->scratch_bytes;
    if (needed <= cuzk_budget_available(&engine->budget) || (*again = reclaim(engine, wanted, 0))) return CUZK_OK;
    return cuzk_memory_shortage(slot->entry, needed, cuzk_budget_available(&engine->budget));
}

static cuzk_status find_room(cuzk_engine *engine, search *wanted) {
    const cuzk_slot *slot = wanted->slot;
    cuzk_entry *entry = slot->entry;
    CUZK_TRY(check_it_can_fit(engine, wanted));
    for (;;) {
        const uint64_t epoch = engine->epoch, first = cuzk_policy_demand(engine->queue, entry->index).first_rank;
        const bool for_a_job = slot->mode == CUZK_LOAD_REQUIRED;
        entry->starved_epoch = epoch;
        if (for_a_job && first == CUZK_RANK_NONE) return CUZK_ERR_BUSY;
        const uint64_t rank = for_a_job ? first : CUZK_RANK_PRELOAD;
        wanted->terms = (cuzk_reclaim_terms){.for_entry = entry,
                                             .rank = entry->lane == CUZK_LANE_URGENT ? 0 : rank,
                                             .pressing = slot->mode != CUZK_LOAD_SPARE};
        bool again = false;
        cuzk_status status = find_vram(engine, wanted, &again);
        if (status == CUZK_OK && !again) status = find_host_memory(engine, wanted, &again);
        if (again) continue;
        if (status != CUZK_ERR_MEMORY || !for_a_job) return status;
        if (cuzk_memory_may_come_free(engine, first)) return CUZK_ERR_BUSY;
        if (engine->epoch == epoch) return status;
    }
}

static cuzk_status allocate(cuzk_engine *engine, cuzk_slot *slot, const search *found) {
    cuzk_device *device = station_of(engine, slot)->device;
    const cuzk_entry *entry = slot->entry;
    const cuzk_workers workers = cuzk_keys_workers(engine, entry);
    cuzk_slot_charge(engine, slot, found->footprint.key_host_bytes, found->footprint.workspace_host_bytes);
    slot->vram_bytes = found->footprint.key_vram_bytes;
    slot->state = CUZK_SLOT_LOADING;
    cuzk_engine_advance(engine);
    cuzk_device_key *key = NULL;
    cuzk_unlock(engine);
    const cuzk_status status = device->ops->key_new(device, &workers, &key, entry->circuit, entry->lane, found->room);
    cuzk_lock(engine);
    CUZK_TRY(status);
    slot->key = key;
    slot->vram_bytes = key->vram_bytes;
    cuzk_slot_charge(engine, slot, key->host_bytes, slot->workspace_bytes);
    return CUZK_OK;
}

cuzk_status cuzk_placement_allocate(cuzk_engine *engine, cuzk_slot *slot, uint64_t *scratch_bytes) {
    cuzk_lane_state *lane = &station_of(engine, slot)->lanes[slot->entry->lane];
    while (lane->placing)
        cuzk_wait_for_change(engine);
    lane->placing = true;
    search wanted = {.slot = slot};
    cuzk_status status = find_room(engine, &wanted);
    if (status == CUZK_OK) {
        *scratch_bytes = wanted.scratch_bytes;
        cuzk_budget_charge(&engine->budget, CUZK_USE_WORKSPACE, *scratch_bytes);
        status = allocate(engine, slot, &wanted);
    }
    lane->placing = false;
    pthread_cond_broadcast(&engine->changed);
    return status;
}

/* A move pauses the key's jobs, so it must win a good part of the key. */
static void promote(cuzk_engine *engine, void *subject) {
    cuzk_slot *slot = subject;
    cuzk_station *station = station_of(engine, slot);
    const uint64_t worthwhile = cuzk_min(slot->host_bytes, (slot->host_bytes + slot->vram_bytes) / 16);
    cuzk_mask asked = 0;
    while (cuzk_device_poll(station) == CUZK_OK && spare_vram(engine, slot) < slot->host_bytes &&
           ask_a_neighbour(engine, slot, &asked, slot->host_bytes - spare_vram(engine, slot), false)) {
    }
    const uint64_t room = slot->vram_bytes + spare_vram(engine, slot);
    cuzk_footprint footprint;
    if (plan(engine, &footprint, slot, room) == CUZK_OK && footprint.key_host_bytes + worthwhile <= slot->host_bytes) {
        move(engine, slot, room, footprint.key_host_bytes);
        cuzk_device_poll(station);
    }
    slot->guarded = false;
    station->lanes[slot->entry->lane].placing = false;
}

void cuzk_placement_review(cuzk_engine *engine, cuzk_slot *slot) {
    cuzk_station *station = station_of(engine, slot);
    cuzk_lane_state *lane = &station->lanes[slot->entry->lane];
    const double now = cuzk_engine_now(engine);
    if (!station->device->vram_bytes || !slot->host_bytes || slot->entry->lane == CUZK_LANE_URGENT ||
        station->health == CUZK_HEALTH_LOST || slot->guarded || lane->placing || now < slot->next_review)
        return;
    slot->next_review = now + REVIEW_SECONDS;
    slot->guarded = lane->placing = true;
    cuzk_crew_post(&engine->crew, &station->review_errand, promote, slot);
}
