/* The errand that gives one device one key. */
#include "base/log.h"
#include "base/units.h"
#include "engine/core.h"
#include "engine/key_source.h"

static const double RETRY_SECONDS = 60, REPORT_SECONDS = 10;

typedef struct {
    cuzk_engine *engine;
    cuzk_slot *slot;
    double last_report;
} loader;

static cuzk_status checkpoint(void *context) {
    const loader *load = context;
    cuzk_engine *engine = load->engine;
    cuzk_lock(engine);
    cuzk_lanes_yield(&engine->stations[load->slot->device]);
    load->slot->entry->progress = cuzk_engine_now(engine);
    cuzk_unlock(engine);
    return engine->abandon_loads ? CUZK_FAIL(CUZK_ERR_CANCELLED, "cancelled") : CUZK_OK;
}

static void report(void *context, uint64_t done_bytes, uint64_t total_bytes) {
    loader *load = context;
    const double now = cuzk_engine_now(load->engine);
    cuzk_lock(load->engine);
    load->slot->entry->progress = now;
    cuzk_unlock(load->engine);
    if (now - load->last_report < REPORT_SECONDS) return;
    load->last_report = now;
    cuzk_log(CUZK_LOG_INFO, NULL, "loading the key for %s: %s of %s", load->slot->entry->name,
             cuzk_format_size(done_bytes).text, cuzk_format_size(total_bytes).text);
}

static cuzk_status fill(cuzk_engine *engine, cuzk_slot *slot) {
    cuzk_entry *entry = slot->entry;
    loader load = {.engine = engine, .slot = slot, .last_report = cuzk_engine_now(engine)};
    const cuzk_run run = {.workers = cuzk_keys_workers(engine, entry), .checkpoint = checkpoint, .context = &load};
    const cuzk_vk *vk = entry->vk;
    cuzk_vk *made = NULL;
    cuzk_unlock(engine);
    const cuzk_status status =
        cuzk_key_fill(&engine->settings, &run, slot->key, &made, entry->id, vk, (cuzk_progress){report, &load});
    cuzk_lock(engine);
    if (entry->vk)
        cuzk_vk_free(made);
    else
        entry->vk = made;
    return status;
}

static bool anyone_is_starved(const cuzk_engine *engine, const cuzk_entry *except) {
    for (const cuzk_job *job = engine->queue; job; job = job->next)
        if (job->obstacle == CUZK_OBSTACLE_MEMORY && job->circuit != except->index) return true;
    return false;
}

/* Pinning stalls a GPU, so the witness memory that a steady queue will use is pinned along with the key. */
static void stock_slabs(cuzk_engine *engine, cuzk_entry *entry) {
    const cuzk_mask holders = cuzk_keys_in_state(engine, entry, CUZK_SLOT_LOADING, CUZK_SLOT_MOVING);
    const unsigned wanted =
        cuzk_policy_window(&engine->settings, entry->id.kind, cuzk_circuit_describe(entry->id)->partitions,
                           (unsigned)__builtin_popcount(holders));
    const cuzk_workers workers = cuzk_keys_workers(engine, entry);
    while (entry->slab_count < wanted && entry->slab_bytes <= cuzk_budget_available(&engine->budget) &&
           (entry->slab_count == 0 || !anyone_is_starved(engine, entry))) {
        cuzk_slab *slab = NULL;
        cuzk_slab_reserve(engine, entry);
        if (cuzk_slab_allocate(engine, &workers, &slab, entry) != CUZK_OK) return;
        cuzk_slab_return(entry, slab);
    }
}

static void announce(cuzk_engine *engine, const cuzk_slot *slot, cuzk_interval time) {
    const cuzk_entry *entry = slot->entry;
    cuzk_trace_span span = {
        .kind = entry->id.kind, .stage = CUZK_STAGE_KEY, .partition = -1, .device = (int)slot->device, .time = time};
    snprintf(span.job_id, sizeof span.job_id, "%s", entry->name);
    cuzk_history_add_span(&engine->history, &span);
    engine->history.key_loads++;
    const bool published = cuzk_key_is_published(&engine->settings, entry->id, entry->vk);
    cuzk_log(published ? CUZK_LOG_INFO : CUZK_LOG_WARN, NULL,
             "%s the %s key for %s on device %u in %.1f s: %s of VRAM, %s of RAM",
             engine->settings.dev_keys ? "made" : "loaded", published ? "published" : "DEVELOPMENT", entry->name,
             slot->device, time.end - time.start, cuzk_format_size(slot->vram_bytes).text,
             cuzk_format_size(slot->host_bytes).text);
}

/* Jobs fail only when the key itself is bad or no other device can try. */
static void take_failure(cuzk_engine *engine, cuzk_slot *slot, cuzk_status status) {
    cuzk_entry *entry = slot->entry;
    cuzk_station *station = &engine->stations[slot->device];
    if (status != CUZK_ERR_KEY) cuzk_error_prefix("loading the key for %s on device %u", entry->name, slot->device);
    if (status != CUZK_ERR_CANCELLED && slot->mode == CUZK_LOAD_SPARE)
        cuzk_log(CUZK_LOG_WARN, NULL, "%s", cuzk_error_message());
    slot->retry_after = cuzk_engine_now(engine) + RETRY_SECONDS;
    entry->starved = false;
    cuzk_device_failed(station, status);
    cuzk_key_calls_note_failure(engine, entry, cuzk_mask_of(slot->device), status);
    for (cuzk_job *job = engine->queue; job; job = job->next)
        if (job->warm_up_for && job->warm_up_for->entry == entry && job->devices == cuzk_mask_of(slot->device))
            cuzk_job_end(job, status);

    const cuzk_mask others = cuzk_usable_devices(engine) & ~cuzk_mask_of(slot->device);
    const cuzk_mask hopes = status == CUZK_ERR_KEY
                                ? cuzk_keys_in_state(engine, entry, CUZK_SLOT_READY, CUZK_SLOT_MOVING)
                                : cuzk_keys_capable(engine, entry);
    if (!(others & hopes) && (slot->mode == CUZK_LOAD_REQUIRED || status == CUZK_ERR_KEY))
        cuzk_keys_fail_jobs(engine, entry, status);
}

static void load(cuzk_engine *engine, void *subject) {
    cuzk_slot *slot = subject;
    cuzk_entry *entry = slot->entry;
    const double start = cuzk_engine_now(engine);
    uint64_t scratch_bytes = 0;
    cuzk_status status = cuzk_placement_allocate(engine, slot, &scratch_bytes);
    if (status == CUZK_ERR_BUSY) {
        slot->state = CUZK_SLOT_EMPTY;
        entry->starved = true;
        return;
    }
    if (status == CUZK_OK) status = fill(engine, slot);
    cuzk_budget_refund(&engine->budget, CUZK_USE_WORKSPACE, scratch_bytes);
    if (status != CUZK_OK) {
        take_failure(engine, slot, status);
        slot->state = CUZK_SLOT_DROPPING;
        cuzk_slot_drop(engine, slot);
        return;
    }
    stock_slabs(engine, entry);
    cuzk_device_poll(&engine->stations[slot->device]);
    announce(engine, slot, (cuzk_interval){start, cuzk_engine_now(engine)});
    slot->state = CUZK_SLOT_READY;
    slot->generation = engine->history.key_loads;
    slot->retry_after = slot->next_review = 0;
    entry->last_used = cuzk_engine_now(engine);
    engine->epoch++;
}

void cuzk_loading_start(cuzk_engine *engine, cuzk_slot *slot, cuzk_load_mode mode) {
    slot->state = CUZK_SLOT_PLANNING;
    slot->mode = mode;
    slot->entry->progress = cuzk_engine_now(engine);
    cuzk_crew_post(&engine->crew, &slot->errand, load, slot);
}
