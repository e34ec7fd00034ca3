/* Decides which circuits are compiled and which devices get their keys. */
#include "base/numbers.h"
#include "engine/core.h"
#include "engine/key_source.h"

enum { WITNESS_ALIGNMENT = 4096 };

cuzk_mask cuzk_keys_in_state(const cuzk_engine *engine, const cuzk_entry *entry, cuzk_slot_state first,
                             cuzk_slot_state last) {
    cuzk_mask devices = 0;
    for (unsigned i = 0; i < engine->station_count; i++) {
        const cuzk_slot *slot = &entry->slots[i];
        if (slot->state >= first && slot->state <= last && !slot->stale) devices |= cuzk_mask_of(i);
    }
    return devices;
}

static cuzk_mask occupied(const cuzk_engine *engine, const cuzk_entry *entry) {
    const cuzk_mask all = cuzk_mask_of(engine->station_count) - 1;
    return all & ~cuzk_keys_in_state(engine, entry, CUZK_SLOT_EMPTY, CUZK_SLOT_EMPTY);
}

cuzk_mask cuzk_keys_capable(const cuzk_engine *engine, const cuzk_entry *entry) {
    if (entry->state != CUZK_ENTRY_READY) return 0;
    const double now = cuzk_engine_now(engine);
    cuzk_mask devices = occupied(engine, entry);
    for (unsigned i = 0; i < engine->station_count; i++)
        if (now >= entry->slots[i].retry_after) devices |= cuzk_mask_of(i);
    return devices & cuzk_usable_devices(engine);
}

void cuzk_keys_fail_jobs(cuzk_engine *engine, const cuzk_entry *entry, cuzk_status status) {
    for (cuzk_job *job = engine->queue; job; job = job->next)
        if (job->phase >= CUZK_JOB_DECODED && job->circuit == entry->index) cuzk_job_end(job, status);
}

static bool loads_are_abandoned(void *engine) {
    return ((cuzk_engine *)engine)->abandon_loads;
}

/* A PoSt may come to wait for its key after the load has begun, so that key ranks as a PoSt from the start. */
cuzk_workers cuzk_keys_workers(cuzk_engine *engine, const cuzk_entry *entry) {
    const cuzk_kind kind = entry->id.kind;
    const uint64_t own = cuzk_is_sealing(kind) ? CUZK_RANK_PRELOAD : cuzk_rank_of(kind, CUZK_PRIORITY_HIGH, 0);
    return (cuzk_workers){.pool = engine->pool,
                          .rank = cuzk_min(own, cuzk_policy_demand(engine->queue, entry->index).first_rank),
                          .cancelled = loads_are_abandoned,
                          .context = engine};
}

/* The files are checked on both sides of compiling, which is slow, and before any key is given room. */
static void compile(cuzk_engine *engine, void *subject) {
    cuzk_entry *entry = subject;
    const cuzk_engine_settings *settings = &engine->settings;
    const cuzk_workers workers = cuzk_keys_workers(engine, entry);
    cuzk_circuit *circuit = NULL;
    cuzk_vk *vk = NULL;
    uint64_t file_bytes;
    cuzk_unlock(engine);
    cuzk_status status = cuzk_key_find(settings, &file_bytes, entry->id);
    const bool installed = status == CUZK_OK && !settings->dev_keys;
    if (status == CUZK_OK) status = cuzk_key_read_vk(settings, &workers, &vk, entry->id);
    if (status == CUZK_OK) status = engine->workload->compile(&circuit, entry->id);
    if (status == CUZK_OK) status = cuzk_key_match(settings, entry->id, circuit, vk);
    if (status != CUZK_OK) {
        cuzk_circuit_free(circuit);
        cuzk_vk_free(vk);
    }
    const uint64_t bytes = status == CUZK_OK ? cuzk_circuit_bytes(circuit) + cuzk_vk_file_bytes(circuit->inputs) : 0;
    cuzk_lock(engine);
    engine->epoch++;
    entry->installed = installed;
    entry->file_bytes = file_bytes;
    if (status != CUZK_OK) {
        entry->state = CUZK_ENTRY_EMPTY;
        cuzk_keys_fail_jobs(engine, entry, status);
        cuzk_key_calls_note_failure(engine, entry, ~(cuzk_mask)0, status);
        return;
    }
    entry->state = CUZK_ENTRY_READY;
    entry->circuit = circuit;
    entry->vk = vk;
    entry->slab_bytes =
        cuzk_circuit_describe(entry->id)->partitions * cuzk_round_up(cuzk_witness_bytes(circuit), WITNESS_ALIGNMENT);
    cuzk_budget_adjust(&engine->budget, CUZK_USE_CIRCUITS, &entry->circuit_bytes, bytes);
}

bool cuzk_keys_compile(cuzk_engine *engine, cuzk_entry *entry) {
    if (entry->state == CUZK_ENTRY_EMPTY) {
        entry->state = CUZK_ENTRY_COMPILING;
        entry->progress = cuzk_engine_now(engine);
        cuzk_crew_post(&engine->crew, &entry->errand, compile, entry);
    }
    return entry->state == CUZK_ENTRY_READY;
}

/* Idle before busy, then the one with the most VRAM free. */
static unsigned roomiest(const cuzk_engine *engine, cuzk_mask among) {
    unsigned best = 0;
    uint64_t best_score = 0;
    for (unsigned i = 0; i < engine->station_count; i++) {
        const cuzk_station *station = &engine->stations[i];
        const bool idle = !station->lanes[CUZK_LANE_MAIN].step.count && !station->lanes[CUZK_LANE_MAIN].placing;
        const uint64_t score = ((uint64_t)idle << 62) + station->vram_free + 1;
        if (!(among & cuzk_mask_of(i)) || score <= best_score) continue;
        best = i;
        best_score = score;
    }
    return best;
}

cuzk_obstacle cuzk_keys_provide(cuzk_engine *engine, cuzk_job *job) {
    cuzk_entry *entry = &engine->entries[job->circuit];
    const cuzk_mask usable = cuzk_usable_devices(engine) & job->devices;
    if (!usable) {
        cuzk_job_end(job, CUZK_FAIL(CUZK_ERR_DEVICE, "no device is left to prove it"));
        return CUZK_OBSTACLE_NONE;
    }
    if (!cuzk_keys_compile(engine, entry)) return CUZK_OBSTACLE_KEY;
    if (usable & cuzk_keys_in_state(engine, entry, CUZK_SLOT_READY, CUZK_SLOT_MOVING)) return CUZK_OBSTACLE_NONE;
    if (!(usable & occupied(engine, entry)) && (!entry->starved || engine->epoch != entry->starved_epoch)) {
        const cuzk_mask untried = usable & cuzk_keys_capable(engine, entry);
        cuzk_loading_start(engine, &entry->slots[roomiest(engine, untried ? untried : usable)], CUZK_LOAD_REQUIRED);
    }
    return entry->starved ? CUZK_OBSTACLE_MEMORY : CUZK_OBSTACLE_KEY;
}

static bool is_loading_a_key(const cuzk_engine *engine, unsigned device) {
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        const cuzk_slot_state state = engine->entries[i].slots[device].state;
        if (state == CUZK_SLOT_PLANNING || state == CUZK_SLOT_LOADING) return true;
    }
    return false;
}

/* Whether a partition has failed on every device that has its key. */
static bool retry_needs_another(const cuzk_engine *engine, const cuzk_entry *entry, cuzk_mask holders) {
    for (const cuzk_job *job = engine->queue; job; job = job->next) {
        if (job->ended || job->warm_up_for || job->circuit != entry->index) continue;
        for (unsigned i = 0; i < job->partition_count; i++)
            if (job->partitions[i].phase == CUZK_PHASE_BUILT && !(holders & ~job->partitions[i].failed_devices))
                return true;
    }
    return false;
}

/* Idle devices get a copy of a key that has more partitions waiting than devices. */
static void spread(cuzk_engine *engine, cuzk_entry *entry, const cuzk_demand *demand) {
    const cuzk_mask usable = cuzk_usable_devices(engine);
    if (!(usable & cuzk_keys_in_state(engine, entry, CUZK_SLOT_LOADING, CUZK_SLOT_MOVING))) return;
    const cuzk_mask candidates = cuzk_keys_capable(engine, entry) & ~occupied(engine, entry);
    for (unsigned i = 0; i < engine->station_count; i++) {
        if (!(candidates & cuzk_mask_of(i))) continue;
        const cuzk_mask holders = usable & occupied(engine, entry);
        const bool idle = !engine->stations[i].lanes[CUZK_LANE_MAIN].step.count && !is_loading_a_key(engine, i);
        if ((idle && demand->backlog > (unsigned)__builtin_popcount(holders)) ||
            retry_needs_another(engine, entry, holders))
            cuzk_loading_start(engine, &entry->slots[i], CUZK_LOAD_SPARE);
    }
}

static void tend(cuzk_engine *engine, cuzk_entry *entry) {
    const cuzk_demand demand = cuzk_policy_demand(engine->queue, entry->index);
    if (demand.users) entry->last_used = cuzk_engine_now(engine);
    if (!demand.users || cuzk_keys_in_state(engine, entry, CUZK_SLOT_LOADING, CUZK_SLOT_MOVING)) entry->starved = false;
    for (unsigned i = 0; i < engine->station_count; i++) {
        cuzk_slot *slot = &entry->slots[i];
        if (slot->state != CUZK_SLOT_READY) continue;
        if (slot->stale && !slot->running && !slot->guarded) {
            slot->state = CUZK_SLOT_DROPPING;
            cuzk_crew_post(&engine->crew, &slot->errand, cuzk_slot_drop, slot);
        } else if (!slot->stale && demand.admitted) {
            cuzk_placement_review(engine, slot);
        }
    }
    if (demand.backlog) spread(engine, entry, &demand);
    if (!demand.users && !entry->preloads && !occupied(engine, entry)) {
        entry->state = CUZK_ENTRY_DROPPING;
        cuzk_crew_post(&engine->crew, &entry->errand, cuzk_entry_drop, entry);
    }
}

void cuzk_advance_keys(cuzk_engine *engine) {
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++)
        if (engine->entries[i].state == CUZK_ENTRY_READY) tend(engine, &engine->entries[i]);
}
