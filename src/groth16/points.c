#include "groth16/points.h"

#include <endian.h>
#include <string.h>

enum { LIMBS = 6, COORDINATE_BYTES = 48, FLAG_INFINITY = 0x40, FLAGS = 0xe0 };

static const blst_fp MODULUS = {{0xb9feffffffffaaab, 0x1eabfffeb153ffff, 0x6730d2a0f6b0f624, 0x64774b84f38512bf,
                                 0x4b1ba7b6434bacd7, 0x1a0111ea397fe69a}};
/* 2^768 mod p: a Montgomery product with it gives the Montgomery form. */
static const blst_fp R_SQUARED = {{0xf4df1f341c341746, 0x0a76e6a609d104f1, 0x8de5476c4c95b6d5, 0x67eb88a9939d83c0,
                                   0x9a793e85b519952d, 0x11988fe592cae3aa}};

/* blst's own reader hides its timing by going byte by byte, which public data does not need. */
static bool decode_coordinate(blst_fp *coordinate, const uint8_t *bytes) {
    blst_fp plain;
    for (size_t i = 0; i < LIMBS; i++) {
        uint64_t word;
        memcpy(&word, bytes + 8 * (LIMBS - 1 - i), sizeof word);
        plain.l[i] = be64toh(word);
    }
    size_t top = LIMBS - 1;
    while (top > 0 && plain.l[top] == MODULUS.l[top])
        top--;
    if (plain.l[top] >= MODULUS.l[top]) return false;
    blst_fp_mul(coordinate, &plain, &R_SQUARED);
    return true;
}

static bool decode_pair(blst_fp *first, blst_fp *second, const uint8_t *bytes) {
    return decode_coordinate(first, bytes) && decode_coordinate(second, bytes + COORDINATE_BYTES);
}

const char *cuzk_point_decode(cuzk_group group, void *point, const uint8_t *bytes) {
    static const char *const out_of_range = "has a coordinate outside the field";
    if ((bytes[0] & FLAGS) == FLAG_INFINITY) return "is marked as the identity";
    if (bytes[0] & FLAGS) return "has the flags of a compressed point";
    /* blst takes (0, 0) for the identity and calls it on the curve, but in a file it is a hole. */
    bool on_curve;
    if (group == CUZK_G1) {
        blst_p1_affine *p = point;
        if (!decode_pair(&p->x, &p->y, bytes)) return out_of_range;
        on_curve = blst_p1_affine_on_curve(p) && (p->y.l[0] || !blst_p1_affine_is_inf(p));
    } else {
        blst_p2_affine *p = point;
        if (!decode_pair(&p->x.fp[1], &p->x.fp[0], bytes) ||
            !decode_pair(&p->y.fp[1], &p->y.fp[0], bytes + 2 * COORDINATE_BYTES))
            return out_of_range;
        on_curve = blst_p2_affine_on_curve(p) && !blst_p2_affine_is_inf(p);
    }
    return on_curve ? NULL : "is not on the curve";
}

void cuzk_point_encode(cuzk_group group, uint8_t *bytes, const void *point) {
    if (group == CUZK_G1)
        blst_p1_affine_serialize(bytes, point);
    else
        blst_p2_affine_serialize(bytes, point);
}
