/* Point i is k_i G, so the sum of s_i times it must be (the sum of s_i k_i) G, which blst works out alone. */
#include "base/pages.h"
#include "cli/bench/kernel.h"
#include "cli/kit/command.h"

#include <strings.h>

enum { STREAM_LOGARITHMS, STREAM_SCALARS, SCALAR_BITS = 255 };

typedef struct {
    void *points;
    size_t points_bytes;
    uint8_t logarithm[32]; /* of the sum */
} msm_state;

static cuzk_group group = CUZK_G1;

static cuzk_status read_group(void *target, const char *text) {
    const bool second = strcasecmp(text, "g2") == 0;
    if (!second && strcasecmp(text, "g1") != 0) return CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is not g1 or g2", text);
    *(cuzk_group *)target = second ? CUZK_G2 : CUZK_G1;
    return CUZK_OK;
}

static const cuzk_option options[] = {
    {"group", 0, "GROUP", read_group, &group, "g1 or g2 [g1]"},
    {0},
};

static cuzk_fr dot_product(const cuzk_kernel_bench *bench, size_t first, size_t count) {
    cuzk_fr sum = CUZK_FR_ZERO;
    for (size_t i = first; i < first + count; i++)
        sum = cuzk_fr_add(sum, cuzk_fr_mul(bench->scalars[i], cuzk_random_fr(STREAM_LOGARITHMS, i)));
    return sum;
}

static cuzk_status prepare(cuzk_kernel_bench *bench) {
    msm_state *state = bench->state;
    cuzk_fr logarithm;
    state->points_bytes = bench->size * cuzk_point_bytes(group);
    state->points = cuzk_pages_alloc(state->points_bytes);
    if (!state->points) return CUZK_OUT_OF_MEMORY();
    CUZK_TRY(cuzk_kernel_fill(bench, STREAM_LOGARITHMS));
    CUZK_TRY(bench->device->ops->multiply_generator(bench->device, &bench->run, group, state->points, bench->scalars,
                                                    bench->size));
    CUZK_TRY(cuzk_kernel_fill(bench, STREAM_SCALARS));
    CUZK_TRY(cuzk_kernel_sum(bench, &logarithm, dot_product));
    cuzk_fr_to_bytes(state->logarithm, logarithm);
    return CUZK_OK;
}

static cuzk_status once(cuzk_kernel_bench *bench, double *seconds) {
    const msm_state *state = bench->state;
    union {
        blst_p1 g1;
        blst_p2 g2;
    } sum, expected;
    CUZK_TRY(bench->device->ops->msm(bench->device, &bench->run, group, &sum, seconds, state->points, bench->scalars,
                                     bench->size));
    if (group == CUZK_G1)
        blst_p1_mult(&expected.g1, blst_p1_generator(), state->logarithm, SCALAR_BITS);
    else
        blst_p2_mult(&expected.g2, blst_p2_generator(), state->logarithm, SCALAR_BITS);
    const bool right =
        group == CUZK_G1 ? blst_p1_is_equal(&sum.g1, &expected.g1) : blst_p2_is_equal(&sum.g2, &expected.g2);
    return right ? CUZK_OK : CUZK_FAIL(CUZK_ERR_DEVICE, "the device gave a wrong sum");
}

static cuzk_status run(cuzk_invocation *call) {
    msm_state state = {0};
    cuzk_report_text(call->report, "group", group == CUZK_G1 ? "g1" : "g2");
    const cuzk_status status = cuzk_kernel_measure(call->report, &state, prepare, once);
    cuzk_pages_free(state.points, state.points_bytes);
    return status;
}

const cuzk_command cuzk_command_bench_msm = {
    .name = "bench msm",
    .usage = "",
    .summary = "Time a multi-scalar multiplication",
    .details = "Points and scalars are random, and every result is checked. Sorting is timed, and copying is not.",
    .example = "cuzk bench msm --log-size 24 --group g1",
    .reports = true,
    .options = {cuzk_kernel_options, options, cuzk_hardware_options},
    .run = run,
};
