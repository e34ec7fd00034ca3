/* test_device BACKEND [--small|--large] [PATTERN]
 *
 * BACKEND is cuda, cpu, or the CPU with the kernels avx2, ifma or ifma-twin.
 * --small takes sizes that suit compute-sanitizer, and --large those of a GPU. PATTERN picks tests by name, with * and
 * ?. */
#include "device/ifma_twin.h"
#include "device/suite.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const cuzk_kernels *chosen_kernels;

static cuzk_status open_with_chosen_kernels(cuzk_device **device, const cuzk_device_options *options) {
    return cuzk_cpu_open_with(device, options, options->portable ? &cuzk_portable_kernels : chosen_kernels);
}

static int choose_kernels(const cuzk_kernels *kernels, const char *instructions) {
    suite = (device_suite){.open = open_with_chosen_kernels, .scale = SCALE_CPU};
    chosen_kernels = kernels;
    if (!kernels) printf("skipped: this processor lacks %s\n", instructions);
    return kernels ? 0 : TEST_SKIPPED;
}

static int choose_backend(const char *name) {
    if (strcmp(name, "cpu") == 0) {
        suite = (device_suite){.open = cuzk_cpu_open, .scale = SCALE_CPU};
        return 0;
    }
    if (strcmp(name, "avx2") == 0) return choose_kernels(cuzk_fma_kernels(), "AVX2 or FMA");
    if (strcmp(name, "ifma") == 0) return choose_kernels(cuzk_ifma_kernels(), "AVX-512 IFMA");
    if (strcmp(name, "ifma-twin") == 0) return choose_kernels(&ifma_twin_kernels, "nothing");
    if (strcmp(name, "cuda") == 0) {
        suite = (device_suite){.open = cuzk_cuda_open, .scale = SCALE_GPU};
        int cards = 0;
        if (cuzk_cuda_count(&cards) == CUZK_OK && cards > 0) return 0;
        printf("skipped: there is no GPU: %s\n", cuzk_error_message());
        return TEST_SKIPPED;
    }
    fprintf(stderr, "usage: test_device cpu|cuda|avx2|ifma|ifma-twin [--small|--large] [PATTERN]\n");
    return 2;
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0); /* a crash must not lose the name of its test */
    const int refusal = choose_backend(argc > 1 ? argv[1] : "");
    if (refusal) return refusal;
    for (int i = 2; i < argc; i++) {
        if (strcmp(argv[i], "--small") == 0)
            suite.scale = SCALE_SMALL;
        else if (strcmp(argv[i], "--large") == 0)
            suite.scale = SCALE_GPU;
        else
            cmocka_set_test_filter(argv[i]);
    }
    /* At least three threads, so that work divides unevenly on any machine. */
    assert_ok(cuzk_pool_new(&suite.run.workers.pool, (unsigned)cuzk_max((uint64_t)sysconf(_SC_NPROCESSORS_ONLN), 3)));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ntt_matches_the_definition),
        cmocka_unit_test(ntt_takes_extreme_values),
        cmocka_unit_test(generator_multiples_match_blst),
        cmocka_unit_test(msm_takes_every_size),
        cmocka_unit_test(msm_takes_special_points_and_scalars),
        cmocka_unit_test(msm_takes_each_edge_scalar),
        cmocka_unit_test(msm_takes_any_chunk_size),
        cmocka_unit_test(derived_butterflies_match_blst),
        cmocka_unit_test(derived_keys_sum_their_rows),
        cmocka_unit_test(key_sums_take_every_batch_size),
        cmocka_unit_test(key_sums_take_every_domain_size),
        cmocka_unit_test(key_sums_take_any_options),
        cmocka_unit_test(keys_work_resident_and_streamed),
        cmocka_unit_test(a_key_with_no_file_needs_room_for_every_point),
        cmocka_unit_test(witnesses_may_lie_in_the_devices_host_memory),
        cmocka_unit_test(a_checkpoint_cancels_and_the_device_goes_on),
        cmocka_unit_test(the_urgent_lane_runs_inside_and_beside_the_main_lane),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, free_shared_keys);
    cuzk_pool_free(suite.run.workers.pool);
    return failed != 0;
}
