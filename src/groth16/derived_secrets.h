/* The discrete logarithms of what deriving computes over the curve, in closed form from a development key's secrets.
 * derive.h names the points. */
#ifndef CUZK_GROTH16_DERIVED_SECRETS_H
#define CUZK_GROTH16_DERIVED_SECRETS_H

#include "groth16/lagrange.h"
#include "r1cs/offsets.h"

typedef struct {
    const cuzk_circuit *circuit;
    cuzk_lagrange basis;
    cuzk_fr root, n, over_delta;
    cuzk_fr scale;             /* (tau^n - 1) / delta / n^2 */
    cuzk_fr over_vanishing;    /* 1 / (tau^n - 1) */
    cuzk_fr top_power;         /* tau^(n - 1) */
    cuzk_fr series_start;      /* (n - 1) tau^n + 1 */
    cuzk_fr offsets_at_tau[2]; /* the polynomials through them, by matrix */
} cuzk_derived_secrets;

cuzk_status cuzk_derived_secrets_find(const cuzk_workers *workers, cuzk_derived_secrets *secrets,
                                      const cuzk_circuit *derived, cuzk_fr tau, cuzk_fr delta);

/* Of G. */
void cuzk_derived_row_logarithms(const cuzk_derived_secrets *secrets, cuzk_fr *logarithms, size_t first_row,
                                 size_t count);

/* What a term in each matrix adds to its variable's point of L, for a coefficient of 1. */
typedef struct {
    cuzk_fr of[CUZK_MATRICES];
} cuzk_fold_weights;

/* From the rows' Lagrange values. Returns what those rows add to the constant's point beside their terms. */
cuzk_fr cuzk_derived_fold_weights(const cuzk_derived_secrets *secrets, cuzk_fold_weights *weights,
                                  const cuzk_fr *lagrange, size_t first_row, size_t count);

#endif
