#include "base/numbers.h"
#include "engine/policy/budget.h"
#include "engine/snapshot.h"
#include "support/check.h"

static cuzk_budget budget_for(uint64_t setting, uint64_t host_bytes) {
    cuzk_engine_settings settings = cuzk_engine_defaults();
    settings.budget_bytes = setting;
    cuzk_budget budget;
    assert_ok(
        cuzk_budget_init(&budget, &settings, &(cuzk_limits){.ram_bytes = host_bytes, .memory_bytes = host_bytes}));
    return budget;
}

static void the_total_is_the_least_of_setting_and_host(void **state) {
    (void)state;
    assert_int_equal(budget_for(0, 128 * CUZK_GIB).total_bytes, 123 * CUZK_GIB);
    assert_int_equal(budget_for(0, 4 * CUZK_GIB).total_bytes, 2 * CUZK_GIB);
    assert_int_equal(budget_for(50 * CUZK_GIB, 128 * CUZK_GIB).total_bytes, 50 * CUZK_GIB);
    assert_int_equal(budget_for(400 * CUZK_GIB, 128 * CUZK_GIB).total_bytes, 128 * CUZK_GIB);
    assert_int_equal(budget_for(0, 128 * CUZK_GIB).queue_bytes, 4 * CUZK_GIB);
    assert_int_equal(budget_for(0, 4 * CUZK_GIB).queue_bytes, CUZK_GIB / 2);
}

static void a_cgroup_keeps_a_smaller_margin_unless_one_is_set(void **state) {
    (void)state;
    cuzk_engine_settings settings = cuzk_engine_defaults();
    const cuzk_limits limits = {.ram_bytes = 128 * CUZK_GIB, .memory_bytes = 16 * CUZK_GIB};
    cuzk_budget budget;
    assert_ok(cuzk_budget_init(&budget, &settings, &limits));
    assert_int_equal(budget.total_bytes, 15 * CUZK_GIB);
    assert_int_equal(budget_for(0, 16 * CUZK_GIB).total_bytes, 11 * CUZK_GIB);
    settings.safety_margin_is_set = true;
    assert_ok(cuzk_budget_init(&budget, &settings, &limits));
    assert_int_equal(budget.total_bytes, 11 * CUZK_GIB);
}

static void a_loan_to_keys_narrows_the_queue_for_sealing_alone(void **state) {
    (void)state;
    cuzk_budget budget = budget_for(16 * CUZK_GIB, 128 * CUZK_GIB);
    budget.lent_bytes = cuzk_budget_lendable(&budget);
    assert_int_equal(cuzk_budget_available(&budget), 16 * CUZK_GIB - 512 * CUZK_MIB);
    assert_ok(cuzk_budget_enqueue(&budget, 300 * CUZK_MIB, CUZK_KIND_POREP));
    assert_fails(cuzk_budget_enqueue(&budget, 100 * CUZK_MIB, CUZK_KIND_POREP), CUZK_ERR_BUSY, "of 384");
    assert_ok(cuzk_budget_enqueue(&budget, CUZK_GIB, CUZK_KIND_WINDOW_POST));
    assert_int_equal(cuzk_budget_lendable(&budget), 3 * CUZK_GIB - 300 * CUZK_MIB);
}

static void requests_and_keys_do_not_compete(void **state) {
    (void)state;
    cuzk_budget budget = budget_for(6400, CUZK_GIB);
    uint64_t key = 0;
    cuzk_budget_adjust(&budget, CUZK_USE_KEYS, &key, 4800);
    assert_int_equal(cuzk_budget_available(&budget), 0);
    assert_ok(cuzk_budget_enqueue(&budget, 1600, CUZK_KIND_WINNING_POST));
    cuzk_budget_adjust(&budget, CUZK_USE_KEYS, &key, 800);
    assert_int_equal(cuzk_budget_available(&budget), 4000);
    assert_int_equal(cuzk_budget_used(&budget), 2400);
    assert_int_equal(budget.peak_bytes, 6400);
    cuzk_budget_charge(&budget, CUZK_USE_CIRCUITS, 5000);
    assert_int_equal(cuzk_budget_available(&budget), 0);
}

static void bytes_are_kept_for_post(void **state) {
    (void)state;
    cuzk_budget budget = budget_for(6400, CUZK_GIB);
    assert_fails(cuzk_budget_enqueue(&budget, UINT64_MAX, 0), CUZK_ERR_MEMORY, "never");
    assert_fails(cuzk_budget_enqueue(&budget, 1201, CUZK_KIND_POREP), CUZK_ERR_MEMORY, "never");
    assert_ok(cuzk_budget_enqueue(&budget, 1200, CUZK_KIND_POREP));
    assert_fails(cuzk_budget_enqueue(&budget, 1, CUZK_KIND_SNAP), CUZK_ERR_BUSY, "full");
    assert_ok(cuzk_budget_enqueue(&budget, 300, CUZK_KIND_WINDOW_POST));
    assert_fails(cuzk_budget_enqueue(&budget, 1, CUZK_KIND_WINDOW_POST), CUZK_ERR_BUSY, "full");
    assert_ok(cuzk_budget_enqueue(&budget, 100, CUZK_KIND_WINNING_POST));
    assert_fails(cuzk_budget_enqueue(&budget, 1, CUZK_KIND_WINNING_POST), CUZK_ERR_BUSY, "full");
}

static void places_are_kept_for_post(void **state) {
    (void)state;
    static const unsigned expected[][1 + CUZK_KINDS] = {{256, 192, 0, 48, 16}, {4, 3, 0, 1, 1}, {1, 1, 0, 1, 1}};
    for (unsigned i = 0; i < CUZK_COUNT_OF(expected); i++) {
        const cuzk_budget budget = {.max_jobs = expected[i][0]};
        unsigned live[CUZK_KINDS] = {0};
        for (cuzk_kind kind = CUZK_KIND_POREP; kind <= CUZK_KIND_WINNING_POST; kind++)
            while (cuzk_budget_has_place(&budget, live, kind) == CUZK_OK)
                live[cuzk_kind_index(kind)]++;
        assert_memory_equal(live, &expected[i][1], sizeof live);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_total_is_the_least_of_setting_and_host),
        cmocka_unit_test(a_cgroup_keeps_a_smaller_margin_unless_one_is_set),
        cmocka_unit_test(a_loan_to_keys_narrows_the_queue_for_sealing_alone),
        cmocka_unit_test(requests_and_keys_do_not_compete),
        cmocka_unit_test(bytes_are_kept_for_post),
        cmocka_unit_test(places_are_kept_for_post),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
