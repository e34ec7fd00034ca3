/* A directory that lasts for one test. */
#ifndef CUZK_TESTS_SCRATCH_H
#define CUZK_TESTS_SCRATCH_H

#include <stddef.h>

/* cmocka's set-up and tear-down. */
int scratch_make(void **state);
int scratch_remove(void **state);
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_make, scratch_remove)

/* The path of `name` in it, valid until the test ends. */
const char *scratch_path(const char *name);

/* How many entries one of its directories has; "" is itself. */
size_t scratch_count(const char *name);

#endif
