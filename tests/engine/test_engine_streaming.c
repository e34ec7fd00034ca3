/* Keys from files on small machines: what is kept where, what is streamed, and files that go wrong meanwhile. */
#include "engine/rig.h"

#include <stdio.h>

static const cuzk_circuit_id ALL_KINDS[] = {{CUZK_KIND_WINNING_POST, CUZK_SIZE_32G},
                                            {CUZK_KIND_POREP, CUZK_SIZE_32G},
                                            {CUZK_KIND_WINDOW_POST, CUZK_SIZE_32G},
                                            {CUZK_KIND_SNAP, CUZK_SIZE_8M}};

/* Starts with the first so many of those installed, and room in RAM for so much of their lists. */
static void start_with(unsigned kinds, uint64_t vram_bytes, uint64_t list_ram_bytes) {
    for (unsigned i = 0; i < kinds; i++)
        install(ALL_KINDS[i]);
    rig.settings.dev_keys = false;
    rig.settings.pipeline = false;
    rig.vram_bytes = vram_bytes;
    budget_for(ALL_KINDS, kinds, list_ram_bytes);
    rig_start_on_files();
    assert_int_equal(look()->state, CUZK_ENGINE_READY);
}

/* The lists that every partition reads. */
static uint64_t repeated_bytes(void) {
    const cuzk_needs needs = size_of(POREP).needs;
    uint64_t bytes = 0;
    for (cuzk_list list = 0; list < CUZK_LISTS; list++)
        bytes += needs.reads[list] > 1 ? needs.lists.of[list] : 0;
    return bytes;
}

static uint64_t disk_bytes_of(cuzk_circuit_id circuit) {
    const call *job = submit(circuit, 0);
    assert_proved(job);
    return job->result->disk_bytes;
}

static void every_kind_proves_with_no_list_in_memory(void **state) {
    (void)state;
    start_with(CUZK_KINDS, least_card(1, true), 0);
    for (unsigned round = 0; round < 2; round++)
        for (unsigned i = 0; i < CUZK_KINDS; i++)
            submit(ALL_KINDS[i], 0);
    for (unsigned i = 0; i < rig.call_count; i++)
        assert_proved(&rig.calls[i]);
    assert_true(disk_bytes_of(WINDOW) > 0);
    assert_int_equal(disk_bytes_of(WINNING), 0);
    assert_int_equal(key_view(WINDOW)->tier, CUZK_TIER_WARM);
    assert_int_equal(look()->retries, 0);
    assert_within_budget();
}

static void the_first_proof_keeps_what_it_reads(void **state) {
    (void)state;
    start_with(2, card_for_lists(1, true, repeated_bytes()), list_bytes());
    assert_int_equal(disk_bytes_of(POREP), list_bytes());
    assert_int_equal(disk_bytes_of(POREP), 0);
    assert_int_equal(key_view(POREP)->host_bytes, list_bytes() - repeated_bytes());
    assert_int_equal(key_view(POREP)->disk_bytes, 0);
    assert_int_equal(look()->disk_bytes, list_bytes());
}

static void a_proof_reads_no_part_twice_if_ram_holds_what_every_partition_reads(void **state) {
    (void)state;
    start_with(2, least_card(1, true), repeated_bytes());
    assert_int_equal(disk_bytes_of(POREP), list_bytes());
    assert_in_range(disk_bytes_of(POREP), list_bytes() - repeated_bytes(),
                    list_bytes() - size_of(POREP).needs.lists.of[CUZK_LIST_H]);
    assert_int_equal(key_view(POREP)->disk_bytes, list_bytes() - repeated_bytes());
    assert_int_equal(rig.gpus[0].calls[CALL_ALL_SUMS], 2);
}

static void a_deadline_streams_and_leaves_the_sealing_key_alone(void **state) {
    (void)state;
    start_with(3, card_for_lists(2, true, repeated_bytes()), list_bytes() - repeated_bytes());
    assert_ok(cuzk_engine_load(rig.engine, WINDOW));
    assert_int_equal(key_call(cuzk_engine_evict, WINDOW).status, CUZK_OK);
    assert_ok(cuzk_engine_load(rig.engine, POREP));
    for (unsigned i = 0; i < 4; i++)
        assert_int_equal(disk_bytes_of(POREP), 0);
    assert_true(disk_bytes_of(WINDOW) >= list_bytes());
    assert_int_equal(key_view(POREP)->device_mask, 1);
    assert_in_range(disk_bytes_of(POREP), 0, list_bytes() - 1);
    assert_int_equal(look()->key_evictions, 1);
}

static void a_deadline_does_not_wait_for_another_key_to_go(void **state) {
    (void)state;
    start_with(3, least_card(1, true), 2 * list_bytes());
    assert_ok(cuzk_engine_load(rig.engine, POREP));
    rig.gpus[0].main_steps.closed = true;
    const call *sealing = submit(POREP, 0);
    wait_until(rig.gpus[0].main_steps.waiting);
    const call *window = submit(WINDOW, 0);
    wait_until(job_view(window)->partitions[0].state == CUZK_PARTITION_SYNTH_DONE);
    rig.gpus[0].main_steps.closed = false;
    assert_proved(window);
    assert_proved(sealing);
    assert_true(window->place < sealing->place);
    assert_int_equal(sealing->result->disk_bytes, 0);
    assert_int_equal(rig.gpus[0].calls[CALL_QUOTIENT], 1 + 10 + 1);
}

static void a_combined_step_gives_way_to_a_deadline(void **state) {
    (void)state;
    start_with(3, least_card(2, true), 2 * repeated_bytes());
    rig.gpus[0].main_steps.closed = true;
    const call *sealing = submit(POREP, 0);
    wait_until(rig.gpus[0].main_steps.waiting);
    const call *window = submit(WINDOW, 0);
    wait_until(job_view(sealing)->partitions[9].state == CUZK_PARTITION_SYNTH_DONE);
    rig.gpus[0].main_steps.closed = false;
    assert_proved(window);
    assert_proved(sealing);
    assert_int_equal(look()->devices[0].failures + rig.snapshot->retries, 0);
}

static void devices_share_one_copy_in_ram(void **state) {
    (void)state;
    rig.gpu_count = 3;
    start_with(2, card_for_lists(1, true, repeated_bytes()), CUZK_MIB);
    assert_ok(cuzk_engine_load(rig.engine, POREP));
    assert_int_equal(key_view(POREP)->device_mask, 7);
    assert_int_equal(key_view(POREP)->host_bytes, list_bytes() - repeated_bytes());
    const call *jobs[] = {submit(POREP, 0), submit(POREP, 0), submit(POREP, 0)};
    for (unsigned i = 0; i < 3; i++) {
        assert_proved(jobs[i]);
        assert_int_equal(jobs[i]->result->disk_bytes, 0);
    }
}

static void the_workspace_goes_with_the_last_large_key(void **state) {
    (void)state;
    start_with(3, 4 * CUZK_GIB, CUZK_MIB);
    const uint64_t at_start = rig.gpus[0].vram_used;
    assert_proved(submit(POREP, 0));
    assert_proved(submit(WINDOW, 0));
    assert_int_equal(key_call(cuzk_engine_evict, POREP).status, CUZK_OK);
    assert_true(rig.gpus[0].workspace_bytes[CUZK_LANE_MAIN] > 0);
    assert_int_equal(key_call(cuzk_engine_evict, WINDOW).status, CUZK_OK);
    assert_int_equal(rig.gpus[0].vram_used, at_start);
}

static void a_key_that_cannot_be_pinned_is_read_from_its_file(void **state) {
    (void)state;
    start_with(2, least_card(1, true), CUZK_MIB);
    assert_ok(cuzk_engine_load(rig.engine, WINNING));
    rig.gpus[0].error = CUZK_ERR_MEMORY;
    rig.gpus[0].errors[CALL_HOST_PIN] = 1;
    assert_true(disk_bytes_of(POREP) > list_bytes());
    assert_int_equal(key_view(POREP)->host_bytes, 0);
}

/* Starts a WindowPoSt that will stream, and holds it before its first read. */
static const call *hold_a_streaming_job(void) {
    start_with(3, least_card(2, true), 0);
    rig.gpus[0].main_steps.closed = true;
    const call *job = submit(WINDOW, 0);
    wait_until(rig.gpus[0].main_steps.waiting);
    return job;
}

static void a_file_that_is_cut_fails_only_its_own_jobs(void **state) {
    (void)state;
    const call *window = hold_a_streaming_job(), *sealing = submit(POREP, 0);
    assert_int_equal(truncate(key_path(WINDOW, "params"), 3000), 0);
    rig.gpus[0].main_steps.closed = false;
    assert_failed(window, CUZK_ERR_KEY, key_path(WINDOW, "params"));
    assert_proved(sealing);
    assert_unready("wpost-32g", CUZK_FAULT_KEY, key_path(WINDOW, "params"));
    assert_int_equal(look()->devices[0].failures, 0);
    install(WINDOW);
    assert_recovers();
    assert_proved(submit(WINDOW, 0));
}

static void a_file_that_is_written_to_fails_one_job_and_is_opened_again(void **state) {
    (void)state;
    const call *first = hold_a_streaming_job(), *second = submit(WINDOW, 0);
    FILE *file = fopen(key_path(WINDOW, "params"), "a");
    assert_true(file && fputc(0, file) == 0 && fclose(file) == 0);
    rig.gpus[0].main_steps.closed = false;
    assert_failed(first, CUZK_ERR_KEY, key_path(WINDOW, "params"));
    assert_proved(second);
    assert_recovers();
}

static void a_file_that_is_deleted_serves_until_its_key_is_dropped(void **state) {
    (void)state;
    const call *job = hold_a_streaming_job();
    assert_int_equal(unlink(key_path(WINDOW, "params")), 0);
    rig.gpus[0].main_steps.closed = false;
    assert_proved(job);
    assert_int_equal(key_call(cuzk_engine_evict, WINDOW).status, CUZK_OK);
    assert_failed(submit(WINDOW, 0), CUZK_ERR_KEY, key_path(WINDOW, "params"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rig_test(every_kind_proves_with_no_list_in_memory),
        rig_test(the_first_proof_keeps_what_it_reads),
        rig_test(a_proof_reads_no_part_twice_if_ram_holds_what_every_partition_reads),
        rig_test(a_deadline_streams_and_leaves_the_sealing_key_alone),
        rig_test(a_deadline_does_not_wait_for_another_key_to_go),
        rig_test(a_combined_step_gives_way_to_a_deadline),
        rig_test(devices_share_one_copy_in_ram),
        rig_test(the_workspace_goes_with_the_last_large_key),
        rig_test(a_key_that_cannot_be_pinned_is_read_from_its_file),
        rig_test(a_file_that_is_cut_fails_only_its_own_jobs),
        rig_test(a_file_that_is_written_to_fails_one_job_and_is_opened_again),
        rig_test(a_file_that_is_deleted_serves_until_its_key_is_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
