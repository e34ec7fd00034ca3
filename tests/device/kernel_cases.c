/* The transform, the multiples of the generators, and the sum of multiples. */
#include "device/suite.h"

#include <stdlib.h>
#include <string.h>

static cuzk_fr horner(const cuzk_fr *coefficients, size_t count, cuzk_fr x) {
    cuzk_fr value = CUZK_FR_ZERO;
    while (count--)
        value = cuzk_fr_add(cuzk_fr_mul(value, x), coefficients[count]);
    return value;
}

/* With values v_j at w^j, and any t: sum v_j t^j = (t^n - 1) sum c_i / (t w^i - 1). This holds for a random t only if
 * every value is right. The sum is kept as one fraction. */
static bool all_values_agree(const cuzk_fr *coefficients, const cuzk_fr *values, unsigned log_size) {
    const size_t size = (size_t)1 << log_size;
    const cuzk_fr root = cuzk_fr_root_of_unity(log_size), t = random_fr();
    cuzk_fr numerator = CUZK_FR_ZERO, denominator = CUZK_FR_ONE, x = t;
    for (size_t i = 0; i < size; i++, x = cuzk_fr_mul(x, root)) {
        const cuzk_fr pole = cuzk_fr_sub(x, CUZK_FR_ONE);
        numerator = cuzk_fr_add(cuzk_fr_mul(numerator, pole), cuzk_fr_mul(coefficients[i], denominator));
        denominator = cuzk_fr_mul(denominator, pole);
    }
    return cuzk_fr_equal(cuzk_fr_mul(horner(values, size, t), denominator),
                         cuzk_fr_mul(cuzk_fr_sub(cuzk_fr_pow(t, size), CUZK_FR_ONE), numerator));
}

static bool all_reduced(const cuzk_fr *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!cuzk_fr_equal(values[i], cuzk_fr_add(values[i], CUZK_FR_ZERO))) return false;
    return true;
}

static void check_ntt(cuzk_device *device, const cuzk_fr *coefficients, unsigned log_size) {
    const size_t size = (size_t)1 << log_size;
    cuzk_fr *values = memcpy(allocate(size, sizeof *values), coefficients, size * sizeof *values);
    double seconds;
    if (expect_ok(device->ops->ntt(device, &suite.run, values, &seconds, log_size))) {
        expect(all_reduced(values, size), "a value is not below r");
        const bool agree = expect(all_values_agree(coefficients, values, log_size), "a value is wrong");
        const size_t places[] = {0, 1, size / 2, size - 1};
        for (size_t i = 0; i < CUZK_COUNT_OF(places) && (log_size <= 10 || !agree); i++) {
            const cuzk_fr x = cuzk_fr_pow(cuzk_fr_root_of_unity(log_size), places[i]);
            expect(cuzk_fr_equal(values[places[i]], horner(coefficients, size, x)), "value %zu is wrong", places[i]);
        }
    }
    free(values);
}

void ntt_matches_the_definition(void **state) {
    (void)state;
    const size_t largest = by_scale(12, 19, 22);
    cuzk_fr *coefficients = allocate((size_t)1 << largest, sizeof *coefficients);
    for (size_t i = 0; i < (size_t)1 << largest; i++)
        coefficients[i] = random_fr();
    for (int portable = 0; portable < 2; portable++) {
        cuzk_device *device = open_device((cuzk_device_options){.portable = portable});
        for (unsigned log_size = 1; log_size <= largest - (portable ? 3 : 0); log_size++) {
            begin_case("NTT of 2^%u", log_size);
            check_ntt(device, coefficients, log_size);
        }
        device->ops->close(device);
    }
    free(coefficients);
    end_test();
}

/* Values are stored as 0 or r - 1, which strains any lazy reduction, and most results are exactly 0. */
void ntt_takes_extreme_values(void **state) {
    (void)state;
    const unsigned log_sizes[] = {3, 9, (unsigned)by_scale(11, 14, 18)};
    const uint64_t masks[] = {0, 1, 4, 0x100, UINT64_MAX};
    const cuzk_fr largest = cuzk_fr_neg((cuzk_fr){{1}});
    cuzk_device *device = open_device((cuzk_device_options){0});
    for (size_t i = 0; i < CUZK_COUNT_OF(log_sizes) * CUZK_COUNT_OF(masks); i++) {
        const unsigned log_size = log_sizes[i / CUZK_COUNT_OF(masks)];
        const uint64_t mask = masks[i % CUZK_COUNT_OF(masks)];
        cuzk_fr *coefficients = allocate((size_t)1 << log_size, sizeof *coefficients);
        for (size_t j = 0; j < (size_t)1 << log_size; j++)
            if ((j & mask) == 0) coefficients[j] = largest;
        begin_case("NTT of 2^%u, zero where the index meets %#zx", log_size, (size_t)mask);
        check_ntt(device, coefficients, log_size);
        free(coefficients);
    }
    device->ops->close(device);
    end_test();
}

/* Point i is counted i + 1 times, so points in the wrong place show too. */
static void check_weighted_total(cuzk_group group, const void *points, const cuzk_fr *logarithms, size_t count) {
    blst_p1 tail1 = {0}, total1 = {0};
    blst_p2 tail2 = {0}, total2 = {0};
    cuzk_fr tail = CUZK_FR_ZERO, total = CUZK_FR_ZERO;
    while (count--) {
        tail = cuzk_fr_add(tail, logarithms[count]);
        total = cuzk_fr_add(total, tail);
        if (group == CUZK_G1) {
            blst_p1_add_or_double_affine(&tail1, &tail1, (const blst_p1_affine *)points + count);
            blst_p1_add_or_double(&total1, &total1, &tail1);
        } else {
            blst_p2_add_or_double_affine(&tail2, &tail2, (const blst_p2_affine *)points + count);
            blst_p2_add_or_double(&total2, &total2, &tail2);
        }
    }
    expect_multiple("their weighted total", group, group == CUZK_G1 ? (void *)&total1 : &total2, total);
}

static void check_generator(cuzk_device *device, cuzk_group group, size_t count) {
    const size_t point_bytes = cuzk_point_bytes(group), sample_spacing = count / 40 + 1;
    cuzk_fr *scalars = allocate(count, sizeof *scalars);
    uint8_t *points = memset(allocate(count + 1, point_bytes), 0xa5, (count + 1) * point_bytes);
    for (size_t i = 0; i < count; i++)
        scalars[i] = i < EDGE_SCALARS || i % 64 == 0 ? edge_scalar(i) : random_fr();
    begin_case("%zu multiples of the generator of G%d", count, group + 1);
    if (expect_ok(device->ops->multiply_generator(device, &suite.run, group, points, scalars, count))) {
        for (size_t i = 0; i < count; i += i < NAMED_EDGE_SCALARS ? 1 : sample_spacing) {
            blst_p2_affine want;
            slow_multiple(group, &want, scalars[i]);
            if (!expect(memcmp(points + i * point_bytes, &want, point_bytes) == 0, "point %zu is wrong", i)) break;
        }
        check_weighted_total(group, points, scalars, count);
        expect(points[count * point_bytes] == 0xa5, "it wrote past the end");
    }
    free(points);
    free(scalars);
}

void generator_multiples_match_blst(void **state) {
    (void)state;
    for (int portable = 0; portable < 2; portable++) {
        cuzk_device *device = open_device((cuzk_device_options){.portable = portable});
        for (cuzk_group group = CUZK_G1; group <= CUZK_G2; group++) {
            const size_t large = group == CUZK_G1 ? by_scale(0, 120001, 300001) : by_scale(0, 10001, 70001);
            const size_t counts[] = {0, 1, 2, 33, by_scale(130, 1300, 1300), portable ? 0 : large};
            for (size_t i = 0; i < CUZK_COUNT_OF(counts); i++)
                check_generator(device, group, counts[i]);
        }
        device->ops->close(device);
    }
    end_test();
}

typedef struct {
    cuzk_group group;
    size_t count;
    cuzk_fr *logarithms, *scalars;
    uint8_t *points;
} msm_input;

typedef enum { DISTINCT, ONE_POINT, OPPOSITE_PAIRS, SMALL_MULTIPLES, SOME_IDENTITIES, IDENTITIES } point_kind;
static const char *const point_kinds[] = {"distinct points",        "one point repeated", "pairs of opposite points",
                                          "multiples -4 to 4 of G", "a third identities", "only identities"};

typedef enum { RANDOM, ALL_EQUAL, EQUAL_PAIRS, MOSTLY_EQUAL, BITS, SMALL, ZEROS, MINUS_ONES, EDGES } scalar_kind;
static const char *const scalar_kinds[] = {
    "random scalars",
    "all scalars equal",
    "pairs of equal scalars",
    "nine in ten scalars equal",
    "scalars 0 and 1",
    "scalars below 8",
    "scalars 0",
    "scalars r - 1",
    "edge scalars",
};

static cuzk_fr choose_logarithm(point_kind kind, const cuzk_fr *earlier, size_t i) {
    if (kind == ONE_POINT && i > 0) return earlier[0];
    if (kind == OPPOSITE_PAIRS && i % 2) return cuzk_fr_neg(earlier[i - 1]);
    if (kind == SMALL_MULTIPLES) return cuzk_fr_sub(cuzk_fr_from_u64(random_word() % 9), cuzk_fr_from_u64(4));
    if (kind == IDENTITIES || (kind == SOME_IDENTITIES && i % 3 == 0)) return CUZK_FR_ZERO;
    return random_fr();
}

static cuzk_fr choose_scalar(scalar_kind kind, const cuzk_fr *earlier, size_t i) {
    if (i > 0 && (kind == ALL_EQUAL || (kind == MOSTLY_EQUAL && random_word() % 10))) return earlier[0];
    if (kind == EQUAL_PAIRS && i % 2) return earlier[i - 1];
    if (kind == BITS || kind == SMALL) return cuzk_fr_from_u64(random_word() % (kind == BITS ? 2 : 8));
    if (kind == ZEROS) return CUZK_FR_ZERO;
    if (kind == MINUS_ONES) return cuzk_fr_neg(CUZK_FR_ONE);
    return kind == EDGES ? edge_scalar(i) : random_fr();
}

static void choose_scalars(msm_input *input, scalar_kind kind) {
    for (size_t i = 0; i < input->count; i++)
        input->scalars[i] = choose_scalar(kind, input->scalars, i);
}

static msm_input new_input(cuzk_group group, size_t count, point_kind kind) {
    msm_input input = {group, count, allocate(count, sizeof(cuzk_fr)), allocate(count, sizeof(cuzk_fr)), NULL};
    for (size_t i = 0; i < count; i++)
        input.logarithms[i] = choose_logarithm(kind, input.logarithms, i);
    input.points = multiples_of_generator(group, input.logarithms, count);
    choose_scalars(&input, RANDOM);
    return input;
}

static void free_input(msm_input *input) {
    free(input->logarithms);
    free(input->scalars);
    free(input->points);
}

/* Over the input's first `count` points. */
static void check_msm(cuzk_device *device, const msm_input *input, size_t count, const char *points,
                      const char *scalars) {
    begin_case("MSM of %zu in G%d, %s, %s", count, input->group + 1, points, scalars);
    cuzk_fr want = CUZK_FR_ZERO;
    for (size_t i = 0; i < count; i++)
        want = cuzk_fr_add(want, cuzk_fr_mul(input->logarithms[i], input->scalars[i]));
    blst_p2 sum;
    memset(&sum, 0x05, sizeof sum);
    double seconds;
    if (expect_ok(
            device->ops->msm(device, &suite.run, input->group, &sum, &seconds, input->points, input->scalars, count)))
        expect_multiple("the sum", input->group, &sum, want);
}

void msm_takes_every_size(void **state) {
    (void)state;
    const size_t counts[] = {0, 1, 2, 3, 31, 32, 33, 257, 1023, 1024, 4097, 20001, 65536, 300007, 1 << 20};
    for (cuzk_group group = CUZK_G1; group <= CUZK_G2; group++) {
        const size_t largest = group == CUZK_G1 ? by_scale(1024, 65536, 1 << 20) : by_scale(257, 4097, 1 << 20);
        msm_input input = new_input(group, largest, DISTINCT);
        for (int portable = 0; portable < 2; portable++) {
            cuzk_device *device = open_device((cuzk_device_options){.portable = portable});
            const size_t limit = portable && suite.scale != SCALE_GPU ? largest / 4 : largest;
            for (size_t i = 0; i < CUZK_COUNT_OF(counts) && counts[i] <= limit; i++)
                check_msm(device, &input, counts[i], point_kinds[DISTINCT], scalar_kinds[RANDOM]);
            if (suite.scale == SCALE_GPU) {
                for (scalar_kind kind = ALL_EQUAL; kind <= BITS; kind++) {
                    choose_scalars(&input, kind);
                    check_msm(device, &input, 300007, point_kinds[DISTINCT], scalar_kinds[kind]);
                }
                choose_scalars(&input, RANDOM);
            }
            device->ops->close(device);
        }
        free_input(&input);
    }
    end_test();
}

static void check_special_cases(cuzk_device *device, cuzk_group group, size_t count, scalar_kind last_kind) {
    for (point_kind points = DISTINCT; points <= IDENTITIES; points++) {
        msm_input input = new_input(group, count, points);
        for (scalar_kind scalars = RANDOM; scalars <= (points == DISTINCT ? EDGES : last_kind); scalars++) {
            choose_scalars(&input, scalars);
            check_msm(device, &input, count, point_kinds[points], scalar_kinds[scalars]);
        }
        free_input(&input);
    }
}

void msm_takes_special_points_and_scalars(void **state) {
    (void)state;
    for (int portable = 0; portable < 2; portable++) {
        cuzk_device *device = open_device((cuzk_device_options){.portable = portable});
        for (cuzk_group group = CUZK_G1; group <= CUZK_G2; group++) {
            if (suite.scale != SCALE_SMALL) check_special_cases(device, group, 2, EQUAL_PAIRS);
            if (suite.scale == SCALE_GPU || !portable)
                check_special_cases(device, group, 70, by_scale(ALL_EQUAL, EDGES, EDGES));
            if (suite.scale == SCALE_GPU) check_special_cases(device, group, 20000, EDGES);
        }
        if (suite.scale == SCALE_CPU && !portable) check_special_cases(device, CUZK_G1, 2500, ALL_EQUAL);
        device->ops->close(device);
    }
    end_test();
}

void msm_takes_each_edge_scalar(void **state) {
    (void)state;
    cuzk_device *device = open_device((cuzk_device_options){0});
    for (cuzk_group group = CUZK_G1; group <= CUZK_G2; group++) {
        msm_input input = new_input(group, EDGE_SCALARS, DISTINCT);
        choose_scalars(&input, EDGES);
        check_msm(device, &input, EDGE_SCALARS, point_kinds[DISTINCT], scalar_kinds[EDGES]);
        const char *const names[] = {"scalar 0", "scalar 1", "scalar r - 1", "scalar (r - 1) / 2",
                                     "scalar (r + 1) / 2"};
        for (size_t i = 0; i < CUZK_COUNT_OF(names); i++) {
            input.scalars[0] = edge_scalar(i);
            check_msm(device, &input, 1, point_kinds[DISTINCT], names[i]);
        }
        free_input(&input);
    }
    device->ops->close(device);
    end_test();
}

/* Buckets that live across chunks meet equal and opposite points there too. */
void msm_takes_any_chunk_size(void **state) {
    (void)state;
    const size_t chunks[] = {7, 100, 1, 64, 1000, 4096, 30001};
    for (size_t i = 0; i < by_scale(2, 5, CUZK_COUNT_OF(chunks)); i++) {
        cuzk_device *device = open_device((cuzk_device_options){.max_chunk = chunks[i], .portable = i % 2});
        for (cuzk_group group = CUZK_G1; group <= (chunks[i] < 1000 || suite.scale == SCALE_GPU); group++) {
            const point_kind points[] = {DISTINCT, ONE_POINT, OPPOSITE_PAIRS};
            for (size_t kind = 0; kind < CUZK_COUNT_OF(points); kind++) {
                msm_input input = new_input(group, 3 * chunks[i] + 1, points[kind]);
                const scalar_kind scalars = points[kind] == DISTINCT ? RANDOM : ALL_EQUAL;
                choose_scalars(&input, scalars);
                check_msm(device, &input, input.count, point_kinds[points[kind]], scalar_kinds[scalars]);
                check_msm(device, &input, 2 * chunks[i], point_kinds[points[kind]], scalar_kinds[scalars]);
                free_input(&input);
            }
        }
        device->ops->close(device);
    }
    end_test();
}
