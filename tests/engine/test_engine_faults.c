/* Wrong results, device errors and lost devices. */
#include "engine/rig.h"

#include <limits.h>

static void one_flipped_bit_costs_one_partition_a_retry(void **state) {
    (void)state;
    rig_start();
    rig.gpus[0].flips = 1;
    assert_proved(submit(POREP, 0));
    assert_int_equal(rig.gpus[0].calls[CALL_QUOTIENT], 11);
    assert_int_equal(look()->retries, 1);
    assert_int_equal(look()->key_loads, 1);
    assert_string_equal(look()->devices[0].health, "ok");
}

static void constant_flips_give_an_error_and_no_bytes(void **state) {
    (void)state;
    rig_start();
    rig.gpus[0].flips = INT_MAX;
    assert_failed(submit(WINDOW, 0), CUZK_ERR_DEVICE, "did not verify on device 0");
    assert_int_equal(look()->key_loads, 2);
    assert_string_equal(look()->devices[0].health, "set_aside");
    assert_idle();

    /* The only device still gets work, and a good proof clears it. */
    rig.gpus[0].flips = 0;
    assert_proved(submit(WINDOW, 0));
    assert_string_equal(look()->devices[0].health, "ok");
}

static void a_wrong_witness_is_not_blamed_on_the_device(void **state) {
    (void)state;
    rig_start();
    assert_failed(submit(WINDOW, QUIRK_BROKEN_ROW), CUZK_ERR_INTERNAL, "is broken");
    assert_failed(submit(WINDOW, QUIRK_OTHER_INPUTS), CUZK_ERR_INTERNAL, "public inputs are not the request's");
    assert_int_equal(look()->retries, 0);
    assert_int_equal(look()->devices[0].failures, 0);
}

static void a_key_spoiled_in_memory_is_reloaded_once(void **state) {
    (void)state;
    rig_start();
    rig.gpus[0].rotten_keys = 1;
    const call *first = submit(POREP, 0), *second = submit(POREP, 0);
    assert_proved(first);
    assert_proved(second);
    assert_int_equal(look()->key_loads, 2);
    assert_string_equal(look()->devices[0].health, "ok");
}

static void a_retry_goes_to_another_device(void **state) {
    (void)state;
    rig_start_two_with(WINDOW);
    rig.gpus[0].flips = INT_MAX;
    const call *job = submit(WINDOW, 0);
    assert_proved(job);
    assert_int_equal(rig.gpus[0].calls[CALL_QUOTIENT], 1);
    assert_int_equal(job_view(job)->partitions[0].device, 1);
}

/* Proves a job while both devices have its key. Returns the view of device 0. */
static const cuzk_device_view *prove_on_either(void) {
    assert_ok(cuzk_engine_load(rig.engine, SMALL_POREP));
    assert_proved(submit(SMALL_POREP, 0));
    return &look()->devices[0];
}

static void fail_device_0_until_it_is_set_aside(void) {
    rig.gpu_count = 2;
    rig_start();
    rig.gpus[0].flips = INT_MAX;
    wait_until(prove_on_either()->failures == 3);
}

static void a_device_that_keeps_failing_is_set_aside(void **state) {
    (void)state;
    fail_device_0_until_it_is_set_aside();
    assert_string_equal(look()->devices[0].health, "set_aside");
    assert_proved(submit(SNAP, 0));
    assert_proved(submit(WINNING, 0));
    assert_int_equal(rig.gpus[0].calls[CALL_QUOTIENT], 3);
}

static void a_device_set_aside_gets_another_chance(void **state) {
    (void)state;
    rig.settings.set_aside_seconds = 0.05;
    fail_device_0_until_it_is_set_aside();
    rig.gpus[0].flips = 0;
    wait_until(*look()->devices[0].health == 'o');
    wait_until(prove_on_either()->partitions_proved > 0);
}

static void a_spoiled_key_is_reloaded_before_its_device_is_set_aside(void **state) {
    (void)state;
    rig.gpu_count = 2;
    rig_start();
    rig.gpus[0].rotten_keys = 1;
    wait_until(prove_on_either()->partitions_proved > 0);
    assert_int_equal(look()->devices[0].failures, 2);
    assert_int_equal(look()->key_loads, 3);
}

static void an_error_in_any_call_fails_only_its_job(void **state) {
    (void)state;
    static const fake_call calls[] = {CALL_HOST_ALLOC,   CALL_WORKSPACE, CALL_KEY_NEW,  CALL_PREFIX_RESIZE,
                                      CALL_PREFIX_WRITE, CALL_GENERATOR, CALL_QUOTIENT, CALL_SUMS};
    rig_start();
    for (unsigned i = 0; i < CUZK_COUNT_OF(calls); i++) {
        rig.gpus[0].errors[calls[i]] = INT_MAX;
        assert_failed(submit(SNAP, 0), CUZK_ERR_DEVICE, "injected fault");
        assert_idle();
        rig.gpus[0].errors[calls[i]] = 0;
        assert_proved(submit(SNAP, 0));
        assert_int_equal(key_call(cuzk_engine_evict, SNAP).status, CUZK_OK);
        assert_int_equal(look()->memory.used_bytes, 0);
    }
    assert_int_equal(rig.events[CUZK_EVENT_DEVICE_LOST], 0);
}

static void the_jobs_behind_an_error_go_on(void **state) {
    (void)state;
    rig_start();
    rig.gpus[0].main_steps.closed = true;
    const call *hit = submit(SNAP, 0);
    wait_until(rig.gpus[0].main_steps.waiting);
    const call *next = submit(SNAP, 0);
    rig.gpus[0].errors[CALL_QUOTIENT] = 1;
    rig.gpus[0].main_steps.closed = false;
    assert_failed(hit, CUZK_ERR_DEVICE, "device 0 (fake): injected fault");
    assert_proved(next);
}

static void lose_device_0(void) {
    rig.gpus[0].error = CUZK_ERR_DEVICE_LOST;
    rig.gpus[0].errors[CALL_QUOTIENT] = 1;
    for (unsigned i = 0; i < rig.gpu_count; i++)
        rig.gpus[i].main_steps.closed = false;
    wait_until(rig.events[CUZK_EVENT_SEALING_ENDED]);
    assert_fails(send_call(draft(SNAP, 0), true), CUZK_ERR_UNAVAILABLE, "shutting down");
    if (rig.gpu_count > 1) {
        assert_proved(submit(WINNING, 0));
        cuzk_engine_drain(rig.engine);
    }
    wait_until(rig.events[CUZK_EVENT_STOPPED]);
    assert_int_equal(rig.events[CUZK_EVENT_DEVICE_LOST], 1);
    assert_string_equal(look()->devices[0].health, "lost");
    assert_fails(send_call(draft(WINNING, 0), true), CUZK_ERR_UNAVAILABLE, "shutting down");
    assert_idle();
}

static void losing_the_only_device_answers_every_job(void **state) {
    (void)state;
    rig_start();
    rig.gpus[0].main_steps.closed = true;
    for (unsigned i = 0; i < 4; i++)
        submit(SNAP, 0);
    lose_device_0();
    for (unsigned i = 0; i < 4; i++)
        assert_failed(&rig.calls[i], CUZK_ERR_DEVICE_LOST, "injected fault");
    assert_int_equal(fault_of("device 0")->kind, CUZK_FAULT_DEVICE);
}

static void the_other_devices_finish_the_queue_of_a_lost_one(void **state) {
    (void)state;
    rig.gpu_count = 2;
    rig_start();
    rig.gpus[0].main_steps.closed = rig.gpus[1].main_steps.closed = true;
    for (unsigned i = 0; i < 6; i++)
        submit(SMALL_POREP, 0);
    wait_until(rig.gpus[0].main_steps.waiting);
    lose_device_0();
    assert_int_equal(look()->total_failed, 1);
    assert_int_equal(look()->total_completed, 6);
}

static void a_failed_warm_up_is_reported(void **state) {
    (void)state;
    rig_start();
    rig.gpus[0].errors[CALL_SUMS] = 1;
    assert_fails(cuzk_engine_load(rig.engine, WINNING), CUZK_ERR_DEVICE, "warm-up failed");
    assert_proved(submit(WINNING, 0));
}

static void witnesses_are_pinned_through_a_device_that_is_left(void **state) {
    (void)state;
    rig_start_two_with(SMALL_POREP);
    rig.gpus[0].error = CUZK_ERR_DEVICE_LOST;
    rig.gpus[0].errors[CALL_QUOTIENT] = 1;
    assert_failed(submit(SMALL_POREP, 0), CUZK_ERR_DEVICE_LOST, "injected fault");
    const unsigned pinned = rig.gpus[0].calls[CALL_HOST_ALLOC];
    assert_proved(submit(WINDOW, 0));
    assert_proved(submit(WINNING, 0));
    assert_int_equal(rig.gpus[0].calls[CALL_HOST_ALLOC], pinned);
    assert_int_equal(look()->health.fault_count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rig_test(one_flipped_bit_costs_one_partition_a_retry),
        rig_test(constant_flips_give_an_error_and_no_bytes),
        rig_test(a_wrong_witness_is_not_blamed_on_the_device),
        rig_test(a_key_spoiled_in_memory_is_reloaded_once),
        rig_test(a_retry_goes_to_another_device),
        rig_test(a_device_that_keeps_failing_is_set_aside),
        rig_test(a_device_set_aside_gets_another_chance),
        rig_test(a_spoiled_key_is_reloaded_before_its_device_is_set_aside),
        rig_test(an_error_in_any_call_fails_only_its_job),
        rig_test(the_jobs_behind_an_error_go_on),
        rig_test(losing_the_only_device_answers_every_job),
        rig_test(the_other_devices_finish_the_queue_of_a_lost_one),
        rig_test(a_failed_warm_up_is_reported),
        rig_test(witnesses_are_pinned_through_a_device_that_is_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
