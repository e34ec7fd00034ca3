/* Key files that a GPU writes, against the CPU. */
#include "groth16/fixture.h"

#include <stdio.h>

static cuzk_device *gpu;
static cuzk_circuit *circuit;

static const char *write_key(cuzk_device *device, const char *params_name, const char *vk_name) {
    const char *path = scratch_path(params_name);
    assert_ok(cuzk_setup_files(&pooled, device, circuit, 1, path, scratch_path(vk_name)));
    return path;
}

static void both_back_ends_write_the_same_key(void **state) {
    (void)state;
    const char *path = write_key(gpu, "gpu.params", "gpu.vk");
    assert_string_equal(digest_of(path).hex, digest_of(write_key(cpu, "cpu.params", "cpu.vk")).hex);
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
        scratch_test(both_back_ends_write_the_same_key),
    };
    const int failed = cmocka_run_group_tests(tests, fixture_begin, fixture_end);
    cuzk_circuit_free(circuit);
    gpu->ops->close(gpu);
    return failed != 0;
}
