/* Each set of vector kernels against the portable ones, on values that no real point or polynomial is likely to have.
 * The formula for a chord needs no curve, so any coordinates serve. */
#include "base/pages.h"
#include "device/ifma_twin.h"
#include "device/suite.h"

#include <stdlib.h>
#include <string.h>

/* Small numbers, and runs of ones that end at the edge or the middle of a limb of any kernel. */
static void extreme_words(limb_t *words, size_t count) {
    const unsigned widths[] = {44, 48, 52, 64}, width = widths[random_word() % 4];
    const uint64_t half = (uint64_t)1 << (width - 1), style = random_word() % 8;
    memset(words, 0, count * sizeof *words);
    for (unsigned first = 0; style >= 2 && first < 64 * count; first += width) {
        const uint64_t limbs[] = {0, half - 1, half, UINT64_MAX, random_word()};
        const uint64_t limb = limbs[style < 5 ? style - 1 : random_word() % 5];
        for (unsigned bit = first; bit < first + width && bit < 64 * count - 4; bit++)
            if (limb >> (bit - first) & 1) cuzk_bitmap_set(words, bit);
    }
    words[0] ^= random_word() % 3;
}

static void extreme_coordinates(blst_fp *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        extreme_words(values[i].l, CUZK_COUNT_OF(values[i].l));
        blst_fp_cneg(&values[i], &values[i], random_word() % 2);
    }
}

static cuzk_fr extreme_value(void) {
    cuzk_fr value;
    extreme_words(value.l, CUZK_COUNT_OF(value.l));
    return random_word() % 2 ? cuzk_fr_neg(value) : value;
}

/* Picks the addend so that the sum's x is an extreme value too: s^2 = x + x_addend + x', for a random slope s. */
static void aim_at_extreme_sum(const blst_fp sum[2], blst_fp addend[2]) {
    blst_fp target, slope;
    extreme_coordinates(&target, 1);
    extreme_coordinates(&slope, 1);
    blst_fp_sqr(&addend[0], &slope);
    blst_fp_sub(&addend[0], &addend[0], &sum[0]);
    blst_fp_sub(&addend[0], &addend[0], &target);
    blst_fp_sub(&addend[1], &addend[0], &sum[0]);
    blst_fp_mul(&addend[1], &addend[1], &slope);
    blst_fp_add(&addend[1], &addend[1], &sum[1]);
}

static void compare_additions(const cuzk_kernels *kernels, cuzk_group group, size_t count, void *scratch) {
    const size_t bytes = cuzk_point_bytes(group), parts = bytes / sizeof(blst_fp);
    blst_fp *addends = allocate(count, bytes), *sums[2] = {allocate(count, bytes), allocate(count, bytes)};
    cuzk_pair pairs[CUZK_MAX_PAIRS];
    for (size_t i = 0; i < count; i++) {
        blst_fp *sum = sums[0] + i * parts, *addend = addends + i * parts;
        do {
            extreme_coordinates(sum, parts);
            extreme_coordinates(addend, parts);
            if (group == CUZK_G1 && i % 2) aim_at_extreme_sum(sum, addend);
        } while (memcmp(sum, addend, bytes / 2) == 0);
        pairs[i] = (cuzk_pair){.addend = addend, .negate = i % 3 == 0};
    }
    memcpy(sums[1], sums[0], count * bytes);
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < count; i++)
            pairs[i].sum = sums[side] + i * parts;
        (side ? kernels : &cuzk_portable_kernels)->add_pairs[group](pairs, count, scratch);
    }
    begin_case("%s, %zu additions in G%d", kernels->name, count, group + 1);
    expect(memcmp(sums[0], sums[1], count * bytes) == 0, "a sum differs");
    free(addends);
    free(sums[0]);
    free(sums[1]);
}

/* With `uniform`, all values are r - 1, so that lazy sums grow as fast as they can. */
static void compare_tiles(const cuzk_kernels *kernels, unsigned levels, bool join, bool uniform, void *scratch) {
    enum { MOST = CUZK_MAX_TILE_LANES << CUZK_MAX_TILE_LEVELS };
    static cuzk_fr values[2][MOST], factors[1 << (CUZK_MAX_TILE_LEVELS - 1)];
    for (size_t i = 0; i < MOST; i++)
        values[0][i] = values[1][i] = uniform ? cuzk_fr_neg((cuzk_fr){{1}}) : extreme_value();
    for (size_t i = 0; i < CUZK_COUNT_OF(factors); i++)
        factors[i] = i % 2 ? extreme_value() : CUZK_FR_ONE;
    cuzk_tile_twiddles twiddles = {.factors = factors};
    for (size_t level = 0; level < levels; level++)
        twiddles.first[level][0] = extreme_value();
    for (size_t level = 0; level < levels; level++)
        for (size_t lane = 1; lane < CUZK_MAX_TILE_LANES; lane++)
            twiddles.first[level][lane] = twiddles.first[level][0];
    for (size_t side = 0; side < 2; side++) {
        const cuzk_kernels *used = side ? kernels : &cuzk_portable_kernels;
        used->set_twiddles(scratch, &twiddles, levels);
        for (size_t lane = 0; lane < CUZK_MAX_TILE_LANES; lane += used->tile_lanes)
            (join ? used->join_tile
                  : used->split_tile)(scratch, &(cuzk_tile){values[side] + lane, CUZK_MAX_TILE_LANES, 1, levels});
    }
    begin_case("%s, %s %u levels", kernels->name, join ? "joining" : "splitting", levels);
    expect(memcmp(values[0], values[1], sizeof values[0]) == 0, "a value differs");
}

static void compare_with_portable(const cuzk_kernels *kernels) {
    const size_t scratch_bytes = CUZK_PAIR_SCRATCH_BYTES + CUZK_TILE_SCRATCH_BYTES;
    void *scratch = cuzk_pages_alloc(scratch_bytes);
    assert_non_null(scratch);
    for (cuzk_group group = CUZK_G1; group <= CUZK_G2; group++) {
        for (size_t count = 1; count <= 33; count++)
            compare_additions(kernels, group, count, scratch);
        for (size_t round = 0; round < 8; round++)
            compare_additions(kernels, group, CUZK_MAX_PAIRS - round, scratch);
    }
    for (unsigned levels = 1; levels <= CUZK_MAX_TILE_LEVELS; levels++)
        for (unsigned variant = 0; variant < 4; variant++)
            compare_tiles(kernels, levels, variant % 2, variant / 2, scratch);
    cuzk_pages_free(scratch, scratch_bytes);
    end_test();
}

static void avx2_agrees(void **state) {
    (void)state;
    if (!cuzk_fma_kernels()) skip_because("this processor lacks AVX2 or FMA");
    compare_with_portable(cuzk_fma_kernels());
}

static void ifma_agrees(void **state) {
    (void)state;
    if (!cuzk_ifma_kernels()) skip_because("this processor lacks AVX-512 IFMA");
    compare_with_portable(cuzk_ifma_kernels());
}

static void ifma_twin_agrees(void **state) {
    (void)state;
    compare_with_portable(&ifma_twin_kernels);
}

static void the_portable_option_turns_them_off(void **state) {
    (void)state;
    const cuzk_kernels *fastest = cuzk_ifma_kernels() ? cuzk_ifma_kernels() : cuzk_fma_kernels();
    for (int portable = 0; portable < 2; portable++) {
        cuzk_device *device;
        assert_ok(cuzk_cpu_open(&device, &(cuzk_device_options){.portable = portable}));
        assert_non_null(strstr(device->name, portable || !fastest ? "portable" : fastest->name));
        device->ops->close(device);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(avx2_agrees),
        cmocka_unit_test(ifma_agrees),
        cmocka_unit_test(ifma_twin_agrees),
        cmocka_unit_test(the_portable_option_turns_them_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
