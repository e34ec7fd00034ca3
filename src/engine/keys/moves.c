/* Moves a loaded key's lists between VRAM and pinned memory, as other keys come and go. */
#include "base/log.h"
#include "base/numbers.h"
#include "base/units.h"
#include "engine/keys/private.h"

static const double REVIEW_SECONDS = 10;

cuzk_status cuzk_copy_plan_unlocking(cuzk_engine *engine, cuzk_footprint *footprint, const cuzk_key_copy *copy,
                                     uint64_t room) {
    cuzk_device *backend = engine->devices[copy->device].backend;
    const cuzk_circuit *circuit = copy->entry->circuit;
    cuzk_unlock(engine);
    const cuzk_status status = backend->ops->key_plan(backend, footprint, circuit, copy->entry->lane, room);
    cuzk_lock(engine);
    return status;
}

uint64_t cuzk_copy_least_room_unlocking(cuzk_engine *engine, const cuzk_key_copy *copy, uint64_t too_small,
                                        uint64_t enough) {
    while (enough - too_small > enough / 128 + 1) {
        const uint64_t middle = too_small + (enough - too_small) / 2;
        cuzk_footprint footprint;
        if (cuzk_copy_plan_unlocking(engine, &footprint, copy, middle) == CUZK_OK)
            enough = middle;
        else
            too_small = middle;
    }
    return enough;
}

uint64_t cuzk_copy_spare_vram(const cuzk_engine *engine, const cuzk_key_copy *copy) {
    const cuzk_engine_device *device = &engine->devices[copy->device];
    if (copy->entry->lane == CUZK_LANE_URGENT) return device->vram_free;
    const uint64_t card = device->backend->vram_bytes;
    uint64_t for_winning = cuzk_min(CUZK_GIB, card / 16);
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        const cuzk_key_entry *entry = &engine->keys->entries[i];
        if (entry->lane == CUZK_LANE_URGENT && entry->copies[copy->device].key) for_winning = 0;
    }
    return cuzk_less(device->vram_free, for_winning + cuzk_min(256 * CUZK_MIB, card / 64));
}

/* Steps on the key pause meanwhile. The caller has guarded it. */
static void move_unlocking(cuzk_engine *engine, cuzk_key_copy *copy, uint64_t vram_bytes,
                           uint64_t expected_host_bytes) {
    cuzk_engine_device *device = &engine->devices[copy->device];
    const cuzk_workers workers = {.pool = engine->pool, .rank = CUZK_RANK_SERVICE};
    cuzk_copy_charge(engine, copy, cuzk_max(copy->host_bytes, expected_host_bytes), copy->workspace_bytes);
    cuzk_copy_set_state(engine, copy, CUZK_COPY_MOVING);
    while (copy->running)
        cuzk_wait_unlocking(engine);
    cuzk_unlock(engine);
    const cuzk_status status = device->backend->ops->key_move(copy->key, &workers, vram_bytes);
    cuzk_lock(engine);
    cuzk_copy_set_state(engine, copy, CUZK_COPY_READY);
    copy->vram_bytes = copy->key->vram_bytes;
    cuzk_copy_charge(engine, copy, copy->key->host_bytes, copy->workspace_bytes);
    engine->history.key_moves++;
    if (status == CUZK_OK) {
        cuzk_log(CUZK_LOG_INFO, NULL, "the key for %s now has %s on device %u and %s in RAM", copy->entry->name,
                 cuzk_format_size(copy->vram_bytes).text, copy->device, cuzk_format_size(copy->host_bytes).text);
    } else {
        cuzk_log(CUZK_LOG_WARN, NULL, "dropping the key for %s, which could not be moved: %s", copy->entry->name,
                 cuzk_error_message());
        cuzk_copy_make_stale(engine, copy);
        cuzk_device_failed(device, status);
    }
}

/* Moves up to `bytes` of a key to host memory, if the budget has room for them. */
static void demote_unlocking(cuzk_engine *engine, cuzk_key_copy *copy, uint64_t bytes) {
    copy->guarded = true;
    cuzk_footprint footprint;
    uint64_t room = cuzk_less(copy->vram_bytes, bytes);
    cuzk_status status = cuzk_copy_plan_unlocking(engine, &footprint, copy, room);
    if (status == CUZK_ERR_MEMORY) {
        room = cuzk_copy_least_room_unlocking(engine, copy, room, copy->vram_bytes);
        status = cuzk_copy_plan_unlocking(engine, &footprint, copy, room);
    }
    if (status == CUZK_OK && footprint.key_vram_bytes < copy->vram_bytes &&
        cuzk_less(footprint.key_host_bytes, copy->host_bytes) <= cuzk_budget_available(&engine->budget))
        move_unlocking(engine, copy, room, footprint.key_host_bytes);
    copy->guarded = false;
    cuzk_note_change(engine);
}

bool cuzk_demote_another_unlocking(cuzk_engine *engine, const cuzk_key_copy *asker, cuzk_mask *asked, uint64_t bytes,
                                   bool pressing) {
    const double idle_before = cuzk_engine_now(engine) - engine->settings.eviction_min_idle_seconds;
    cuzk_key_copy *best = NULL;
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        cuzk_key_entry *entry = &engine->keys->entries[i];
        cuzk_key_copy *copy = &entry->copies[asker->device];
        if (copy == asker || cuzk_mask_has(*asked, i) || entry->lane == CUZK_LANE_URGENT) continue;
        if (copy->state != CUZK_COPY_READY || copy->guarded || copy->stale || !copy->vram_bytes) continue;
        if (!pressing && (entry->last_used > idle_before || cuzk_demand_for(engine, i).users)) continue;
        if (!best || entry->last_used < best->entry->last_used) best = copy;
    }
    if (!best) return false;
    *asked |= CUZK_MASK(best->entry->index);
    demote_unlocking(engine, best, bytes);
    return true;
}

/* A move pauses the key's jobs, so it must win a good part of the key. */
static void promote_task(cuzk_engine *engine, void *subject) {
    cuzk_key_copy *copy = subject;
    cuzk_engine_device *device = &engine->devices[copy->device];
    const uint64_t worthwhile = cuzk_min(copy->host_bytes, (copy->host_bytes + copy->vram_bytes) / 16);
    cuzk_mask asked = 0;
    while (cuzk_device_poll_unlocking(device) == CUZK_OK) {
        const uint64_t lacking = cuzk_less(copy->host_bytes, cuzk_copy_spare_vram(engine, copy));
        if (!lacking || !cuzk_demote_another_unlocking(engine, copy, &asked, lacking, false)) break;
    }
    const uint64_t room = copy->vram_bytes + cuzk_copy_spare_vram(engine, copy);
    cuzk_footprint footprint;
    const cuzk_status status = cuzk_copy_plan_unlocking(engine, &footprint, copy, room);
    if (status == CUZK_OK && footprint.key_host_bytes + worthwhile <= copy->host_bytes) {
        move_unlocking(engine, copy, room, footprint.key_host_bytes);
        cuzk_device_poll_unlocking(device);
    }
    copy->guarded = false;
    cuzk_lane_of_copy(engine, copy)->placing = false;
}

void cuzk_copy_review(cuzk_engine *engine, cuzk_key_copy *copy) {
    const cuzk_engine_device *device = &engine->devices[copy->device];
    cuzk_key_lane *lane = cuzk_lane_of_copy(engine, copy);
    const double now = cuzk_engine_now(engine);
    const bool streams = device->backend->vram_bytes && copy->host_bytes && copy->entry->lane == CUZK_LANE_MAIN;
    if (!streams || device->state == CUZK_DEVICE_LOST || copy->guarded || lane->placing || now < copy->next_review)
        return;
    copy->next_review = now + REVIEW_SECONDS;
    copy->guarded = lane->placing = true;
    cuzk_task_post(&engine->tasks, &lane->review_task, promote_task, copy);
}
