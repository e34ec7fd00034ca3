#include "snarkpack/challenges.h"
#include "snarkpack/pairings.h"
#include "snarkpack/vectors.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const cuzk_workers *workers;
    const cuzk_srs *srs;
    const uint8_t *proofs;
    size_t count, padded;

    /* The vectors of aggregate.h, which are folded in place. */
    blst_p1_affine *a, *c, *w[CUZK_SRS_SECRETS];
    blst_p2_affine *b, *v[CUZK_SRS_SECRETS];
    cuzk_fr *s;

    cuzk_fr *v_polynomial, *w_polynomial; /* of `padded` coefficients, and twice as many */
    cuzk_challenges challenges;
    cuzk_aggregate_proof aggregate;
} prover;

static cuzk_status read_proof(void *context, size_t i) {
    const prover *p = context;
    const uint8_t *proof = p->proofs + cuzk_min(i, p->count - 1) * CUZK_PROOF_BYTES;
    if (blst_p1_uncompress(&p->a[i], proof) == BLST_SUCCESS &&
        blst_p2_uncompress(&p->b[i], proof + 48) == BLST_SUCCESS &&
        blst_p1_uncompress(&p->c[i], proof + 144) == BLST_SUCCESS)
        return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_INPUT, "proof %zu is not three points of the curve", i);
}

enum { GROUPS_PER_SIDE = 1 + CUZK_SRS_SECRETS };

/* The pairings of the vectors in G1, from position `g1` on, with those in G2, from position `g2` on. */
static void list_pairings(cuzk_pairing_group groups[GROUPS_PER_SIDE], cuzk_inner_products *out, const prover *p,
                          size_t g1, size_t g2, bool with_product) {
    groups[0] = (cuzk_pairing_group){.q = p->b + g2};
    for (unsigned k = 0; k < CUZK_SRS_SECRETS; k++) {
        cuzk_gt *ab = &out->paired[CUZK_COMMITMENT_AB + k], *c = &out->paired[CUZK_COMMITMENT_C + k];
        groups[0].partners[k].p = p->w[k] + g1;
        groups[0].partners[k].product = ab;
        groups[1 + k] = (cuzk_pairing_group){p->v[k] + g2, {{p->a + g1, ab}, {p->c + g1, c}}};
    }
    if (!with_product) return;
    groups[0].partners[CUZK_SRS_SECRETS].p = p->a + g1;
    groups[0].partners[CUZK_SRS_SECRETS].product = &out->paired[CUZK_PRODUCT_AB];
}

static cuzk_status commit(prover *p) {
    for (unsigned k = 0; k < CUZK_SRS_SECRETS; k++) {
        memcpy(p->v[k], p->srs->g2[k], p->padded * sizeof *p->v[k]);
        memcpy(p->w[k], p->srs->g1[k] + p->padded, p->padded * sizeof *p->w[k]);
    }
    cuzk_pairing_group groups[GROUPS_PER_SIDE];
    list_pairings(groups, &p->aggregate.whole, p, 0, 0, false);
    return cuzk_pairing_products(p->workers, groups, GROUPS_PER_SIDE, p->padded);
}

/* Scaling B by r^i and w by r^-i leaves the commitments as they are. */
static cuzk_status weigh(prover *p) {
    cuzk_inner_products *whole = &p->aggregate.whole;
    const cuzk_fr r = p->challenges.r, inverse = cuzk_fr_inverse(r);
    const cuzk_vector_step scaled[] = {{CUZK_G2, p->b, r}, {CUZK_G1, p->w[0], inverse}, {CUZK_G1, p->w[1], inverse}};
    CUZK_TRY(cuzk_vectors_scale(p->workers, scaled, CUZK_COUNT_OF(scaled), p->padded));
    const cuzk_pairing_group product = {p->b, {{p->a, &whole->paired[CUZK_PRODUCT_AB]}}};
    CUZK_TRY(cuzk_pairing_products(p->workers, &product, 1, p->padded));
    cuzk_fr_powers(p->s, r, p->padded);
    return cuzk_vectors_sum(p->workers, &(cuzk_vector_sum){CUZK_G1, &whole->sum_c, p->c, p->s, p->padded}, 1);
}

static cuzk_status halve(prover *p, unsigned round) {
    const size_t half = p->padded >> (round + 1);
    cuzk_inner_products *left = &p->aggregate.rounds[round].sides[CUZK_LEFT];
    cuzk_inner_products *right = &p->aggregate.rounds[round].sides[CUZK_RIGHT];
    cuzk_pairing_group groups[CUZK_SIDES * GROUPS_PER_SIDE];
    list_pairings(groups, left, p, half, 0, true);
    list_pairings(groups + GROUPS_PER_SIDE, right, p, 0, half, true);
    CUZK_TRY(cuzk_pairing_products(p->workers, groups, CUZK_COUNT_OF(groups), half));
    const cuzk_vector_sum sums[] = {{CUZK_G1, &left->sum_c, p->c + half, p->s, half},
                                    {CUZK_G1, &right->sum_c, p->c, p->s + half, half}};
    CUZK_TRY(cuzk_vectors_sum(p->workers, sums, CUZK_COUNT_OF(sums)));

    cuzk_challenges_add_round(&p->challenges, &p->aggregate);
    const cuzk_fr x = p->challenges.x[round], y = p->challenges.y[round];
    for (size_t i = 0; i < half; i++)
        p->s[i] = cuzk_fr_add(p->s[i], cuzk_fr_mul(y, p->s[half + i]));
    const cuzk_vector_step folded[] = {{CUZK_G2, p->b, y},   {CUZK_G2, p->v[0], y}, {CUZK_G2, p->v[1], y},
                                       {CUZK_G1, p->a, x},   {CUZK_G1, p->c, x},    {CUZK_G1, p->w[0], x},
                                       {CUZK_G1, p->w[1], x}};
    return cuzk_vectors_fold(p->workers, folded, CUZK_COUNT_OF(folded), half);
}

/* The coefficients of the product, over the rounds j, of 1 + factors[j] (scale X)^h, where h is that round's half. */
static void expand_folding(cuzk_fr *coefficients, const cuzk_fr *factors, unsigned rounds, cuzk_fr scale) {
    coefficients[0] = CUZK_FR_ONE;
    for (size_t j = rounds, half = 1; j-- > 0; half *= 2) {
        const cuzk_fr factor = cuzk_fr_mul(factors[j], cuzk_fr_pow(scale, half));
        for (size_t i = 0; i < half; i++)
            coefficients[half + i] = cuzk_fr_mul(coefficients[i], factor);
    }
}

/* Horner's rule, in place: it leaves f(z) first, and then the coefficients of (f(X) - f(z)) / (X - z). */
static void divide_at(cuzk_fr *f, size_t length, cuzk_fr z) {
    for (size_t i = length - 1; i-- > 0;)
        f[i] = cuzk_fr_add(f[i], cuzk_fr_mul(z, f[i + 1]));
}

/* A final key is a polynomial at the secret. That of w starts at X^padded, as w does in the SRS. */
static cuzk_status open_keys(prover *p) {
    const cuzk_challenges *drawn = &p->challenges;
    const size_t n = p->padded;
    expand_folding(p->v_polynomial, drawn->y, drawn->round_count, CUZK_FR_ONE);
    expand_folding(p->w_polynomial + n, drawn->x, drawn->round_count, cuzk_fr_inverse(drawn->r));
    divide_at(p->v_polynomial, n, drawn->z);
    divide_at(p->w_polynomial, 2 * n, drawn->z);
    cuzk_vector_sum sums[2 * CUZK_SRS_SECRETS];
    for (unsigned k = 0; k < CUZK_SRS_SECRETS; k++) {
        sums[k] = (cuzk_vector_sum){CUZK_G2, &p->aggregate.v_openings[k], p->srs->g2[k], p->v_polynomial + 1, n - 1};
        sums[CUZK_SRS_SECRETS + k] =
            (cuzk_vector_sum){CUZK_G1, &p->aggregate.w_openings[k], p->srs->g1[k], p->w_polynomial + 1, 2 * n - 1};
    }
    return cuzk_vectors_sum(p->workers, sums, CUZK_COUNT_OF(sums));
}

static cuzk_status run(prover *p, const uint8_t binding[32]) {
    cuzk_aggregate_proof *aggregate = &p->aggregate;
    CUZK_TRY(cuzk_parallel(p->workers, p->padded, read_proof, p));
    CUZK_TRY(commit(p));
    cuzk_challenges_begin(&p->challenges, aggregate, binding);
    CUZK_TRY(weigh(p));
    aggregate->round_count = cuzk_log2_up(p->padded);
    for (unsigned round = 0; round < aggregate->round_count; round++)
        CUZK_TRY(halve(p, round));
    aggregate->final =
        (cuzk_final_points){.a = *p->a, .b = *p->b, .c = *p->c, .v = {*p->v[0], *p->v[1]}, .w = {*p->w[0], *p->w[1]}};
    cuzk_challenges_finish(&p->challenges, aggregate);
    return open_keys(p);
}

cuzk_status cuzk_snarkpack_prove(const cuzk_workers *workers, uint8_t *aggregate, const cuzk_srs *srs,
                                 const uint8_t binding[32], const uint8_t *proofs, size_t count) {
    const size_t n = cuzk_snarkpack_padded(count);
    if (count == 0 || n > srs->proofs)
        return CUZK_FAIL(CUZK_ERR_INPUT, "this SRS aggregates from 1 to %zu proofs, not %zu", srs->proofs, count);
    prover *p = calloc(1, sizeof *p);
    blst_p1_affine *g1 = calloc(4 * n, sizeof *g1);
    blst_p2_affine *g2 = calloc(3 * n, sizeof *g2);
    cuzk_fr *scalars = calloc(4 * n, sizeof *scalars);
    cuzk_status status = p && g1 && g2 && scalars ? CUZK_OK : CUZK_OUT_OF_MEMORY();
    if (status == CUZK_OK) {
        *p = (prover){.workers = workers,
                      .srs = srs,
                      .proofs = proofs,
                      .count = count,
                      .padded = n,
                      .a = g1,
                      .c = g1 + n,
                      .w = {g1 + 2 * n, g1 + 3 * n},
                      .b = g2,
                      .v = {g2 + n, g2 + 2 * n},
                      .s = scalars,
                      .v_polynomial = scalars + n,
                      .w_polynomial = scalars + 2 * n};
        status = run(p, binding);
    }
    if (status == CUZK_OK) cuzk_aggregate_encode(aggregate, &p->aggregate);
    free(scalars);
    free(g2);
    free(g1);
    free(p);
    return status;
}
