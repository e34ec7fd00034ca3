/* Every output is checked at once, at a random z. With y_j the sum of c_i w^(ij) and w^n = 1, geometric series give
 *
 *     sum of y_j z^j  =  (z^n - 1) * sum of c_i / (w^i z - 1). */
#include "cli/bench/kernel.h"
#include "cli/kit/command.h"

enum { STREAM_COEFFICIENTS, STREAM_POINT };

typedef struct {
    cuzk_fr z, expected;
} ntt_state;

/* The sum is kept as a fraction, so that it needs one inverse. */
static cuzk_fr right_side(const cuzk_kernel_bench *bench, size_t first, size_t count) {
    const ntt_state *state = bench->state;
    const cuzk_fr w = cuzk_fr_root_of_unity(bench->log_size);
    cuzk_fr above = CUZK_FR_ZERO, below = CUZK_FR_ONE, shifted = cuzk_fr_mul(cuzk_fr_pow(w, first), state->z);
    for (size_t i = first; i < first + count; i++, shifted = cuzk_fr_mul(shifted, w)) {
        const cuzk_fr divisor = cuzk_fr_sub(shifted, CUZK_FR_ONE);
        above = cuzk_fr_add(cuzk_fr_mul(above, divisor), cuzk_fr_mul(cuzk_random_fr(STREAM_COEFFICIENTS, i), below));
        below = cuzk_fr_mul(below, divisor);
    }
    return cuzk_fr_mul(above, cuzk_fr_inverse(below));
}

static cuzk_fr left_side(const cuzk_kernel_bench *bench, size_t first, size_t count) {
    const ntt_state *state = bench->state;
    cuzk_fr sum = CUZK_FR_ZERO;
    for (size_t j = first + count; j-- > first;)
        sum = cuzk_fr_add(cuzk_fr_mul(sum, state->z), bench->scalars[j]);
    return cuzk_fr_mul(sum, cuzk_fr_pow(state->z, first));
}

static cuzk_status prepare(cuzk_kernel_bench *bench) {
    ntt_state *state = bench->state;
    state->z = cuzk_random_fr(STREAM_POINT, 0);
    CUZK_TRY(cuzk_kernel_sum(bench, &state->expected, right_side));
    state->expected = cuzk_fr_mul(state->expected, cuzk_fr_sub(cuzk_fr_pow(state->z, bench->size), CUZK_FR_ONE));
    return CUZK_OK;
}

static cuzk_status once(cuzk_kernel_bench *bench, double *seconds) {
    const ntt_state *state = bench->state;
    cuzk_fr sum;
    CUZK_TRY(cuzk_kernel_fill(bench, STREAM_COEFFICIENTS));
    CUZK_TRY(bench->device->ops->ntt(bench->device, &bench->run, bench->scalars, seconds, bench->log_size));
    CUZK_TRY(cuzk_kernel_sum(bench, &sum, left_side));
    return cuzk_fr_equal(sum, state->expected) ? CUZK_OK
                                               : CUZK_FAIL(CUZK_ERR_DEVICE, "the device gave a wrong transform");
}

static cuzk_status run(cuzk_invocation *call) {
    ntt_state state;
    return cuzk_kernel_measure(call->report, &state, prepare, once);
}

const cuzk_command cuzk_command_bench_ntt = {
    .name = "bench ntt",
    .usage = "",
    .summary = "Time a number-theoretic transform",
    .details = "The input is random, and every result is checked. Copying is not timed.",
    .example = "cuzk bench ntt --log-size 24",
    .reports = true,
    .options = {cuzk_kernel_options, cuzk_hardware_options},
    .run = run,
};
