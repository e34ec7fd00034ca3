/* The task that gives one device one key. */
#include "base/log.h"
#include "base/units.h"
#include "engine/keys/private.h"
#include "engine/keys/source.h"

static const double RETRY_SECONDS = 60, REPORT_SECONDS = 10;

typedef struct {
    cuzk_engine *engine;
    cuzk_key_copy *copy;
    double last_report;
} loader;

static cuzk_status checkpoint_unlocked(void *context) {
    const loader *load = context;
    cuzk_engine *engine = load->engine;
    cuzk_lock(engine);
    cuzk_device_yield_unlocking(&engine->devices[load->copy->device]);
    load->copy->entry->progress = cuzk_engine_now(engine);
    cuzk_unlock(engine);
    return engine->keys->abandon_loads ? CUZK_FAIL(CUZK_ERR_CANCELLED, "cancelled") : CUZK_OK;
}

static void report_unlocked(void *context, uint64_t done_bytes, uint64_t total_bytes) {
    loader *load = context;
    const double now = cuzk_engine_now(load->engine);
    cuzk_lock(load->engine);
    load->copy->entry->progress = now;
    cuzk_unlock(load->engine);
    if (now - load->last_report < REPORT_SECONDS) return;
    load->last_report = now;
    cuzk_log(CUZK_LOG_INFO, NULL, "loading the key for %s: %s of %s", load->copy->entry->name,
             cuzk_format_size(done_bytes).text, cuzk_format_size(total_bytes).text);
}

static cuzk_status fill_unlocking(cuzk_engine *engine, cuzk_key_copy *copy) {
    cuzk_key_entry *entry = copy->entry;
    loader load = {.engine = engine, .copy = copy, .last_report = cuzk_engine_now(engine)};
    const cuzk_run run = {
        .workers = cuzk_entry_workers(engine, entry), .checkpoint = checkpoint_unlocked, .context = &load};
    const cuzk_vk *vk = entry->vk;
    cuzk_vk *made = NULL;
    cuzk_entry_enter_files(engine, entry);
    const cuzk_status status = cuzk_key_fill(&engine->settings, &run, copy->key, &made, entry->id, vk,
                                             (cuzk_progress){report_unlocked, &load});
    cuzk_entry_leave_files(engine, entry);
    if (entry->vk)
        cuzk_vk_free(made);
    else
        entry->vk = made;
    return status;
}

static void announce(cuzk_engine *engine, const cuzk_key_copy *copy, cuzk_interval time) {
    const cuzk_key_entry *entry = copy->entry;
    cuzk_trace_span span = {
        .kind = entry->id.kind, .stage = CUZK_STAGE_KEY, .partition = -1, .device = (int)copy->device, .time = time};
    snprintf(span.job_id, sizeof span.job_id, "%s", entry->name);
    cuzk_history_add_span(&engine->history, &span);

    const bool published = cuzk_key_is_published(&engine->settings, entry->id, entry->vk);
    cuzk_log(published ? CUZK_LOG_INFO : CUZK_LOG_WARN, NULL,
             "%s the %s key for %s on device %u in %.1f s: %s of VRAM, %s of RAM",
             engine->settings.dev_keys ? "made" : "loaded", published ? "published" : "DEVELOPMENT", entry->name,
             copy->device, time.end - time.start, cuzk_format_size(copy->vram_bytes).text,
             cuzk_format_size(copy->host_bytes).text);
}

/* Jobs fail only when the key itself is bad or no other device can try. */
static void take_failure(cuzk_engine *engine, cuzk_key_copy *copy, cuzk_status status) {
    cuzk_key_entry *entry = copy->entry;
    cuzk_engine_device *device = &engine->devices[copy->device];
    if (status != CUZK_ERR_KEY) cuzk_error_prefix("loading the key for %s on device %u", entry->name, copy->device);
    if (status != CUZK_ERR_CANCELLED && copy->mode == CUZK_LOAD_SPARE)
        cuzk_log(CUZK_LOG_WARN, NULL, "%s", cuzk_error_message());
    copy->retry_after = cuzk_engine_now(engine) + RETRY_SECONDS;
    entry->starved = false;
    cuzk_device_failed(device, status);
    engine->keys->client->load_failed(engine, entry->index, CUZK_MASK(copy->device), status);

    const cuzk_mask others = cuzk_usable_devices(engine) & ~CUZK_MASK(copy->device);
    const cuzk_mask hopes =
        status == CUZK_ERR_KEY ? cuzk_keys_holders(engine, entry->index) : cuzk_keys_capable(engine, entry->index);
    if (!(others & hopes) && (copy->mode == CUZK_LOAD_REQUIRED || status == CUZK_ERR_KEY))
        engine->keys->client->unavailable(engine, entry->index, status);
}

static void load_task(cuzk_engine *engine, void *subject) {
    cuzk_key_copy *copy = subject;
    cuzk_key_entry *entry = copy->entry;
    const double start = cuzk_engine_now(engine);
    cuzk_status status = cuzk_placement_allocate_unlocking(engine, copy);
    if (status == CUZK_ERR_BUSY) {
        entry->starved = true;
        cuzk_copy_set_state(engine, copy, CUZK_COPY_EMPTY);
        return;
    }
    if (status == CUZK_OK) status = fill_unlocking(engine, copy);
    cuzk_budget_adjust(&engine->budget, CUZK_USE_WORKSPACE, &copy->scratch_bytes, 0);
    cuzk_check_take_load(engine, entry, status, start);
    if (status != CUZK_OK) {
        take_failure(engine, copy, status);
        cuzk_copy_drop_unlocking(engine, copy);
        return;
    }
    cuzk_blocks_stock_unlocking(engine, entry);
    cuzk_device_poll_unlocking(&engine->devices[copy->device]);
    announce(engine, copy, (cuzk_interval){start, cuzk_engine_now(engine)});
    engine->history.key_loads++;
    copy->retry_after = copy->next_review = 0;
    entry->last_used = cuzk_engine_now(engine);
    cuzk_copy_set_state(engine, copy, CUZK_COPY_READY);
}

void cuzk_loading_start(cuzk_engine *engine, cuzk_key_copy *copy, cuzk_load_mode mode) {
    cuzk_copy_set_state(engine, copy, CUZK_COPY_PLANNING);
    copy->mode = mode;
    if (!copy->entry->readers) copy->entry->progress = cuzk_engine_now(engine);
    cuzk_task_post(&engine->tasks, &copy->task, load_task, copy);
}
