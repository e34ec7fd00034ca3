/* A key's copy on one device: its rows, and its prefixes in VRAM. */
#include "base/log.h"
#include "base/units.h"
#include "engine/keys/private.h"

#include <string.h>

static const double BAR_SECONDS = 60;

/* A pass that reads less than this share of the key from its file is over too soon to be worth hiding. */
enum { FILE_SHARE_THAT_COUNTS = 8 };

static uint64_t vram_for(const cuzk_key_copy *copy, const cuzk_list_bytes *prefixes) {
    return copy->entry->size.needs.key_vram_bytes + cuzk_list_total(prefixes);
}

static bool streams_from_file(const cuzk_key_copy *copy) {
    const cuzk_list_bytes in_vram = cuzk_key_held(copy->key), in_ram = cuzk_image_held(copy->entry->image);
    const cuzk_list_bytes *lists = &copy->entry->size.needs.lists;
    uint64_t from_file = 0;
    for (cuzk_list list = 0; list < CUZK_LISTS; list++)
        if (list != CUZK_LIST_H) from_file += cuzk_less(lists->of[list], in_vram.of[list] + in_ram.of[list]);
    return from_file > cuzk_list_total(lists) / FILE_SHARE_THAT_COUNTS;
}

void cuzk_copy_observe(cuzk_key_copy *copy) {
    copy->is_whole = copy->key && cuzk_key_is_whole(copy->key);
    copy->streams_from_file = copy->key && streams_from_file(copy);
}

bool cuzk_copy_is_usable(const cuzk_engine *engine, const cuzk_key_copy *copy) {
    if (!copy->key || !copy->entry->vk || copy->stale || copy->entry->stale) return false;
    return !engine->settings.dev_keys || copy->is_whole;
}

bool cuzk_copy_is_in_place(const cuzk_engine *engine, const cuzk_key_copy *copy) {
    const cuzk_key_place *target = cuzk_target_of(engine, copy->entry);
    return copy->state == CUZK_PART_READY && !copy->stale && cuzk_mask_has(target->devices, copy->device) &&
           memcmp(&target->vram[copy->device], &copy->entry->present.vram[copy->device], sizeof(cuzk_list_bytes)) == 0;
}

void cuzk_copy_announce(cuzk_engine *engine, cuzk_key_copy *copy) {
    cuzk_key_entry *entry = copy->entry;
    const cuzk_interval time = {copy->began, cuzk_engine_now(engine)};
    cuzk_trace_span span = {
        .kind = entry->id.kind, .stage = CUZK_STAGE_KEY, .partition = -1, .device = (int)copy->device, .time = time};
    snprintf(span.job_id, sizeof span.job_id, "%s", entry->name);
    cuzk_history_add_span(&engine->history, &span);
    engine->history.key_loads++;
    copy->announced = true;

    const uint64_t in_vram = cuzk_list_total(&entry->present.vram[copy->device]),
                   in_ram = cuzk_list_total(&entry->present.ram);
    const uint64_t on_disk = cuzk_less(cuzk_list_total(&entry->size.needs.lists), in_vram + in_ram);
    const bool published = cuzk_key_is_published(&engine->settings, entry->id, entry->vk);
    cuzk_log(published ? CUZK_LOG_INFO : CUZK_LOG_WARN, NULL,
             "%s the %s%s key for %s on device %u in %.1f s: %s in VRAM, %s in RAM, %s on disk",
             engine->settings.dev_keys ? "made" : "opened", entry->form.derived ? "derived " : "",
             published ? "published" : "DEVELOPMENT", entry->name, copy->device, time.end - time.start,
             cuzk_format_size(in_vram).text, cuzk_format_size(in_ram).text, cuzk_format_size(on_disk).text);
    cuzk_note_change(engine);
}

void cuzk_copy_fail(cuzk_engine *engine, cuzk_key_copy *copy, cuzk_status status) {
    cuzk_key_entry *entry = copy->entry;
    const cuzk_mask others =
        cuzk_entry_allowed_devices(engine, entry) & cuzk_usable_devices(engine) & ~CUZK_MASK(copy->device);
    copy->barred_until = cuzk_engine_now(engine) + BAR_SECONDS;
    cuzk_note_change(engine);
    if (!others) {
        cuzk_entry_fail(engine, entry, status);
        return;
    }
    cuzk_log(CUZK_LOG_WARN, NULL, "%s", cuzk_error_message());
    engine->keys->client->load_failed(engine, entry->index, CUZK_MASK(copy->device), status);
}

void cuzk_copy_fail_unlocking(cuzk_engine *engine, cuzk_key_copy *copy, cuzk_status status) {
    copy->stale = copy->key != NULL;
    if (status == CUZK_ERR_MEMORY && engine->keys->machine.backend != CUZK_BACKEND_CPU) {
        cuzk_planning_ran_out_unlocking(engine, copy->device);
        return;
    }
    cuzk_error_prefix("loading the key for %s on device %u", copy->entry->name, copy->device);
    cuzk_device_failed(&engine->devices[copy->device], status);
    cuzk_copy_fail(engine, copy, status);
}

static void forget(cuzk_engine *engine, cuzk_key_copy *copy) {
    copy->entry->present.vram[copy->device] = (cuzk_list_bytes){0};
    copy->vram_bytes = 0;
    copy->stale = copy->announced = false;
    cuzk_part_set_state(engine, &copy->state, CUZK_PART_ABSENT);
}

static void make_task(cuzk_engine *engine, void *subject) {
    cuzk_key_copy *copy = subject;
    cuzk_engine_device *device = &engine->devices[copy->device];
    cuzk_device_key *key = NULL;
    cuzk_device_call call;
    cuzk_device_enter(device, &call);
    const cuzk_status status =
        device->backend->ops->key_new(device->backend, &key, copy->entry->image, copy->entry->lane);
    cuzk_device_leave(device, &call);
    if (status != CUZK_OK) {
        cuzk_copy_fail_unlocking(engine, copy, status);
        forget(engine, copy);
        return;
    }
    copy->key = key;
    copy->generation = ++engine->keys->generation;
    cuzk_part_set_state(engine, &copy->state, CUZK_PART_READY);
}

static void resize_task(cuzk_engine *engine, void *subject) {
    cuzk_key_copy *copy = subject;
    cuzk_engine_device *device = &engine->devices[copy->device];
    engine->history.key_moves += copy->announced;
    cuzk_device_call call;
    cuzk_device_enter(device, &call);
    const cuzk_status status = cuzk_key_resize(copy->key, &copy->asked);
    cuzk_device_leave(device, &call);
    if (status == CUZK_OK) {
        copy->entry->present.vram[copy->device] = copy->asked;
        copy->vram_bytes = vram_for(copy, &copy->asked);
        cuzk_device_poll_unlocking(device);
    } else {
        cuzk_copy_fail_unlocking(engine, copy, status);
    }
    cuzk_part_set_state(engine, &copy->state, CUZK_PART_READY);
}

static void drop_task(cuzk_engine *engine, void *subject) {
    cuzk_key_copy *copy = subject;
    cuzk_engine_device *device = &engine->devices[copy->device];
    cuzk_device_key *key = copy->key;
    copy->key = NULL;
    copy->announced = false;
    cuzk_device_call call;
    cuzk_device_enter(device, &call);
    device->backend->ops->key_free(key);
    cuzk_device_leave(device, &call);
    cuzk_device_poll_unlocking(device);
    forget(engine, copy);
}

static void start(cuzk_engine *engine, cuzk_key_copy *copy, cuzk_part_state state, cuzk_task_body body) {
    cuzk_part_set_state(engine, &copy->state, state);
    cuzk_task_post(&engine->tasks, &copy->task, body, copy);
}

static void grow_or_shrink(cuzk_engine *engine, cuzk_key_copy *copy, const cuzk_list_bytes *prefixes) {
    const bool is_new = copy->state == CUZK_PART_ABSENT;
    copy->asked = is_new ? (cuzk_list_bytes){0} : *prefixes;
    const uint64_t bytes = vram_for(copy, &copy->asked);
    if (!cuzk_vram_allows(engine, copy->device, copy->vram_bytes, bytes)) return;
    copy->vram_bytes = cuzk_max(copy->vram_bytes, bytes);
    if (is_new)
        copy->began = copy->entry->wanted_since < 0 || copy->entry->demand.admitted ? cuzk_engine_now(engine)
                                                                                    : copy->entry->wanted_since;
    start(engine, copy, is_new ? CUZK_PART_COMING : CUZK_PART_MOVING, is_new ? make_task : resize_task);
}

/* With no file, points can leave VRAM only for RAM that is waiting for them. */
static bool ram_can_take_over(const cuzk_engine *engine, const cuzk_key_entry *entry) {
    for (cuzk_list list = 0; engine->settings.dev_keys && list < CUZK_LISTS; list++)
        if (entry->present.ram.of[list] < cuzk_target_of(engine, entry)->ram.of[list]) return false;
    return true;
}

void cuzk_copy_advance(cuzk_engine *engine, cuzk_key_copy *copy) {
    const cuzk_key_entry *entry = copy->entry;
    const cuzk_key_place *target = cuzk_target_of(engine, entry);
    if (entry->image_state != CUZK_PART_READY || !cuzk_device_takes_calls(engine, copy->device)) return;
    if (cuzk_copy_is_in_place(engine, copy) && cuzk_image_is_in_place(engine, entry) && !copy->announced &&
        !copy->filling && cuzk_copy_is_usable(engine, copy))
        cuzk_copy_announce(engine, copy);

    const bool unwanted = copy->stale || cuzk_image_is_unwanted(engine, entry);
    const bool seated = cuzk_mask_has(target->devices, copy->device) && !unwanted;
    if (copy->state == CUZK_PART_ABSENT && seated) grow_or_shrink(engine, copy, NULL);
    if (copy->state != CUZK_PART_READY || copy->running || copy->filling) return;
    if (!unwanted && !ram_can_take_over(engine, entry)) return;

    /* The last copy of a key with no file empties itself into RAM before it goes. */
    const bool must_empty = !unwanted && engine->settings.dev_keys && !target->devices &&
                            cuzk_list_total(&entry->present.vram[copy->device]);
    if (!seated && !must_empty)
        start(engine, copy, CUZK_PART_GOING, drop_task);
    else if (!cuzk_copy_is_in_place(engine, copy))
        grow_or_shrink(engine, copy, &target->vram[copy->device]);
}
