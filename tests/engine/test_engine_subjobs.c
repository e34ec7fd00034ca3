/* Jobs with more partitions than one block of witnesses holds, and jobs whose proof is an aggregate. */
#include "engine/rig.h"

#include <limits.h>

enum { MANY = 26, BLOCK = 10 }; /* partitions of a POREP */

static void partitions_are_proved_a_block_at_a_time(void **state) {
    (void)state;
    rig_start();
    rig.gpus[0].main_steps.closed = true;
    const call *job = submit(POREP, QUIRK_MANY_PARTITIONS), *later = submit(POREP, 0);
    wait_until(look()->awaiting_device == 2 * BLOCK - 1);
    assert_int_equal(rig.snapshot->witnesses_held, 2 * BLOCK);
    assert_int_equal(rig.snapshot->job_count, 2);
    assert_int_equal(rig.snapshot->running_jobs, 1);
    assert_int_equal(rig.snapshot->queue_depth, 1);
    const cuzk_job_view *view = job_view(job);
    assert_int_equal(view->partition_count, MANY);
    assert_int_equal(view->partitions[2 * BLOCK - 1].state, CUZK_PARTITION_SYNTH_DONE);
    assert_int_equal(view->partitions[MANY - 1].state, CUZK_PARTITION_PENDING);

    rig.gpus[0].main_steps.closed = false;
    assert_proved(job);
    assert_proved(later);
    assert_true(job_view(job)->partitions[MANY - 1].stages[CUZK_STAGE_SUMS].end > 0);
    assert_int_equal(job_view(job)->partitions_done, MANY);
    assert_int_equal(rig.gpus[0].calls[CALL_SUMS], 3 + 1);
    assert_int_equal(look()->total_completed, 2);
    assert_idle();
}

static void memory_for_one_block_is_enough(void **state) {
    (void)state;
    install(POREP);
    rig.settings.dev_keys = false;
    budget_for(&POREP, 1, 0);
    rig_start_on_files();
    assert_proved(submit(POREP, QUIRK_MANY_PARTITIONS));
    assert_within_budget();
}

static void devices_share_the_blocks(void **state) {
    (void)state;
    rig.gpu_count = 2;
    rig_start();
    rig.gpus[0].main_steps.closed = rig.gpus[1].main_steps.closed = true;
    const call *job = submit(POREP, QUIRK_MANY_PARTITIONS | QUIRK_AGGREGATE);
    wait_until(rig.gpus[0].main_steps.waiting && rig.gpus[1].main_steps.waiting);
    rig.gpus[0].main_steps.closed = rig.gpus[1].main_steps.closed = false;
    assert_proved(job);
    assert_idle();
}

static void post_goes_first(void **state) {
    (void)state;
    rig_start();
    fake_device *gpu = &rig.gpus[0];
    assert_proved(submit(WINDOW, 0));
    gpu->main_steps.closed = true;
    const call *job = submit(POREP, QUIRK_MANY_PARTITIONS);
    wait_until(gpu->main_steps.waiting);
    assert_proved(submit(WINNING, 0));
    const call *window = submit(WINDOW, 0);
    wait_until(job_view(window)->partitions[0].state == CUZK_PARTITION_SYNTH_DONE);
    gpu->main_steps.closed = false;
    assert_proved(job);
    assert_proved(window);
    const double window_done = job_view(window)->partitions[0].stages[CUZK_STAGE_SUMS].end;
    assert_true(window_done <= job_view(job)->partitions[1].stages[CUZK_STAGE_QUOTIENT].start);
}

static void a_bad_partition_is_retried_alone(void **state) {
    (void)state;
    rig_start();
    rig.gpus[0].flips = 1;
    assert_proved(submit(POREP, QUIRK_MANY_PARTITIONS));
    assert_int_equal(rig.gpus[0].calls[CALL_QUOTIENT], MANY + 1);
    assert_int_equal(look()->retries, 1);
}

static void a_fault_in_any_block_fails_the_job_once(void **state) {
    (void)state;
    rig_start();
    const call *damaged = submit(POREP, QUIRK_MANY_PARTITIONS | QUIRK_BAD_OPENING);
    assert_failed(damaged, CUZK_ERR_INPUT, "an opening is wrong");
    assert_int_equal(job_view(damaged)->partitions[MANY - 1].state, CUZK_PARTITION_FAILED);
    rig.gpus[0].flips = INT_MAX;
    assert_failed(submit(SMALL_POREP, QUIRKS_OF_FORM), CUZK_ERR_DEVICE, "did not verify");
    assert_int_equal(look()->total_failed, 2);
    assert_idle();
}

static void it_can_be_cancelled_while_proving_or_aggregating(void **state) {
    (void)state;
    rig_start();
    gate *const gates[] = {&rig.gpus[0].main_steps, &toy.aggregates};
    for (size_t i = 0; i < CUZK_COUNT_OF(gates); i++) {
        gates[i]->closed = true;
        const call *job = submit(SMALL_POREP, QUIRKS_OF_FORM);
        wait_until(gates[i]->waiting);
        assert_int_equal(cuzk_engine_cancel(rig.engine, job->id), CUZK_CANCEL_RUNNING);
        assert_failed(job, CUZK_ERR_CANCELLED, "on request");
        gates[i]->closed = false;
        wait_until(!look()->devices[0].proving);
        assert_idle();
    }
}

static void aggregating_leaves_the_device_to_later_jobs(void **state) {
    (void)state;
    rig_start();
    toy.aggregates.closed = true;
    const call *job = submit(SMALL_POREP, QUIRKS_OF_FORM);
    wait_until(toy.aggregates.waiting);
    assert_proved(submit(SMALL_POREP, 0));
    wait_until(look()->witnesses_held == 0);
    assert_string_equal(job_view(job)->state, "running");
    toy.aggregates.closed = false;
    assert_proved(job);
}

static void only_an_aggregate_needs_the_srs_and_it_is_sought_first(void **state) {
    (void)state;
    install(SMALL_POREP);
    rig_start_on_files();
    assert_failed(submit(SMALL_POREP, QUIRKS_OF_FORM), CUZK_ERR_KEY, "cuzk params fetch inner-product");
    install_srs(2);
    assert_failed(submit(SMALL_POREP, QUIRKS_OF_FORM), CUZK_ERR_KEY, "is for up to 2 partitions");
    assert_int_equal(rig.gpus[0].calls[CALL_QUOTIENT] + rig.gpus[0].calls[CALL_ALL_SUMS], 0);
    assert_int_equal(look()->state, CUZK_ENGINE_READY);
    assert_proved(submit(SMALL_POREP, QUIRK_MANY_PARTITIONS));
    install_srs(4);
    assert_proved(submit(SMALL_POREP, QUIRKS_OF_FORM));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rig_test(partitions_are_proved_a_block_at_a_time),
        rig_test(memory_for_one_block_is_enough),
        rig_test(devices_share_the_blocks),
        rig_test(post_goes_first),
        rig_test(a_bad_partition_is_retried_alone),
        rig_test(a_fault_in_any_block_fails_the_job_once),
        rig_test(it_can_be_cancelled_while_proving_or_aggregating),
        rig_test(aggregating_leaves_the_device_to_later_jobs),
        rig_test(only_an_aggregate_needs_the_srs_and_it_is_sought_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
