/* Tells the layout function what the machine has and what the jobs want. */
#include "engine/keys/private.h"
#include "engine/policy/window.h"

/* How long a WindowPoSt's key stays in a hurry after its last job, since a deadline's partitions come one by one. */
static const double HURRY_SECONDS = 5;
static const double HOLD_DOWN_SECONDS = 10;

void cuzk_planning_start(cuzk_engine *engine) {
    engine->keys->machine =
        (cuzk_machine){.backend = engine->devices[0].backend->backend, .device_count = engine->device_count};
}

static bool holds_a_large_key(const cuzk_engine *engine, unsigned device) {
    return engine->keys->workspaces[device][CUZK_LANE_MAIN].bytes > 0;
}

/* Other programs' use of a card wavers, and a small change is not worth moving a key for. */
static void measure_machine(cuzk_engine *engine) {
    struct cuzk_keys *keys = engine->keys;
    keys->machine.ram_bytes = cuzk_budget_capacity(&engine->budget);
    keys->machine.lendable_bytes = cuzk_budget_lendable(&engine->budget);
    for (unsigned i = 0; i < engine->device_count; i++) {
        uint64_t *counted = &keys->machine.vram_bytes[i], measured = engine->devices[i].vram_for_us;
        if (cuzk_engine_now(engine) < keys->held_down_until[i]) measured = cuzk_min(measured, *counted);
        const uint64_t change = cuzk_max(measured, *counted) - cuzk_min(measured, *counted);
        if (change > CUZK_VRAM_SLACK_BYTES / 2 || !holds_a_large_key(engine, i)) *counted = measured;
    }
}

/* If the card claims to have the room, it is fragmented, and only asking for less will help. */
void cuzk_planning_ran_out_unlocking(cuzk_engine *engine, unsigned device) {
    uint64_t *counted = &engine->keys->machine.vram_bytes[device];
    const uint64_t before = *counted;
    cuzk_device_poll_unlocking(&engine->devices[device]);
    const uint64_t measured = engine->devices[device].vram_for_us;
    *counted = cuzk_min(*counted, measured < before ? measured : cuzk_less(before, CUZK_VRAM_SLACK_BYTES));
    if (measured >= before) engine->keys->held_down_until[device] = cuzk_engine_now(engine) + HOLD_DOWN_SECONDS;
    cuzk_note_change(engine);
}

cuzk_mask cuzk_entry_allowed_devices(const cuzk_engine *engine, const cuzk_key_entry *entry) {
    cuzk_mask working = 0, barred = 0;
    for (unsigned i = 0; i < engine->device_count; i++) {
        if (!cuzk_device_is_replaced(&engine->devices[i])) working |= CUZK_MASK(i);
        if (cuzk_engine_now(engine) < entry->copies[i].barred_until) barred |= CUZK_MASK(i);
    }
    return cuzk_usable_devices(engine) & ~barred ? working & ~barred : working;
}

/* An image that is being opened cannot be taken back, so it keeps its place. */
static cuzk_key_use use_of(const cuzk_engine *engine, const cuzk_key_entry *entry) {
    if (entry->lane == CUZK_LANE_URGENT && entry->image_state != CUZK_PART_ABSENT) return CUZK_KEY_RESIDENT;
    if (entry->demand.admitted || entry->image_state == CUZK_PART_COMING) return CUZK_KEY_AT_WORK;
    if (cuzk_entry_is_wanted(entry)) return CUZK_KEY_AWAITED;
    const bool recent = cuzk_engine_now(engine) - entry->last_used < engine->settings.eviction_min_idle_seconds;
    return recent ? CUZK_KEY_RECENT : CUZK_KEY_IDLE;
}

/* Keys that jobs want go in the order of the queue, and others by how lately they were used. */
static uint64_t rank_of(const cuzk_key_entry *entry, cuzk_key_use use) {
    if (use == CUZK_KEY_RESIDENT) return entry->generation;
    if (use > CUZK_KEY_AWAITED) return CUZK_RANK_NONE - (uint64_t)(entry->last_used * 1e6);
    return entry->hung || entry->image_state == CUZK_PART_COMING ? CUZK_RANK_NONE : entry->demand.first_rank;
}

/* Pinning stalls a GPU, so blocks that a steady queue will use come with the key, and stay until it is long idle. */
static void wish_for_blocks(const cuzk_engine *engine, const cuzk_key_entry *entry, cuzk_key_wish *wish) {
    const unsigned devices = cuzk_mask_count(cuzk_usable_devices(engine));
    const unsigned window =
        cuzk_policy_window(&engine->settings, entry->id.kind, cuzk_circuit_describe(entry->id)->partitions, devices);
    const unsigned in_use = cuzk_blocks_count(entry, true), present = cuzk_blocks_count(entry, false);
    const unsigned at_first = entry->id.kind == CUZK_KIND_WINDOW_POST ? 1 : window;
    const uint64_t steady = cuzk_min(window, cuzk_max(cuzk_max(present, at_first), entry->demand.users));
    wish->least_blocks = (unsigned)cuzk_max(in_use, cuzk_entry_is_wanted(entry) || wish->use == CUZK_KEY_RESIDENT);
    wish->wanted_blocks =
        wish->use == CUZK_KEY_IDLE ? 1 : (unsigned)cuzk_max(steady, in_use + entry->demand.lacks_a_block);
}

static cuzk_mask unmade_devices(const cuzk_engine *engine, const cuzk_key_entry *entry) {
    if (!engine->settings.dev_keys || cuzk_image_is_all_in_ram(entry)) return 0;
    cuzk_mask devices = 0;
    for (unsigned i = 0; i < engine->device_count; i++)
        if (!entry->copies[i].announced) devices |= CUZK_MASK(i);
    return devices;
}

static cuzk_key_wish wish_of(const cuzk_engine *engine, const cuzk_key_entry *entry) {
    const double now = cuzk_engine_now(engine);
    const cuzk_key_use use = use_of(engine, entry);
    cuzk_key_wish wish = {
        .size = &entry->size,
        .use = use,
        .rank = rank_of(entry, use),
        .weight = entry->weight,
        .allowed_devices = cuzk_entry_allowed_devices(engine, entry),
        .present = &entry->present,
        .in_a_hurry =
            entry->id.kind == CUZK_KIND_WINDOW_POST && !entry->preloads && now - entry->last_used < HURRY_SECONDS,
        .takes_no_more_ram = now < entry->ram_barred_until,
        .from_seed = engine->settings.dev_keys,
        .unmade = unmade_devices(engine, entry),
        .making_bytes = entry->making_bytes,
    };
    wish_for_blocks(engine, entry, &wish);
    return wish;
}

static void take_demand(cuzk_engine *engine, cuzk_key_entry *entry) {
    const double now = cuzk_engine_now(engine);
    entry->demand = engine->keys->client->demand(engine, entry->index);
    if (entry->demand.users || entry->preloads) entry->last_used = now;
    if (!cuzk_entry_is_wanted(entry))
        entry->wanted_since = -1;
    else if (entry->wanted_since < 0)
        entry->wanted_since = now;
}

static bool has_a_wish(const cuzk_engine *engine, const cuzk_key_entry *entry) {
    if (engine->life == CUZK_LIFE_STOPPED || !entry->sized || entry->doomed) return false;
    return cuzk_entry_is_wanted(entry) ||
           (entry->image_state != CUZK_PART_ABSENT && entry->image_state != CUZK_PART_GOING && !entry->stale);
}

void cuzk_planning_advance(cuzk_engine *engine) {
    struct cuzk_keys *keys = engine->keys;
    measure_machine(engine);
    keys->wish_count = 0;
    for (cuzk_key_entry *entry = keys->entries; entry < keys->entries + CUZK_CIRCUITS; entry++) {
        take_demand(engine, entry);
        if (!has_a_wish(engine, entry)) continue;
        cuzk_key_wish *wish = &keys->wishes[keys->wish_count++];
        *wish = wish_of(engine, entry);
        entry->step_ram_bytes = cuzk_step_ram_bytes(&keys->machine, wish);
    }
    cuzk_lay_out(&keys->layout, &keys->machine, keys->wishes, keys->wish_count);
    engine->budget.lent_bytes = keys->layout.lent_bytes;
}

static cuzk_status check_on(const cuzk_engine *engine, const cuzk_machine *machine, const cuzk_key_entry *entry,
                            cuzk_mask devices) {
    cuzk_key_wish wishes[CUZK_CIRCUITS];
    unsigned count = 0;
    for (unsigned i = 0; i < engine->keys->wish_count; i++)
        if (engine->keys->wishes[i].size != &entry->size) wishes[count++] = engine->keys->wishes[i];
    wishes[count] = wish_of(engine, entry);

    wishes[count].allowed_devices = devices;
    return cuzk_layout_check(machine, wishes, count + 1, count);
}

cuzk_status cuzk_planning_check_size(cuzk_engine *engine, const cuzk_key_entry *entry) {
    cuzk_machine alone = engine->keys->machine;
    for (unsigned i = 0; i < engine->device_count; i++)
        alone.vram_bytes[i] = engine->devices[i].backend->vram_bytes;
    return check_on(engine, &alone, entry, CUZK_MASK_ALL);
}

/* Another program may just have freed VRAM, so no job fails on a figure that is older than it is. */
static bool figures_are_fresh(cuzk_engine *engine, const cuzk_key_entry *entry) {
    bool fresh = true;
    for (cuzk_engine_device *device = engine->devices; device < engine->devices + engine->device_count; device++) {
        if (device->measured_at >= entry->wanted_since || device->stalled || device->state == CUZK_DEVICE_LOST)
            continue;
        if (!device->calls) cuzk_device_poll_soon(device);
        fresh = false;
    }
    return fresh;
}

static bool jobs_are_waiting(const cuzk_engine *engine) {
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++)
        if (engine->keys->entries[i].demand.live) return true;
    return false;
}

static bool another_key_is_at_work(const cuzk_engine *engine) {
    for (const cuzk_key_entry *entry = engine->keys->entries; entry < engine->keys->entries + CUZK_CIRCUITS; entry++)
        if (entry->demand.admitted && (cuzk_target_of(engine, entry)->fits || !entry->demand.live)) return true;
    return false;
}

void cuzk_planning_judge(cuzk_engine *engine, cuzk_key_entry *entry) {
    if (!figures_are_fresh(engine, entry)) return;
    const cuzk_status alone =
        check_on(engine, &engine->keys->machine, entry, cuzk_entry_allowed_devices(engine, entry));
    if (alone != CUZK_OK) {
        cuzk_entry_fail(engine, entry, alone);
        return;
    }
    /* Jobs wait for earlier ones to end. A preload might wait for ever, and so would admitted jobs that each hold what
     * the others need. */
    cuzk_error_set("there is no room for the key for %s beside those that jobs are using", entry->name);
    if (entry->demand.admitted && !another_key_is_at_work(engine))
        cuzk_entry_fail(engine, entry, CUZK_ERR_MEMORY);
    else if (!entry->demand.live && jobs_are_waiting(engine))
        engine->keys->client->load_failed(engine, entry->index, CUZK_MASK_ALL, CUZK_ERR_MEMORY);
}
