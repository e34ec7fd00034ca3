/* What jobs, preloads and evictions ask of a key. */
#include "base/log.h"
#include "engine/keys/private.h"

void cuzk_keys_count_use(cuzk_engine *engine, unsigned circuit) {
    engine->keys->entries[circuit].weight++;
}

cuzk_mask cuzk_keys_holders(const cuzk_engine *engine, unsigned circuit) {
    const cuzk_key_entry *entry = &engine->keys->entries[circuit];
    cuzk_mask devices = 0;
    for (unsigned i = 0; i < engine->device_count && !entry->doomed && !entry->stale; i++)
        if (entry->copies[i].announced && !entry->copies[i].stale) devices |= CUZK_MASK(i);
    return devices;
}

static bool a_device_is_stalled(const cuzk_engine *engine) {
    for (unsigned i = 0; i < engine->device_count; i++)
        if (engine->devices[i].stalled) return true;
    return false;
}

/* A key takes no step until it is in place, which lets a move start, and lets a step keep what it streams. But a
 * stalled device may hold up a move for ever, and WinningPoSt waits for nothing that it can do without. */
cuzk_mask cuzk_keys_ready(const cuzk_engine *engine, unsigned circuit) {
    const cuzk_key_entry *entry = &engine->keys->entries[circuit];
    if (entry->image_state != CUZK_PART_READY || entry->hung || cuzk_image_is_unwanted(engine, entry)) return 0;
    const bool waits =
        !a_device_is_stalled(engine) && !(entry->lane == CUZK_LANE_URGENT && cuzk_keys_holders(engine, circuit));
    if (waits && !cuzk_image_is_in_place(engine, entry)) return 0;
    cuzk_mask devices = 0;
    for (const cuzk_key_copy *copy = entry->copies; copy < entry->copies + engine->device_count; copy++) {
        if (copy->state != CUZK_PART_READY || !cuzk_copy_is_usable(engine, copy)) continue;
        if (waits && !cuzk_copy_is_in_place(engine, copy)) continue;
        if (cuzk_workspace_serves(engine, copy, waits && entry->lane == CUZK_LANE_MAIN))
            devices |= CUZK_MASK(copy->device);
    }
    return devices;
}

cuzk_mask cuzk_keys_capable(const cuzk_engine *engine, unsigned circuit) {
    return engine->keys->layout.keys[circuit].devices & cuzk_usable_devices(engine);
}

cuzk_mask cuzk_keys_stale(const cuzk_engine *engine, unsigned circuit) {
    const cuzk_key_entry *entry = &engine->keys->entries[circuit];
    const cuzk_mask seats = cuzk_target_of(engine, entry)->devices;
    cuzk_mask devices = entry->stale ? CUZK_MASK_ALL : 0;
    for (unsigned i = 0; i < engine->device_count; i++)
        if (entry->copies[i].stale || (seats && !cuzk_mask_has(seats, i))) devices |= CUZK_MASK(i);
    return devices;
}

/* A job with a key from a file needs only its place in the layout to be let in. One from a seed must be made first, and
 * that needs a device with room for it. */
cuzk_obstacle cuzk_keys_obstacle(const cuzk_engine *engine, unsigned circuit, cuzk_mask devices, bool admitted) {
    const cuzk_key_entry *entry = &engine->keys->entries[circuit];
    const cuzk_key_place *target = cuzk_target_of(engine, entry);
    if (admitted) return devices & cuzk_keys_ready(engine, circuit) ? CUZK_OBSTACLE_NONE : CUZK_OBSTACLE_KEY;
    if (!entry->sized || entry->doomed) return CUZK_OBSTACLE_KEY;
    if (!target->fits) return CUZK_OBSTACLE_MEMORY;
    if (!entry->image || entry->stale || entry->hung) return CUZK_OBSTACLE_KEY;
    if (!engine->settings.dev_keys || (devices & cuzk_keys_holders(engine, circuit))) return CUZK_OBSTACLE_NONE;
    if (entry->vk && cuzk_image_is_all_in_ram(entry)) return CUZK_OBSTACLE_NONE;
    return devices & target->devices ? CUZK_OBSTACLE_KEY : CUZK_OBSTACLE_MEMORY;
}

bool cuzk_keys_streams_from_file(const cuzk_engine *engine, unsigned circuit, unsigned device) {
    return engine->keys->entries[circuit].copies[device].streams_from_file;
}

double cuzk_keys_progress(const cuzk_engine *engine, unsigned circuit) {
    return engine->keys->entries[circuit].progress;
}

const cuzk_circuit *cuzk_keys_circuit(const cuzk_engine *engine, unsigned circuit) {
    return engine->keys->entries[circuit].circuit;
}

const cuzk_vk *cuzk_keys_vk(const cuzk_engine *engine, unsigned circuit) {
    return engine->keys->entries[circuit].vk;
}

cuzk_device_key *cuzk_keys_borrow(cuzk_engine *engine, unsigned circuit, unsigned device) {
    cuzk_key_copy *copy = &engine->keys->entries[circuit].copies[device];
    CUZK_INVARIANT(copy->state == CUZK_PART_READY && !copy->running);
    copy->running = true;
    return copy->key;
}

void cuzk_keys_give_back(cuzk_engine *engine, unsigned circuit, unsigned device, cuzk_status status) {
    cuzk_key_entry *entry = &engine->keys->entries[circuit];
    entry->copies[device].running = false;
    cuzk_note_change(engine);
    if (status != CUZK_ERR_KEY) return;
    entry->stale = true;
    cuzk_check_take_load(engine, entry, status, entry->copies[device].began);
}

uint64_t cuzk_keys_generation(const cuzk_engine *engine) {
    return engine->keys->generation;
}

void cuzk_keys_distrust_copy(cuzk_engine *engine, unsigned circuit, unsigned device, uint64_t generation) {
    cuzk_key_copy *copy = &engine->keys->entries[circuit].copies[device];
    copy->stale |= copy->key && copy->generation <= generation;
    cuzk_note_change(engine);
}

void cuzk_keys_distrust(cuzk_engine *engine, unsigned circuit, uint64_t generation) {
    cuzk_key_entry *entry = &engine->keys->entries[circuit];
    entry->stale |= entry->image && entry->generation <= generation;
    cuzk_note_change(engine);
}

void cuzk_keys_begin_preload(cuzk_engine *engine, unsigned circuit) {
    engine->keys->entries[circuit].preloads++;
    cuzk_keys_count_use(engine, circuit);
    cuzk_note_change(engine);
}

void cuzk_keys_end_preload(cuzk_engine *engine, unsigned circuit) {
    engine->keys->entries[circuit].preloads--;
    cuzk_note_change(engine);
}

bool cuzk_keys_is_loaded(const cuzk_engine *engine, unsigned circuit) {
    const cuzk_key_entry *entry = &engine->keys->entries[circuit];
    const cuzk_mask seats = cuzk_keys_capable(engine, circuit);
    if (!cuzk_image_is_in_place(engine, entry) || (seats & ~cuzk_keys_ready(engine, circuit))) return false;
    for (const cuzk_key_copy *copy = entry->copies; copy < entry->copies + engine->device_count; copy++)
        if (cuzk_mask_has(seats, copy->device) && (!copy->announced || copy->filling || !cuzk_key_is_filled(copy->key)))
            return false;
    for (const cuzk_witness_block *block = entry->blocks; block; block = block->next)
        if (block->status == CUZK_ERR_BUSY) return false;
    return true;
}

cuzk_status cuzk_keys_evict(cuzk_engine *engine, bool *was_loaded, uint64_t *freed_bytes, unsigned circuit) {
    cuzk_key_entry *entry = &engine->keys->entries[circuit];
    const unsigned users = engine->keys->client->demand(engine, circuit).users;
    *was_loaded = entry->image && !entry->doomed && !entry->stale;
    if (users)
        return CUZK_FAIL(CUZK_ERR_BUSY, "the key for %s is in use by %u %s", entry->name, users,
                         users == 1 ? "job" : "jobs");
    if (entry->preloads || entry->state == CUZK_PART_COMING || entry->image_state == CUZK_PART_COMING)
        return CUZK_FAIL(CUZK_ERR_BUSY, "the key for %s is being loaded", entry->name);
    entry->doomed = entry->state != CUZK_PART_ABSENT;
    cuzk_note_change(engine);
    if (!*was_loaded) return CUZK_OK;
    *freed_bytes = entry->circuit_bytes + entry->ram_bytes + cuzk_blocks_count(entry, false) * entry->size.block_bytes;
    for (unsigned i = 0; i < engine->device_count; i++)
        *freed_bytes += entry->copies[i].vram_bytes;
    engine->history.key_evictions++;
    cuzk_log(CUZK_LOG_INFO, NULL, "evicting the key for %s on request", entry->name);
    return CUZK_OK;
}

/* The workspace that the key needed goes back too, unless a step of another key is in it. */
bool cuzk_keys_eviction_is_over(const cuzk_engine *engine, unsigned circuit) {
    const cuzk_key_entry *entry = &engine->keys->entries[circuit];
    for (unsigned i = 0; i < engine->device_count; i++)
        if (engine->keys->workspaces[i][entry->lane].moving) return false;
    return !entry->doomed;
}
