/* Key files, as an operator may have them. The faults of a file's inside are the key reader's tests. */
#include "base/file.h"
#include "engine/rig.h"
#include "groth16/digest.h"
#include "support/scratch.h"
#include "support/toy_circuit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void start_on_files(bool allow_dev_params) {
    rig.settings.allow_dev_params = allow_dev_params;
    rig_start_on_files();
}

static void a_missing_key_is_refused_at_once_and_never_made(void **state) {
    (void)state;
    install(SMALL_POREP);
    start_on_files(true);
    assert_int_equal(look()->key_count, 1);
    assert_int_equal(key_view(SMALL_POREP)->tier, CUZK_TIER_COLD);
    assert_true(key_view(SMALL_POREP)->file_bytes > 0);
    rig.gpus[0].main_steps.closed = true;
    for (unsigned i = 0; i < 4; i++)
        submit(SMALL_POREP, 0);
    assert_failed(submit(SNAP, 0), CUZK_ERR_KEY, cuzk_circuit_describe(SNAP)->key_stem);
    assert_fails(cuzk_engine_load(rig.engine, WINNING), CUZK_ERR_KEY, rig.settings.params_dir);
    assert_int_equal(scratch_count("keys"), 2);
    assert_int_equal(look()->state, CUZK_ENGINE_READY);

    rig.gpus[0].main_steps.closed = false;
    install(SNAP);
    assert_proved(submit(SNAP, 0));
}

static void development_files_need_leave(void **state) {
    (void)state;
    install(WINDOW);
    start_on_files(false);
    assert_failed(submit(WINDOW, 0), CUZK_ERR_KEY, "--allow-dev-params");
    assert_int_equal(rig.gpus[0].calls[CALL_KEY_NEW], 0);
}

static void a_published_key_must_have_its_digest(void **state) {
    (void)state;
    static cuzk_digest params, vk;
    install(WINDOW);
    const char *path = key_path(WINDOW, "params");
    assert_ok(cuzk_digest_of_file(&(cuzk_workers){0}, &params, path, NULL, NULL));
    assert_ok(cuzk_digest_of_file(&(cuzk_workers){0}, &vk, key_path(WINDOW, "vk"), NULL, NULL));
    toy.published = (cuzk_circuit_info){.name = "toy", .params.digest = params.hex, .vk.digest = vk.hex};
    rig.settings.cache_dir = scratch_path("cache");
    start_on_files(false);
    assert_proved(submit(WINDOW, 0));
    assert_false(key_view(WINDOW)->development);
    assert_int_equal(scratch_count("cache"), 1);
    rig_stop();

    /* Nothing but the digest notices a byte after the last point. */
    FILE *file = fopen(path, "a");
    assert_true(file && fputc(0, file) == 0 && fclose(file) == 0);
    start_on_files(true);
    assert_failed(submit(WINDOW, 0), CUZK_ERR_KEY, params.hex);
}

static void an_installed_winning_key_is_warm_at_the_start(void **state) {
    (void)state;
    install(WINNING);
    install(WINDOW);
    start_on_files(true);
    assert_int_equal(key_view(WINNING)->tier, CUZK_TIER_HOT);
    assert_int_equal(key_view(WINDOW)->tier, CUZK_TIER_COLD);
    assert_int_equal(rig.gpus[0].calls[CALL_SUMS], 1);
    assert_int_equal(unlink(key_path(WINNING, "params")), 0);
    assert_proved(submit(WINNING, 0));
}

/* The error names the file, other circuits work, nothing is kept, and a mended key needs no restart. */
static void assert_refused_until_mended(const char *extension) {
    char name[256];
    snprintf(name, sizeof name, "%s.%s", cuzk_circuit_describe(SNAP)->key_stem, extension);
    assert_failed(submit(SNAP, 0), CUZK_ERR_KEY, name);
    assert_proved(submit(WINDOW, 0));
    wait_until(key_view(SNAP)->circuit_bytes == 0);
    assert_int_equal(look()->devices[0].failures, 0);
    assert_unready("snap-8m", CUZK_FAULT_KEY, name);
    install(SNAP);
    assert_recovers();
    assert_proved(submit(SNAP, 0));
    wait_until(key_call(cuzk_engine_evict, SNAP).status == CUZK_OK);
}

static void a_damaged_key_fails_only_its_circuit(void **state) {
    (void)state;
    install(SNAP);
    install(WINDOW);
    start_on_files(true);
    const char *params = key_path(SNAP, "params"), *vk = key_path(SNAP, "vk");
    uint8_t *bytes = NULL;
    size_t length;
    assert_ok(cuzk_file_read(&bytes, &length, params, CUZK_MIB));

    assert_ok(cuzk_file_replace(params, bytes, length - 1));
    assert_refused_until_mended("params");
    assert_ok(cuzk_file_replace(vk, "", 0));
    assert_refused_until_mended("vk");
    bytes[length - 1] ^= 1;
    assert_ok(cuzk_file_replace(params, bytes, length));
    assert_refused_until_mended("params");
    bytes[length - 1] ^= 1;
    install_for(SNAP, toy_shared_circuit(), RIG_SEED + 1);
    assert_ok(cuzk_file_replace(params, bytes, length));
    assert_refused_until_mended("params");
    free(bytes);

    cuzk_circuit *other = NULL;
    assert_ok(toy_circuit_new(&other, (toy_size){.placements = 2}));
    install_for(SNAP, other, RIG_SEED);
    cuzk_circuit_free(other);
    assert_refused_until_mended("params");
}

static void the_vk_of_a_key_from_a_seed_can_be_saved(void **state) {
    (void)state;
    install(WINDOW);
    rig_start();
    const char *saved = scratch_path("saved.vk");
    assert_fails(cuzk_engine_save_vk(rig.engine, WINDOW, saved), CUZK_ERR_NOT_FOUND, "not loaded");
    assert_ok(cuzk_engine_load(rig.engine, WINDOW));
    assert_ok(cuzk_engine_save_vk(rig.engine, WINDOW, saved));
    cuzk_digest made, installed;
    assert_ok(cuzk_digest_of_file(&(cuzk_workers){0}, &made, saved, NULL, NULL));
    assert_ok(cuzk_digest_of_file(&(cuzk_workers){0}, &installed, key_path(WINDOW, "vk"), NULL, NULL));
    assert_string_equal(made.hex, installed.hex);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rig_test(a_missing_key_is_refused_at_once_and_never_made),
        rig_test(development_files_need_leave),
        rig_test(a_published_key_must_have_its_digest),
        rig_test(an_installed_winning_key_is_warm_at_the_start),

        rig_test(a_damaged_key_fails_only_its_circuit),
        rig_test(the_vk_of_a_key_from_a_seed_can_be_saved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
