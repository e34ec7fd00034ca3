/* A key's image: its opening, its ranges in RAM, and its end. */
#include "base/log.h"
#include "base/units.h"
#include "engine/keys/private.h"

static const double REPORT_SECONDS = 10, RAM_BAR_SECONDS = 600;

typedef struct {
    cuzk_engine *engine;
    cuzk_key_entry *entry;
    double last_report;
} hashing;

static void report_hashing_unlocked(void *context, uint64_t done_bytes, uint64_t total_bytes) {
    hashing *work = context;
    const double now = cuzk_engine_now(work->engine);
    cuzk_lock(work->engine);
    work->entry->progress = now;
    cuzk_unlock(work->engine);
    if (now - work->last_report < REPORT_SECONDS) return;
    work->last_report = now;
    cuzk_log(CUZK_LOG_INFO, NULL, "checking the digest of the key for %s: %s of %s", work->entry->name,
             cuzk_format_size(done_bytes).text, cuzk_format_size(total_bytes).text);
}

static void charge(cuzk_engine *engine, cuzk_key_entry *entry, uint64_t list_bytes) {
    const uint64_t overhead = cuzk_key_overhead_bytes(&engine->keys->machine, &entry->size);
    cuzk_budget_adjust(&engine->budget, CUZK_USE_KEYS, &entry->ram_bytes, overhead + list_bytes);
}

static void forget(cuzk_engine *engine, cuzk_key_entry *entry) {
    cuzk_budget_adjust(&engine->budget, CUZK_USE_KEYS, &entry->ram_bytes, 0);
    entry->present = (cuzk_key_place){0};
    cuzk_form_forget(entry);
    entry->stale = entry->hung = false;
    cuzk_part_set_state(engine, &entry->image_state, CUZK_PART_ABSENT);
}

static void open_task(cuzk_engine *engine, void *subject) {
    cuzk_key_entry *entry = subject;
    hashing work = {engine, entry, cuzk_engine_now(engine)};
    const double began = work.last_report;
    cuzk_derived *derived = cuzk_form_choose_unlocking(engine, entry);
    charge(engine, entry, 0);
    const cuzk_key_opening opening = {.id = entry->id,
                                      .circuit = entry->form.derived ? entry->form.derived : entry->circuit,
                                      .derived = derived,
                                      .vk = entry->vk,
                                      .device = cuzk_pinning_device(engine)->backend,
                                      .progress = {report_hashing_unlocked, &work}};
    cuzk_workers alone = cuzk_entry_workers(engine, entry);
    alone.pool = NULL;
    cuzk_image *image = NULL;
    cuzk_entry_enter_files(engine, entry);
    const cuzk_status status = cuzk_key_open_image(&engine->settings, &alone, &image, &opening);
    cuzk_derived_close(derived);
    cuzk_entry_leave_files(engine, entry);
    if (status != CUZK_OK) {
        forget(engine, entry);
        cuzk_check_take_load(engine, entry, status, began);
        cuzk_entry_fail(engine, entry, status);
        return;
    }
    entry->image = image;
    entry->present.ram_from = entry->size.needs.lists;
    cuzk_part_set_state(engine, &entry->image_state, CUZK_PART_READY);
}

static void drop_task(cuzk_engine *engine, void *subject) {
    cuzk_key_entry *entry = subject;
    cuzk_image *image = entry->image;
    entry->image = NULL;
    cuzk_unlock(engine);
    cuzk_image_release(image);
    cuzk_lock(engine);
    forget(engine, entry);
}

/* A key that has a file can do without the RAM. What the image still holds is unknown, so it is opened again. */
static void take_failure(cuzk_engine *engine, cuzk_key_entry *entry, cuzk_engine_device *device, cuzk_status status) {
    cuzk_error_prefix("pinning %s for the key for %s", cuzk_format_size(cuzk_list_total(&entry->asked_ram)).text,
                      entry->name);
    cuzk_device_failed(device, status);
    entry->stale = true;
    if (engine->settings.dev_keys) {
        cuzk_entry_fail(engine, entry, status);
    } else if (status != CUZK_ERR_CANCELLED && status != CUZK_ERR_DEVICE_LOST) {
        cuzk_log(CUZK_LOG_WARN, NULL, "%s; it is read from its file for now", cuzk_error_message());
        entry->ram_barred_until = cuzk_engine_now(engine) + RAM_BAR_SECONDS;
    }
}

static void resize_task(cuzk_engine *engine, void *subject) {
    cuzk_key_entry *entry = subject;
    const cuzk_workers workers = cuzk_entry_workers(engine, entry);
    cuzk_engine_device *device = cuzk_pinning_device(engine);
    engine->history.key_moves += cuzk_list_total(&entry->present.ram) > 0;
    cuzk_device_call call;
    cuzk_device_enter(device, &call);
    const cuzk_status status =
        cuzk_image_resize(entry->image, device->backend, &workers, &entry->asked_from, &entry->asked_ram);
    cuzk_device_leave(device, &call);
    cuzk_part_set_state(engine, &entry->image_state, CUZK_PART_READY);
    if (status != CUZK_OK) {
        take_failure(engine, entry, device, status);
        return;
    }
    entry->present.ram_from = entry->asked_from;
    entry->present.ram = entry->asked_ram;
    charge(engine, entry, cuzk_list_total(&entry->asked_ram));
}

static bool has_ranges(const cuzk_key_place *place, const cuzk_list_bytes *from, const cuzk_list_bytes *bytes) {
    for (cuzk_list list = 0; list < CUZK_LISTS; list++) {
        if (place->ram.of[list] != bytes->of[list]) return false;
        if (bytes->of[list] && place->ram_from.of[list] != from->of[list]) return false;
    }
    return true;
}

/* With no file, RAM lets go of points only when every copy has them in its VRAM. */
static void keep_what_only_ram_has(const cuzk_engine *engine, cuzk_key_entry *entry) {
    for (unsigned i = 0; i < engine->device_count; i++) {
        if (!entry->copies[i].announced || !cuzk_mask_has(cuzk_target_of(engine, entry)->devices, i)) continue;
        const cuzk_list_bytes held = cuzk_key_held(entry->copies[i].key);
        for (cuzk_list list = 0; list < CUZK_LISTS; list++) {
            uint64_t *from = &entry->asked_from.of[list];
            *from = cuzk_min(*from, cuzk_max(held.of[list], entry->present.ram_from.of[list]));
            entry->asked_ram.of[list] = entry->size.needs.lists.of[list] - *from;
        }
    }
}

static bool copies_are(const cuzk_engine *engine, const cuzk_key_entry *entry, cuzk_mask states) {
    for (const cuzk_key_copy *copy = entry->copies; copy < entry->copies + engine->device_count; copy++)
        if (!cuzk_mask_has(states, copy->state) || copy->running || copy->filling) return false;
    return true;
}

static void start(cuzk_engine *engine, cuzk_key_entry *entry, cuzk_part_state state, cuzk_task_body body) {
    cuzk_part_set_state(engine, &entry->image_state, state);
    cuzk_task_post(&engine->tasks, &entry->task, body, entry);
}

static void open_if_it_has_room(cuzk_engine *engine, cuzk_key_entry *entry) {
    if (cuzk_key_overhead_bytes(&engine->keys->machine, &entry->size) > cuzk_budget_available(&engine->budget)) return;
    charge(engine, entry, 0);
    entry->generation = ++engine->keys->generation;
    start(engine, entry, CUZK_PART_COMING, open_task);
}

static void resize_if_it_has_room(cuzk_engine *engine, cuzk_key_entry *entry) {
    entry->asked_from = cuzk_target_of(engine, entry)->ram_from;
    entry->asked_ram = cuzk_target_of(engine, entry)->ram;
    if (engine->settings.dev_keys) keep_what_only_ram_has(engine, entry);
    if (has_ranges(&entry->present, &entry->asked_from, &entry->asked_ram)) return;
    const uint64_t before = cuzk_list_total(&entry->present.ram), after = cuzk_list_total(&entry->asked_ram);
    if (cuzk_less(after, before) > cuzk_budget_available(&engine->budget)) return;
    charge(engine, entry, cuzk_max(before, after));
    start(engine, entry, CUZK_PART_MOVING, resize_task);
}

void cuzk_image_advance(cuzk_engine *engine, cuzk_key_entry *entry) {
    const bool unwanted = cuzk_image_is_unwanted(engine, entry);
    if (entry->image_state == CUZK_PART_ABSENT && !unwanted) open_if_it_has_room(engine, entry);
    if (entry->image_state != CUZK_PART_READY) return;
    if (!unwanted) {
        if (copies_are(engine, entry, CUZK_MASK(CUZK_PART_ABSENT) | CUZK_MASK(CUZK_PART_READY)))
            resize_if_it_has_room(engine, entry);
        return;
    }
    /* Once a copy may have gone, it goes all the way. */
    if (!entry->stale && !entry->doomed && engine->life != CUZK_LIFE_STOPPED) {
        cuzk_log(CUZK_LOG_INFO, NULL, "evicting the key for %s, to make room", entry->name);
        engine->history.key_evictions++;
    }
    entry->stale = true;
    if (copies_are(engine, entry, CUZK_MASK(CUZK_PART_ABSENT))) start(engine, entry, CUZK_PART_GOING, drop_task);
}

bool cuzk_image_is_unwanted(const cuzk_engine *engine, const cuzk_key_entry *entry) {
    return entry->stale || entry->doomed || !cuzk_target_of(engine, entry)->fits;
}

bool cuzk_image_is_in_place(const cuzk_engine *engine, const cuzk_key_entry *entry) {
    const cuzk_key_place *target = cuzk_target_of(engine, entry);
    return entry->image_state == CUZK_PART_READY && !cuzk_image_is_unwanted(engine, entry) &&
           has_ranges(&entry->present, &target->ram_from, &target->ram);
}

bool cuzk_image_is_all_in_ram(const cuzk_key_entry *entry) {
    if (!entry->image || entry->stale) return false;
    const cuzk_list_bytes held = cuzk_image_held(entry->image);
    return cuzk_list_total(&held) == cuzk_list_total(&entry->size.needs.lists);
}
