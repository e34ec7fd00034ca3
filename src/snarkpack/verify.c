/* Every equation is checked by itself. Merging them would save a few milliseconds, and need randomness. */
#include "snarkpack/challenges.h"
#include "snarkpack/pairings.h"
#include "snarkpack/vectors.h"

#include <stdlib.h>

_Static_assert(1 + CUZK_SIDES * CUZK_MAX_ROUNDS <= CUZK_GT_MAX_POWERS, "a value is folded in one product of powers");

typedef struct {
    const cuzk_workers *workers;
    const cuzk_srs *srs;
    const cuzk_snarkpack_statement *statement;
    cuzk_aggregate_proof aggregate;
    cuzk_challenges challenges;
    cuzk_inner_products folded; /* what the rounds leave of the whole */
    cuzk_fr *proof_weights;     /* r^i; the last proof's includes those of its repeats */
    cuzk_fr *input_weights;     /* the weighted sum of each input, the constant 1 first */
} verifier;

/* The product, over the rounds j, of 1 + factors[j] at^h, where h is that round's half. */
static cuzk_fr evaluate_folding(const cuzk_fr *factors, unsigned rounds, cuzk_fr at) {
    cuzk_fr product = CUZK_FR_ONE;
    for (unsigned j = rounds; j-- > 0; at = cuzk_fr_mul(at, at))
        product = cuzk_fr_mul(product, cuzk_fr_add(CUZK_FR_ONE, cuzk_fr_mul(factors[j], at)));
    return product;
}

/* A round multiplies each value by left^x right^y. */
static cuzk_status fold_paired_value(void *context, size_t index) {
    verifier *v = context;
    const cuzk_gt *bases[CUZK_GT_MAX_POWERS] = {&v->aggregate.whole.paired[index]};
    cuzk_fr exponents[CUZK_GT_MAX_POWERS] = {CUZK_FR_ONE};
    size_t count = 1;
    for (unsigned j = 0; j < v->aggregate.round_count; j++) {
        for (unsigned side = 0; side < CUZK_SIDES; side++) {
            bases[count] = &v->aggregate.rounds[j].sides[side].paired[index];
            exponents[count++] = side == CUZK_LEFT ? v->challenges.x[j] : v->challenges.y[j];
        }
    }
    v->folded.paired[index] = cuzk_gt_product_of_powers(bases, exponents, count);
    return CUZK_OK;
}

static bool sum_c_holds(const verifier *v) {
    const cuzk_challenges *drawn = &v->challenges;
    blst_p1_affine sum = v->aggregate.whole.sum_c, expected;
    for (unsigned j = 0; j < drawn->round_count; j++) {
        const cuzk_inner_products *sides = v->aggregate.rounds[j].sides;
        cuzk_point_multiply_add(CUZK_G1, &sum, &sum, &sides[CUZK_LEFT].sum_c, drawn->x[j]);
        cuzk_point_multiply_add(CUZK_G1, &sum, &sum, &sides[CUZK_RIGHT].sum_c, drawn->y[j]);
    }
    const cuzk_fr final_s = evaluate_folding(drawn->y, drawn->round_count, drawn->r);
    cuzk_point_multiply_add(CUZK_G1, &expected, NULL, &v->aggregate.final.c, final_s);
    return blst_p1_affine_is_equal(&sum, &expected);
}

/* The folded values must be those of the final points. */
static cuzk_status check_rounds(verifier *v, bool *holds) {
    const cuzk_final_points *final = &v->aggregate.final;
    cuzk_gt expected[CUZK_PAIRED_VALUES], *ab = expected + CUZK_COMMITMENT_AB, *c = expected + CUZK_COMMITMENT_C;
    const cuzk_pairing_group groups[] = {
        {&final->b, {{&final->w[0], &ab[0]}, {&final->w[1], &ab[1]}, {&final->a, &expected[CUZK_PRODUCT_AB]}}},
        {&final->v[0], {{&final->a, &ab[0]}, {&final->c, &c[0]}}},
        {&final->v[1], {{&final->a, &ab[1]}, {&final->c, &c[1]}}},
    };
    CUZK_TRY(cuzk_pairing_products(v->workers, groups, CUZK_COUNT_OF(groups), 1));
    CUZK_TRY(cuzk_parallel(v->workers, CUZK_PAIRED_VALUES, fold_paired_value, v));
    *holds = sum_c_holds(v);
    for (unsigned i = 0; i < CUZK_PAIRED_VALUES; i++)
        *holds &= blst_fp12_is_equal(&v->folded.paired[i], &expected[i]);
    return CUZK_OK;
}

/* An opening of a key f(t) at z is the quotient q(t), and f(t) - f(z) = (t - z) q(t), for the secret t. */
static cuzk_status check_openings(const verifier *v, bool *holds, unsigned secret) {
    const cuzk_challenges *drawn = &v->challenges;
    const unsigned rounds = drawn->round_count;
    const blst_p1_affine *g = v->srs->g1[secret];
    const blst_p2_affine *h = v->srs->g2[secret];
    const cuzk_fr v_at_z = evaluate_folding(drawn->y, rounds, drawn->z);
    const cuzk_fr w_at_z =
        cuzk_fr_mul(cuzk_fr_pow(drawn->z, (uint64_t)1 << rounds),
                    evaluate_folding(drawn->x, rounds, cuzk_fr_mul(drawn->z, cuzk_fr_inverse(drawn->r))));
    blst_p1_affine w_difference, g_divisor;
    blst_p2_affine v_difference, h_divisor;
    cuzk_point_multiply_add(CUZK_G2, &v_difference, &v->aggregate.final.v[secret], h, cuzk_fr_neg(v_at_z));
    cuzk_point_multiply_add(CUZK_G1, &w_difference, &v->aggregate.final.w[secret], g, cuzk_fr_neg(w_at_z));
    cuzk_point_multiply_add(CUZK_G1, &g_divisor, &g[1], g, cuzk_fr_neg(drawn->z));
    cuzk_point_multiply_add(CUZK_G2, &h_divisor, &h[1], h, cuzk_fr_neg(drawn->z));
    cuzk_gt v_sides[2], w_sides[2];
    const cuzk_pairing_group groups[] = {
        {&v_difference, {{g, &v_sides[0]}}},
        {&v->aggregate.v_openings[secret], {{&g_divisor, &v_sides[1]}}},
        {h, {{&w_difference, &w_sides[0]}}},
        {&h_divisor, {{&v->aggregate.w_openings[secret], &w_sides[1]}}},
    };
    CUZK_TRY(cuzk_pairing_products(v->workers, groups, CUZK_COUNT_OF(groups), 1));
    *holds = blst_fp12_is_equal(&v_sides[0], &v_sides[1]) && blst_fp12_is_equal(&w_sides[0], &w_sides[1]);
    return CUZK_OK;
}

static cuzk_status weigh_input(void *context, size_t index) {
    const verifier *v = context;
    const cuzk_snarkpack_statement *statement = v->statement;
    cuzk_fr sum = CUZK_FR_ZERO;
    for (size_t i = 0; i < statement->proofs; i++) {
        const cuzk_fr input = index ? statement->inputs[i * statement->input_count + index - 1] : CUZK_FR_ONE;
        sum = cuzk_fr_add(sum, cuzk_fr_mul(v->proof_weights[i], input));
    }
    v->input_weights[index] = sum;
    return CUZK_OK;
}

/* Groth16's equation, with that of proof i raised to r^i: <A, B> = e(alpha, beta)^sum(s) e(inputs, gamma) e(C, delta).
 */
static cuzk_status check_groth16(verifier *v, bool *holds) {
    const cuzk_vk *vk = v->statement->vk;
    const size_t last = v->statement->proofs - 1, padded = cuzk_snarkpack_padded(v->statement->proofs);
    cuzk_fr_powers(v->proof_weights, v->challenges.r, padded);
    for (size_t i = last + 1; i < padded; i++)
        v->proof_weights[last] = cuzk_fr_add(v->proof_weights[last], v->proof_weights[i]);
    CUZK_TRY(cuzk_parallel(v->workers, vk->inputs, weigh_input, v));

    blst_p1_affine inputs, alpha;
    const cuzk_vector_sum sum = {CUZK_G1, &inputs, vk->input_points, v->input_weights, vk->inputs};
    CUZK_TRY(cuzk_vectors_sum(v->workers, &sum, 1));
    cuzk_point_multiply_add(CUZK_G1, &alpha, NULL, &vk->alpha_g1, v->input_weights[0]);
    cuzk_gt expected;
    const cuzk_pairing_group groups[] = {{&vk->beta_g2, {{&alpha, &expected}}},
                                         {&vk->gamma_g2, {{&inputs, &expected}}},
                                         {&vk->delta_g2, {{&v->aggregate.whole.sum_c, &expected}}}};
    CUZK_TRY(cuzk_pairing_products(v->workers, groups, CUZK_COUNT_OF(groups), 1));
    *holds = blst_fp12_is_equal(&expected, &v->aggregate.whole.paired[CUZK_PRODUCT_AB]);
    return CUZK_OK;
}

static cuzk_status judge(verifier *v, bool *accepted) {
    cuzk_challenges_begin(&v->challenges, &v->aggregate, v->statement->binding);
    for (unsigned j = 0; j < v->aggregate.round_count; j++)
        cuzk_challenges_add_round(&v->challenges, &v->aggregate);
    cuzk_challenges_finish(&v->challenges, &v->aggregate);

    bool holds = false;
    CUZK_TRY(check_rounds(v, &holds));
    if (!holds) return CUZK_FAIL(CUZK_OK, "the aggregate is not of these sectors in this order, or it is damaged");
    for (unsigned secret = 0; secret < CUZK_SRS_SECRETS; secret++) {
        CUZK_TRY(check_openings(v, &holds, secret));
        if (!holds) return CUZK_FAIL(CUZK_OK, "the aggregate was not made with this SRS, or one of them is damaged");
    }
    CUZK_TRY(check_groth16(v, accepted));
    return *accepted ? CUZK_OK : CUZK_FAIL(CUZK_OK, "a proof in the aggregate is not valid under this key");
}

cuzk_status cuzk_snarkpack_verify(const cuzk_workers *workers, bool *accepted, const cuzk_srs *srs,
                                  const cuzk_snarkpack_statement *statement, const uint8_t *aggregate, size_t length) {
    *accepted = false;
    if (statement->proofs == 0 || statement->proofs > CUZK_SNARKPACK_MAX_PROOFS)
        return CUZK_FAIL(CUZK_ERR_INPUT, "an aggregate has from 1 to %d proofs, not %zu", CUZK_SNARKPACK_MAX_PROOFS,
                         statement->proofs);
    CUZK_TRY(cuzk_vk_check_input_count(statement->vk, statement->input_count));
    const size_t padded = cuzk_snarkpack_padded(statement->proofs);
    verifier *v = calloc(1, sizeof *v);
    cuzk_fr *weights = calloc(padded + statement->vk->inputs, sizeof *weights);
    cuzk_status status = v && weights ? CUZK_OK : CUZK_OUT_OF_MEMORY();
    if (status == CUZK_OK) {
        *v = (verifier){workers, srs, statement, .proof_weights = weights, .input_weights = weights + padded};
        if (cuzk_aggregate_decode(&v->aggregate, statement->proofs, aggregate, length) == CUZK_OK)
            status = judge(v, accepted);
    }
    free(weights);
    free(v);
    return status;
}
