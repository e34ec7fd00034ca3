/* The pinning of an array whose range moves, on a device that keeps the driver's rules and touches no page. */
#include "device/host_array.h"
#include "support/check.h"

enum { MOST_PINS = 8 };

static cuzk_range pins[MOST_PINS]; /* of addresses */
static int pins_left;              /* the call that finds it 0 fails */
static bool lost;

static cuzk_status pin(cuzk_device *device, const cuzk_workers *workers, void *piece, size_t bytes) {
    (void)device, (void)workers;
    if (pins_left-- == 0) return CUZK_FAIL(CUZK_ERR_MEMORY, "made to fail");
    const cuzk_range range = {(uintptr_t)piece, (uintptr_t)piece + bytes};
    assert_int_equal(range.first / CUZK_PIN_BYTES, (range.end - 1) / CUZK_PIN_BYTES);
    size_t unused = 0;
    for (size_t i = 0; i < MOST_PINS; i++) {
        assert_int_equal(cuzk_range_length(cuzk_range_common(pins[i], range)), 0);
        if (pins[i].end == 0) unused = i;
    }
    pins[unused] = range;
    return CUZK_OK;
}

static bool unpin(cuzk_device *device, void *piece) {
    (void)device;
    for (size_t i = 0; i < MOST_PINS && !lost; i++) {
        if (pins[i].first != (uintptr_t)piece) continue;
        pins[i] = (cuzk_range){0};
        return true;
    }
    assert_true(lost);
    return false;
}

static const cuzk_device_ops ops = {.host_pin = pin, .host_unpin = unpin};
static cuzk_device device = {.ops = &ops, .name = "the card"};

static size_t pinned_bytes(void) {
    size_t bytes = 0;
    for (size_t i = 0; i < MOST_PINS; i++)
        bytes += cuzk_range_length(pins[i]);
    return bytes;
}

static cuzk_status set_mib(cuzk_host_array *array, size_t first, size_t end) {
    return cuzk_host_array_set(array, &device, &(cuzk_workers){0}, (cuzk_range){first * CUZK_MIB + 5, end * CUZK_MIB});
}

static void a_range_that_moves_keeps_its_bytes_and_pins_no_others(void **state) {
    (void)state;
    const size_t ranges[][2] = {{300, 310}, {0, 700}, {290, 699}, {304, 306}, {10, 400}}, kept = 305 * CUZK_MIB;
    cuzk_host_array array = {.bytes = 700 * CUZK_MIB};
    pins_left = -1;
    for (size_t i = 0; i < CUZK_COUNT_OF(ranges); i++) {
        assert_ok(set_mib(&array, ranges[i][0], ranges[i][1]));
        assert_int_equal(pinned_bytes(), (ranges[i][1] - ranges[i][0]) * CUZK_MIB);
        assert_int_equal(array.start[kept]++, i);
        array.start[ranges[i][0] * CUZK_MIB + 5] = array.start[ranges[i][1] * CUZK_MIB - 1] = 1;
    }
    assert_int_equal(array.start[290 * CUZK_MIB + 5], 0); /* that page was given back meanwhile */
    cuzk_host_array_clear(&array, &device);
    assert_int_equal(pinned_bytes(), 0);
}

static void a_failure_leaves_it_empty_and_usable(void **state) {
    (void)state;
    cuzk_host_array array = {.bytes = 700 * CUZK_MIB};
    pins_left = 1;
    assert_fails(set_mib(&array, 0, 700), CUZK_ERR_MEMORY, "made to fail");
    assert_int_equal(pinned_bytes(), 0);
    assert_ok(set_mib(&array, 0, 2));
    lost = true;
    assert_fails(set_mib(&array, 0, 1), CUZK_ERR_DEVICE_LOST, "the card cannot unpin");
    lost = false;
    assert_ok(set_mib(&array, 0, 2)); /* at other addresses, or pin() would refuse */
    cuzk_host_array_clear(&array, &device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_range_that_moves_keeps_its_bytes_and_pins_no_others),
        cmocka_unit_test(a_failure_leaves_it_empty_and_usable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
