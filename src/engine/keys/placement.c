/* Finds room for a new key. It takes the VRAM that is free and streams the rest from pinned memory. Other keys give way
 * only if they have long been idle, or if the newcomer cannot run at all. */
#include "base/numbers.h"
#include "engine/keys/private.h"
#include "engine/keys/source.h"

/* The search for room for one key. */
typedef struct {
    cuzk_key_copy *copy;
    cuzk_engine_device *device;
    cuzk_reclaim_terms terms;
    cuzk_mask asked_idle, asked_any;
    uint64_t least_room; /* 0 until it has been needed */
    uint64_t best_room;  /* with every other key gone that can go */
    uint64_t room, scratch_bytes;
    cuzk_footprint footprint;
    bool freed; /* the round has freed something, so its figures are out of date */
} search;

/* Beside the key, its load and later its witnesses must fit. A spare copy is worth having only with two blocks of its
 * own, one at work and one built ahead. */
static uint64_t scratch_for(cuzk_engine *engine, const cuzk_key_copy *copy) {
    const cuzk_key_entry *entry = copy->entry;
    const cuzk_workers workers = {.pool = engine->pool};
    uint64_t new_blocks = entry->block_count ? 0 : 1;
    if (copy->mode == CUZK_LOAD_SPARE) new_blocks = 2;
    return cuzk_max(cuzk_key_fill_bytes(&engine->settings, &workers, entry->circuit), new_blocks * entry->block_bytes);
}

/* The budget, less what WinningPoSt holds for good. */
static uint64_t capacity_for(const cuzk_engine *engine, const cuzk_key_entry *asker) {
    uint64_t held = 0;
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        const cuzk_key_entry *entry = &engine->keys->entries[i];
        if (entry->lane != CUZK_LANE_URGENT || entry == asker) continue;
        held += entry->circuit_bytes + entry->block_count * entry->block_bytes;
        for (unsigned device = 0; device < engine->device_count; device++)
            held += entry->copies[device].host_bytes;
    }
    for (unsigned device = 0; device < engine->device_count && asker->lane != CUZK_LANE_URGENT; device++)
        held += engine->keys->lanes[device][CUZK_LANE_URGENT].workspace_bytes;
    return cuzk_less(cuzk_budget_capacity(&engine->budget), held);
}

/* Refuses at once, and evicts nothing for, a key that would not fit even with all the others gone. */
static cuzk_status check_it_can_fit_unlocking(cuzk_engine *engine, search *wanted) {
    const cuzk_key_copy *copy = wanted->copy;
    /* A key that is freed during the poll is counted twice rather than not at all. */
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++)
        if (engine->keys->entries[i].lane == CUZK_LANE_MAIN)
            wanted->best_room += engine->keys->entries[i].copies[copy->device].vram_bytes;
    CUZK_TRY(cuzk_device_poll_unlocking(wanted->device));
    wanted->best_room += wanted->device->vram_free;
    cuzk_footprint best;
    CUZK_TRY(cuzk_copy_plan_unlocking(engine, &best, copy, wanted->best_room));
    const uint64_t needed = copy->entry->circuit_bytes + best.key_host_bytes + best.workspace_host_bytes +
                            cuzk_max(scratch_for(engine, copy), copy->entry->block_bytes);
    const uint64_t possible = capacity_for(engine, copy->entry);
    return needed <= possible ? CUZK_OK : cuzk_memory_shortage(copy->entry, needed, possible);
}

cuzk_status cuzk_placement_check_size_unlocking(cuzk_engine *engine, const cuzk_key_entry *entry,
                                                const cuzk_circuit *circuit) {
    cuzk_status status = CUZK_OK;
    for (unsigned i = 0; i < engine->device_count; i++) {
        cuzk_device *backend = engine->devices[i].backend;
        uint64_t room = cuzk_less(backend->vram_bytes, engine->devices[i].vram_used);
        for (unsigned other = 0; other < CUZK_CIRCUITS; other++)
            if (engine->keys->entries[other].lane == CUZK_LANE_MAIN)
                room += engine->keys->entries[other].copies[i].vram_bytes;
        cuzk_footprint best;
        cuzk_unlock(engine);
        status = backend->ops->key_plan(backend, &best, circuit, entry->lane, room);
        cuzk_lock(engine);
        if (status != CUZK_OK && status != CUZK_ERR_MEMORY) return CUZK_OK;
        if (status != CUZK_OK) continue;
        const uint64_t needed = cuzk_circuit_bytes(circuit) + best.key_host_bytes + best.workspace_host_bytes +
                                cuzk_entry_block_bytes(entry, circuit);
        if (needed <= capacity_for(engine, entry)) return CUZK_OK;
        status = cuzk_memory_shortage(entry, needed, capacity_for(engine, entry));
    }
    return status;
}

/* Frees something, and keeps later jobs from taking it. */
static bool reclaim_unlocking(cuzk_engine *engine, search *wanted, cuzk_mask device) {
    cuzk_reclaim_terms terms = wanted->terms;
    terms.device = device;
    if (wanted->copy->mode == CUZK_LOAD_REQUIRED) wanted->copy->entry->starved = true;
    wanted->freed = cuzk_reclaim_one_unlocking(engine, &terms);
    return wanted->freed;
}

/* Has another key move `bytes` out of VRAM: one that has long been idle or, with `any`, one in use. */
static bool demote_unlocking(cuzk_engine *engine, search *wanted, uint64_t bytes, bool any) {
    cuzk_mask *asked = any ? &wanted->asked_any : &wanted->asked_idle;
    wanted->freed = cuzk_demote_another_unlocking(engine, wanted->copy, asked, bytes, any);
    return wanted->freed;
}

/* Plans the key in the VRAM that is free, or frees some. */
static cuzk_status find_vram_unlocking(cuzk_engine *engine, search *wanted) {
    cuzk_key_copy *copy = wanted->copy;
    CUZK_TRY(cuzk_device_poll_unlocking(wanted->device));
    const uint64_t free_bytes = wanted->device->vram_free;
    wanted->room = cuzk_copy_spare_vram(engine, copy);
    const cuzk_status status = cuzk_copy_plan_unlocking(engine, &wanted->footprint, copy, wanted->room);
    const bool streams = status == CUZK_OK && wanted->device->backend->vram_bytes && wanted->footprint.key_host_bytes;
    if (streams) demote_unlocking(engine, wanted, wanted->footprint.key_host_bytes, false);
    if (status != CUZK_ERR_MEMORY) return status;

    /* Not even the key's rows and workspace fit. */
    if (!wanted->least_room) {
        const uint64_t enough = cuzk_max(wanted->best_room, wanted->room);
        wanted->least_room = cuzk_copy_least_room_unlocking(engine, copy, wanted->room, enough);
    }
    const uint64_t lacking = cuzk_less(wanted->least_room, wanted->room);
    if (demote_unlocking(engine, wanted, lacking, false)) return CUZK_OK;
    if (wanted->terms.pressing && demote_unlocking(engine, wanted, lacking, true)) return CUZK_OK;

    /* The slack is given up before another key is. */
    if (wanted->least_room > free_bytes && reclaim_unlocking(engine, wanted, CUZK_MASK(copy->device))) return CUZK_OK;
    wanted->room = cuzk_min(wanted->least_room, free_bytes);
    return cuzk_copy_plan_unlocking(engine, &wanted->footprint, copy, wanted->room);
}

/* Finds that the planned key fits the budget, or frees something. */
static cuzk_status find_host_memory_unlocking(cuzk_engine *engine, search *wanted) {
    const cuzk_key_copy *copy = wanted->copy;
    const cuzk_footprint *footprint = &wanted->footprint;
    const uint64_t more_workspace =
        cuzk_less(footprint->workspace_host_bytes, cuzk_lane_of_copy(engine, copy)->workspace_bytes);
    wanted->scratch_bytes = scratch_for(engine, copy);
    const uint64_t needed = footprint->key_host_bytes + more_workspace + wanted->scratch_bytes;
    if (needed <= cuzk_budget_available(&engine->budget)) return CUZK_OK;
    if (reclaim_unlocking(engine, wanted, 0)) return CUZK_OK;
    return cuzk_memory_shortage(copy->entry, needed, cuzk_budget_available(&engine->budget));
}

static cuzk_reclaim_terms terms_for(const cuzk_key_copy *copy, uint64_t first_rank) {
    cuzk_reclaim_terms terms = {.for_entry = copy->entry, .pressing = copy->mode != CUZK_LOAD_SPARE};
    if (copy->entry->lane == CUZK_LANE_MAIN)
        terms.rank = copy->mode == CUZK_LOAD_REQUIRED ? first_rank : CUZK_RANK_PRELOAD;
    return terms;
}

/* Each round either finds room, frees one thing and starts again, or finds that nothing more can be freed now. */
static cuzk_status find_room_unlocking(cuzk_engine *engine, search *wanted) {
    cuzk_key_entry *entry = wanted->copy->entry;
    const bool for_a_job = wanted->copy->mode == CUZK_LOAD_REQUIRED;
    CUZK_TRY(check_it_can_fit_unlocking(engine, wanted));
    for (;;) {
        const uint64_t epoch = entry->starved_epoch = engine->keys->epoch;
        const uint64_t first_rank = cuzk_demand_for(engine, entry->index).first_rank;
        if (for_a_job && first_rank == CUZK_RANK_NONE) return CUZK_ERR_BUSY;
        wanted->terms = terms_for(wanted->copy, first_rank);
        wanted->freed = false;
        cuzk_status status = find_vram_unlocking(engine, wanted);
        if (status == CUZK_OK && !wanted->freed) status = find_host_memory_unlocking(engine, wanted);
        if (wanted->freed) continue;
        if (status != CUZK_ERR_MEMORY || !for_a_job) return status;
        if (cuzk_memory_may_come_free(engine, first_rank)) return CUZK_ERR_BUSY;
        /* The shortage is final only if nothing came free while the lock was dropped. */
        if (engine->keys->epoch == epoch) return status;
    }
}

static cuzk_status allocate_unlocking(cuzk_engine *engine, const search *found) {
    cuzk_key_copy *copy = found->copy;
    cuzk_device *backend = found->device->backend;
    const cuzk_key_entry *entry = copy->entry;
    const cuzk_workers workers = cuzk_entry_workers(engine, entry);
    cuzk_budget_adjust(&engine->budget, CUZK_USE_WORKSPACE, &copy->scratch_bytes, found->scratch_bytes);
    cuzk_copy_charge(engine, copy, found->footprint.key_host_bytes, found->footprint.workspace_host_bytes);
    copy->vram_bytes = found->footprint.key_vram_bytes;
    cuzk_copy_set_state(engine, copy, CUZK_COPY_LOADING);
    cuzk_device_key *key = NULL;
    cuzk_device_call call;
    cuzk_device_enter(found->device, &call);
    const cuzk_status status = backend->ops->key_new(backend, &workers, &key, entry->circuit, entry->lane, found->room);
    cuzk_device_leave(found->device, &call);
    CUZK_TRY(status);
    copy->key = key;
    copy->vram_bytes = key->vram_bytes;
    cuzk_copy_charge(engine, copy, key->host_bytes, copy->workspace_bytes);
    return CUZK_OK;
}

cuzk_status cuzk_placement_allocate_unlocking(cuzk_engine *engine, cuzk_key_copy *copy) {
    cuzk_key_lane *lane = cuzk_lane_of_copy(engine, copy);
    while (lane->placing)
        cuzk_wait_unlocking(engine);
    lane->placing = true;
    search wanted = {.copy = copy, .device = &engine->devices[copy->device]};
    cuzk_status status = find_room_unlocking(engine, &wanted);
    if (status == CUZK_OK) status = allocate_unlocking(engine, &wanted);
    lane->placing = false;
    cuzk_note_change(engine);
    return status;
}
