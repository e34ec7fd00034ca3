/* The budget, the pinned pool, other programs' VRAM, and keys from a seed, which must lie wholly in memory. */
#include "engine/rig.h"

static void nothing_is_pinned_after_warm_up(void **state) {
    (void)state;
    rig_start();
    assert_ok(cuzk_engine_load(rig.engine, SNAP));
    const unsigned allocations = rig.gpus[0].calls[CALL_HOST_ALLOC];
    for (unsigned i = 0; i < 9; i++)
        submit(SNAP, 0);
    for (unsigned i = 0; i < rig.call_count; i++)
        assert_proved(&rig.calls[i]);
    assert_int_equal(rig.gpus[0].calls[CALL_HOST_ALLOC], allocations);
    assert_int_equal(look()->memory.pinned_allocations, 2);
    assert_int_equal(look()->memory.pinned_reuses, 9);
}

static void start_on_snap_with(uint64_t more_bytes) {
    install(SNAP);
    rig.settings.dev_keys = false;
    budget_for(&SNAP, 1, more_bytes);
    rig_start_on_files();
}

static void jobs_start_in_order_under_a_tight_budget(void **state) {
    (void)state;
    rig.settings.threads = 1;
    start_on_snap_with(size_of(SNAP).block_bytes - 1);
    rig.gpus[0].main_steps.closed = true;
    for (unsigned i = 0; i < 3; i++)
        submit(SNAP, 0);
    wait_until(rig.gpus[0].main_steps.waiting);
    assert_int_equal(look()->running_jobs, 1);
    rig.gpus[0].main_steps.closed = false;
    double last_start = 0;
    for (unsigned i = 0; i < 3; i++) {
        assert_proved(&rig.calls[i]);
        const cuzk_job_view *view = job_view(&rig.calls[i]);
        for (unsigned partition = 0; partition < view->partition_count; partition++) {
            assert_true(view->partitions[partition].stages[CUZK_STAGE_WITNESS].start >= last_start);
            last_start = view->partitions[partition].stages[CUZK_STAGE_WITNESS].start;
        }
    }
    assert_int_equal(look()->memory.pinned_allocations, 1);
    assert_within_budget();
}

static void witnesses_that_cannot_fit_fail_and_do_not_wait(void **state) {
    (void)state;
    start_on_snap_with(-(uint64_t)1);
    assert_unready("snap-8m", CUZK_FAULT_KEY_SIZE, "the budget has only");
    assert_failed(submit(SNAP, 0), CUZK_ERR_MEMORY, "snap-8m needs");
    assert_idle();
}

static void a_key_that_can_never_fit_is_refused_at_once(void **state) {
    (void)state;
    budget_for(&WINNING, 1, making_bytes());
    rig_start();
    assert_proved(submit(WINNING, 0));
    assert_failed(submit(POREP, 0), CUZK_ERR_MEMORY, "porep-32g needs");
    assert_fails(cuzk_engine_load(rig.engine, WINDOW), CUZK_ERR_MEMORY, "the budget has only");
    assert_int_equal(rig.gpus[0].calls[CALL_KEY_NEW], 1);
    assert_proved(submit(WINNING, 0));
}

/* Starts with a card that holds no lists, and a budget for WinningPoSt and so many other keys. */
static void start_with_ram_for(unsigned keys) {
    const cuzk_circuit_id circuits[] = {WINNING, SNAP, SNAP};
    rig.vram_bytes = card_for_lists(1, true, 0);
    budget_for(circuits, 1 + keys, keys * list_bytes() + making_bytes());
    rig.settings.preload[cuzk_circuit_index(WINNING)] = true;
    rig_start();
}

static void the_least_recently_used_key_goes_first(void **state) {
    (void)state;
    start_with_ram_for(2);
    const cuzk_circuit_id order[] = {SNAP, WINDOW, SNAP, SMALL_POREP};
    for (unsigned i = 0; i < CUZK_COUNT_OF(order); i++)
        assert_proved(submit(order[i], 0));
    assert_int_equal(key_view(WINDOW)->tier, CUZK_TIER_COLD);
    assert_int_equal(key_view(SNAP)->tier, CUZK_TIER_WARM);
    assert_int_equal(key_view(SMALL_POREP)->tier, CUZK_TIER_WARM);
    assert_int_equal(key_view(WINNING)->tier, CUZK_TIER_HOT);
    assert_false(key_view(WINNING)->evictable);
    assert_true(key_view(SNAP)->evictable);
    assert_int_equal(look()->key_evictions, 1);
    assert_within_budget();
}

static void a_job_waits_for_a_key_in_use_and_is_not_passed(void **state) {
    (void)state;
    start_with_ram_for(1);
    rig.gpus[0].main_steps.closed = true;
    const call *running = submit(SNAP, 0);
    wait_until(rig.gpus[0].main_steps.waiting);
    const call *window = submit(WINDOW, 0);
    wait_until(job_view(window)->key.end >= 0);
    const call *later = submit(SNAP, 0);
    assert_proved(submit(WINNING, 0));
    assert_int_equal(look()->key_evictions, 0);
    assert_string_equal(job_view(later)->state, "queued");
    rig.gpus[0].main_steps.closed = false;
    assert_proved(running);
    assert_proved(window);
    assert_proved(later);
    assert_true(window->place < later->place);
    assert_int_equal(look()->key_evictions, 2);
    assert_within_budget();
}

static void circuits_switch_under_a_tight_budget_during_a_load(void **state) {
    (void)state;
    start_with_ram_for(1);
    rig.gpus[0].main_loads.closed = true;
    submit(SNAP, 0);
    wait_until(rig.gpus[0].main_loads.waiting);
    const cuzk_circuit_id order[] = {WINDOW, SMALL_POREP, SNAP, WINDOW, SMALL_POREP};
    for (unsigned i = 0; i < CUZK_COUNT_OF(order); i++)
        submit(order[i], 0);
    assert_int_equal(key_call(cuzk_engine_evict, SNAP).status, CUZK_ERR_BUSY);
    rig.gpus[0].main_loads.closed = false;
    for (unsigned i = 0; i < rig.call_count; i++)
        assert_proved(&rig.calls[i]);
    assert_idle();
    assert_within_budget();
}

static void a_key_from_a_seed_moves_down_and_up_and_is_made_once(void **state) {
    (void)state;
    rig.vram_bytes = card_for_lists(1, false, list_bytes());
    rig_start();
    assert_proved(submit(SNAP, 0));
    assert_int_equal(key_view(SNAP)->tier, CUZK_TIER_HOT);
    assert_int_equal(key_view(SNAP)->host_bytes, 0);

    assert_proved(submit(WINDOW, 0));
    const unsigned makings = rig.gpus[0].calls[CALL_GENERATOR];
    assert_int_equal(key_view(SNAP)->host_bytes, list_bytes());
    assert_proved(submit(SNAP, 0));

    assert_int_equal(key_call(cuzk_engine_evict, WINDOW).status, CUZK_OK);
    wait_until(key_view(SNAP)->tier == CUZK_TIER_HOT && !key_view(SNAP)->host_bytes);
    assert_proved(submit(SNAP, 0));
    assert_int_equal(rig.gpus[0].calls[CALL_GENERATOR], makings);
    assert_int_equal(look()->retries, 0);
}

static void keys_from_seeds_take_turns_on_a_card_with_room_for_one(void **state) {
    (void)state;
    rig.vram_bytes = least_card(1, true);
    rig_start();
    assert_proved(submit(SNAP, 0));
    assert_proved(submit(WINDOW, 0));
    assert_proved(submit(WINNING, 0));
    assert_proved(submit(SNAP, 0));
    assert_int_equal(look()->key_evictions + look()->retries, 0);
}

static void a_key_that_cannot_be_moved_is_dropped(void **state) {
    (void)state;
    rig.vram_bytes = card_for_lists(1, false, list_bytes());
    rig_start();
    assert_proved(submit(WINDOW, 0));
    rig.gpus[0].errors[CALL_PREFIX_RESIZE] = 1;
    assert_proved(submit(SNAP, 0));
    wait_until(key_view(WINDOW)->tier == CUZK_TIER_COLD);
    assert_proved(submit(WINDOW, 0));
}

static void vram_held_by_another_process_fails_with_the_numbers(void **state) {
    (void)state;
    install(SNAP);
    install(WINDOW);
    rig_start_on_files();
    rig.gpus[0].foreign_bytes = rig.vram_bytes - CUZK_IDLE_VRAM_BYTES - 3 * CUZK_MIB;
    assert_failed(submit(SNAP, 0), CUZK_ERR_MEMORY, "of VRAM, but only 3");
    rig.gpus[0].foreign_bytes = rig.vram_bytes - least_card(1, false);
    assert_proved(submit(SNAP, 0));
    assert_int_equal(key_view(SNAP)->tier, CUZK_TIER_WARM);
    rig.gpus[0].foreign_bytes = 0;
    wait_until(key_view(SNAP)->tier == CUZK_TIER_HOT && !key_view(SNAP)->host_bytes);
    assert_string_equal(look()->devices[0].health, "ok");
    assert_int_equal(look()->state, CUZK_ENGINE_READY);
}

static void a_full_card_leaves_the_job_to_another(void **state) {
    (void)state;
    rig.gpu_count = 2;
    rig_start();
    rig.gpus[0].foreign_bytes = rig.vram_bytes;
    assert_proved(submit(SNAP, 0));
    assert_ok(cuzk_engine_load(rig.engine, WINNING));
    assert_int_equal(key_view(SNAP)->device_mask, 2);
    assert_int_equal(key_view(WINNING)->device_mask, 2);
}

static void preloading_and_evicting_say_what_they_did(void **state) {
    (void)state;
    rig_start();
    assert_false(key_call(cuzk_engine_evict, SNAP).was_loaded);
    assert_false(key_call(cuzk_engine_preload, SNAP).was_loaded);
    assert_true(key_call(cuzk_engine_preload, SNAP).was_loaded);
    assert_true(key_view(SNAP)->development);

    rig.gpus[0].main_steps.closed = true;
    const call *job = submit(SNAP, 0);
    wait_until(rig.gpus[0].main_steps.waiting);
    cuzk_key_outcome outcome = key_call(cuzk_engine_evict, SNAP);
    assert_int_equal(outcome.status, CUZK_ERR_BUSY);
    assert_string_equal(outcome.message, "the key for snap-8m is in use by 1 job");
    rig.gpus[0].main_steps.closed = false;
    assert_proved(job);

    const uint64_t host_bytes = look()->memory.used_bytes;
    outcome = key_call(cuzk_engine_evict, SNAP);
    assert_true(outcome.status == CUZK_OK && outcome.was_loaded);
    assert_int_equal(outcome.freed_bytes, size_of(SNAP).needs.key_vram_bytes + list_bytes() + host_bytes);
    assert_int_equal(look()->memory.used_bytes + rig.gpus[0].vram_used, 0);
    assert_proved(submit(SNAP, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rig_test(nothing_is_pinned_after_warm_up),
        rig_test(jobs_start_in_order_under_a_tight_budget),
        rig_test(witnesses_that_cannot_fit_fail_and_do_not_wait),
        rig_test(a_key_that_can_never_fit_is_refused_at_once),
        rig_test(the_least_recently_used_key_goes_first),
        rig_test(a_job_waits_for_a_key_in_use_and_is_not_passed),
        rig_test(circuits_switch_under_a_tight_budget_during_a_load),
        rig_test(a_key_from_a_seed_moves_down_and_up_and_is_made_once),
        rig_test(keys_from_seeds_take_turns_on_a_card_with_room_for_one),
        rig_test(a_key_that_cannot_be_moved_is_dropped),
        rig_test(vram_held_by_another_process_fails_with_the_numbers),
        rig_test(a_full_card_leaves_the_job_to_another),
        rig_test(preloading_and_evicting_say_what_they_did),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
