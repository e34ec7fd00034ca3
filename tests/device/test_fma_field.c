/* The floating-point multiplier at the limits of its rounding bound: every limb as large as it may be, with the signs
 * all alike or mixed. blst gives the expected values. */
#include "device/cpu/kernels.h"
#include "device/suite.h"

#include <stdio.h>
#include <string.h>

#ifdef __x86_64__

#include "crypto/vector/fma_field.h"

enum { ROUNDS = 1000 };

/* Lanes 0 to 3 have one sign throughout, which operands 1 and 3 flip in two of them. */
static void fill_limbs(limb *value, int limbs, int64_t largest, int64_t largest_top, size_t operand, size_t round) {
    for (int i = 0; i < limbs; i++) {
        for (size_t lane = 0; lane < LANES; lane++) {
            const bool negative = lane < 4 ? (lane ^ (lane >> 1 & operand)) & 1 : random_word() % 2;
            const int64_t shortfall = round ? (int64_t)(random_word() >> (24 + round % 40)) : 0;
            const int64_t top_shortfall = shortfall % largest_top;
            const int64_t size = i + 1 < limbs ? largest - shortfall : largest_top - top_shortfall;
            value[i].half[lane / 4][lane % 4] = (double)(negative ? -size : size);
        }
    }
}

static int64_t limb_in_lane(const limb *value, int i, size_t lane) {
    return (int64_t)value[i].half[lane / 4][lane % 4];
}

/* As blst stores it: the limbs' number, reduced. */
static blst_fp fp_in_lane(const fp value, size_t lane) {
    blst_fp sum = {{0}};
    for (int i = FP_LIMBS; i-- > 0;) {
        const int64_t own = limb_in_lane(value, i, lane);
        blst_fp term = {{(limb_t)(own < 0 ? -own : own)}};
        blst_fp_cneg(&term, &term, own < 0);
        blst_fp_lshift(&sum, &sum, (size_t)base_field.format.limb_bits);
        blst_fp_add(&sum, &sum, &term);
    }
    return sum;
}

static cuzk_fr fr_in_lane(const fr value, size_t lane) {
    cuzk_fr sum = CUZK_FR_ZERO;
    for (int i = FR_LIMBS; i-- > 0;) {
        const int64_t own = limb_in_lane(value, i, lane);
        const cuzk_fr term = {{(limb_t)(own < 0 ? -own : own)}};
        blst_fr_lshift(&sum, &sum, (size_t)scalar_field.format.limb_bits);
        sum = own < 0 ? cuzk_fr_sub(sum, term) : cuzk_fr_add(sum, term);
    }
    return sum;
}

static blst_fp product_in_lane(const fp a, const fp b, size_t lane) {
    blst_fp product = fp_in_lane(a, lane);
    const blst_fp factor = fp_in_lane(b, lane);
    blst_fp_mul(&product, &product, &factor);
    return product;
}

static void assert_lane_holds(const fp value, size_t lane, blst_fp want) {
    const blst_fp got = fp_in_lane(value, lane);
    assert_memory_equal(&got, &want, sizeof want);
    for (int i = 0; i + 1 < FP_LIMBS; i++)
        assert_in_range(limb_in_lane(value, i, lane) + ((int64_t)1 << 47), 0, (int64_t)1 << 48);
}

static void fp_products_are_exact(void **state) {
    (void)state;
    const int64_t largest = ((int64_t)1 << 47) + 8;
    for (size_t round = 0; round < ROUNDS; round++) {
        fp in[4], product, square, both;
        for (size_t operand = 0; operand < 4; operand++)
            fill_limbs(in[operand], FP_LIMBS, largest, largest, operand, round);
        fp_multiply(product, in[0], in[1]);
        fp_square(square, in[0]);
        fp_sum_of_products(both, in[0], in[1], in[2], in[3]);
        for (size_t lane = 0; lane < LANES; lane++) {
            const blst_fp first = product_in_lane(in[0], in[1], lane);
            blst_fp sum = product_in_lane(in[2], in[3], lane);
            blst_fp_add(&sum, &sum, &first);
            assert_lane_holds(product, lane, first);
            assert_lane_holds(square, lane, product_in_lane(in[0], in[0], lane));
            assert_lane_holds(both, lane, sum);
        }
    }
}

static void fr_products_are_exact(void **state) {
    (void)state;
    for (size_t round = 0; round < ROUNDS; round++) {
        fr value, twiddle, product;
        fill_limbs(value, FR_LIMBS, (int64_t)1 << 47, (int64_t)1 << 44, 0, round);
        fill_limbs(twiddle, FR_LIMBS, (int64_t)1 << 43, (int64_t)1 << 35, 1, round);
        fr_multiply(product, value, twiddle);
        for (size_t lane = 0; lane < LANES; lane++) {
            cuzk_fr got = fr_in_lane(product, lane);
            blst_fr_lshift(&got, &got, FR_SPARE_BITS);
            assert_true(cuzk_fr_equal(got, cuzk_fr_mul(fr_in_lane(value, lane), fr_in_lane(twiddle, lane))));
        }
    }
}

#endif

int main(void) {
#ifdef __x86_64__
    const struct CMUnitTest tests[] = {cmocka_unit_test(fp_products_are_exact),
                                       cmocka_unit_test(fr_products_are_exact)};
    if (cuzk_fma_kernels()) return cmocka_run_group_tests(tests, NULL, NULL);
#endif
    printf("skipped: this processor lacks AVX2 or FMA\n");
    return TEST_SKIPPED;
}
