/* What every test program includes. */
#ifndef CUZK_TESTS_CHECK_H
#define CUZK_TESTS_CHECK_H

#include "base/status.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

enum { TEST_SKIPPED = 77 };

#define assert_ok(call) check_status((call), CUZK_OK, "", __FILE__, __LINE__)

/* The call fails with this status, and its message contains `text`. */
#define assert_fails(call, status, text) check_status((call), (status), (text), __FILE__, __LINE__)

/* Skips the running case. The reason is as for printf, and its format a literal. */
#define skip_because(...)                                                                                              \
    do {                                                                                                               \
        print_message("skipped: " __VA_ARGS__);                                                                        \
        print_message("\n");                                                                                           \
        skip();                                                                                                        \
    } while (0)

void check_status(cuzk_status got, cuzk_status want, const char *text, const char *file, int line);

/* The path of a file in the folder of outside test data that CUZK_TEST_DATA names, valid until the next call.
 * Skips the test, saying so, if the file is absent. */
const char *outside_file(const char *name);

#endif
