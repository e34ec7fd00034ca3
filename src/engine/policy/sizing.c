#include "engine/policy/sizing.h"

#include <stdio.h>

/* Proofs an hour, of a provider who seals. Only their ratio matters. */
static const double SEALING_WEIGHT = 60, POST_WEIGHT = 4;

static cuzk_key_wish wish_for(const cuzk_key_size *size, unsigned devices, unsigned rank) {
    const bool sealing = cuzk_is_sealing(size->id.kind);
    const bool urgent = cuzk_lane_of(size->id.kind) == CUZK_LANE_URGENT;
    return (cuzk_key_wish){.size = size,
                           .use = urgent ? CUZK_KEY_RESIDENT : CUZK_KEY_RECENT,
                           .rank = sealing ? rank : CUZK_CIRCUITS + rank,
                           .weight = sealing ? SEALING_WEIGHT : POST_WEIGHT,
                           .allowed_devices = CUZK_MASK_ALL,
                           .least_blocks = urgent,
                           .wanted_blocks = sealing ? 2 * devices : 1};
}

static void measure(cuzk_sizing *sizing, const cuzk_layout *layout, const cuzk_machine *machine,
                    const cuzk_key_size *size) {
    const cuzk_key_place *place = &layout->keys[cuzk_circuit_index(size->id)];
    const cuzk_needs *needs = &size->needs;
    const bool has_bus = machine->backend != CUZK_BACKEND_CPU;
    uint64_t workspace = UINT64_MAX;
    for (unsigned device = 0; device < machine->device_count; device++)
        if (cuzk_mask_has(place->devices, device))
            workspace = cuzk_min(workspace, layout->workspace_bytes[device][cuzk_lane_of(size->id.kind)]);
    *sizing = (cuzk_sizing){.fits = true,
                            .vram_bytes = cuzk_list_total(&place->ram_from),
                            .ram_bytes = cuzk_list_total(&place->ram),
                            .workspace_bytes = place->devices ? workspace + needs->key_vram_bytes : 0,
                            .bus_bytes_per_proof = needs->witness_bus_bytes,
                            .lent_bytes = layout->lent_bytes};
    for (cuzk_list list = 0; list < CUZK_LISTS; list++) {
        const uint64_t bytes = needs->lists.of[list], streamed = bytes - place->ram_from.of[list];
        const uint64_t on_disk = streamed - place->ram.of[list];
        sizing->bus_bytes_per_proof += has_bus ? needs->reads[list] * streamed : 0;
        if (!on_disk) continue;
        const double share = (double)on_disk / (double)bytes;
        sizing->disk_bytes += on_disk;
        sizing->disk_bytes_per_proof += (uint64_t)(needs->reads[list] * share * (double)needs->file_bytes.of[list]);
        sizing->rereads |= needs->reads[list] * needs->file_bytes.of[list] >= 2 * bytes;
    }
}

void cuzk_size_up(cuzk_sizing *sizings, const cuzk_machine *machine, const cuzk_key_size *sizes, unsigned count) {
    cuzk_key_wish wishes[CUZK_CIRCUITS] = {0};
    cuzk_layout at_rest, at_work;
    for (unsigned i = 0; i < count; i++)
        wishes[i] = wish_for(&sizes[i], machine->device_count, i);
    cuzk_lay_out(&at_rest, machine, wishes, count);
    for (unsigned i = 0; i < count; i++)
        wishes[i].present = &at_rest.keys[cuzk_circuit_index(sizes[i].id)];
    for (unsigned i = 0; i < count; i++) {
        const cuzk_key_wish resting = wishes[i];
        if (resting.use != CUZK_KEY_RESIDENT) wishes[i].use = CUZK_KEY_AT_WORK;
        wishes[i].least_blocks = 1;
        wishes[i].in_a_hurry = sizes[i].id.kind == CUZK_KIND_WINDOW_POST;
        if (cuzk_layout_check(machine, wishes, count, i) == CUZK_OK) {
            cuzk_lay_out(&at_work, machine, wishes, count);
            measure(&sizings[i], &at_work, machine, &sizes[i]);
        } else {
            sizings[i] = (cuzk_sizing){0};
            snprintf(sizings[i].reason, sizeof sizings[i].reason, "%s", cuzk_error_message());
        }
        wishes[i] = resting;
    }
}
