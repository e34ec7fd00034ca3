/* The order of work, pre-emption, batches and several devices, on a running engine. */
#include "engine/rig.h"

#include <stdlib.h>
#include <string.h>

static void start_with(cuzk_circuit_id first, cuzk_circuit_id second) {
    rig.settings.preload[cuzk_circuit_index(first)] = rig.settings.preload[cuzk_circuit_index(second)] = true;
    rig_start();
}

/* The trace's spans of one stage, as a letter for each job, "a" being the test's first. */
static const char *order_of(cuzk_stage stage) {
    static char letters[256];
    cuzk_trace *trace = NULL;
    assert_ok(cuzk_engine_trace(rig.engine, &trace));
    size_t count = 0;
    for (size_t i = 0; i < trace->count && count + 1 < sizeof letters; i++)
        if (trace->spans[i].stage == stage)
            letters[count++] = (char)('a' + strtol(trace->spans[i].job_id + strlen("job-"), NULL, 10));
    letters[count] = '\0';
    free(trace);
    return letters;
}

static void assert_all_proved(void) {
    for (unsigned i = 0; i < rig.call_count; i++)
        assert_proved(&rig.calls[i]);
    assert_idle();
}

static void submit_at(cuzk_circuit_id circuit, int priority) {
    call *job = draft(circuit, 0);
    job->request.priority = priority;
    assert_ok(send_call(job, true));
}

static void jobs_do_not_interleave_and_the_next_is_built_ahead(void **state) {
    (void)state;
    start_with(SNAP, SNAP);
    rig.gpus[0].main_steps.closed = true;
    submit(SNAP, 0);
    wait_until(rig.gpus[0].main_steps.waiting);
    submit(SNAP, 0);
    submit(SNAP, 0);
    wait_until(look()->awaiting_device == 7);
    assert_int_equal(look()->witnesses_held, 8);
    rig.gpus[0].main_steps.closed = false;
    assert_all_proved();
    assert_string_equal(order_of(CUZK_STAGE_QUOTIENT), "aaaabbbbcccc");
    assert_string_equal(order_of(CUZK_STAGE_SUMS), "abc");
}

static void a_quicker_decode_does_not_pass_an_older_job(void **state) {
    (void)state;
    start_with(WINDOW, WINDOW);
    toy.decodes.closed = true;
    const call *older = submit(WINDOW, QUIRK_SLOW_DECODE), *younger = submit(WINDOW, 0);
    wait_until(job_view(younger)->decode.end > 0);
    assert_int_equal(look()->witnesses_held, 0);
    toy.decodes.closed = false;
    assert_all_proved();
    const double older_decoded = job_view(older)->decode.end;
    assert_true(job_view(younger)->partitions[0].stages[CUZK_STAGE_WITNESS].start >= older_decoded);
}

static void the_device_does_not_wait_for_a_job_to_be_verified(void **state) {
    (void)state;
    start_with(SNAP, SNAP);
    rig.gpus[0].main_steps.closed = true;
    const call *first = submit(SNAP, 0), *second = submit(SNAP, 0);
    wait_until(look()->awaiting_device == 7);
    rig.gpus[0].main_steps.closed = false;
    assert_all_proved();
    const double verified = job_view(first)->partitions[0].stages[CUZK_STAGE_VERIFY].end;
    assert_true(job_view(second)->partitions[0].stages[CUZK_STAGE_QUOTIENT].start < verified);
}

static void priority_goes_before_age(void **state) {
    (void)state;
    start_with(SMALL_POREP, SMALL_POREP);
    rig.gpus[0].main_steps.closed = true;
    submit_at(SMALL_POREP, 1);
    wait_until(rig.gpus[0].main_steps.waiting);
    for (int priority = 1; priority <= 4; priority++) {
        submit_at(SMALL_POREP, priority == 2 ? 99 : priority);
        wait_until(look()->awaiting_device == (unsigned)priority);
    }
    rig.gpus[0].main_steps.closed = false;
    assert_all_proved();
    assert_string_equal(order_of(CUZK_STAGE_SUMS), "edcab");
}

static void witnesses_keep_to_the_cap_that_is_reported(void **state) {
    (void)state;
    rig.settings.threads = 4;
    rig.settings.max_parallel_synthesis = 3;
    start_with(POREP, WINNING);
    toy.witnesses.closed = true;
    const call *job = submit(POREP, QUIRK_SLOW_WITNESS);
    wait_until(toy.witnesses.waiting == 3);
    for (unsigned i = 0; i < 10; i++)
        assert_int_equal(job_view(job)->partitions[i].state,
                         i < 3 ? CUZK_PARTITION_SYNTHESIZING : CUZK_PARTITION_PENDING);
    assert_int_equal(look()->synthesis_max_concurrent, 3);
    assert_int_equal(toy.most_building, 3);
    assert_proved(submit(WINNING, 0));
    toy.witnesses.closed = false;
    assert_all_proved();
    assert_int_equal(look()->synthesis_peak, 3);
}

static void with_the_pipeline_off_nothing_overlaps(void **state) {
    (void)state;
    rig.settings.pipeline = false;
    start_with(SNAP, SNAP);
    const call *first = submit(SNAP, 0), *second = submit(SNAP, 0);
    assert_all_proved();
    const double first_end = job_view(first)->life.end;
    assert_true(job_view(second)->decode.start >= first_end);
}

static void winning_post_holds_up_a_running_step(void **state) {
    (void)state;
    start_with(POREP, WINNING);
    fake_device *gpu = &rig.gpus[0];
    gpu->main_steps.closed = gpu->urgent_steps.closed = true;
    const call *sealing = submit(POREP, 0);
    wait_until(gpu->main_steps.waiting);
    const call *winning = submit(WINNING, 0);
    wait_until(gpu->urgent_steps.waiting);
    assert_string_equal(look()->devices[0].job_id, winning->id);

    /* However long this lasts, the sealing step gets through the checkpoint that it was leaving at most. */
    const unsigned checkpoints = gpu->checkpoints;
    usleep(50000);
    assert_in_range(gpu->checkpoints, checkpoints, checkpoints + 1);
    gpu->urgent_steps.closed = false;
    assert_proved(winning);
    assert_null(sealing->result);
    wait_until(gpu->checkpoints > checkpoints + 1);
    gpu->main_steps.closed = false;
    assert_all_proved();
}

static void winning_post_is_warm_before_ready(void **state) {
    (void)state;
    rig.gpu_count = 2;
    rig.settings.preload[cuzk_circuit_index(WINNING)] = true;
    fake_device_init(&rig.gpus[1], rig.cpu, 1, rig.vram_bytes);
    rig.gpus[1].urgent_steps.closed = true;
    rig_launch();
    wait_until(rig.gpus[1].urgent_steps.waiting);
    assert_int_equal(cuzk_engine_current_state(rig.engine), CUZK_ENGINE_STARTING);
    rig.gpus[1].urgent_steps.closed = false;
    wait_until(rig.events[CUZK_EVENT_READY]);
    assert_int_equal(rig.gpus[0].calls[CALL_SUMS] + rig.gpus[1].calls[CALL_SUMS], 2);
    assert_int_equal(look()->total_completed, 0);
    assert_int_equal(look()->job_count, 0);

    const unsigned allocations = rig.gpus[0].calls[CALL_HOST_ALLOC];
    for (unsigned i = 0; i < 8; i++)
        submit(WINNING, 0);
    assert_all_proved();
    assert_int_equal(rig.gpus[0].calls[CALL_HOST_ALLOC], allocations);
    assert_true(rig.calls[0].result->stage_seconds[CUZK_STAGE_KEY] == 0);
}

static void a_deadline_ends_before_another_sealing_partition_starts(void **state) {
    (void)state;
    start_with(SNAP, WINDOW);
    rig.gpus[0].main_steps.closed = toy.witnesses.closed = true;
    submit(SNAP, 0);
    wait_until(rig.gpus[0].main_steps.waiting);
    for (unsigned i = 0; i < 4; i++)
        submit(WINDOW, QUIRK_SLOW_WITNESS);
    rig.gpus[0].main_steps.closed = false;
    wait_until(*order_of(CUZK_STAGE_QUOTIENT));
    toy.witnesses.closed = false;
    assert_all_proved();
    const char *order = order_of(CUZK_STAGE_QUOTIENT);
    assert_int_equal(strspn(order + 1, "bcde"), 4);
    assert_string_equal(order + 5, "aaa");
}

static void loading_a_key_blocks_no_other_job(void **state) {
    (void)state;
    start_with(SMALL_POREP, SMALL_POREP);
    gate *doors[] = {&toy.compiles, &rig.gpus[0].main_loads};
    doors[0]->closed = doors[1]->closed = true;
    const call *waiting = submit(WINDOW, 0);
    for (unsigned i = 0; i < 2; i++) {
        wait_until(doors[i]->waiting);
        assert_proved(submit(SMALL_POREP, 0));
        assert_proved(submit(WINNING, 0));
        assert_true(key_view(WINDOW)->loading);
        assert_null(waiting->result);
        doors[i]->closed = false;
    }
    assert_all_proved();
}

static void start_batching(unsigned size) {
    rig.settings.max_batch_size = size;
    rig.settings.max_batch_wait_seconds = 1e6;
    start_with(SNAP, SNAP);
}

static void a_batch_shares_one_pass(void **state) {
    (void)state;
    start_batching(3);
    submit(SNAP, 0);
    assert_failed(submit(SNAP, QUIRK_BAD_OPENING), CUZK_ERR_INPUT, "opening");
    const call *spoiled = submit(SNAP, QUIRK_BROKEN_ROW), *last = submit(SNAP, 0);
    assert_proved(&rig.calls[0]);
    assert_proved(last);
    assert_failed(spoiled, CUZK_ERR_INTERNAL, "witness");
    assert_int_equal(rig.gpus[0].calls[CALL_SUMS], 1);
    assert_int_equal(rig.gpus[0].largest_pass, 12);
    assert_int_equal(look()->batches, 1);
}

static void a_cancelled_member_does_not_stop_the_pass(void **state) {
    (void)state;
    start_batching(2);
    rig.gpus[0].sums.closed = true;
    const call *leaver = submit(SNAP, 0), *stayer = submit(SNAP, 0);
    wait_until(rig.gpus[0].sums.waiting);
    assert_int_equal(cuzk_engine_cancel(rig.engine, leaver->id), CUZK_CANCEL_RUNNING);
    const unsigned checkpoints = rig.gpus[0].checkpoints;
    wait_until(rig.gpus[0].checkpoints > checkpoints + 1);
    rig.gpus[0].sums.closed = false;
    assert_proved(stayer);
    assert_failed(leaver, CUZK_ERR_CANCELLED, "on request");
    assert_int_equal(rig.gpus[0].calls[CALL_SUMS], 1);
}

static void a_shared_pass_that_fails_is_taken_apart(void **state) {
    (void)state;
    start_batching(2);
    rig.gpus[0].errors[CALL_SUMS] = 1;
    submit(SNAP, 0);
    submit(SNAP, 0);
    assert_all_proved();
    assert_int_equal(rig.gpus[0].calls[CALL_SUMS], 3);
}

static void a_lone_job_stops_waiting_for_a_batch(void **state) {
    (void)state;
    start_batching(2);
    const call *drained = submit(SNAP, 0);
    wait_until(look()->devices[0].queued_partitions == 4);
    cuzk_engine_drain(rig.engine);
    assert_proved(drained);
    rig_stop();
    rig.settings.max_batch_wait_seconds = 0.2;
    rig_start();
    const call *timed = submit(SNAP, 0);
    assert_proved(timed);
    assert_true(timed->result->total_seconds >= 0.2);
}

static void the_pacer_holds_witnesses_back(void **state) {
    (void)state;
    rig.settings.max_gpu_queue_depth = 5;
    start_with(SNAP, SNAP);
    rig.gpus[0].main_steps.closed = true;
    submit(SNAP, 0);
    wait_until(rig.gpus[0].main_steps.waiting);
    for (unsigned i = 0; i < 5; i++)
        submit(SNAP, 0);
    wait_until(look()->running_jobs == 4 && rig.snapshot->awaiting_device >= 5 && !rig.snapshot->synthesis_active);
    assert_int_equal(rig.snapshot->awaiting_device, 5);
    rig.gpus[0].main_steps.closed = false;
    assert_all_proved();
    assert_true(look()->pacer_interval_seconds > 0);
}

static void four_jobs_on_four_devices_get_one_each(void **state) {
    (void)state;
    rig.gpu_count = 4;
    rig_start();
    for (unsigned i = 0; i < 4; i++)
        rig.gpus[i].main_steps.closed = true;
    for (unsigned i = 0; i < 4; i++)
        submit(SMALL_POREP, 0);
    for (unsigned i = 0; i < 4; i++)
        wait_until(rig.gpus[i].main_steps.waiting);
    for (unsigned i = 0; i < 4; i++)
        rig.gpus[i].main_steps.closed = false;
    assert_all_proved();
    for (unsigned i = 0; i < 4; i++)
        assert_int_equal(look()->devices[i].partitions_proved, 1);
}

static void idle_devices_share_a_lone_job(void **state) {
    (void)state;
    rig.gpu_count = 2;
    rig_start();
    rig.gpus[0].main_steps.closed = rig.gpus[1].main_steps.closed = true;
    submit(POREP, 0);
    wait_until(rig.gpus[0].main_steps.waiting && rig.gpus[1].main_steps.waiting);
    rig.gpus[0].main_steps.closed = rig.gpus[1].main_steps.closed = false;
    assert_all_proved();
    assert_int_equal(rig.gpus[0].calls[CALL_SUMS], 1);
    assert_int_equal(rig.gpus[1].calls[CALL_SUMS], 1);
}

static void jobs_go_to_the_device_that_has_worked_least(void **state) {
    (void)state;
    rig.gpu_count = 2;
    start_with(WINDOW, WINDOW);
    assert_int_equal(key_view(WINDOW)->device_mask, 3);
    assert_proved(submit(WINDOW, 0));
    assert_proved(submit(WINDOW, 0));
    assert_int_equal(look()->devices[0].partitions_proved, 1);
    assert_int_equal(look()->devices[1].partitions_proved, 1);
}

static void mixed_jobs_finish_on_one_thread_and_on_two(void **state) {
    (void)state;
    for (unsigned round = 0; round < 6; round++) {
        rig.settings.threads = 1 + round % 2;
        rig_start();
        const call *calls[] = {submit(SNAP, 0), submit(WINDOW, 0), submit(SMALL_POREP, 0), submit(WINNING, 0),
                               submit(WINDOW, 0)};
        for (unsigned i = 0; i < CUZK_COUNT_OF(calls); i++)
            assert_proved(calls[i]);
        rig_stop();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rig_test(jobs_do_not_interleave_and_the_next_is_built_ahead),
        rig_test(the_device_does_not_wait_for_a_job_to_be_verified),
        rig_test(priority_goes_before_age),
        rig_test(a_quicker_decode_does_not_pass_an_older_job),
        rig_test(witnesses_keep_to_the_cap_that_is_reported),
        rig_test(with_the_pipeline_off_nothing_overlaps),
        rig_test(winning_post_holds_up_a_running_step),
        rig_test(winning_post_is_warm_before_ready),
        rig_test(a_deadline_ends_before_another_sealing_partition_starts),
        rig_test(loading_a_key_blocks_no_other_job),
        rig_test(a_batch_shares_one_pass),
        rig_test(a_cancelled_member_does_not_stop_the_pass),
        rig_test(a_shared_pass_that_fails_is_taken_apart),
        rig_test(a_lone_job_stops_waiting_for_a_batch),
        rig_test(the_pacer_holds_witnesses_back),
        rig_test(four_jobs_on_four_devices_get_one_each),
        rig_test(idle_devices_share_a_lone_job),
        rig_test(jobs_go_to_the_device_that_has_worked_least),
        rig_test(mixed_jobs_finish_on_one_thread_and_on_two),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
