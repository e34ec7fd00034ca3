/* What the production circuits need of a card. */
#include "device/needs.h"
#include "filecoin/claim.h"
#include "support/check.h"

static cuzk_needs needs_of(cuzk_kind kind) {
    const cuzk_circuit_id id = {kind, CUZK_SIZE_64G};
    cuzk_circuit *circuit = NULL;
    assert_ok(cuzk_circuit_compile(&circuit, id));
    const cuzk_key_shape shape = cuzk_key_shape_of(circuit);
    cuzk_circuit_free(circuit);
    return cuzk_needs_of(&shape, cuzk_circuit_describe(id)->partitions, CUZK_BACKEND_CUDA, false);
}

static uint64_t least_vram(const cuzk_needs *needs) {
    return needs->key_vram_bytes + needs->workspace_vram_bytes[CUZK_WORKSPACE_LEAST];
}

static void every_kind_fits_a_10_gb_card_beside_the_whole_key_of_winning_post(void **state) {
    (void)state;
    const cuzk_needs winning = needs_of(CUZK_KIND_WINNING_POST), porep = needs_of(CUZK_KIND_POREP);
    uint64_t taken = CUZK_IDLE_VRAM_BYTES + least_vram(&winning);
    for (cuzk_list list = 0; list < CUZK_LISTS; list++)
        taken += winning.lists.of[list];
    assert_in_range(taken + least_vram(&porep), 8 * CUZK_GIB, 19 * CUZK_GIB / 2);
    assert_int_equal(porep.reads[CUZK_LIST_H], 10);
    assert_int_equal(porep.reads[CUZK_LIST_L_BITS], 1);
    for (cuzk_kind kind = CUZK_KIND_SNAP; kind <= CUZK_KIND_WINDOW_POST; kind++) {
        const cuzk_needs other = needs_of(kind);
        const uint64_t *sizes = other.workspace_vram_bytes;
        assert_true(least_vram(&other) <= least_vram(&porep));
        assert_true(sizes[CUZK_WORKSPACE_GOOD] <= porep.workspace_vram_bytes[CUZK_WORKSPACE_GOOD]);
        assert_in_range(sizes[CUZK_WORKSPACE_GOOD], sizes[CUZK_WORKSPACE_LEAST], sizes[CUZK_WORKSPACE_BEST]);
    }
}

static void auto_leaves_5_gib_where_that_keeps_16(void **state) {
    (void)state;
    assert_int_equal(cuzk_vram_allowance(24 * CUZK_GIB, CUZK_VRAM_AUTO), 19 * CUZK_GIB);
    assert_int_equal(cuzk_vram_allowance(21 * CUZK_GIB, CUZK_VRAM_AUTO), 16 * CUZK_GIB);
    assert_int_equal(cuzk_vram_allowance(20 * CUZK_GIB, CUZK_VRAM_AUTO), 20 * CUZK_GIB);
    assert_int_equal(cuzk_vram_allowance(24 * CUZK_GIB, CUZK_VRAM_ALL), 24 * CUZK_GIB);
    assert_int_equal(cuzk_vram_allowance(24 * CUZK_GIB, 23 * CUZK_GIB), 23 * CUZK_GIB);
    assert_int_equal(cuzk_vram_allowance(24 * CUZK_GIB, 40 * CUZK_GIB), 24 * CUZK_GIB);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_fits_a_10_gb_card_beside_the_whole_key_of_winning_post),
        cmocka_unit_test(auto_leaves_5_gib_where_that_keeps_16),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
