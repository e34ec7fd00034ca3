/* Sets of ranges, against a bitmap. */
#include "device/ranges.h"
#include "support/check.h"

enum { NUMBERS = 7, RANGES = (NUMBERS + 1) * (NUMBERS + 1) };

static cuzk_range range_numbered(unsigned number) {
    const size_t one = number % (NUMBERS + 1), other = number / (NUMBERS + 1);
    return (cuzk_range){cuzk_min(one, other), cuzk_max(one, other)};
}

static unsigned bits_of(cuzk_range range) {
    return (1U << range.end) - (1U << range.first);
}

static void assert_holds(const cuzk_ranges *set, unsigned bits) {
    assert_int_equal(cuzk_ranges_length(set), __builtin_popcount(bits));
    assert_int_equal(set->count, __builtin_popcount(bits & ~(bits << 1)));
    for (unsigned number = 0; number < RANGES; number++) {
        const cuzk_range within = range_numbered(number);
        cuzk_range want = {within.first, 0};
        while (want.first < within.end && bits >> want.first & 1)
            want.first++;
        for (want.end = want.first; want.end < within.end && !(bits >> want.end & 1);)
            want.end++;
        const cuzk_range gap = cuzk_ranges_first_gap(set, within);
        assert_memory_equal(&gap, &want, sizeof gap);
    }
}

static void every_small_set_takes_every_range(void **state) {
    (void)state;
    for (unsigned bits = 0; bits < 1U << NUMBERS; bits++) {
        cuzk_ranges set = {0};
        for (size_t i = NUMBERS; i-- > 0;)
            if (bits >> i & 1) cuzk_ranges_add(&set, (cuzk_range){i, i + 1});
        for (unsigned number = 0; number < RANGES; number++) {
            const cuzk_range range = range_numbered(number);
            cuzk_ranges grown = set, clipped = set;
            cuzk_ranges_add(&grown, range);
            cuzk_ranges_clip(&clipped, range);
            assert_holds(&grown, bits | bits_of(range));
            assert_holds(&clipped, bits & bits_of(range));
        }
    }
}

static void a_full_set_forgets_but_never_invents(void **state) {
    (void)state;
    cuzk_ranges set = {0};
    for (size_t i = 0; i <= CUZK_MAX_RANGES; i++)
        cuzk_ranges_add(&set, (cuzk_range){3 * i, 3 * i + 1});
    assert_int_equal(cuzk_ranges_length(&set), CUZK_MAX_RANGES);
    cuzk_ranges_add(&set, (cuzk_range){1, 2});
    assert_true(cuzk_ranges_cover(&set, (cuzk_range){0, 2}));
    cuzk_ranges_clip(&set, (cuzk_range){0, SIZE_MAX});
    assert_int_equal(set.count, CUZK_MAX_RANGES / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_small_set_takes_every_range),
        cmocka_unit_test(a_full_set_forgets_but_never_invents),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
