#include "groth16/lagrange.h"

#include "base/numbers.h"

enum { ROWS_PER_INVERSION = 1 << 10 };

cuzk_lagrange cuzk_lagrange_at(cuzk_fr tau, unsigned log_domain) {
    const uint64_t domain = (uint64_t)1 << log_domain;
    const cuzk_fr vanishing = cuzk_fr_sub(cuzk_fr_pow(tau, domain), CUZK_FR_ONE);
    return (cuzk_lagrange){.tau = tau,
                           .root_inverse = cuzk_fr_inverse(cuzk_fr_root_of_unity(log_domain)),
                           .numerator = cuzk_fr_mul(vanishing, cuzk_fr_inverse(cuzk_fr_from_u64(domain)))};
}

/* Row j's value is (tau^n - 1) / n / (tau w^-j - 1). A run of rows shares one inversion, so each costs four products.
 */
void cuzk_lagrange_values(const cuzk_lagrange *basis, cuzk_fr *values, size_t first_row, size_t count) {
    const cuzk_fr one = CUZK_FR_ONE;
    cuzk_fr turned = cuzk_fr_mul(basis->tau, cuzk_fr_pow(basis->root_inverse, first_row));
    cuzk_fr denominators[ROWS_PER_INVERSION];
    for (size_t done = 0; done < count; done += ROWS_PER_INVERSION) {
        const size_t run = cuzk_min(ROWS_PER_INVERSION, count - done);
        cuzk_fr product = one;
        for (size_t i = 0; i < run; i++) {
            blst_fr_sub(&denominators[i], &turned, &one);
            blst_fr_mul(&turned, &turned, &basis->root_inverse);
            values[done + i] = product;
            blst_fr_mul(&product, &product, &denominators[i]);
        }
        cuzk_fr quotient = cuzk_fr_mul(basis->numerator, cuzk_fr_inverse(product));
        for (size_t i = run; i-- > 0;) {
            blst_fr_mul(&values[done + i], &values[done + i], &quotient);
            blst_fr_mul(&quotient, &quotient, &denominators[i]);
        }
    }
}
