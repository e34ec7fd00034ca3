#include "engine/policy/arrangement.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Bytes that a key has are worth so many times as much as others, since they need no reading. */
static const double HELD_FACTOR = 4, HELD_AT_WORK_FACTOR = 16;

/* The largest workspace is worth a little less than a list that is read once for a proof. */
static const double BEST_WORKSPACE_READS = 0.9;

/* Part of a list, or of a workspace, that asks for room. */
typedef struct {
    uint64_t *granted;
    uint64_t bytes, unit;
    bool comes_first;
    double worth;
    unsigned serial;
} bid;

typedef struct {
    bid at[2 * (CUZK_CIRCUITS * CUZK_LISTS + 1)];
    unsigned count;
} auction;

static const cuzk_key_place NOWHERE;

static cuzk_lane lane_of(const cuzk_key_wish *wish) {
    return cuzk_lane_of(wish->size->id.kind);
}

static cuzk_key_place *place_of(cuzk_layout *layout, const cuzk_key_wish *wish) {
    return &layout->keys[cuzk_circuit_index(wish->size->id)];
}

static const cuzk_key_place *present_of(const cuzk_key_wish *wish) {
    return wish->present ? wish->present : &NOWHERE;
}

static double held_factor(const cuzk_key_wish *wish) {
    return wish->use <= CUZK_KEY_AWAITED ? HELD_AT_WORK_FACTOR : HELD_FACTOR;
}

/* Takes as many whole units of `bytes` as there is room for. */
static uint64_t take(uint64_t *room, uint64_t bytes, uint64_t unit) {
    const uint64_t taken = bytes <= *room ? bytes : *room / unit * unit;
    *room -= taken;
    return taken;
}

/* Two bids: for the part that is held now, and for the rest. */
static void place_bids(auction *bids, bid whole, uint64_t held_bytes, double factor) {
    bid held = whole, rest = whole;
    held.bytes = cuzk_min(held_bytes, whole.bytes);
    held.worth *= factor;
    held.comes_first |= isinf(factor);
    held.serial = bids->count;
    rest.bytes -= held.bytes;
    rest.serial = bids->count + 1;
    bids->at[bids->count++] = held;
    bids->at[bids->count++] = rest;
}

static int best_first(const void *left, const void *right) {
    const bid *a = left, *b = right;
    if (a->comes_first != b->comes_first) return a->comes_first ? -1 : 1;
    if (a->worth != b->worth) return a->worth > b->worth ? -1 : 1;
    return a->serial < b->serial ? -1 : 1;
}

/* It ends with the first bid that is not met, so that crumbs do not wander from list to list. */
static void award(auction *bids, uint64_t *room) {
    qsort(bids->at, bids->count, sizeof(bid), best_first);
    for (const bid *next = bids->at; next < bids->at + bids->count; next++) {
        const uint64_t taken = take(room, next->bytes, next->unit);
        *next->granted += taken;
        if (taken < next->bytes) return;
    }
}

/* VRAM. */

/* What a key adds to a device that has this workspace. WinningPoSt never waits for a bus or a disk. */
static uint64_t least_vram(const cuzk_key_wish *wish, uint64_t workspace_bytes) {
    const cuzk_needs *needs = &wish->size->needs;
    const uint64_t lists = lane_of(wish) == CUZK_LANE_URGENT ? cuzk_list_total(&needs->lists) : 0;
    return needs->key_vram_bytes + lists +
           cuzk_less(needs->workspace_vram_bytes[CUZK_WORKSPACE_LEAST], workspace_bytes);
}

/* Puts on a device the rows of each key of a lane that has room there. `most_room[i]` rises to what key i would have if
 * the others of the main lane made way. */
static void seat(cuzk_layout *layout, const cuzk_key_set *set, unsigned device, cuzk_lane lane, uint64_t *room,
                 uint64_t most_room[CUZK_CIRCUITS]) {
    const uint64_t lane_room = *room;
    uint64_t *workspace = &layout->workspace_bytes[device][lane];
    for (unsigned i = 0; i < set->count; i++) {
        const cuzk_key_wish *wish = set->at[i];
        if (lane_of(wish) != lane || !cuzk_mask_has(wish->allowed_devices, device)) continue;
        most_room[i] = cuzk_max(most_room[i], lane == CUZK_LANE_MAIN ? lane_room : *room + *workspace);
        if (least_vram(wish, *workspace) > *room) continue;
        *room -= least_vram(wish, *workspace);
        *workspace = cuzk_max(*workspace, wish->size->needs.workspace_vram_bytes[CUZK_WORKSPACE_LEAST]);
        place_of(layout, wish)->devices |= CUZK_MASK(device);
        if (lane == CUZK_LANE_URGENT) place_of(layout, wish)->vram[device] = wish->size->needs.lists;
    }
}

static bool is_seated(cuzk_layout *layout, const cuzk_key_wish *wish, unsigned device, cuzk_lane lane) {
    return lane_of(wish) == lane && cuzk_mask_has(place_of(layout, wish)->devices, device);
}

static void widen_workspace(cuzk_layout *layout, const cuzk_key_set *set, unsigned device, cuzk_lane lane,
                            cuzk_workspace_size size, uint64_t *room) {
    uint64_t *workspace = &layout->workspace_bytes[device][lane];
    for (unsigned i = 0; i < set->count; i++)
        if (is_seated(layout, set->at[i], device, lane))
            *workspace +=
                take(room, cuzk_less(set->at[i]->size->needs.workspace_vram_bytes[size], *workspace), CUZK_MIB);
}

/* A list that every partition reads goes before any that a proof reads once. A key from a seed keeps what it has, since
 * two such keys could change places only through RAM that neither has. */
static void bid_for_vram(auction *bids, cuzk_layout *layout, const cuzk_key_wish *wish, unsigned device) {
    const cuzk_needs *needs = &wish->size->needs;
    for (cuzk_list list = 0; list < CUZK_LISTS; list++) {
        const bid whole = {.granted = &place_of(layout, wish)->vram[device].of[list],
                           .bytes = needs->lists.of[list],
                           .unit = cuzk_list_point_bytes(list),
                           .comes_first = needs->reads[list] > 1 && wish->use != CUZK_KEY_IDLE,
                           .worth = needs->reads[list] * wish->weight};
        place_bids(bids, whole, present_of(wish)->vram[device].of[list],
                   wish->from_seed ? INFINITY : held_factor(wish));
        if (wish->in_a_hurry && !wish->from_seed) bids->at[bids->count - 1].worth = 0;
    }
}

static void share_vram(cuzk_layout *layout, const cuzk_key_set *set, unsigned device, uint64_t *room) {
    uint64_t *workspace = &layout->workspace_bytes[device][CUZK_LANE_MAIN];
    widen_workspace(layout, set, device, CUZK_LANE_URGENT, CUZK_WORKSPACE_GOOD, room);
    widen_workspace(layout, set, device, CUZK_LANE_MAIN, CUZK_WORKSPACE_GOOD, room);
    auction bids = {.count = 0};
    const cuzk_key_wish *busiest = NULL;
    for (unsigned i = 0; i < set->count; i++) {
        const cuzk_key_wish *wish = set->at[i];
        if (!is_seated(layout, wish, device, CUZK_LANE_MAIN)) continue;
        bid_for_vram(&bids, layout, wish, device);
        if (!wish->from_seed && !wish->in_a_hurry && (!busiest || wish->weight > busiest->weight)) busiest = wish;
    }
    if (busiest) {
        const uint64_t best = busiest->size->needs.workspace_vram_bytes[CUZK_WORKSPACE_BEST];
        const bid wider = {.granted = workspace,
                           .bytes = cuzk_less(best, *workspace),
                           .unit = CUZK_MIB,
                           .worth = BEST_WORKSPACE_READS * busiest->weight};
        place_bids(&bids, wider, 0, 1);
    }
    award(&bids, room);
    widen_workspace(layout, set, device, CUZK_LANE_MAIN, CUZK_WORKSPACE_BEST, room);
}

static void arrange_device(cuzk_layout *layout, const cuzk_machine *machine, const cuzk_key_set *set, unsigned device,
                           uint64_t most_room[CUZK_CIRCUITS]) {
    uint64_t room = cuzk_less(machine->vram_bytes[device], CUZK_IDLE_VRAM_BYTES);
    seat(layout, set, device, CUZK_LANE_URGENT, &room, most_room);
    seat(layout, set, device, CUZK_LANE_MAIN, &room, most_room);
    const uint64_t slack = take(&room, CUZK_VRAM_SLACK_BYTES, 1);
    share_vram(layout, set, device, &room);

    /* Making a key takes the slack, and where that is too little, some of the workspace. */
    bool making = false;
    for (unsigned i = 0; i < set->count; i++)
        making |= cuzk_mask_has(set->at[i]->unmade & place_of(layout, set->at[i])->devices, device);
    if (!making) return;
    const uint64_t from_slack = cuzk_min(slack, CUZK_GENERATOR_VRAM_BYTES);
    layout->making_vram_bytes[device] =
        from_slack + take(&layout->workspace_bytes[device][CUZK_LANE_MAIN], CUZK_GENERATOR_VRAM_BYTES - from_slack, 1);
}

static cuzk_arrangement arrange_vram(cuzk_layout *layout, const cuzk_machine *machine, const cuzk_key_set *set) {
    if (machine->backend == CUZK_BACKEND_CPU) {
        for (unsigned i = 0; i < set->count; i++)
            place_of(layout, set->at[i])->devices =
                set->at[i]->allowed_devices & (CUZK_MASK(machine->device_count) - 1);
        return (cuzk_arrangement){.fits = true};
    }
    uint64_t most_room[CUZK_CIRCUITS] = {0};
    for (unsigned device = 0; device < machine->device_count; device++)
        arrange_device(layout, machine, set, device, most_room);
    for (unsigned i = 0; i < set->count; i++) {
        const uint64_t needed = least_vram(set->at[i], 0);
        if (needed > most_room[i])
            return (cuzk_arrangement){.lacks_vram = true, .needed_bytes = needed, .possible_bytes = most_room[i]};
    }
    return (cuzk_arrangement){.fits = true};
}

/* RAM. */

/* RAM starts where the shortest prefix ends. */
static void find_ram_start(cuzk_key_place *place, const cuzk_machine *machine) {
    for (cuzk_list list = 0; list < CUZK_LISTS; list++) {
        uint64_t least = place->devices ? UINT64_MAX : 0;
        for (unsigned device = 0; device < machine->device_count; device++)
            if (cuzk_mask_has(place->devices, device)) least = cuzk_min(least, place->vram[device].of[list]);
        place->ram_from.of[list] = least;
    }
}

/* How much more RAM a list could use. */
static uint64_t lacking(const cuzk_key_wish *wish, const cuzk_key_place *place, cuzk_list list) {
    uint64_t most = wish->size->needs.lists.of[list] - place->ram_from.of[list];
    if (wish->takes_no_more_ram && !wish->from_seed) most = cuzk_min(most, present_of(wish)->ram.of[list]);
    return most - place->ram.of[list];
}

/* The bytes that a proof reads from the file for each byte of a list that lies only there. */
static double disk_cost(const cuzk_needs *needs, cuzk_list list) {
    const uint64_t bytes = needs->lists.of[list];
    return bytes ? needs->reads[list] * (double)needs->file_bytes.of[list] / (double)bytes : 0;
}

/* True of a list that every partition reads, and of the shorter of two that are interleaved in the file. */
static bool would_be_read_again(const cuzk_needs *needs, cuzk_list list) {
    return disk_cost(needs, list) >= 2;
}

/* Gives RAM to those lists, the dearest first. False if there is too little. */
static bool spare_rereading(const cuzk_key_wish *wish, cuzk_key_place *place, uint64_t *room) {
    const cuzk_needs *needs = &wish->size->needs;
    for (;;) {
        cuzk_list dearest = CUZK_LISTS;
        for (cuzk_list list = 0; list < CUZK_LISTS; list++) {
            const bool wanted = would_be_read_again(needs, list) || lane_of(wish) == CUZK_LANE_URGENT;
            if (!wanted || !lacking(wish, place, list)) continue;
            if (dearest == CUZK_LISTS || disk_cost(needs, list) > disk_cost(needs, dearest)) dearest = list;
        }
        if (dearest == CUZK_LISTS) return true;
        place->ram.of[dearest] += take(room, lacking(wish, place, dearest), cuzk_list_point_bytes(dearest));
        if (lacking(wish, place, dearest)) return false;
    }
}

static void add_blocks(const cuzk_key_wish *wish, cuzk_key_place *place, unsigned wanted, uint64_t *room) {
    const uint64_t bytes = wish->size->block_bytes;
    place->blocks += (unsigned)(take(room, cuzk_less(wanted, place->blocks) * bytes, bytes) / bytes);
}

/* Returns how much RAM the set cannot do without. */
static uint64_t place_least_ram(cuzk_layout *layout, const cuzk_machine *machine, const cuzk_key_set *set) {
    uint64_t bytes = 0;
    for (unsigned i = 0; i < set->count; i++) {
        const cuzk_key_wish *wish = set->at[i];
        cuzk_key_place *place = place_of(layout, wish);
        find_ram_start(place, machine);
        for (cuzk_list list = 0; wish->from_seed && list < CUZK_LISTS; list++)
            place->ram.of[list] = lacking(wish, place, list);
        place->blocks = wish->least_blocks;
        bytes +=
            wish->size->circuit_bytes + cuzk_key_overhead_bytes(machine, wish->size) + cuzk_list_total(&place->ram);
        bytes += place->blocks * wish->size->block_bytes + (wish->unmade & place->devices ? wish->making_bytes : 0);
        uint64_t *for_steps = &layout->step_ram_bytes[lane_of(wish)];
        *for_steps = cuzk_max(*for_steps, cuzk_step_ram_bytes(machine, wish));
    }
    return bytes + layout->step_ram_bytes[CUZK_LANE_MAIN] + layout->step_ram_bytes[CUZK_LANE_URGENT];
}

static void bid_for_ram(auction *bids, const cuzk_key_wish *wish, cuzk_key_place *place) {
    for (cuzk_list list = 0; list < CUZK_LISTS; list++) {
        const uint64_t held = cuzk_less(present_of(wish)->ram.of[list], place->ram.of[list]);
        const uint64_t bytes = lacking(wish, place, list);
        const bid rest = {.granted = &place->ram.of[list],
                          .bytes = wish->in_a_hurry ? cuzk_min(bytes, held) : bytes,
                          .unit = cuzk_list_point_bytes(list),
                          .worth = disk_cost(&wish->size->needs, list) * wish->weight};
        place_bids(bids, rest, held, held_factor(wish));
    }
}

/* Returns the keys that must read a list more than once. */
static cuzk_mask share_ram(cuzk_layout *layout, const cuzk_machine *machine, const cuzk_key_set *set, uint64_t room) {
    cuzk_mask rereading = 0;
    bool may_borrow = true;
    for (unsigned i = 0; i < set->count && set->at[i]->use != CUZK_KEY_IDLE; i++) {
        const cuzk_key_wish *wish = set->at[i];
        cuzk_key_place *place = place_of(layout, wish);
        add_blocks(wish, place, 1, &room);
        const bool borrows = may_borrow && wish->size->needs.reads[CUZK_LIST_H] > 1;
        const uint64_t loan = borrows ? machine->lendable_bytes : 0;
        may_borrow &= !borrows;
        room += loan;
        if (!spare_rereading(wish, place, &room)) rereading |= CUZK_MASK(i);
        layout->lent_bytes += loan - take(&room, loan, 1);
    }
    if (rereading) return rereading;
    auction bids = {.count = 0};
    for (unsigned i = 0; i < set->count; i++) {
        cuzk_key_place *place = place_of(layout, set->at[i]);
        add_blocks(set->at[i], place, set->at[i]->wanted_blocks, &room);
        bid_for_ram(&bids, set->at[i], place);
    }
    award(&bids, &room);
    return 0;
}

cuzk_arrangement cuzk_arrange(cuzk_layout *layout, const cuzk_machine *machine, const cuzk_key_set *set) {
    memset(layout, 0, sizeof *layout);
    const cuzk_arrangement in_vram = arrange_vram(layout, machine, set);
    if (!in_vram.fits) return in_vram;
    const uint64_t least = place_least_ram(layout, machine, set);
    if (least > machine->ram_bytes)
        return (cuzk_arrangement){.needed_bytes = least, .possible_bytes = machine->ram_bytes};
    for (unsigned i = 0; i < set->count; i++)
        place_of(layout, set->at[i])->fits = true;
    return (cuzk_arrangement){.fits = true, .rereading = share_ram(layout, machine, set, machine->ram_bytes - least)};
}
