/* test_device BACKEND [--small] [PATTERN]
 *
 * --small takes sizes that suit compute-sanitizer. PATTERN picks tests by name, with * and ?. */
#include "device/suite.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int choose_backend(const char *name) {
    if (strcmp(name, "cpu") == 0) {
        suite = (device_suite){.open = cuzk_cpu_open, .scale = SCALE_CPU};
        return 0;
    }
    if (strcmp(name, "cuda") == 0) {
        suite = (device_suite){.open = cuzk_cuda_open, .scale = SCALE_GPU};
        int cards = 0;
        if (cuzk_cuda_count(&cards) == CUZK_OK && cards > 0) return 0;
        printf("skipped, since there is no GPU: %s\n", cuzk_error_message());
        return TEST_SKIPPED;
    }
    fprintf(stderr, "usage: test_device cpu|cuda [--small] [PATTERN]\n");
    return 2;
}

int main(int argc, char **argv) {
    const int refusal = choose_backend(argc > 1 ? argv[1] : "");
    if (refusal) return refusal;
    for (int i = 2; i < argc; i++) {
        if (strcmp(argv[i], "--small") == 0)
            suite.scale = SCALE_SMALL;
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
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    cuzk_pool_free(suite.run.workers.pool);
    return failed != 0;
}
