/* The values at one point tau of the Lagrange polynomials of a domain. */
#ifndef CUZK_GROTH16_LAGRANGE_H
#define CUZK_GROTH16_LAGRANGE_H

#include "crypto/field.h"

#include <stddef.h>

typedef struct {
    cuzk_fr tau, root_inverse;
    cuzk_fr numerator; /* (tau^n - 1) / n */
} cuzk_lagrange;

cuzk_lagrange cuzk_lagrange_at(cuzk_fr tau, unsigned log_domain);

void cuzk_lagrange_values(const cuzk_lagrange *basis, cuzk_fr *values, size_t first_row, size_t count);

#endif
