/* Cases for test_skips.py to run, chosen by a pattern. */
#include "support/check.h"

static void passes(void **state) {
    assert_non_null(state);
}

static void skips_with_a_reason(void **state) {
    (void)state;
    skip_because("%d moons are too few", 2);
}

static void skips_with_no_reason(void **state) {
    (void)state;
    skip();
}

static void wants_outside_data(void **state) {
    (void)state;
    outside_file("no/such/file");
}

static void fails(void **state) {
    assert_null(state);
}

int main(int argc, char **argv) {
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passes),
        cmocka_unit_test(skips_with_a_reason),
        cmocka_unit_test(skips_with_no_reason),
        cmocka_unit_test(wants_outside_data),
        cmocka_unit_test(fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
