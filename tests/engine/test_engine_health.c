/* Ready means able to prove: each cause of unreadiness, and the recovery when it is mended. */
#include "base/file.h"
#include "engine/rig.h"
#include "support/scratch.h"

#include <stdlib.h>
#include <sys/stat.h>

static void a_folder_with_no_keys_is_unready_until_one_comes(void **state) {
    (void)state;
    rig_start_on_files();
    assert_int_equal(cuzk_engine_current_state(rig.engine), CUZK_ENGINE_UNREADY);
    assert_unready("params", CUZK_FAULT_KEY_FOLDER, "No such file");
    install(WINNING);
    wait_until(key_view(WINNING)->tier == CUZK_TIER_HOT);
    assert_recovers();
    wait_until(rig.events[CUZK_EVENT_HEALTH_CHANGED]);

    assert_int_equal(unlink(key_path(WINNING, "params")), 0);
    assert_unready("params", CUZK_FAULT_KEY_FOLDER, "there are no keys in");
    assert_proved(submit(WINNING, 0));
}

static void a_folder_that_cannot_be_read_says_why(void **state) {
    (void)state;
    assert_ok(cuzk_file_create(scratch_path("keys"), "", 0));
    rig_start_on_files();
    assert_unready("params", CUZK_FAULT_KEY_FOLDER, "Not a directory");
}

static void a_failed_preload_is_unready_until_it_succeeds(void **state) {
    (void)state;
    install(SNAP);
    rig.settings.preload[cuzk_circuit_index(WINDOW)] = true;
    rig_start_on_files();
    assert_int_equal(cuzk_engine_current_state(rig.engine), CUZK_ENGINE_UNREADY);
    assert_unready("wpost-32g", CUZK_FAULT_KEY, "cannot preload wpost-32g: the key for wpost-32g is missing");
    assert_proved(submit(SNAP, 0));
    install(WINDOW);
    assert_recovers();
    assert_int_equal(key_view(WINDOW)->tier, CUZK_TIER_HOT);
}

static void a_preload_that_lacked_vram_is_tried_again(void **state) {
    (void)state;
    fake_device_init(&rig.gpus[0], rig.cpu, 0, rig.vram_bytes);
    rig.gpus[0].foreign_bytes = rig.vram_bytes;
    rig.settings.preload[cuzk_circuit_index(WINNING)] = true;
    rig_start();
    assert_unready("winning-32g", CUZK_FAULT_KEY_SIZE, "VRAM");
    rig.gpus[0].foreign_bytes = 0;
    assert_recovers();
}

static void a_cut_winning_key_is_unready_and_stops_no_other(void **state) {
    (void)state;
    install(WINNING);
    install(WINDOW);
    assert_int_equal(truncate(key_path(WINNING, "params"), 5000), 0);
    rig_start_on_files();
    assert_int_equal(cuzk_engine_current_state(rig.engine), CUZK_ENGINE_UNREADY);
    assert_unready("winning-32g", CUZK_FAULT_KEY, key_path(WINNING, "params"));
    assert_failed(submit(WINNING, 0), CUZK_ERR_KEY, "cut short");
    assert_proved(submit(WINDOW, 0));
    install(WINNING);
    assert_recovers();
    assert_int_equal(key_view(WINNING)->tier, CUZK_TIER_HOT);
}

static void cold_keys_are_checked_before_any_job_comes(void **state) {
    (void)state;
    install(SNAP);
    install(WINDOW);
    install(SMALL_POREP);
    assert_int_equal(unlink(key_path(SNAP, "vk")), 0);
    assert_int_equal(unlink(key_path(WINDOW, "params")), 0);
    assert_int_equal(symlink("gone", key_path(WINDOW, "params")), 0);
    /* Curio's folder has the .vk files of sizes that are not in use. */
    assert_int_equal(unlink(key_path(SMALL_POREP, "params")), 0);
    rig_start_on_files();
    assert_int_equal(look()->health.fault_count, 2);
    assert_unready("snap-8m", CUZK_FAULT_KEY, key_path(SNAP, "vk"));
    assert_unready("wpost-32g", CUZK_FAULT_KEY, key_path(WINDOW, "params"));
    install(SNAP);
    assert_int_equal(unlink(key_path(WINDOW, "params")), 0);
    assert_recovers();
    assert_int_equal(rig.gpus[0].keys, 0);
}

static void a_loaded_key_is_ready_whatever_becomes_of_its_file(void **state) {
    (void)state;
    install(WINDOW);
    install(SNAP);
    rig_start_on_files();
    assert_ok(cuzk_engine_load(rig.engine, WINDOW));
    assert_ok(cuzk_file_replace(key_path(WINDOW, "params"), "<html>", 6));
    wait_until(key_view(WINDOW)->file_bytes == 6);
    assert_proved(submit(WINDOW, 0));
    assert_int_equal(look()->state, CUZK_ENGINE_READY);
    assert_int_equal(key_call(cuzk_engine_evict, WINDOW).status, CUZK_OK);
    assert_unready("wpost-32g", CUZK_FAULT_KEY, key_path(WINDOW, "params"));
}

static void a_key_that_can_never_fit_is_unready(void **state) {
    (void)state;
    install(WINNING);
    install(WINDOW);
    rig.vram_bytes = least_card(1, true) - 1;
    rig_start_on_files();
    assert_int_equal(cuzk_engine_current_state(rig.engine), CUZK_ENGINE_UNREADY);
    assert_unready("wpost-32g", CUZK_FAULT_KEY_SIZE, "VRAM");
    assert_proved(submit(WINNING, 0));
    assert_int_equal(unlink(key_path(WINDOW, "params")), 0);
    assert_recovers();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rig_test(a_folder_with_no_keys_is_unready_until_one_comes),
        rig_test(a_folder_that_cannot_be_read_says_why),
        rig_test(a_failed_preload_is_unready_until_it_succeeds),
        rig_test(a_preload_that_lacked_vram_is_tried_again),
        rig_test(a_cut_winning_key_is_unready_and_stops_no_other),
        rig_test(cold_keys_are_checked_before_any_job_comes),
        rig_test(a_loaded_key_is_ready_whatever_becomes_of_its_file),
        rig_test(a_key_that_can_never_fit_is_unready),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
