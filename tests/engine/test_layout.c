/* The layout of the production circuits on the machines that providers own. */
#include "engine/policy/budget.h"
#include "engine/policy/sizing.h"
#include "filecoin/claim.h"
#include "support/check.h"

#include <stdlib.h>
#include <string.h>

enum { POREP, SNAP, WINDOW, WINNING };

static cuzk_key_size sizes[CUZK_KINDS];

static int size_the_circuits(void **state) {
    (void)state;
    for (unsigned i = 0; i < CUZK_KINDS; i++) {
        const cuzk_circuit_id id = {CUZK_KIND_POREP + i, CUZK_SIZE_32G};
        cuzk_circuit *circuit = NULL;
        assert_ok(cuzk_circuit_compile(&circuit, id));
        sizes[i] = cuzk_key_size_of(id, circuit, CUZK_BACKEND_CUDA, false);
        cuzk_circuit_free(circuit);
    }
    return 0;
}

/* `ram_gib` is a cgroup's limit. */
static cuzk_machine machine_of(unsigned cards, double vram_gib, uint64_t ram_gib) {
    const cuzk_engine_settings settings = cuzk_engine_defaults();
    cuzk_budget budget;
    assert_ok(cuzk_budget_init(&budget, &settings,
                               &(cuzk_limits){.ram_bytes = 1024 * CUZK_GIB, .memory_bytes = ram_gib * CUZK_GIB}));
    cuzk_machine machine = {.backend = CUZK_BACKEND_CUDA,
                            .device_count = cards,
                            .ram_bytes = cuzk_budget_capacity(&budget),
                            .lendable_bytes = cuzk_budget_lendable(&budget)};
    for (unsigned i = 0; i < cards; i++)
        machine.vram_bytes[i] = (uint64_t)(vram_gib * CUZK_GIB);
    return machine;
}

static cuzk_key_wish wish_for(unsigned kind, cuzk_key_use use, double weight) {
    return (cuzk_key_wish){.size = &sizes[kind],
                           .use = use,
                           .rank = kind,
                           .weight = weight,
                           .allowed_devices = CUZK_MASK_ALL,
                           .least_blocks = use <= CUZK_KEY_AWAITED,
                           .wanted_blocks = 1};
}

static const cuzk_key_place *place_in(const cuzk_layout *layout, unsigned kind) {
    return &layout->keys[cuzk_circuit_index(sizes[kind].id)];
}

static uint64_t all_of(unsigned kind) {
    return cuzk_list_total(&sizes[kind].needs.lists);
}

static void a_10_gb_card_and_16_gib_prove_every_kind_and_read_nothing_twice(void **state) {
    (void)state;
    const cuzk_machine machine = machine_of(1, 9.5, 16);
    cuzk_sizing sizings[CUZK_KINDS];
    cuzk_size_up(sizings, &machine, sizes, CUZK_KINDS);
    for (unsigned i = 0; i < CUZK_KINDS; i++) {
        assert_string_equal(sizings[i].reason, "");
        assert_false(sizings[i].rereads);
        assert_in_range(sizings[i].disk_bytes_per_proof, sizings[i].disk_bytes, all_of(i));
        assert_int_equal(sizings[i].vram_bytes + sizings[i].ram_bytes + sizings[i].disk_bytes, all_of(i));
    }
    assert_true(sizings[POREP].lent_bytes > 0);
    assert_int_equal(sizings[WINNING].vram_bytes, all_of(WINNING));
}

static void a_24_gb_card_keeps_h_off_the_bus(void **state) {
    (void)state;
    const cuzk_machine machine = machine_of(1, 24, 64);
    const cuzk_key_size both[] = {sizes[POREP], sizes[WINNING]};
    cuzk_sizing sizings[2];
    cuzk_size_up(sizings, &machine, both, 2);
    assert_in_range(sizings[0].bus_bytes_per_proof, 25 * CUZK_GIB, 40 * CUZK_GIB);
    assert_int_equal(sizings[0].disk_bytes + sizings[0].lent_bytes, 0);
}

static void four_cards_need_no_more_ram_than_one(void **state) {
    (void)state;
    const cuzk_machine one = machine_of(1, 16, 128), four = machine_of(4, 16, 128);
    cuzk_sizing with_one, with_four;
    cuzk_size_up(&with_one, &one, &sizes[POREP], 1);
    cuzk_size_up(&with_four, &four, &sizes[POREP], 1);
    assert_int_equal(with_four.ram_bytes, with_one.ram_bytes);
    assert_int_equal(with_four.disk_bytes, 0);
}

static void too_small_a_machine_is_told_what_it_lacks(void **state) {
    (void)state;
    const cuzk_machine small_card = machine_of(1, 8, 64), little_ram = machine_of(1, 12, 4);
    cuzk_sizing sizings[CUZK_KINDS];
    cuzk_size_up(sizings, &small_card, sizes, CUZK_KINDS);
    assert_true(sizings[WINNING].fits && !sizings[POREP].fits);
    assert_non_null(strstr(sizings[POREP].reason, "of VRAM"));
    cuzk_size_up(sizings, &little_ram, sizes, CUZK_KINDS);
    assert_true(sizings[SNAP].fits && sizings[SNAP].rereads && !sizings[WINDOW].fits);
    assert_non_null(strstr(sizings[WINDOW].reason, "of memory"));
}

static void a_deadline_takes_next_to_nothing_from_a_key_at_work(void **state) {
    (void)state;
    const cuzk_machine machine = machine_of(1, 24, 63);
    cuzk_key_wish wishes[] = {wish_for(WINNING, CUZK_KEY_RESIDENT, 1), wish_for(POREP, CUZK_KEY_AT_WORK, 2),
                              wish_for(WINDOW, CUZK_KEY_AT_WORK, 8)};
    cuzk_layout before, after;
    cuzk_lay_out(&before, &machine, wishes, 2);
    wishes[1].present = place_in(&before, POREP);
    wishes[2].rank = 0;
    wishes[2].in_a_hurry = true;
    cuzk_lay_out(&after, &machine, wishes, 3);
    const cuzk_key_place *porep = place_in(&after, POREP), *window = place_in(&after, WINDOW);
    assert_int_equal(cuzk_list_total(&porep->vram[0]) + cuzk_list_total(&porep->ram), all_of(POREP));
    assert_true(cuzk_list_total(&porep->vram[0]) + 128 * CUZK_MIB > cuzk_list_total(&wishes[1].present->vram[0]));
    assert_true(window->devices && cuzk_list_total(&window->ram) < CUZK_GIB);
}

static void memory_follows_use_but_not_a_small_lead(void **state) {
    (void)state;
    const cuzk_machine machine = machine_of(1, 24, 256);
    cuzk_key_wish wishes[] = {wish_for(POREP, CUZK_KEY_RECENT, 10), wish_for(SNAP, CUZK_KEY_RECENT, 1)};
    cuzk_layout first, later;
    cuzk_lay_out(&first, &machine, wishes, 2);
    assert_true(place_in(&first, POREP)->vram[0].of[CUZK_LIST_H] > 11 * CUZK_GIB);
    wishes[0].present = place_in(&first, POREP);
    wishes[1].present = place_in(&first, SNAP);
    wishes[1].weight = 15;
    cuzk_lay_out(&later, &machine, wishes, 2);
    assert_memory_equal(&later, &first, sizeof first);
    wishes[1].weight = 100;
    cuzk_lay_out(&later, &machine, wishes, 2);
    assert_true(place_in(&later, SNAP)->vram[0].of[CUZK_LIST_H] > 11 * CUZK_GIB);
}

static void assert_it_is_within(const cuzk_layout *layout, const cuzk_machine *machine, const cuzk_key_wish *wishes) {
    uint64_t ram = layout->step_ram_bytes[CUZK_LANE_MAIN] + layout->step_ram_bytes[CUZK_LANE_URGENT];
    uint64_t vram[CUZK_MAX_DEVICES] = {0};
    for (unsigned i = 0; i < CUZK_KINDS; i++) {
        const cuzk_key_place *place = place_in(layout, i);
        const cuzk_needs *needs = &sizes[i].needs;
        if (!place->fits) continue;
        ram += sizes[i].circuit_bytes + place->blocks * sizes[i].block_bytes + cuzk_list_total(&place->ram);
        assert_true(place->blocks >= wishes[i].least_blocks);
        for (unsigned device = 0; device < machine->device_count; device++) {
            if (!cuzk_mask_has(place->devices, device)) continue;
            const uint64_t workspace = layout->workspace_bytes[device][cuzk_lane_of(sizes[i].id.kind)];
            assert_true(workspace >= needs->workspace_vram_bytes[CUZK_WORKSPACE_LEAST]);
            vram[device] += needs->key_vram_bytes + cuzk_list_total(&place->vram[device]);
        }
        const uint64_t held = cuzk_list_total(&place->ram_from) + cuzk_list_total(&place->ram);
        assert_in_range(held, wishes[i].from_seed ? all_of(i) : 0, all_of(i));
    }
    assert_in_range(layout->lent_bytes, 0, machine->lendable_bytes);
    assert_in_range(ram, 0, machine->ram_bytes + layout->lent_bytes);
    for (unsigned device = 0; device < machine->device_count; device++) {
        const uint64_t *workspaces = layout->workspace_bytes[device];
        assert_in_range(CUZK_IDLE_VRAM_BYTES + vram[device] + workspaces[0] + workspaces[1], 0,
                        machine->vram_bytes[device]);
    }
}

/* A key that was left out may fit once the others have their places. After that nothing moves. */
static void any_layout_is_within_its_machine_and_settles(void **state) {
    (void)state;
    unsigned seed = 1;
    for (unsigned round = 0; round < 3000; round++) {
        cuzk_machine machine = machine_of(1 + rand_r(&seed) % 4, 0, 4 + rand_r(&seed) % 150);
        for (unsigned i = 0; i < machine.device_count; i++)
            machine.vram_bytes[i] = (9000 + (uint64_t)rand_r(&seed) % (round % 2 ? 2000 : 70000)) * CUZK_MIB;
        cuzk_key_wish wishes[CUZK_KINDS];
        for (unsigned i = 0; i < CUZK_KINDS; i++) {
            wishes[i] = wish_for(i, i == WINNING ? CUZK_KEY_RESIDENT : 1 + rand_r(&seed) % 4, 1 + rand_r(&seed) % 50);
            wishes[i].rank = rand_r(&seed);
            wishes[i].wanted_blocks = 1 + rand_r(&seed) % 4;
            wishes[i].from_seed = round % 3 == 0;
        }
        cuzk_layout layouts[3];
        for (unsigned step = 0; step < 3; step++) {
            cuzk_lay_out(&layouts[step], &machine, wishes, CUZK_KINDS);
            assert_it_is_within(&layouts[step], &machine, wishes);
            for (unsigned i = 0; i < CUZK_KINDS; i++)
                wishes[i].present = place_in(&layouts[step], i);
        }
        assert_memory_equal(&layouts[2], &layouts[1], sizeof *layouts);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_10_gb_card_and_16_gib_prove_every_kind_and_read_nothing_twice),
        cmocka_unit_test(a_24_gb_card_keeps_h_off_the_bus),
        cmocka_unit_test(four_cards_need_no_more_ram_than_one),
        cmocka_unit_test(too_small_a_machine_is_told_what_it_lacks),
        cmocka_unit_test(a_deadline_takes_next_to_nothing_from_a_key_at_work),
        cmocka_unit_test(memory_follows_use_but_not_a_small_lead),
        cmocka_unit_test(any_layout_is_within_its_machine_and_settles),
    };
    return cmocka_run_group_tests(tests, size_the_circuits, NULL);
}
