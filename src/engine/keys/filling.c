/* Fills the room that a key has been given: from its file, or by making it from the seed. Steps keep what they stream,
 * so a key that is in use needs none of this. */
#include "base/log.h"
#include "base/units.h"
#include "engine/keys/private.h"
#include "groth16/setup.h"

static const double REPORT_SECONDS = 10;

typedef struct {
    cuzk_engine *engine;
    cuzk_key_copy *copy;
    cuzk_traffic traffic;
    double heard_at, last_report;
} filler;

static uint64_t held_bytes(const cuzk_key_copy *copy) {
    const cuzk_list_bytes in_vram = cuzk_key_held(copy->key), in_ram = cuzk_image_held(copy->entry->image);
    return cuzk_list_total(&in_vram) + cuzk_list_total(&in_ram);
}

static void report(filler *fill, double now) {
    const cuzk_key_copy *copy = fill->copy;
    const cuzk_key_place *room = &copy->entry->present;
    if (fill->engine->settings.dev_keys || now - fill->last_report < REPORT_SECONDS) return;
    fill->last_report = now;
    cuzk_log(CUZK_LOG_INFO, NULL, "loading the key for %s: %s of %s", copy->entry->name,
             cuzk_format_size(held_bytes(copy)).text,
             cuzk_format_size(cuzk_list_total(&room->vram[copy->device]) + cuzk_list_total(&room->ram)).text);
}

static cuzk_status checkpoint_unlocked(void *context) {
    filler *fill = context;
    cuzk_engine *engine = fill->engine;
    cuzk_lock(engine);
    fill->heard_at += cuzk_device_yield_unlocking(&engine->devices[fill->copy->device]);
    const cuzk_status status = cuzk_keys_watch_file(engine, fill->copy->entry->index, &fill->traffic, &fill->heard_at);
    report(fill, cuzk_engine_now(engine));
    cuzk_unlock(engine);
    return fill->copy->stop_filling ? CUZK_FAIL(CUZK_ERR_CANCELLED, "cancelled") : status;
}

static cuzk_status fill_unlocking(cuzk_engine *engine, filler *fill, bool makes) {
    cuzk_key_entry *entry = fill->copy->entry;
    cuzk_device_key *key = fill->copy->key;
    const cuzk_run run = {.workers = cuzk_entry_workers(engine, entry),
                          .checkpoint = checkpoint_unlocked,
                          .context = fill,
                          .traffic = &fill->traffic};
    cuzk_vk *vk = NULL;
    cuzk_unlock(engine);
    const cuzk_status status =
        makes ? cuzk_setup_key(&run, key, &vk, engine->settings.dev_seed) : cuzk_key_fill(key, &run);
    cuzk_lock(engine);
    if (entry->vk)
        cuzk_vk_free(vk);
    else
        entry->vk = vk;
    return status;
}

static void fill_task(cuzk_engine *engine, void *subject) {
    cuzk_key_copy *copy = subject;
    cuzk_key_entry *entry = copy->entry;
    const double began = cuzk_engine_now(engine);
    filler fill = {.engine = engine, .copy = copy, .heard_at = began, .last_report = began};
    cuzk_status status = fill_unlocking(engine, &fill, entry->making_charge > 0);
    cuzk_budget_adjust(&engine->budget, CUZK_USE_WORKSPACE, &entry->making_charge, 0);
    const double seconds = cuzk_engine_now(engine) - began;
    if (status == CUZK_OK && fill.traffic.disk_bytes)
        cuzk_log(CUZK_LOG_INFO, NULL, "loaded %s of the key for %s in %.1f s",
                 cuzk_format_size(fill.traffic.disk_bytes).text, entry->name, seconds);
    if (status == CUZK_ERR_KEY && cuzk_keys_fall_back(engine, entry->index, entry->generation))
        status = CUZK_ERR_CANCELLED;
    if (status == CUZK_ERR_KEY) {
        cuzk_check_take_load(engine, entry, status, began);
        cuzk_entry_fail(engine, entry, status);
    } else if (status != CUZK_OK && status != CUZK_ERR_CANCELLED && status != CUZK_ERR_TIMEOUT) {
        cuzk_copy_fail_unlocking(engine, copy, status);
    }
    copy->filling = false;
    cuzk_note_change(engine);
}

static bool is_filling(const cuzk_engine *engine, const cuzk_key_entry *entry) {
    for (unsigned i = 0; i < engine->device_count; i++)
        if (entry->copies[i].filling) return true;
    return false;
}

static bool lacks_points(const cuzk_engine *engine, const cuzk_key_entry *entry) {
    for (const cuzk_key_copy *copy = entry->copies; copy < entry->copies + engine->device_count; copy++)
        if (copy->key && !copy->is_whole) return true;
    return !entry->image;
}

/* A key that nobody waits for is filled only while the disk has nothing else to do. */
static bool has_the_disk(const cuzk_engine *engine, const cuzk_key_entry *entry) {
    if (engine->settings.dev_keys || entry->preloads || entry->lane == CUZK_LANE_URGENT) return true;
    for (const cuzk_key_entry *other = engine->keys->entries; other < engine->keys->entries + CUZK_CIRCUITS; other++) {
        const bool reads = (cuzk_entry_is_wanted(other) && lacks_points(engine, other)) || is_filling(engine, other);
        if (other != entry && reads && !other->check.stalled) return false;
    }
    return !entry->demand.users;
}

static bool needs_making(const cuzk_engine *engine, const cuzk_key_copy *copy) {
    return engine->settings.dev_keys && !copy->is_whole;
}

/* With no file, only making a key can fill RAM, and VRAM is filled from RAM once that is full. */
static bool may_start(const cuzk_engine *engine, const cuzk_key_copy *copy) {
    const cuzk_key_entry *entry = copy->entry;
    if (!cuzk_copy_is_in_place(engine, copy) || !cuzk_device_takes_calls(engine, copy->device) ||
        cuzk_key_is_filled(copy->key))
        return false;
    if (!engine->settings.dev_keys) return cuzk_image_is_in_place(engine, entry);
    if (needs_making(engine, copy))
        return cuzk_image_is_in_place(engine, entry) && entry->making_bytes <= cuzk_budget_available(&engine->budget) &&
               cuzk_vram_allows(engine, copy->device, 0, engine->keys->layout.making_vram_bytes[copy->device]);
    const cuzk_list_bytes in_ram = cuzk_image_held(entry->image);
    return cuzk_list_total(&in_ram) == cuzk_list_total(&entry->present.ram);
}

/* What has been made is lost if the making stops, so only the key's end stops it. */
static bool must_stop(const cuzk_engine *engine, const cuzk_key_copy *copy) {
    const cuzk_key_entry *entry = copy->entry;
    if (engine->settings.dev_keys) return cuzk_image_is_unwanted(engine, entry);
    return !cuzk_copy_is_in_place(engine, copy) || !cuzk_image_is_in_place(engine, entry) ||
           !has_the_disk(engine, entry);
}

void cuzk_filling_advance(cuzk_engine *engine, cuzk_key_entry *entry) {
    if (entry->image_state != CUZK_PART_READY) return;
    for (cuzk_key_copy *copy = entry->copies; copy < entry->copies + engine->device_count; copy++) {
        if (copy->filling && must_stop(engine, copy)) copy->stop_filling = true;
        if (entry->hung || is_filling(engine, entry) || !may_start(engine, copy) || must_stop(engine, copy)) continue;
        if (needs_making(engine, copy))
            cuzk_budget_adjust(&engine->budget, CUZK_USE_WORKSPACE, &entry->making_charge, entry->making_bytes);
        copy->filling = true;
        copy->stop_filling = false;
        cuzk_task_post(&engine->tasks, &copy->task, fill_task, copy);
    }
}

cuzk_status cuzk_keys_watch_file(cuzk_engine *engine, unsigned circuit, const cuzk_traffic *traffic, double *heard_at) {
    cuzk_key_entry *entry = &engine->keys->entries[circuit];
    if (!traffic->awaited_file) *heard_at = cuzk_engine_now(engine);
    if (!entry->readers && !entry->hung) entry->progress = *heard_at;
    if (!traffic->awaited_file || cuzk_silence_since(engine, *heard_at) <= engine->settings.stall_seconds)
        return CUZK_OK;
    entry->hung = true;
    cuzk_check_keep_up(engine, entry);
    cuzk_note_change(engine);
    return CUZK_FAIL(CUZK_ERR_TIMEOUT, "%s does not answer", traffic->awaited_file);
}
