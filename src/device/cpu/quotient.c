/* Write ab = low + X^n h. Its remainder modulo X^n - 1 is c = low + h, and modulo X^n + 1 it is d = low - h. So
 * h = (c - d) / 2, where c is interpolated from ab on the domain and d from ab on the coset: six transforms. */
#include "device/cpu/quotient.h"

#include "base/pages.h"
#include "device/cpu/ntt.h"
#include "device/cpu/rows.h"

enum { UNIT_VALUES = 1 << 14, PAGE_BYTES = 4096 };

typedef struct {
    cuzk_row_values values;
    blst_fr c_scale, d_scale; /* not in Montgomery form, so that products with them are integers */
} quotient_job;

size_t cuzk_quotient_bytes(unsigned log_domain) {
    return (2 * sizeof(cuzk_fr) << log_domain) + cuzk_ntt_bytes(log_domain);
}

/* Rows arrive all over the arrays, so a single unit of them would fault in every page. */
static void touch_pages(void *context, size_t first, size_t end, void *scratch) {
    (void)scratch;
    const cuzk_row_values *values = &((quotient_job *)context)->values;
    for (size_t i = first; i < end; i += PAGE_BYTES / sizeof(cuzk_fr))
        values->a[i] = values->b[i] = values->product[i] = CUZK_FR_ZERO;
}

static void multiply_values(void *context, size_t first, size_t end, void *scratch) {
    (void)scratch;
    const cuzk_row_values *values = &((quotient_job *)context)->values;
    for (size_t i = first; i < end; i++)
        blst_fr_mul(&values->a[i], &values->a[i], &values->b[i]);
}

static void subtract_remainders(void *context, size_t first, size_t end, void *scratch) {
    (void)scratch;
    const quotient_job *job = context;
    cuzk_fr *c = job->values.product, *d = job->values.a;
    for (size_t i = first; i < end; i++)
        c[i] = cuzk_signed_from_integer(cuzk_fr_sub(cuzk_fr_mul(c[i], job->c_scale), cuzk_fr_mul(d[i], job->d_scale)));
}

/* Each interpolation leaves a factor n: one in c, and three in d. */
static void find_scales(quotient_job *job, size_t size) {
    const cuzk_fr n = cuzk_fr_from_u64(size), twice_n = cuzk_fr_add(n, n);
    const cuzk_fr c_scale = cuzk_fr_inverse(twice_n);
    const cuzk_fr d_scale = cuzk_fr_inverse(cuzk_fr_mul(twice_n, cuzk_fr_mul(n, n)));
    blst_fr_from(&job->c_scale, &c_scale);
    blst_fr_from(&job->d_scale, &d_scale);
}

static cuzk_status move_to_coset(const cuzk_operation *operation, cuzk_fr *values, unsigned log_size) {
    CUZK_TRY(cuzk_ntt_interpolate(operation, values, log_size, CUZK_ON_DOMAIN));
    return cuzk_ntt_evaluate(operation, values, log_size, CUZK_ON_COSET);
}

static cuzk_status divide(const cuzk_operation *operation, quotient_job *job, const cuzk_circuit *circuit,
                          const cuzk_witness *witness) {
    const unsigned log_size = circuit->log_domain;
    const size_t size = (size_t)1 << log_size;
    CUZK_TRY(cuzk_run_loop(operation, (cuzk_loop){size, 4 * UNIT_VALUES, 0, touch_pages, job}));
    CUZK_TRY(cuzk_rows_evaluate(operation, job->values, circuit, witness));
    CUZK_TRY(move_to_coset(operation, job->values.a, log_size));
    CUZK_TRY(move_to_coset(operation, job->values.b, log_size));
    CUZK_TRY(cuzk_run_loop(operation, (cuzk_loop){size, UNIT_VALUES, 0, multiply_values, job}));
    CUZK_TRY(cuzk_ntt_interpolate(operation, job->values.a, log_size, CUZK_ON_COSET));
    CUZK_TRY(cuzk_ntt_interpolate(operation, job->values.product, log_size, CUZK_ON_DOMAIN));
    find_scales(job, size);
    return cuzk_run_loop(operation, (cuzk_loop){size, UNIT_VALUES, 0, subtract_remainders, job});
}

cuzk_status cuzk_quotient(const cuzk_operation *operation, cuzk_signed_scalar *coefficients,
                          const cuzk_circuit *circuit, const cuzk_witness *witness) {
    const size_t size = (size_t)1 << circuit->log_domain;
    cuzk_fr *factors = cuzk_pages_alloc(2 * size * sizeof *factors);
    if (!factors) return CUZK_OUT_OF_MEMORY();
    quotient_job job = {.values = {factors, factors + size, coefficients}};
    const cuzk_status status = divide(operation, &job, circuit, witness);
    cuzk_pages_free(factors, 2 * size * sizeof *factors);
    return status;
}
