#include "support/forgery.h"

#include "support/check.h"

/* The logarithm of input i's point is i + 1. */
enum { ALPHA = 2, BETA = 3, GAMMA = 5, DELTA = 7, SUM_A = 11, SUM_B = 13, SUM_H = 17 };

static blst_p1 in_g1(cuzk_fr logarithm) {
    uint8_t scalar[32];
    cuzk_fr_to_bytes(scalar, logarithm);
    blst_p1 point;
    blst_p1_mult(&point, blst_p1_generator(), scalar, 255);
    return point;
}

static blst_p1_affine small_g1(uint8_t logarithm) {
    const blst_p1 point = in_g1(cuzk_fr_from_u64(logarithm));
    blst_p1_affine affine;
    blst_p1_to_affine(&affine, &point);
    return affine;
}

static blst_p2_affine small_g2(uint8_t logarithm) {
    blst_p2 point;
    blst_p2_mult(&point, blst_p2_generator(), &logarithm, 8);
    blst_p2_affine affine;
    blst_p2_to_affine(&affine, &point);
    return affine;
}

cuzk_vk *forgeable_key(uint32_t inputs) {
    cuzk_vk *vk = NULL;
    assert_ok(cuzk_vk_new(&vk, inputs));
    vk->alpha_g1 = small_g1(ALPHA);
    vk->beta_g1 = small_g1(BETA);
    vk->delta_g1 = small_g1(DELTA);
    vk->beta_g2 = small_g2(BETA);
    vk->gamma_g2 = small_g2(GAMMA);
    vk->delta_g2 = small_g2(DELTA);
    blst_p1 point = {0};
    for (uint32_t i = 0; i < inputs; i++) {
        blst_p1_add_or_double(&point, &point, blst_p1_generator());
        blst_p1_to_affine(&vk->input_points[i], &point);
    }
    assert_ok(cuzk_vk_prepare(vk));
    return vk;
}

void forge(uint8_t *proof, const cuzk_vk *vk, const cuzk_fr *inputs, const cuzk_blinding *blinding) {
    cuzk_fr statement = CUZK_FR_ONE;
    for (uint32_t i = 1; i < vk->inputs; i++)
        statement = cuzk_fr_add(statement, cuzk_fr_mul(inputs[i - 1], cuzk_fr_from_u64(i + 1)));
    cuzk_fr c = cuzk_fr_from_u64((ALPHA + SUM_A) * (BETA + SUM_B) - ALPHA * BETA);
    c = cuzk_fr_sub(c, cuzk_fr_mul(statement, cuzk_fr_from_u64(GAMMA)));
    c = cuzk_fr_mul(c, cuzk_fr_inverse(cuzk_fr_from_u64(DELTA)));
    cuzk_witness_sums sums = {.l = in_g1(cuzk_fr_sub(c, cuzk_fr_from_u64(SUM_H))), .a = in_g1(cuzk_fr_from_u64(SUM_A))};
    const blst_p2_affine b = small_g2(SUM_B);
    blst_p2_from_affine(&sums.b, &b);
    const blst_p1 h = in_g1(cuzk_fr_from_u64(SUM_H));
    if (blinding)
        cuzk_proof_finish_with(vk, proof, &sums, &h, blinding);
    else
        assert_ok(cuzk_proof_finish(vk, proof, &sums, &h));
}

void forge_claim(uint8_t *proofs, cuzk_vk **vk, const cuzk_claim *claim) {
    for (unsigned k = 0; k < cuzk_claim_partitions(claim); k++) {
        size_t count = 0;
        const cuzk_fr *inputs = cuzk_claim_inputs(claim, k, &count);
        if (!*vk) *vk = forgeable_key((uint32_t)count + 1);
        forge(proofs + (size_t)k * CUZK_PROOF_BYTES, *vk, inputs, NULL);
    }
}
