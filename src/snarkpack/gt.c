/* A value is c0 + c1 w, with c0 and c1 in Fp6. It has norm 1, so b = (c0 + 1) / c1 determines it as (b + w) / (b - w):
 * the torus compression of Rubin and Silverberg. blst exports no arithmetic in Fp6, so that is done in Fp12. */
#include "snarkpack/gt.h"

#include <string.h>

enum { FP_BYTES = 48, FP6_COORDINATES = 6, EXPONENT_BITS = 255 };

static void write_fp6(uint8_t *bytes, const blst_fp6 *value) {
    for (size_t i = 0; i < FP6_COORDINATES; i++)
        blst_lendian_from_fp(bytes + i * FP_BYTES, &value->fp2[i / 2].fp[i % 2]);
}

void cuzk_gt_serialize(uint8_t bytes[CUZK_GT_BYTES], const cuzk_gt *value) {
    write_fp6(bytes, &value->fp6[0]);
    write_fp6(bytes + CUZK_GT_COMPRESSED_BYTES, &value->fp6[1]);
}

static blst_fp12 divide(blst_fp12 numerator, blst_fp12 denominator) {
    blst_fp12_inverse(&denominator, &denominator);
    blst_fp12_mul(&numerator, &numerator, &denominator);
    return numerator;
}

void cuzk_gt_compress(uint8_t bytes[CUZK_GT_COMPRESSED_BYTES], const cuzk_gt *value) {
    blst_fp12 c0_plus_one = {{value->fp6[0]}};
    blst_fp2_add(&c0_plus_one.fp6[0].fp2[0], &value->fp6[0].fp2[0], &blst_fp12_one()->fp6[0].fp2[0]);
    const blst_fp12 b = divide(c0_plus_one, (blst_fp12){{value->fp6[1]}});
    write_fp6(bytes, &b.fp6[0]);
}

bool cuzk_gt_uncompress(cuzk_gt *value, const uint8_t bytes[CUZK_GT_COMPRESSED_BYTES]) {
    blst_fp6 b;
    for (size_t i = 0; i < FP6_COORDINATES; i++)
        blst_fp_from_lendian(&b.fp2[i / 2].fp[i % 2], bytes + i * FP_BYTES);
    /* blst reduces a coordinate that is too large, which then does not come back the same. */
    uint8_t reduced[CUZK_GT_COMPRESSED_BYTES];
    write_fp6(reduced, &b);
    if (memcmp(reduced, bytes, sizeof reduced) != 0) return false;

    const blst_fp12 b_plus_w = {{b, blst_fp12_one()->fp6[0]}};
    blst_fp12 b_minus_w = b_plus_w;
    blst_fp12_conjugate(&b_minus_w);
    *value = divide(b_plus_w, b_minus_w);
    return blst_fp12_in_group(value);
}

/* Straus's method: the powers share their squarings. */
cuzk_gt cuzk_gt_product_of_powers(const cuzk_gt *const *bases, const cuzk_fr *exponents, size_t count) {
    uint8_t bits[CUZK_GT_MAX_POWERS][32];
    for (size_t i = 0; i < count; i++)
        cuzk_fr_to_bytes(bits[i], exponents[i]);
    cuzk_gt product = *blst_fp12_one();
    for (unsigned bit = EXPONENT_BITS; bit-- > 0;) {
        blst_fp12_cyclotomic_sqr(&product, &product);
        for (size_t i = 0; i < count; i++)
            if (bits[i][bit / 8] >> (bit % 8) & 1) blst_fp12_mul(&product, &product, bases[i]);
    }
    return product;
}
