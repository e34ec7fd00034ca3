/* Let D take the values of f on the domain to those of X f'(X): interpolate, multiply coefficient i by i, evaluate.
 * With the offsets taken from a and b, a row's scalar is Da b + a Db. That is four transforms. */
#include "device/cpu/row_scalars.h"

#include "base/pages.h"
#include "device/cpu/ntt.h"
#include "device/cpu/rows.h"

#include <string.h>

enum { UNIT_VALUES = 1 << 14 };

/* In bit-reversed order. `a` ends as the result. */
typedef struct {
    cuzk_fr *a, *b, *sum;
    unsigned log_size;
    cuzk_fr over_n;
} scalars_job;

/* Rows arrive all over the arrays, so a single unit of them would fault in every page. */
static void clear(void *context, size_t first, size_t end, void *scratch) {
    (void)scratch;
    const scalars_job *job = context;
    memset(job->a + first, 0, (end - first) * sizeof(cuzk_fr));
    memset(job->b + first, 0, (end - first) * sizeof(cuzk_fr));
}

static void copy_a(void *context, size_t first, size_t end, void *scratch) {
    (void)scratch;
    const scalars_job *job = context;
    memcpy(job->sum + first, job->a + first, (end - first) * sizeof(cuzk_fr));
}

/* The index is a plain integer, so the product is one too. */
static void multiply_by_index(void *coefficients, size_t first, size_t end, void *scratch) {
    (void)scratch;
    for (cuzk_fr *each = (cuzk_fr *)coefficients + first; first < end; first++, each++)
        blst_fr_mul(each, each, &(const cuzk_fr){{first}});
}

static void multiply_by_b(void *context, size_t first, size_t end, void *scratch) {
    (void)scratch;
    const scalars_job *job = context;
    for (size_t i = first; i < end; i++)
        blst_fr_mul(&job->sum[i], &job->sum[i], &job->b[i]);
}

static void add_a_times_b(void *context, size_t first, size_t end, void *scratch) {
    (void)scratch;
    const scalars_job *job = context;
    for (size_t i = first; i < end; i++)
        job->sum[i] = cuzk_fr_add(job->sum[i], cuzk_fr_mul(job->a[i], job->b[i]));
}

static void put_in_order(void *context, size_t first, size_t end, void *scratch) {
    (void)scratch;
    const scalars_job *job = context;
    for (size_t row = first; row < end; row++)
        job->a[row] =
            cuzk_signed_from_integer(cuzk_fr_mul(job->sum[cuzk_reverse_bits(row, job->log_size)], job->over_n));
}

static cuzk_status for_all(const cuzk_operation *operation, size_t count, cuzk_unit_fn unit, void *context) {
    return cuzk_run_loop(operation, (cuzk_loop){count, UNIT_VALUES, 0, unit, context});
}

/* Leaves n times D of the values, out of Montgomery form. */
static cuzk_status differentiate(const cuzk_operation *operation, cuzk_fr *values, unsigned log_size) {
    CUZK_TRY(cuzk_ntt_interpolate(operation, values, log_size, CUZK_ON_DOMAIN));
    CUZK_TRY(for_all(operation, (size_t)1 << log_size, multiply_by_index, values));
    return cuzk_ntt_evaluate(operation, values, log_size, CUZK_ON_DOMAIN);
}

static cuzk_status compute(const cuzk_operation *operation, scalars_job *job, const cuzk_circuit *derived,
                           const cuzk_witness *witness) {
    const size_t size = (size_t)1 << job->log_size;
    CUZK_TRY(for_all(operation, size, clear, job));
    CUZK_TRY(cuzk_rows_evaluate(operation, (cuzk_row_values){job->a, job->b, NULL}, derived, witness));
    CUZK_TRY(for_all(operation, size, copy_a, job));
    CUZK_TRY(differentiate(operation, job->sum, job->log_size));
    CUZK_TRY(for_all(operation, size, multiply_by_b, job));
    CUZK_TRY(differentiate(operation, job->b, job->log_size));
    CUZK_TRY(for_all(operation, size, add_a_times_b, job));
    return for_all(operation, derived->rows, put_in_order, job);
}

cuzk_status cuzk_row_scalars(const cuzk_operation *operation, cuzk_signed_scalar *scalars, const cuzk_circuit *derived,
                             const cuzk_witness *witness) {
    const size_t size = (size_t)1 << derived->log_domain;
    cuzk_fr *arrays = cuzk_pages_alloc(2 * size * sizeof *arrays);
    if (!arrays) return CUZK_OUT_OF_MEMORY();
    scalars_job job = {scalars, arrays, arrays + size, derived->log_domain, cuzk_fr_inverse(cuzk_fr_from_u64(size))};
    const cuzk_status status = compute(operation, &job, derived, witness);
    cuzk_pages_free(arrays, 2 * size * sizeof *arrays);
    return status;
}
