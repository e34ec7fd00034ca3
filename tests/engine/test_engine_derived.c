/* Derived keys: the engine uses one that it finds, and no fault of one costs a proof. */
#include "base/file.h"
#include "engine/rig.h"
#include "groth16/derived_file.h"
#include "groth16/setup.h"
#include "r1cs/offsets.h"
#include "support/scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DERIVED key_path(POREP, "derived")

enum { POINT = 96, HEADER = sizeof(cuzk_derived_header) };

static void install_derived(uint64_t seed) {
    cuzk_circuit *derived = NULL;
    assert_ok(toy_workload.derive(&(cuzk_workers){0}, &derived, toy_shared_circuit(), POREP));
    assert_ok(cuzk_setup_derived_file(&(cuzk_run){0}, rig.cpu, derived, seed, scratch_path("new")));
    assert_int_equal(rename(scratch_path("new"), DERIVED), 0);
    cuzk_circuit_free(derived);
}

static void start_with(bool derived) {
    rig.settings.derived = derived;
    rig_start_on_files();
}

static void a_seed_gives_sealing_its_derived_key(void **state) {
    (void)state;
    rig.settings.derived = true;
    rig_start();
    assert_proved(submit(WINDOW, 0));
    assert_false(key_view(WINDOW)->derived);
    assert_int_equal(look()->zero_scalars, 0);
    assert_proved(submit(POREP, 0));
    assert_proved(submit(SNAP, 0));
    assert_true(key_view(POREP)->derived && key_view(SNAP)->derived);
    assert_in_range(look()->zero_scalars, 1, rig.snapshot->scalars - 1);
    assert_int_equal(look()->retries, 0);
}

static void a_file_is_used_unless_that_is_turned_off(void **state) {
    (void)state;
    install(POREP);
    install_derived(RIG_SEED);
    assert_true(cuzk_engine_defaults().derived);
    for (int derived = 0; derived < 2; derived++) {
        start_with(derived);
        assert_proved(submit(POREP, 0));
        assert_int_equal(key_view(POREP)->derived, derived);
        assert_false(key_view(POREP)->derived_refused);
        rig_stop();
    }
}

static void assert_falls_back(void) {
    rig.gpu_count = 2;
    start_with(true);
    const call *const jobs[] = {submit(POREP, 0), submit(POREP, 0), submit(POREP, 0)};
    for (size_t i = 0; i < CUZK_COUNT_OF(jobs); i++)
        assert_proved(jobs[i]);
    assert_true(key_view(POREP)->derived_refused && !key_view(POREP)->derived);
    assert_int_equal(look()->devices[0].failures + look()->devices[1].failures, 0);
    assert_int_equal(look()->state, CUZK_ENGINE_READY);
    rig_stop();
}

static void no_fault_of_the_file_costs_a_proof(void **state) {
    (void)state;
    install(POREP);
    install_derived(RIG_SEED);
    uint8_t *bytes = NULL;
    size_t length;
    assert_ok(cuzk_file_read(&bytes, &length, DERIVED, CUZK_MIB));
    const size_t places[] = {0, offsetof(cuzk_derived_header, version) + 2, offsetof(cuzk_derived_header, offsets),
                             HEADER + POINT - 1, length - 1};
    for (size_t i = 0; i < CUZK_COUNT_OF(places); i++) {
        bytes[places[i]] ^= 1;
        assert_ok(cuzk_file_replace(DERIVED, bytes, length));
        assert_falls_back();
        bytes[places[i]] ^= 1;
    }
    assert_ok(cuzk_file_replace(DERIVED, bytes, length - 1));
    assert_falls_back();
    install_derived(RIG_SEED + 1);
    assert_falls_back();

    /* Every point is still on the curve, so only a proof can tell. */
    memmove(bytes + HEADER, bytes + HEADER + POINT, length - HEADER - POINT);
    assert_ok(cuzk_file_replace(DERIVED, bytes, length));
    assert_falls_back();
    free(bytes);
}

static void a_preload_survives_a_damaged_file(void **state) {
    (void)state;
    install(POREP);
    install_derived(RIG_SEED);
    FILE *file = fopen(DERIVED, "r+");
    assert_true(file && fseek(file, HEADER + 5, SEEK_SET) == 0 && fputs("damage", file) >= 0 && fclose(file) == 0);
    rig.settings.preload[cuzk_circuit_index(POREP)] = true;
    start_with(true);
    assert_int_equal(look()->state, CUZK_ENGINE_READY);
    assert_true(key_view(POREP)->derived_refused);
    assert_int_equal(key_view(POREP)->tier, CUZK_TIER_HOT);
}

static void a_mended_file_needs_no_restart(void **state) {
    (void)state;
    install(POREP);
    install_derived(RIG_SEED + 1);
    start_with(true);
    assert_proved(submit(POREP, 0));
    assert_true(key_view(POREP)->derived_refused);
    install_derived(RIG_SEED);
    wait_until(!key_view(POREP)->derived_refused);
    assert_proved(submit(POREP, 0));
    assert_true(key_view(POREP)->derived);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rig_test(a_seed_gives_sealing_its_derived_key), rig_test(a_file_is_used_unless_that_is_turned_off),
        rig_test(no_fault_of_the_file_costs_a_proof),   rig_test(a_preload_survives_a_damaged_file),
        rig_test(a_mended_file_needs_no_restart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
