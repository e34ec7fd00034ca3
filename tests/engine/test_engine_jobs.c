/* Callers and their jobs: ids, waiting, leaving, cancelling, the queue's bounds and stopping. */
#include "engine/rig.h"

#include <string.h>
#include <sys/resource.h>

static call *await(const call *submitted) {
    call *waiter = draft(SMALL_POREP, 0);
    waiter->request = submitted->request;
    assert_ok(cuzk_engine_await(rig.engine, &waiter->receipt.ticket, submitted->receipt.job_id, take_answer, waiter));
    return waiter;
}

/* Starts with a job stuck in the device. */
static call *start_stalled(void) {
    rig_start();
    rig.gpus[0].main_steps.closed = true;
    call *stalled = submit(SMALL_POREP, 0);
    wait_until(rig.gpus[0].main_steps.waiting);
    return stalled;
}

static void only_sealing_is_nicer(void **state) {
    (void)state;
    rig.settings.sealing_nice = 19;
    rig_start();
    const int own = getpriority(PRIO_PROCESS, 0);
    assert_proved(submit(SMALL_POREP, QUIRK_NOTES_NICENESS));
    assert_int_equal(toy.witness_niceness, own < 0 ? own + 19 : 19);
    assert_proved(submit(WINDOW, QUIRK_NOTES_NICENESS));
    assert_int_equal(toy.witness_niceness, own);
}

static void every_kind_is_proved_and_timed(void **state) {
    (void)state;
    rig_start();
    const call *calls[] = {submit(POREP, 0), submit(SNAP, 0), submit(WINDOW, 0), submit(WINNING, 0)};
    for (unsigned i = 0; i < CUZK_KINDS; i++) {
        assert_proved(calls[i]);
        const cuzk_result *result = calls[i]->result;
        assert_string_equal(result->job_id, calls[i]->id);
        for (cuzk_stage stage = CUZK_STAGE_DECODE; stage < CUZK_STAGES; stage++)
            assert_true(result->stage_seconds[stage] > 0);
        assert_true(result->stage_seconds[CUZK_STAGE_QUEUE] < result->total_seconds);
        assert_int_equal(look()->kinds[i].completed, 1);
        assert_int_equal(look()->kinds[i].stages[CUZK_STAGE_SUMS].count, 1);
    }
    assert_idle();
    const cuzk_job_view *view = job_view(calls[0]);
    assert_string_equal(view->state, "completed");
    assert_string_equal(view->circuit, "porep-32g");
    assert_int_equal(view->partitions_done, 10);
    assert_true(view->partitions[9].stages[CUZK_STAGE_WITNESS].end <=
                view->partitions[0].stages[CUZK_STAGE_QUOTIENT].start);
    assert_int_equal(look()->devices[0].partitions_proved, 16);
    assert_true(look()->devices[0].busy_seconds > 0 && look()->proofs_per_hour > 0);
    assert_string_equal(look()->devices[0].uuid, "GPU-0");
}

static void a_job_is_awaited_before_and_after_its_end(void **state) {
    (void)state;
    start_stalled();
    call *job = draft(SMALL_POREP, 0);
    assert_ok(send_call(job, false));
    assert_int_equal(job->receipt.ticket, 0);
    const call *first = await(job), *second = await(job), *impatient = await(job);
    assert_true(cuzk_engine_leave(rig.engine, impatient->receipt.ticket));
    rig.gpus[0].main_steps.closed = false;
    assert_proved(first);
    assert_proved(second);
    assert_proved(await(job));
    assert_null(impatient->result);
    assert_false(cuzk_engine_leave(rig.engine, first->receipt.ticket));
    cuzk_ticket ticket;
    assert_fails(cuzk_engine_await(rig.engine, &ticket, "nobody", take_answer, NULL), CUZK_ERR_NOT_FOUND, "nobody");
}

static void old_results_expire(void **state) {
    (void)state;
    rig.settings.result_ttl_seconds = 0.01;
    rig_start();
    const call *job = submit(WINDOW, 0);
    assert_proved(job);
    wait_until(look()->stored_results == 0);
    cuzk_ticket ticket;
    assert_fails(cuzk_engine_await(rig.engine, &ticket, job->id, take_answer, NULL), CUZK_ERR_NOT_FOUND, "expired");
}

static void one_id_with_other_content_is_another_job(void **state) {
    (void)state;
    static const cuzk_bytes payloads[] = {{(const uint8_t *)"ab", 2}, {(const uint8_t *)"ac", 2}};
    start_stalled();
    call *calls[4];
    for (unsigned i = 0; i < 4; i++) {
        calls[i] = draft(WINDOW, 0);
        calls[i]->request.request_id = "wdpost-1000-0-[1 2 3 4 5 6 7 8]";
        calls[i]->request.sector_number = 100 + i / 2;
        calls[i]->request.vanilla_proofs = &payloads[i % 2];
        calls[i]->request.vanilla_proof_count = 1;
        assert_ok(send_call(calls[i], true));
        assert_false(calls[i]->receipt.shared);
        for (unsigned earlier = 0; earlier < i; earlier++)
            assert_string_not_equal(calls[i]->receipt.job_id, calls[earlier]->receipt.job_id);
    }
    assert_string_equal(calls[0]->receipt.job_id, calls[0]->request.request_id);
    rig.gpus[0].main_steps.closed = false;
    for (unsigned i = 0; i < 4; i++)
        assert_proved(calls[i]);
}

static call *repeat(const call *original) {
    call *again = draft(SMALL_POREP, 0);
    again->request = original->request;
    assert_ok(send_call(again, true));
    return again;
}

static void a_shared_job_stops_with_its_last_caller(void **state) {
    (void)state;
    const call *first = start_stalled(), *second = repeat(first);
    assert_true(second->receipt.shared);
    assert_int_equal(second->releases, 1);
    assert_true(cuzk_engine_leave(rig.engine, first->receipt.ticket));
    const call *third = repeat(first);
    assert_true(third->receipt.shared);
    assert_true(cuzk_engine_leave(rig.engine, second->receipt.ticket));
    assert_true(cuzk_engine_leave(rig.engine, third->receipt.ticket));
    wait_until(look()->total_cancelled == 1);
    assert_idle();

    const call *retry = repeat(first), *twin = repeat(first);
    assert_false(retry->receipt.shared);
    rig.gpus[0].main_steps.closed = false;
    assert_proved(retry);
    assert_ptr_equal(answer_to(twin), retry->result);
    assert_int_equal(first->answers + second->answers + third->answers, 0);
}

static void a_failed_id_that_is_sent_again_means_the_new_job(void **state) {
    (void)state;
    const call *first = start_stalled();
    cuzk_engine_cancel(rig.engine, first->id);
    assert_failed(first, CUZK_ERR_CANCELLED, "on request");
    const call *second = repeat(first), *waiter = await(first);
    assert_string_not_equal(second->receipt.job_id, first->id);
    assert_true(cuzk_engine_cancel(rig.engine, first->id) >= CUZK_CANCEL_QUEUED);
    assert_ptr_equal(answer_to(waiter), answer_to(second));

    const call *third = repeat(first);
    rig.gpus[0].main_steps.closed = false;
    assert_proved(third);
    assert_ptr_equal(answer_to(await(first)), third->result);
    assert_ptr_equal(answer_to(await(second)), second->result);

    /* An id that has a proof keeps it, or its caller could be given another request's. */
    call *other = draft(WINDOW, 0);
    other->request.request_id = first->id;
    assert_ok(send_call(other, true));
    assert_proved(other);
    assert_ptr_equal(answer_to(await(first)), third->result);
}

static void only_the_latest_long_messages_are_kept_whole(void **state) {
    (void)state;
    enum { JOBS = 12 };
    rig_start();
    for (unsigned i = 0; i < JOBS; i++)
        assert_int_equal(strlen(answer_to(submit(WINDOW, QUIRK_LONG_COMPLAINT))->message), TOY_LONG_COMPLAINT_BYTES);
    assert_int_equal(strlen(answer_to(await(&rig.calls[JOBS - 1]))->message), TOY_LONG_COMPLAINT_BYTES);
    const call *oldest = await(&rig.calls[0]);
    assert_failed(oldest, CUZK_ERR_INPUT, "[cut short]");
    assert_in_range(strlen(oldest->result->message), 1000, 1024);
    assert_string_equal(oldest->result->job_id, rig.calls[0].id);
}

static void requests_without_an_id_get_uuids(void **state) {
    (void)state;
    start_stalled();
    call *first = draft(WINDOW, 0);
    first->request.request_id = "";
    assert_ok(send_call(first, true));
    const call *second = repeat(first);
    assert_int_equal(strlen(first->receipt.job_id), 36);
    assert_int_equal(first->receipt.job_id[14], '4');
    assert_string_not_equal(first->receipt.job_id, second->receipt.job_id);
}

static void bad_submissions_are_refused_and_released(void **state) {
    (void)state;
    rig_start();
    call *kindless = draft(WINDOW, 0), *wordy = draft(WINDOW, 0);
    kindless->request.proof_kind = 5;
    assert_fails(send_call(kindless, true), CUZK_ERR_INPUT, "proof_kind");
    char id[CUZK_MAX_REQUEST_ID + 2] = {0};
    wordy->request.request_id = memset(id, 'x', sizeof id - 1);
    assert_fails(send_call(wordy, true), CUZK_ERR_INPUT, "request_id");
    assert_int_equal(kindless->releases + wordy->releases, 2);
    assert_idle();
}

static void a_damaged_request_never_reaches_the_device(void **state) {
    (void)state;
    rig_start();
    assert_failed(submit(POREP, QUIRK_UNDECODABLE), CUZK_ERR_INPUT, "vanilla_proof");
    const call *damaged = submit(POREP, QUIRK_BAD_OPENING);
    assert_failed(damaged, CUZK_ERR_INPUT, "opening");
    assert_int_equal(rig.gpus[0].calls[CALL_QUOTIENT] + rig.gpus[0].calls[CALL_SUMS], 0);
    assert_idle();
    assert_int_equal(look()->total_failed, 2);
}

static void cancel_at(gate *door, unsigned quirks, cuzk_cancel_outcome outcome) {
    door->closed = true;
    const call *job = submit(SNAP, quirks);
    wait_until(door->waiting);
    assert_int_equal(cuzk_engine_cancel(rig.engine, job->id), outcome);
    assert_failed(job, CUZK_ERR_CANCELLED, "on request");
    assert_int_equal(job->releases, 1);
    assert_idle();
    assert_int_equal(cuzk_engine_cancel(rig.engine, job->id), CUZK_CANCEL_ENDED);
    door->closed = false;
    wait_until(!door->waiting);
}

static void a_cancel_stops_a_job_in_each_stage(void **state) {
    (void)state;
    rig_start();
    cancel_at(&toy.decodes, QUIRK_SLOW_DECODE, CUZK_CANCEL_QUEUED);
    cancel_at(&toy.compiles, 0, CUZK_CANCEL_QUEUED);
    cancel_at(&rig.gpus[0].main_loads, 0, CUZK_CANCEL_QUEUED);
    cancel_at(&toy.witnesses, QUIRK_SLOW_WITNESS, CUZK_CANCEL_RUNNING);
    cancel_at(&rig.gpus[0].main_steps, 0, CUZK_CANCEL_RUNNING);
    cancel_at(&rig.gpus[0].sums, 0, CUZK_CANCEL_RUNNING);
    assert_int_equal(cuzk_engine_cancel(rig.engine, "nobody"), CUZK_CANCEL_UNKNOWN);
    assert_proved(submit(SNAP, 0));
    assert_int_equal(look()->total_cancelled, 6);
    assert_int_equal(look()->total_failed, 0);
    assert_int_equal(look()->devices[0].failures, 0);
}

static void a_burst_stays_bounded_and_leaves_room_for_post(void **state) {
    (void)state;
    rig.settings.max_queued_jobs = 16;
    start_stalled();
    const uint64_t witness_bytes = look()->memory.witness_bytes;
    for (unsigned i = 1; i < 48; i++) {
        call *job = draft(SMALL_POREP, 0);
        if (i < 12)
            assert_ok(send_call(job, true));
        else
            assert_fails(send_call(job, true), CUZK_ERR_BUSY, "the queue is full");
    }
    wait_until(toy.decoded == 12 && look()->awaiting_device == 1);
    assert_int_equal(look()->memory.witness_bytes, witness_bytes);
    assert_int_equal(look()->kinds[0].pending, 10);
    assert_int_equal(look()->kinds[0].in_progress, 2);
    assert_int_equal(look()->kinds[0].refused, 36);
    const call *window = submit(WINDOW, 0);
    assert_int_equal(window->receipt.queue_position, 10);
    assert_proved(submit(WINNING, 0));
    rig.gpus[0].main_steps.closed = false;
    assert_proved(window);
    for (unsigned i = 0; i < 12; i++)
        assert_proved(&rig.calls[i]);
    assert_idle();
}

static void a_reservation_passes_to_its_job(void **state) {
    (void)state;
    rig.settings.max_queued_bytes = 64 * CUZK_MIB;
    start_stalled();
    const uint64_t before = look()->memory.request_bytes, bytes = 40 * CUZK_MIB;
    assert_fails(cuzk_engine_reserve(rig.engine, 61 * CUZK_MIB, 0), CUZK_ERR_MEMORY, "60");
    assert_ok(cuzk_engine_reserve(rig.engine, bytes, CUZK_KIND_POREP));
    assert_fails(cuzk_engine_reserve(rig.engine, 10 * CUZK_MIB, CUZK_KIND_POREP), CUZK_ERR_BUSY, "full");
    assert_ok(cuzk_engine_reserve(rig.engine, 19 * CUZK_MIB, CUZK_KIND_WINDOW_POST));
    assert_fails(cuzk_engine_reserve(rig.engine, CUZK_MIB, CUZK_KIND_SNAP), CUZK_ERR_BUSY, "full");
    assert_ok(cuzk_engine_reserve(rig.engine, CUZK_MIB, CUZK_KIND_WINNING_POST));
    cuzk_engine_unreserve(rig.engine, 20 * CUZK_MIB);

    call *job = draft(SMALL_POREP, 0);
    const cuzk_submission submission = {
        .request = job->request, .reserved_bytes = bytes, .done = take_answer, .done_context = job};
    cuzk_receipt receipt;
    assert_ok(cuzk_engine_submit(rig.engine, &receipt, &submission));
    assert_in_range(look()->memory.request_bytes, before + bytes, before + bytes + CUZK_MIB);
    rig.gpus[0].main_steps.closed = false;
    assert_proved(job);
    assert_proved(&rig.calls[0]);
    assert_idle();
}

static void draining_finishes_what_it_has(void **state) {
    (void)state;
    const call *running = start_stalled(), *queued = submit(SNAP, 0);
    cuzk_engine_drain(rig.engine);
    assert_int_equal(cuzk_engine_current_state(rig.engine), CUZK_ENGINE_DRAINING);
    assert_fails(send_call(draft(WINNING, 0), true), CUZK_ERR_UNAVAILABLE, "shutting down");
    assert_fails(cuzk_engine_load(rig.engine, WINDOW), CUZK_ERR_UNAVAILABLE, "shutting down");
    rig.gpus[0].main_steps.closed = false;
    wait_until(rig.events[CUZK_EVENT_STOPPED]);
    assert_int_equal(running->answers + queued->answers, 2);
    assert_proved(running);
    assert_proved(queued);
    rig_stop();
    assert_int_equal(rig.events[CUZK_EVENT_READY] + rig.events[CUZK_EVENT_STOPPED], 2);
}

static void post_is_served_while_sealing_ends(void **state) {
    (void)state;
    const call *running = start_stalled();
    cuzk_engine_end_sealing(rig.engine);
    assert_int_equal(cuzk_engine_current_state(rig.engine), CUZK_ENGINE_DRAINING);
    assert_fails(send_call(draft(SNAP, 0), true), CUZK_ERR_UNAVAILABLE, "shutting down");
    assert_proved(submit(WINNING, 0));
    const call *window = submit(WINDOW, 0);
    assert_int_equal(rig.events[CUZK_EVENT_SEALING_ENDED], 0);
    rig.gpus[0].main_steps.closed = false;
    wait_until(rig.events[CUZK_EVENT_SEALING_ENDED]);
    assert_int_equal(running->answers, 1);
    assert_proved(window);
    assert_proved(submit(WINDOW, 0));
    assert_int_equal(rig.events[CUZK_EVENT_STOPPED], 0);
    cuzk_engine_drain(rig.engine);
    wait_until(rig.events[CUZK_EVENT_STOPPED]);
    assert_int_equal(rig.events[CUZK_EVENT_SEALING_ENDED], 1);
}

static void aborting_cancels_what_it_has(void **state) {
    (void)state;
    const call *running = start_stalled(), *queued = submit(SNAP, 0);
    cuzk_engine_drain(rig.engine);
    cuzk_engine_abort(rig.engine);
    wait_until(rig.events[CUZK_EVENT_STOPPED]);
    assert_failed(running, CUZK_ERR_CANCELLED, "shutting down");
    assert_failed(queued, CUZK_ERR_CANCELLED, "shutting down");
    assert_idle();
}

static void freeing_answers_every_caller(void **state) {
    (void)state;
    const call *running = start_stalled(), *loading = submit(POREP, 0);
    rig_stop();
    assert_int_equal(running->answers + loading->answers, 2);
    assert_failed(running, CUZK_ERR_CANCELLED, "shutting down");
}

static gate slow_caller;

static void answer_slowly(void *context, const cuzk_result *result) {
    gate_pass(&slow_caller, NULL, NULL);
    take_answer(context, result);
}

static void a_late_finisher_does_not_hide_the_next_job(void **state) {
    (void)state;
    rig_start();
    slow_caller.closed = true;
    call *first = draft(SMALL_POREP, 0);
    cuzk_receipt receipt;
    const cuzk_submission submission = {.request = first->request, .done = answer_slowly, .done_context = first};
    assert_ok(cuzk_engine_submit(rig.engine, &receipt, &submission));
    wait_until(slow_caller.waiting);
    rig.gpus[0].main_steps.closed = true;
    const call *second = submit(SMALL_POREP, 0);
    wait_until(rig.gpus[0].main_steps.waiting);
    slow_caller.closed = false;
    assert_proved(first);
    assert_true(look()->devices[0].proving);
    assert_string_equal(look()->devices[0].job_id, second->id);
    assert_int_equal(job_view(second)->partitions[0].state, CUZK_PARTITION_GPU);
}

static void bad_settings_stop_the_start(void **state) {
    (void)state;
    cuzk_engine *engine = NULL;
    cuzk_devices devices = {0};
    assert_fails(cuzk_engine_new(&engine, &rig.settings, &devices, NULL), CUZK_ERR_INPUT, "needs a device");
    devices = (cuzk_devices){{rig.cpu}, 1};
    rig.settings.budget_bytes = rig.settings.max_queued_bytes = CUZK_MIB;
    assert_fails(cuzk_engine_new(&engine, &rig.settings, &devices, NULL), CUZK_ERR_INPUT, "leaves nothing");
    assert_null(engine);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rig_test(only_sealing_is_nicer),
        rig_test(every_kind_is_proved_and_timed),
        rig_test(a_job_is_awaited_before_and_after_its_end),
        rig_test(old_results_expire),
        rig_test(one_id_with_other_content_is_another_job),
        rig_test(a_shared_job_stops_with_its_last_caller),
        rig_test(a_failed_id_that_is_sent_again_means_the_new_job),
        rig_test(only_the_latest_long_messages_are_kept_whole),
        rig_test(requests_without_an_id_get_uuids),
        rig_test(bad_submissions_are_refused_and_released),
        rig_test(a_damaged_request_never_reaches_the_device),
        rig_test(a_cancel_stops_a_job_in_each_stage),
        rig_test(a_burst_stays_bounded_and_leaves_room_for_post),
        rig_test(a_reservation_passes_to_its_job),
        rig_test(draining_finishes_what_it_has),
        rig_test(post_is_served_while_sealing_ends),
        rig_test(aborting_cancels_what_it_has),
        rig_test(freeing_answers_every_caller),
        rig_test(a_late_finisher_does_not_hide_the_next_job),
        rig_test(bad_settings_stop_the_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
