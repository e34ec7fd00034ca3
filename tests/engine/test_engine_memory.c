/* The budget, the pinned pool, and keys moving between VRAM, host memory and disk. */
#include "engine/rig.h"

#define WHOLE_KEY (FAKE_ROWS + FAKE_LISTS)

/* A card that holds one whole key and a little more. */
#define ONE_KEY_CARD (128 * CUZK_MIB)

/* A card that holds the rows of a few keys and next to none of their lists. */
#define TINY_CARD (16 * CUZK_MIB)

/* A budget for so many keys that are all in host memory. */
static void allow_host_keys(unsigned keys) {
    rig.settings.max_queued_bytes = CUZK_MIB;
    rig.settings.budget_bytes = keys * FAKE_LISTS + 40 * CUZK_MIB;
}

static void assert_within_budget(void) {
    const cuzk_memory_view *memory = &look()->memory;
    assert_true(memory->peak_bytes <= memory->total_bytes);
    assert_int_equal(memory->used_bytes, memory->request_bytes + memory->witness_bytes + memory->key_bytes +
                                             memory->circuit_bytes + memory->workspace_bytes);
}

static void nothing_is_pinned_after_warm_up(void **state) {
    (void)state;
    rig_start();
    assert_proved(submit(SNAP, 0));
    const unsigned allocations = rig.gpus[0].calls[CALL_HOST_ALLOC];
    for (unsigned i = 0; i < 8; i++)
        submit(SNAP, 0);
    for (unsigned i = 0; i < rig.call_count; i++)
        assert_proved(&rig.calls[i]);
    assert_int_equal(rig.gpus[0].calls[CALL_HOST_ALLOC], allocations);
    assert_int_equal(look()->memory.pinned_allocations, 2);
    assert_int_equal(look()->memory.pinned_reuses, 9);
}

/* Restarts with a key so large that the budget has room for only this many halves of a job's witnesses. */
static void start_with_room_for(unsigned halves) {
    allow_host_keys(1);
    rig.settings.threads = 1;
    rig_start();
    assert_ok(cuzk_engine_load(rig.engine, SNAP));
    const cuzk_memory_view memory = look()->memory;
    rig_stop();
    rig_start();
    rig.gpus[0].unplanned_bytes =
        memory.available_bytes - CUZK_MIB + memory.witness_bytes - halves * memory.witness_bytes / 4;
}

static void jobs_start_in_order_under_a_tight_budget(void **state) {
    (void)state;
    start_with_room_for(3);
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
}

static void witnesses_that_cannot_fit_fail_and_do_not_wait(void **state) {
    (void)state;
    start_with_room_for(1);
    assert_failed(submit(SNAP, 0), CUZK_ERR_MEMORY, "snap-8m needs 16");
    assert_idle();
}

static void a_key_that_can_never_fit_is_refused_at_once(void **state) {
    (void)state;
    rig.vram_bytes = TINY_CARD;
    allow_host_keys(0);
    rig_start();
    assert_proved(submit(WINNING, 0));
    const call *refused = submit(POREP, 0);
    assert_failed(refused, CUZK_ERR_MEMORY, "porep-32g needs 9");
    assert_failed(refused, CUZK_ERR_MEMORY, "the budget has only 3");
    assert_fails(cuzk_engine_load(rig.engine, WINDOW), CUZK_ERR_MEMORY, "the budget has only");
    assert_int_equal(rig.gpus[0].calls[CALL_KEY_NEW], 1);
    assert_proved(submit(WINNING, 0));
}

static void the_least_recently_used_key_goes_first(void **state) {
    (void)state;
    rig.vram_bytes = TINY_CARD;
    allow_host_keys(2);
    rig_start();
    const cuzk_circuit_id order[] = {WINNING, SNAP, WINDOW, SNAP, SMALL_POREP};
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
    rig.vram_bytes = TINY_CARD;
    allow_host_keys(1);
    rig_start();
    rig.gpus[0].main_steps.closed = true;
    rig.gpus[0].foreign_bytes = TINY_CARD / 2;
    const call *running = submit(SNAP, 0);
    wait_until(rig.gpus[0].main_steps.waiting);
    rig.gpus[0].foreign_bytes = 0;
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
    rig.vram_bytes = TINY_CARD;
    allow_host_keys(1);
    rig_start();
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

static void window_post_streams_rather_than_move_a_busy_key(void **state) {
    (void)state;
    rig.vram_bytes = ONE_KEY_CARD;
    rig_start();
    assert_proved(submit(SNAP, 0));
    assert_proved(submit(WINDOW, 0));
    assert_int_equal(rig.gpus[0].calls[CALL_KEY_MOVE], 0);
    assert_int_equal(key_view(SNAP)->tier, CUZK_TIER_HOT);
    assert_int_equal(key_view(WINDOW)->tier, CUZK_TIER_WARM);
    assert_proved(submit(WINNING, 0));
    assert_int_equal(rig.gpus[0].calls[CALL_KEY_MOVE], 0);
    assert_int_equal(look()->devices[0].vram_peak_bytes, rig.gpus[0].vram_used);
}

static void idle_keys_give_way_and_come_back(void **state) {
    (void)state;
    rig.vram_bytes = ONE_KEY_CARD;
    rig.settings.eviction_min_idle_seconds = 0;
    rig_start();
    assert_proved(submit(WINDOW, 0));
    assert_proved(submit(SNAP, 0));
    assert_int_equal(key_view(SNAP)->tier, CUZK_TIER_HOT);
    assert_int_equal(key_view(WINDOW)->tier, CUZK_TIER_WARM);

    wait_until((assert_proved(submit(WINDOW, 0)), key_view(WINDOW)->tier == CUZK_TIER_HOT));
    assert_int_equal(key_view(WINDOW)->vram_bytes, WHOLE_KEY);
    assert_int_equal(key_view(SNAP)->tier, CUZK_TIER_WARM);
    const uint64_t host_bytes = key_view(SNAP)->host_bytes;
    assert_int_equal(look()->memory.key_bytes, host_bytes);
    assert_int_equal(look()->key_loads, 2);
}

static void a_busy_key_moves_between_steps_if_another_cannot_run_at_all(void **state) {
    (void)state;
    rig.vram_bytes = 64 * CUZK_MIB;
    rig_start();
    assert_ok(cuzk_engine_load(rig.engine, WINNING));
    rig.gpus[0].main_steps.closed = true;
    const call *sealing = submit(POREP, 0);
    wait_until(rig.gpus[0].main_steps.waiting);
    const unsigned plans = rig.gpus[0].calls[CALL_KEY_PLAN];
    const call *window = submit(WINDOW, 0);
    wait_until(rig.gpus[0].calls[CALL_KEY_PLAN] > plans + 2);
    assert_int_equal(rig.gpus[0].calls[CALL_KEY_MOVE], 0);
    rig.gpus[0].main_steps.closed = false;
    assert_proved(window);
    assert_int_equal(rig.gpus[0].calls[CALL_KEY_MOVE], 1);
    assert_proved(sealing);
    assert_in_range(key_view(POREP)->vram_bytes, 50 * CUZK_MIB, 58 * CUZK_MIB);
    assert_int_equal(look()->key_evictions, 0);
}

static void a_key_that_cannot_be_moved_is_dropped(void **state) {
    (void)state;
    rig.vram_bytes = ONE_KEY_CARD;
    rig.settings.eviction_min_idle_seconds = 0;
    rig_start();
    assert_proved(submit(WINDOW, 0));
    rig.gpus[0].errors[CALL_KEY_MOVE] = 1;
    assert_proved(submit(SNAP, 0));
    assert_int_equal(key_view(WINDOW)->tier, CUZK_TIER_COLD);
    assert_proved(submit(WINDOW, 0));
}

static void vram_held_by_another_process_fails_with_the_numbers(void **state) {
    (void)state;
    rig_start();
    rig.gpus[0].foreign_bytes = rig.vram_bytes - 3 * CUZK_MIB;
    assert_failed(submit(SNAP, 0), CUZK_ERR_MEMORY, "needs 4 MiB of VRAM, but 3 MiB are free");
    rig.gpus[0].foreign_bytes = rig.vram_bytes - 5 * CUZK_MIB;
    assert_proved(submit(SNAP, 0));
    assert_int_equal(key_view(SNAP)->tier, CUZK_TIER_WARM);
    rig.gpus[0].foreign_bytes = 0;
    assert_proved(submit(WINDOW, 0));
    assert_int_equal(key_view(WINDOW)->tier, CUZK_TIER_HOT);
    assert_string_equal(look()->devices[0].health, "ok");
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
    assert_int_equal(outcome.freed_bytes, WHOLE_KEY + host_bytes);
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
        rig_test(window_post_streams_rather_than_move_a_busy_key),
        rig_test(idle_keys_give_way_and_come_back),
        rig_test(a_busy_key_moves_between_steps_if_another_cannot_run_at_all),
        rig_test(a_key_that_cannot_be_moved_is_dropped),
        rig_test(vram_held_by_another_process_fails_with_the_numbers),
        rig_test(a_full_card_leaves_the_job_to_another),
        rig_test(preloading_and_evicting_say_what_they_did),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
