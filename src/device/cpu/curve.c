#include "device/cpu/curve.h"

#include <string.h>

cuzk_jacobian cuzk_jacobian_generator(cuzk_group group) {
    return group == CUZK_G1 ? (cuzk_jacobian){.g1 = *blst_p1_generator()} : (cuzk_jacobian){.g2 = *blst_p2_generator()};
}

void cuzk_jacobian_add(cuzk_group group, cuzk_jacobian *sum, const cuzk_jacobian *addend) {
    if (group == CUZK_G1)
        blst_p1_add_or_double(&sum->g1, &sum->g1, &addend->g1);
    else
        blst_p2_add_or_double(&sum->g2, &sum->g2, &addend->g2);
}

void cuzk_jacobian_add_affine(cuzk_group group, cuzk_jacobian *sum, const void *addend) {
    if (group == CUZK_G1)
        blst_p1_add_or_double_affine(&sum->g1, &sum->g1, addend);
    else
        blst_p2_add_or_double_affine(&sum->g2, &sum->g2, addend);
}

void cuzk_jacobian_double(cuzk_group group, cuzk_jacobian *point) {
    if (group == CUZK_G1)
        blst_p1_double(&point->g1, &point->g1);
    else
        blst_p2_double(&point->g2, &point->g2);
}

void cuzk_jacobian_to_affine(cuzk_group group, void *out, const cuzk_jacobian *point) {
    if (group == CUZK_G1)
        blst_p1_to_affine(out, &point->g1);
    else
        blst_p2_to_affine(out, &point->g2);
}

void cuzk_affine_copy(cuzk_group group, void *out, const void *point, bool negate) {
    if (group == CUZK_G1) {
        blst_p1_affine *copy = memcpy(out, point, sizeof *copy);
        if (negate) blst_fp_cneg(&copy->y, &copy->y, true);
    } else {
        blst_p2_affine *copy = memcpy(out, point, sizeof *copy);
        if (negate) blst_fp2_cneg(&copy->y, &copy->y, true);
    }
}

static bool is_identity(cuzk_group group, const void *point) {
    return group == CUZK_G1 ? blst_p1_affine_is_inf(point) : blst_p2_affine_is_inf(point);
}

/* Settles a pair that has no slope, and says whether it did. */
static bool add_without_slope(cuzk_group group, const cuzk_pair *pair) {
    if (is_identity(group, pair->addend)) return true;
    if (is_identity(group, pair->sum)) {
        cuzk_affine_copy(group, pair->sum, pair->addend, pair->negate);
        return true;
    }
    blst_p2_affine opposite;
    cuzk_affine_copy(group, &opposite, pair->addend, !pair->negate);
    if (memcmp(pair->sum, &opposite, cuzk_point_bytes(group)) != 0) return false;
    memset(pair->sum, 0, cuzk_point_bytes(group));
    return true;
}

static void swap_pairs(cuzk_pair *a, cuzk_pair *b) {
    const cuzk_pair kept = *a;
    *a = *b;
    *b = kept;
}

void cuzk_add_pairs(const cuzk_kernels *kernels, cuzk_group group, cuzk_pair *pairs, size_t count, void *scratch) {
    /* One word of x tells nearly all pairs to be ordinary. They go first, then the others that have a slope. */
    size_t ordinary = 0;
    for (size_t i = 0; i < count; i++) {
        const limb_t a = *(const limb_t *)pairs[i].sum, b = *(const limb_t *)pairs[i].addend;
        if (a == b || a == 0 || b == 0) continue;
        if (ordinary != i) swap_pairs(&pairs[ordinary], &pairs[i]);
        ordinary++;
    }
    size_t sloped = ordinary;
    for (size_t i = ordinary; i < count; i++)
        if (!add_without_slope(group, &pairs[i])) swap_pairs(&pairs[sloped++], &pairs[i]);
    if (ordinary) kernels->add_pairs[group](pairs, ordinary, scratch);
    if (sloped > ordinary) cuzk_portable_kernels.add_pairs[group](pairs + ordinary, sloped - ordinary, scratch);
}

cuzk_signed_scalar cuzk_signed_from_integer(blst_fr integer) {
    /* The top words decide. Where they tie, both are near r / 2, which is below 2^254. */
    cuzk_signed_scalar negated = cuzk_fr_neg(integer);
    if (negated.l[3] >= integer.l[3]) return integer;
    negated.l[3] |= (uint64_t)1 << 63;
    return negated;
}

cuzk_signed_scalar cuzk_signed_from_fr(const cuzk_fr *value) {
    blst_fr integer;
    blst_fr_from(&integer, value);
    return cuzk_signed_from_integer(integer);
}
