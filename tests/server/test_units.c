#include "support/check.h"

#include "base/numbers.h"
#include "base/units.h"

static void sizes_read_as_people_type_them(void **state) {
    (void)state;
    static const struct {
        const char *text;
        uint64_t bytes;
    } cases[] = {{"0", 0},
                 {"4096", 4096},
                 {"1.5GiB", 1610612736},
                 {"64 GB", 64000000000},
                 {"1TiB", 1099511627776},
                 {"1.1gb", 1100000000},
                 {" 512 MiB\t", 536870912},
                 {"512m", 536870912},
                 {"8Gi", 8589934592},
                 {".5 KiB", 512},
                 {"100 bytes", 100},
                 {"9223372036854775807", INT64_MAX}};
    for (size_t i = 0; i < CUZK_COUNT_OF(cases); i++) {
        uint64_t bytes;
        assert_ok(cuzk_parse_size(&bytes, cases[i].text));
        assert_int_equal(bytes, cases[i].bytes);
    }
}

static void doubtful_sizes_are_refused(void **state) {
    (void)state;
    static const char *const bad[] = {"",           "GiB",  "-1GiB", "1,5GiB", "1.2.3GB",
                                      "5 GiB more", "0x10", "1e9",   "inf",    "80%"};
    uint64_t bytes;
    for (size_t i = 0; i < CUZK_COUNT_OF(bad); i++)
        assert_fails(cuzk_parse_size(&bytes, bad[i]), CUZK_ERR_INPUT, "is not a size");
    assert_fails(cuzk_parse_size(&bytes, "1.5"), CUZK_ERR_INPUT, "needs a unit");
    assert_fails(cuzk_parse_size(&bytes, "99999999TiB"), CUZK_ERR_INPUT, "too large");
}

static void durations_read_as_people_type_them(void **state) {
    (void)state;
    static const struct {
        const char *text;
        double seconds;
    } cases[] = {{"300", 300},    {"5m", 300},        {"1h30m", 5400}, {"1h 30m 15s", 5415}, {"1.5 s", 1.5},
                 {"250ms", 0.25}, {"2 minutes", 120}, {"1D", 86400},   {" 0.5 ", 0.5},       {"0s", 0}};
    for (size_t i = 0; i < CUZK_COUNT_OF(cases); i++) {
        double seconds;
        assert_ok(cuzk_parse_duration(&seconds, cases[i].text));
        assert_true(seconds == cases[i].seconds);
    }
}

static void doubtful_durations_are_refused(void **state) {
    (void)state;
    static const char *const bad[] = {"", "m", "1h30", "30m1h", "1m1m", "-5s", "5 weeks", "1:30", "1,5h", "1 2"};
    double seconds;
    for (size_t i = 0; i < CUZK_COUNT_OF(bad); i++)
        assert_fails(cuzk_parse_duration(&seconds, bad[i]), CUZK_ERR_INPUT, "is not a duration");
    assert_fails(cuzk_parse_duration(&seconds, "99999999d"), CUZK_ERR_INPUT, "too long");
}

static void sizes_are_written_briefly(void **state) {
    (void)state;
    assert_string_equal(cuzk_format_size(0).text, "0 B");
    assert_string_equal(cuzk_format_size(1023).text, "1023 B");
    assert_string_equal(cuzk_format_size(CUZK_MIB - 1).text, "1.0 MiB");
    assert_string_equal(cuzk_format_size(3 * CUZK_GIB / 2).text, "1.5 GiB");
    assert_string_equal(cuzk_format_size(UINT64_MAX).text, "16.0 EiB");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_read_as_people_type_them),     cmocka_unit_test(doubtful_sizes_are_refused),
        cmocka_unit_test(durations_read_as_people_type_them), cmocka_unit_test(doubtful_durations_are_refused),
        cmocka_unit_test(sizes_are_written_briefly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
