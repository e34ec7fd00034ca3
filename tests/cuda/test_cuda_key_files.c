/* Key files that a GPU writes and decodes, against the CPU. */
#include "base/numbers.h"
#include "groth16/fixture.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static cuzk_device *gpu;
static cuzk_circuit *circuit;

static cuzk_device_key *new_key(cuzk_device *device, bool streamed) {
    cuzk_device_key *key = NULL;
    assert_ok(device->ops->key_new(device, &pooled.workers, &key, circuit, CUZK_LANE_MAIN, UINT64_MAX));
    if (streamed) assert_ok(device->ops->key_move(key, &pooled.workers, 0));
    return key;
}

static const char *write_key(cuzk_device *device, const char *params_name, const char *vk_name) {
    const char *path = scratch_path(params_name);
    assert_ok(cuzk_setup_files(&pooled, device, circuit, 1, path, scratch_path(vk_name)));
    return path;
}

static void load_and_sum(cuzk_device *device, bool streamed, const char *path, blst_p1 *h, cuzk_witness_sums *sums) {
    cuzk_witness witness;
    assert_ok(toy_witness_new(&witness, circuit, 1));
    cuzk_device_key *key = new_key(device, streamed);
    assert_ok(load_key(&pooled.workers, key, path, &(cuzk_load_options){0}));
    assert_ok(device->ops->quotient_sum(key, &pooled, h, &witness));
    assert_ok(device->ops->witness_sums(key, &pooled, sums, &witness, 1));
    device->ops->key_free(key);
    free(witness.wides);
}

static void both_back_ends_write_and_read_the_same_key(void **state) {
    (void)state;
    const char *path = write_key(gpu, "gpu.params", "gpu.vk");
    assert_string_equal(digest_of(path).hex, digest_of(write_key(cpu, "cpu.params", "cpu.vk")).hex);
    blst_p1 want_h, h;
    cuzk_witness_sums want, sums;
    load_and_sum(cpu, false, path, &want_h, &want);
    for (int streamed = 0; streamed < 2; streamed++) {
        load_and_sum(gpu, streamed, path, &h, &sums);
        assert_true(blst_p1_is_equal(&h, &want_h) && blst_p1_is_equal(&sums.l, &want.l));
        assert_true(blst_p1_is_equal(&sums.a, &want.a) && blst_p2_is_equal(&sums.b, &want.b));
    }
}

static void a_damaged_point_is_named(void **state) {
    (void)state;
    static const struct {
        size_t byte;
        uint8_t flipped;
        const char *cause;
    } faults[] = {
        {0, 0x80, "compressed"}, {0, 0x40, "identity"}, {48, 0x20, "outside the field"}, {95, 1, "not on the curve"}};
    static const cuzk_section sections[] = {CUZK_SECTION_H, CUZK_SECTION_L, CUZK_SECTION_A, CUZK_SECTION_B_G2};
    const char *path = write_key(gpu, "key.params", "key.vk");
    const cuzk_params_layout layout = cuzk_params_layout_for(circuit);
    const int file = open(path, O_RDWR);
    assert_true(file >= 0);
    for (size_t i = 0; i < CUZK_COUNT_OF(sections); i++) {
        for (size_t j = 0; j < CUZK_COUNT_OF(faults); j++) {
            const off_t at = (off_t)(layout.offset[sections[i]] + 192 + faults[j].byte);
            uint8_t sound;
            assert_int_equal(pread(file, &sound, 1, at), 1);
            assert_int_equal(pwrite(file, &(uint8_t){sound ^ faults[j].flipped}, 1, at), 1);
            cuzk_device_key *key = new_key(gpu, (i + j) % 2);
            assert_fails(load_key(&pooled.workers, key, path, &(cuzk_load_options){0}), CUZK_ERR_KEY, faults[j].cause);
            gpu->ops->key_free(key);
            assert_int_equal(pwrite(file, &sound, 1, at), 1);
        }
    }
    close(file);
}

int main(void) {
    int cards = 0;
    if (cuzk_cuda_count(&cards) != CUZK_OK) {
        printf("skipped: there is no GPU: %s\n", cuzk_error_message());
        return TEST_SKIPPED;
    }
    assert_ok(cuzk_cuda_open(&gpu, &(cuzk_device_options){0}));
    assert_ok(toy_circuit_new(&circuit, (toy_size){.placements = 5, .mixes = 20, .hashes = 3}));
    const struct CMUnitTest tests[] = {
        scratch_test(both_back_ends_write_and_read_the_same_key),
        scratch_test(a_damaged_point_is_named),
    };
    const int failed = cmocka_run_group_tests(tests, fixture_begin, fixture_end);
    cuzk_circuit_free(circuit);
    gpu->ops->close(gpu);
    return failed != 0;
}
