/* H_i has the logarithm tau^i (tau^n - 1) / delta for i < n - 1. With x = tau w^-j, G_j and K_j therefore have `scale`
 * times the sums of x^i and of i x^i. Up to i = n - 1 those are S = n L_j(tau) and ((n - 1) tau^n + 1 - S) / (x - 1),
 * where x - 1 = (tau^n - 1) / S. The last term, x^(n - 1) = tau^(n - 1) w^j, is then taken off.
 *
 * For any u and v, the quotient of their product sums to (u(tau) v(tau) - sum of u_j v_j L_j(tau)) / delta, and that
 * is the sum over G of their scalars less that of u_j v_j over K. So the cross point of an offset u in row j is
 * (u(tau) - u_j) L_j(tau) / delta + u_j K_j. */
#include "groth16/derived_secrets.h"

#include "base/numbers.h"

#include <stdlib.h>

enum { RUN_ROWS = 1 << 10, TASK_ROWS = 1 << 16 };

typedef struct {
    const cuzk_derived_secrets *secrets;
    cuzk_fr (*sums)[2]; /* of each task */
} interpolation;

static cuzk_status interpolate_offsets(void *context, size_t task) {
    const interpolation *job = context;
    const cuzk_circuit *circuit = job->secrets->circuit;
    const size_t end = cuzk_min((task + 1) * TASK_ROWS, circuit->rows);
    cuzk_fr lagrange[RUN_ROWS], sums[2] = {0};
    cuzk_row_offset offsets[RUN_ROWS];
    for (size_t row = task * TASK_ROWS; row < end; row += RUN_ROWS) {
        const size_t count = cuzk_min(RUN_ROWS, end - row);
        cuzk_lagrange_values(&job->secrets->basis, lagrange, row, count);
        cuzk_offsets_read(circuit, offsets, row, count);
        for (size_t i = 0; i < count; i++)
            for (unsigned side = 0; side < 2; side++)
                if (offsets[i].of[side])
                    sums[side] = cuzk_fr_add(sums[side],
                                             cuzk_fr_mul(circuit->offsets->values[offsets[i].of[side]], lagrange[i]));
    }
    job->sums[task][0] = sums[0];
    job->sums[task][1] = sums[1];
    return CUZK_OK;
}

cuzk_status cuzk_derived_secrets_find(const cuzk_workers *workers, cuzk_derived_secrets *secrets,
                                      const cuzk_circuit *derived, cuzk_fr tau, cuzk_fr delta) {
    const uint64_t domain = (uint64_t)1 << derived->log_domain;
    const cuzk_fr n = cuzk_fr_from_u64(domain), power = cuzk_fr_pow(tau, domain);
    const cuzk_fr vanishing = cuzk_fr_sub(power, CUZK_FR_ONE);
    *secrets = (cuzk_derived_secrets){
        .circuit = derived,
        .basis = cuzk_lagrange_at(tau, derived->log_domain),
        .root = cuzk_fr_root_of_unity(derived->log_domain),
        .n = n,
        .over_delta = cuzk_fr_inverse(delta),
        .scale = cuzk_fr_mul(vanishing, cuzk_fr_inverse(cuzk_fr_mul(delta, cuzk_fr_mul(n, n)))),
        .over_vanishing = cuzk_fr_inverse(vanishing),
        .top_power = cuzk_fr_pow(tau, domain - 1),
        .series_start = cuzk_fr_sub(cuzk_fr_mul(n, power), vanishing),
    };
    const size_t tasks = derived->offsets->any ? cuzk_div_up(derived->rows, TASK_ROWS) : 0;
    interpolation job = {secrets, calloc(tasks + 1, sizeof *job.sums)};
    if (!job.sums) return CUZK_OUT_OF_MEMORY();
    const cuzk_status status = cuzk_parallel(workers, tasks, interpolate_offsets, &job);
    for (size_t task = 0; task < tasks; task++)
        for (unsigned side = 0; side < 2; side++)
            secrets->offsets_at_tau[side] = cuzk_fr_add(secrets->offsets_at_tau[side], job.sums[task][side]);
    free(job.sums);
    return status;
}

static cuzk_fr last_term(const cuzk_derived_secrets *secrets, size_t row) {
    return cuzk_fr_mul(secrets->top_power, cuzk_fr_pow(secrets->root, row));
}

void cuzk_derived_row_logarithms(const cuzk_derived_secrets *secrets, cuzk_fr *logarithms, size_t first_row,
                                 size_t count) {
    cuzk_lagrange_values(&secrets->basis, logarithms, first_row, count);
    const cuzk_fr scaled_n = cuzk_fr_mul(secrets->scale, secrets->n);
    cuzk_fr last = cuzk_fr_mul(secrets->scale, last_term(secrets, first_row));
    for (size_t i = 0; i < count; i++, last = cuzk_fr_mul(last, secrets->root))
        logarithms[i] = cuzk_fr_sub(cuzk_fr_mul(logarithms[i], scaled_n), last);
}

static cuzk_fr cross_logarithm(const cuzk_derived_secrets *secrets, unsigned side, cuzk_row_offset offset,
                               cuzk_fr lagrange_over_delta, cuzk_fr k) {
    const cuzk_fr common = cuzk_fr_mul(secrets->offsets_at_tau[side], lagrange_over_delta);
    if (!offset.of[side]) return common;
    const cuzk_fr value = secrets->circuit->offsets->values[offset.of[side]];
    return cuzk_fr_add(common, cuzk_fr_mul(value, cuzk_fr_sub(k, lagrange_over_delta)));
}

cuzk_fr cuzk_derived_fold_weights(const cuzk_derived_secrets *secrets, cuzk_fold_weights *weights,
                                  const cuzk_fr *lagrange, size_t first_row, size_t count) {
    cuzk_row_offset offsets[RUN_ROWS];
    cuzk_fr for_constant = CUZK_FR_ZERO;
    cuzk_fr last = cuzk_fr_mul(cuzk_fr_sub(secrets->n, CUZK_FR_ONE), last_term(secrets, first_row));
    for (size_t i = 0; i < count; i++, last = cuzk_fr_mul(last, secrets->root)) {
        if (i % RUN_ROWS == 0)
            cuzk_offsets_read(secrets->circuit, offsets, first_row + i, cuzk_min(RUN_ROWS, count - i));
        const cuzk_row_offset offset = offsets[i % RUN_ROWS];
        const cuzk_fr series = cuzk_fr_mul(secrets->n, lagrange[i]);
        const cuzk_fr weighted =
            cuzk_fr_mul(cuzk_fr_sub(secrets->series_start, series), cuzk_fr_mul(series, secrets->over_vanishing));
        const cuzk_fr k = cuzk_fr_mul(secrets->scale, cuzk_fr_sub(weighted, last));
        const cuzk_fr over_delta = cuzk_fr_mul(lagrange[i], secrets->over_delta);
        weights[i].of[CUZK_MATRIX_A] = cross_logarithm(secrets, CUZK_MATRIX_B, offset, over_delta, k);
        weights[i].of[CUZK_MATRIX_B] = cross_logarithm(secrets, CUZK_MATRIX_A, offset, over_delta, k);
        weights[i].of[CUZK_MATRIX_C] = cuzk_fr_neg(k);
        if (!offset.of[CUZK_MATRIX_A]) continue;
        const cuzk_fr value = secrets->circuit->offsets->values[offset.of[CUZK_MATRIX_A]];
        for_constant = cuzk_fr_sub(for_constant, cuzk_fr_mul(value, weights[i].of[CUZK_MATRIX_A]));
    }
    return for_constant;
}
