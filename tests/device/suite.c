#include "device/suite.h"

#include <stdio.h>
#include <stdlib.h>

device_suite suite;

static char options_name[64], case_name[192];
static unsigned failures;
static uint64_t random_state;

cuzk_device *open_device(cuzk_device_options options) {
    snprintf(options_name, sizeof options_name, "portable %d, max_chunk %zu", options.portable, options.max_chunk);
    cuzk_device *device = NULL;
    assert_ok(suite.open(&device, &options));
    return device;
}

void begin_case(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(case_name, sizeof case_name, format, arguments);
    va_end(arguments);
}

bool expect(bool held, const char *format, ...) {
    enum { MOST_PRINTED = 16 };
    if (held || ++failures > MOST_PRINTED) return held;
    va_list arguments;
    va_start(arguments, format);
    print_error("FAILED %s (%s): ", case_name, options_name);
    vprint_error(format, arguments);
    print_error("\n");
    va_end(arguments);
    return false;
}

bool expect_ok(cuzk_status status) {
    return expect(status == CUZK_OK, "status %d: %s", status, cuzk_error_message());
}

void end_test(void) {
    const unsigned failed = failures;
    failures = 0;
    random_state = 0;
    if (failed) fail_msg("%u expectations failed", failed);
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(cuzk_max(count, 1), size);
    if (memory) return memory;
    fail_msg("out of memory");
    abort();
}

/* SplitMix64 */
uint64_t random_word(void) {
    uint64_t word = random_state += 0x9e3779b97f4a7c15;
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
}

cuzk_fr random_fr(void) {
    const uint64_t top_word_of_r = 0x73eda753299d7d48;
    cuzk_fr value;
    for (size_t i = 0; i < 4; i++)
        value.l[i] = random_word();
    value.l[3] %= top_word_of_r;
    return value;
}

/* Every window of the low 252 bits is 2^(width - 1), less `shortfall`. */
static cuzk_fr repeated_digit(unsigned width, unsigned shortfall) {
    const cuzk_fr base = cuzk_fr_from_u64((uint64_t)1 << width);
    const cuzk_fr digit = cuzk_fr_from_u64(((uint64_t)1 << (width - 1)) - shortfall);
    cuzk_fr value = CUZK_FR_ZERO;
    for (unsigned bits = width; bits <= 252; bits += width)
        value = cuzk_fr_add(cuzk_fr_mul(value, base), digit);
    return value;
}

static cuzk_fr find_edge_scalar(size_t index) {
    const cuzk_fr one = CUZK_FR_ONE, two = cuzk_fr_from_u64(2);
    if (index < NAMED_EDGE_SCALARS) {
        const cuzk_fr half = cuzk_fr_inverse(two), above_half = cuzk_fr_add(half, one);
        return (cuzk_fr[]){CUZK_FR_ZERO,     one,        cuzk_fr_neg(one),       cuzk_fr_neg(half), half, two,
                           cuzk_fr_neg(two), above_half, cuzk_fr_neg(above_half)}[index];
    }
    const size_t rest = index - NAMED_EDGE_SCALARS, power = rest / 4;
    const unsigned shortfall = rest / 2 % 2;
    const cuzk_fr value = power < 255 ? cuzk_fr_sub(cuzk_fr_pow(two, power), cuzk_fr_from_u64(shortfall))
                                      : repeated_digit((unsigned)power - 254, shortfall);
    return rest % 2 ? cuzk_fr_neg(value) : value;
}

cuzk_fr edge_scalar(size_t index) {
    static cuzk_fr scalars[EDGE_SCALARS];
    if (cuzk_fr_is_zero(scalars[1]))
        for (size_t i = 0; i < EDGE_SCALARS; i++)
            scalars[i] = find_edge_scalar(i);
    return scalars[index % EDGE_SCALARS];
}

typedef union {
    blst_p1 g1;
    blst_p2 g2;
} jacobian;

static jacobian multiple_by_blst(cuzk_group group, cuzk_fr logarithm) {
    uint8_t bytes[32];
    cuzk_fr_to_bytes(bytes, logarithm);
    jacobian point;
    if (group == CUZK_G1)
        blst_p1_mult(&point.g1, blst_p1_generator(), bytes, 255);
    else
        blst_p2_mult(&point.g2, blst_p2_generator(), bytes, 255);
    return point;
}

void slow_multiple(cuzk_group group, void *point, cuzk_fr logarithm) {
    const jacobian multiple = multiple_by_blst(group, logarithm);
    if (group == CUZK_G1)
        blst_p1_to_affine(point, &multiple.g1);
    else
        blst_p2_to_affine(point, &multiple.g2);
}

bool expect_multiple(const char *what, cuzk_group group, const void *sum, cuzk_fr logarithm) {
    const jacobian want = multiple_by_blst(group, logarithm);
    if (group == CUZK_G1 ? blst_p1_is_equal(sum, &want.g1) : blst_p2_is_equal(sum, &want.g2)) return true;
    const bool identity = group == CUZK_G1 ? blst_p1_is_inf(sum) : blst_p2_is_inf(sum);
    const bool on_curve = group == CUZK_G1 ? blst_p1_on_curve(sum) : blst_p2_on_curve(sum);
    return expect(false, "%s is wrong: %s", what,
                  identity   ? "the identity"
                  : on_curve ? "on the curve"
                             : "off the curve");
}

void *multiples_of_generator(cuzk_group group, const cuzk_fr *logarithms, size_t count) {
    static cuzk_device *cpu; /* kept for its tables */
    if (!cpu) assert_ok(cuzk_cpu_open(&cpu, &(cuzk_device_options){0}));
    void *points = allocate(count, cuzk_point_bytes(group));
    assert_ok(cpu->ops->multiply_generator(cpu, &suite.run, group, points, logarithms, count));
    return points;
}
