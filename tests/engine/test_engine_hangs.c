/* Devices and files that stop answering. */
#include "engine/rig.h"

#include <string.h>
#include <sys/stat.h>

/* The linker sends the engine's calls here. Reads of one file hang past an offset, as on a lost server. */
static gate file_server, folder_server;
static _Atomic ino_t lost_file;
static _Atomic off_t lost_from;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
ssize_t __real_pread(int fd, void *bytes, size_t length, off_t offset);
ssize_t __wrap_pread(int fd, void *bytes, size_t length, off_t offset);
int __real_lstat(const char *path, struct stat *file);
int __wrap_lstat(const char *path, struct stat *file);

ssize_t __wrap_pread(int fd, void *bytes, size_t length, off_t offset) {
    struct stat file;
    if (fstat(fd, &file) == 0 && file.st_ino == lost_file && offset + (off_t)length > lost_from && length > 4)
        gate_pass(&file_server, NULL, NULL);
    return __real_pread(fd, bytes, length, offset);
}

int __wrap_lstat(const char *path, struct stat *file) {
    gate_pass(&folder_server, NULL, NULL);
    return __real_lstat(path, file);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static void lose_file(const char *path, bool from_the_start) {
    struct stat file;
    assert_int_equal(stat(path, &file), 0);
    lost_file = file.st_ino;
    lost_from = from_the_start ? 0 : file.st_size / 4;
    file_server.closed = true;
}

static int tear_down(void **state) {
    file_server.closed = folder_server.closed = false;
    wait_until(!file_server.waiting);
    return rig_tear_down(state);
}

static int set_up(void **state) {
    const int result = rig_set_up(state);
    rig.settings.stall_seconds = 0.05;
    return result;
}

#define hang_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

static const call *hang_device_0(cuzk_circuit_id circuit) {
    rig.gpus[0].hangs = rig.gpus[0].main_steps.closed = true;
    const call *job = submit(circuit, 0);
    wait_until(rig.gpus[0].main_steps.waiting);
    return job;
}

static void a_stalled_device_is_unready_until_it_answers(void **state) {
    (void)state;
    rig_start();
    const call *job = hang_device_0(WINDOW);
    assert_unready("device 0", CUZK_FAULT_DEVICE, "stalled");
    assert_string_equal(look()->devices[0].health, "stalled");
    assert_proved(submit(WINNING, 0));
    rig.gpus[0].main_steps.closed = false;
    assert_proved(job);
    assert_recovers();
    assert_string_equal(look()->devices[0].health, "ok");
    assert_idle();
}

static void a_cancel_and_a_drain_do_not_wait_for_a_hung_step(void **state) {
    (void)state;
    rig.settings.stall_seconds = 1000;
    rig_start();
    const call *job = hang_device_0(POREP);
    assert_int_equal(cuzk_engine_cancel(rig.engine, job->id), CUZK_CANCEL_RUNNING);
    assert_failed(job, CUZK_ERR_CANCELLED, "on request");
    assert_int_equal(job->releases, 1);
    cuzk_engine_drain(rig.engine);
    wait_until(rig.events[CUZK_EVENT_STOPPED]);
    assert_int_equal(rig.gpus[0].main_steps.waiting, 1);
    /* The step then reads its witness, which must still be there. */
    rig.gpus[0].main_steps.closed = false;
}

static void a_cancel_does_not_wait_for_hung_pinning(void **state) {
    (void)state;
    rig_start();
    rig.gpus[0].main_steps.closed = true;
    const call *first = submit(SMALL_POREP, 0), *second = submit(SMALL_POREP, 0);
    wait_until(look()->running_jobs == 2 && rig.gpus[0].main_steps.waiting);
    /* A job of a higher priority is let in beside those two, so it needs a third block. */
    rig.gpus[0].pins.closed = true;
    call *job = draft(SMALL_POREP, 0);
    job->request.priority = 4;
    assert_ok(send_call(job, true));
    wait_until(rig.gpus[0].pins.waiting);
    cuzk_engine_cancel(rig.engine, job->id);
    assert_failed(job, CUZK_ERR_CANCELLED, "on request");
    rig.gpus[0].pins.closed = rig.gpus[0].main_steps.closed = false;
    assert_proved(first);
    assert_proved(second);
}

static void jobs_give_up_on_the_only_device_after_the_watchdog(void **state) {
    (void)state;
    rig.settings.watchdog_seconds = 0.05;
    rig_start();
    const call *running = hang_device_0(WINDOW), *queued = submit(SNAP, 0);
    assert_failed(running, CUZK_ERR_DEVICE, "device 0 (fake) has hung");
    assert_failed(queued, CUZK_ERR_DEVICE, "has hung");
    rig.gpus[0].main_steps.closed = false;
    assert_recovers();
}

static void a_hung_driver_is_noticed_with_no_job_at_all(void **state) {
    (void)state;
    rig.settings.watchdog_seconds = 0.05;
    rig_start();
    rig.gpus[0].polls.closed = true;
    assert_unready("device 0", CUZK_FAULT_DEVICE, "stalled");
    assert_failed(submit(WINNING, 0), CUZK_ERR_DEVICE, "has hung");
    rig.gpus[0].polls.closed = false;
    assert_recovers();
}

static void another_device_takes_over_from_a_stalled_one(void **state) {
    (void)state;
    rig.settings.stall_seconds = 1;
    rig_start_two_with(WINDOW);
    const call *job = hang_device_0(WINDOW);
    assert_proved(job);
    assert_int_equal(job_view(job)->partitions[0].device, 1);
    assert_string_equal(look()->devices[0].health, "stalled");
    assert_proved(submit(SNAP, 0));
    assert_recovers();
    rig.gpus[0].main_steps.closed = false;
    wait_until(*look()->devices[0].health == 'o');
}

static void the_watchdog_reports_a_job_that_is_stuck_on_the_cpu(void **state) {
    (void)state;
    rig.settings.watchdog_seconds = 0.05;
    rig.settings.stall_seconds = 1000;
    rig_start();
    toy.witnesses.closed = true;
    const call *job = submit(WINDOW, QUIRK_SLOW_WITNESS);
    wait_until(toy.witnesses.waiting && job_view(job)->stalled);
    toy.witnesses.closed = false;
    assert_proved(job);
}

static void start_with_three_keys(void) {
    install(WINNING);
    install(WINDOW);
    install(SNAP);
    rig_start_on_files();
    assert_recovers();
}

static void hang_a_cold_key(bool from_the_start) {
    rig.settings.threads = 1;
    start_with_three_keys();
    lose_file(key_path(SNAP, "params"), from_the_start);
    const call *first = submit(SNAP, 0), *second = submit(SNAP, 0);
    wait_until(file_server.waiting);
    assert_proved(submit(WINNING, 0));
    assert_proved(submit(WINDOW, 0));
    assert_unready("snap-8m", CUZK_FAULT_KEY, key_path(SNAP, "params"));
    cuzk_engine_cancel(rig.engine, second->id);
    assert_failed(second, CUZK_ERR_CANCELLED, "on request");
    file_server.closed = false;
    assert_proved(first);
    assert_recovers();
}

static void a_key_that_hangs_in_its_load_holds_up_no_other(void **state) {
    (void)state;
    hang_a_cold_key(false);
}

static void a_key_that_hangs_at_its_start_holds_up_no_other(void **state) {
    (void)state;
    hang_a_cold_key(true);
}

static void a_hung_file_leaves_the_lane_and_the_turn_to_other_keys(void **state) {
    (void)state;
    rig.settings.pipeline = false;
    install(SMALL_POREP);
    start_with_three_keys();
    lose_file(key_path(SNAP, "params"), false);
    const call *hung = submit(SNAP, 0);
    wait_until(file_server.waiting);
    assert_proved(submit(SMALL_POREP, 0));
    assert_null(hung->result);
    assert_int_equal(look()->devices[0].failures, 0);
    file_server.closed = false;
    assert_proved(hung);
}

static void jobs_give_up_on_a_file_that_hangs_while_it_is_streamed(void **state) {
    (void)state;
    rig.settings.watchdog_seconds = 0.05;
    start_with_three_keys();
    lose_file(key_path(SNAP, "params"), false);
    assert_failed(submit(SNAP, 0), CUZK_ERR_KEY, key_path(SNAP, "params"));
    assert_int_equal(key_call(cuzk_engine_evict, SNAP).status, CUZK_OK);
    assert_true(file_server.waiting);
}

static void jobs_give_up_on_a_hung_key_after_the_watchdog(void **state) {
    (void)state;
    install(SNAP);
    rig.settings.watchdog_seconds = 0.05;
    lose_file(key_path(SNAP, "params"), true);
    rig_start_on_files();
    assert_int_equal(look()->state, CUZK_ENGINE_UNREADY);
    assert_failed(submit(SNAP, 0), CUZK_ERR_KEY, key_path(SNAP, "params"));
    assert_fails(cuzk_engine_load(rig.engine, SNAP), CUZK_ERR_KEY, "does not answer");
    cuzk_engine_drain(rig.engine);
    wait_until(rig.events[CUZK_EVENT_STOPPED]);
}

static void a_hung_srs_fails_only_the_jobs_that_aggregate(void **state) {
    (void)state;
    install(SMALL_POREP);
    install_srs(4);
    rig.settings.watchdog_seconds = 0.05;
    rig_start_on_files();
    const cuzk_srs_path path = cuzk_srs_path_in(rig.settings.params_dir);
    lose_file(path.text, false);
    const call *hung = submit(SMALL_POREP, QUIRKS_OF_FORM);
    wait_until(file_server.waiting);
    assert_proved(submit(SMALL_POREP, QUIRK_MANY_PARTITIONS));
    assert_failed(hung, CUZK_ERR_KEY, path.text);
    cuzk_engine_drain(rig.engine);
    wait_until(rig.events[CUZK_EVENT_STOPPED]);
}

static void a_hung_folder_is_unready_and_holds_up_nothing(void **state) {
    (void)state;
    install(WINNING);
    folder_server.closed = true;
    rig_start_on_files();
    assert_unready("params", CUZK_FAULT_KEY_FOLDER, "does not answer");
    folder_server.closed = false;
    wait_until(key_view(WINNING)->tier == CUZK_TIER_HOT);
    assert_recovers();
    folder_server.closed = true;
    wait_until(folder_server.waiting);
    assert_proved(submit(WINNING, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        hang_test(a_stalled_device_is_unready_until_it_answers),
        hang_test(a_cancel_and_a_drain_do_not_wait_for_a_hung_step),
        hang_test(a_cancel_does_not_wait_for_hung_pinning),
        hang_test(jobs_give_up_on_the_only_device_after_the_watchdog),
        hang_test(a_hung_driver_is_noticed_with_no_job_at_all),
        hang_test(another_device_takes_over_from_a_stalled_one),
        hang_test(the_watchdog_reports_a_job_that_is_stuck_on_the_cpu),
        hang_test(a_key_that_hangs_in_its_load_holds_up_no_other),
        hang_test(a_key_that_hangs_at_its_start_holds_up_no_other),
        hang_test(a_hung_file_leaves_the_lane_and_the_turn_to_other_keys),
        hang_test(jobs_give_up_on_a_file_that_hangs_while_it_is_streamed),
        hang_test(jobs_give_up_on_a_hung_key_after_the_watchdog),
        hang_test(a_hung_srs_fails_only_the_jobs_that_aggregate),
        hang_test(a_hung_folder_is_unready_and_holds_up_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
