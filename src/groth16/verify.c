#include "groth16/proof.h"

#include "base/numbers.h"

#include <stdlib.h>

/* Most inputs are node numbers, so those up to SHORT_BYTES get a sum of their own, with only a few windows. */
enum { INPUTS_PER_TASK = 2048, SHORT_BYTES = 8 };

typedef struct {
    const blst_p1_affine *points;
    const cuzk_fr *inputs;
    size_t count;
    blst_p1 *sums; /* one for each task */
} input_sum;

typedef struct {
    const blst_p1_affine *points[INPUTS_PER_TASK];
    const uint8_t *scalars[INPUTS_PER_TASK];
    size_t count, longest_bytes;
} term_list;

typedef struct {
    uint8_t scalars[INPUTS_PER_TASK][32];
    term_list by_length[2];
} sorted_terms;

static cuzk_status add_terms(blst_p1 *sum, const term_list *terms) {
    if (terms->count == 0) return CUZK_OK;
    limb_t *scratch = malloc(blst_p1s_mult_pippenger_scratch_sizeof(terms->count));
    if (!scratch) return CUZK_OUT_OF_MEMORY();
    blst_p1 part;
    blst_p1s_mult_pippenger(&part, terms->points, terms->count, terms->scalars, 8 * terms->longest_bytes, scratch);
    blst_p1_add_or_double(sum, sum, &part);
    free(scratch);
    return CUZK_OK;
}

static cuzk_status sum_some_inputs(void *context, size_t task) {
    const input_sum *job = context;
    sorted_terms *sorted = calloc(1, sizeof *sorted);
    if (!sorted) return CUZK_OUT_OF_MEMORY();
    const size_t first = task * INPUTS_PER_TASK, count = cuzk_min(INPUTS_PER_TASK, job->count - first);
    for (size_t i = 0; i < count; i++) {
        uint8_t *scalar = sorted->scalars[i];
        cuzk_fr_to_bytes(scalar, job->inputs[first + i]);
        size_t length = 32;
        while (length && scalar[length - 1] == 0)
            length--;
        if (length == 0) continue;
        term_list *terms = &sorted->by_length[length > SHORT_BYTES];
        terms->points[terms->count] = &job->points[first + i];
        terms->scalars[terms->count++] = scalar;
        terms->longest_bytes = cuzk_max(terms->longest_bytes, length);
    }
    cuzk_status status = add_terms(&job->sums[task], &sorted->by_length[0]);
    if (status == CUZK_OK) status = add_terms(&job->sums[task], &sorted->by_length[1]);
    free(sorted);
    return status;
}

static cuzk_status sum_inputs(const cuzk_workers *workers, blst_p1_affine *out, const cuzk_vk *vk,
                              const cuzk_fr *inputs) {
    const size_t count = vk->inputs - 1, tasks = cuzk_max(cuzk_div_up(count, INPUTS_PER_TASK), 1);
    input_sum job = {vk->input_points + 1, inputs, count, calloc(tasks, sizeof(blst_p1))};
    if (!job.sums) return CUZK_OUT_OF_MEMORY();
    /* A single task is done sooner here than after a wait for a busy pool. */
    const cuzk_status status =
        tasks == 1 ? sum_some_inputs(&job, 0) : cuzk_parallel(workers, tasks, sum_some_inputs, &job);
    blst_p1 sum;
    blst_p1_from_affine(&sum, &vk->input_points[0]);
    for (size_t i = 0; i < tasks; i++)
        blst_p1_add_or_double(&sum, &sum, &job.sums[i]);
    blst_p1_to_affine(out, &sum);
    free(job.sums);
    return status;
}

static bool read_g1(blst_p1_affine *point, const uint8_t *bytes) {
    return blst_p1_uncompress(point, bytes) == BLST_SUCCESS && !blst_p1_affine_is_inf(point) &&
           blst_p1_affine_in_g1(point);
}

static bool read_g2(blst_p2_affine *point, const uint8_t *bytes) {
    return blst_p2_uncompress(point, bytes) == BLST_SUCCESS && !blst_p2_affine_is_inf(point) &&
           blst_p2_affine_in_g2(point);
}

cuzk_status cuzk_vk_check_input_count(const cuzk_vk *vk, size_t input_count) {
    if (input_count + 1 != vk->inputs)
        return CUZK_FAIL(CUZK_ERR_KEY, "the verifying key is for another circuit: it takes %u public inputs, not %zu",
                         vk->inputs - 1, input_count);
    return CUZK_OK;
}

cuzk_status cuzk_proof_verify(const cuzk_workers *workers, const cuzk_vk *vk, bool *accepted,
                              const uint8_t proof[CUZK_PROOF_BYTES], const cuzk_fr *inputs, size_t input_count) {
    *accepted = false;
    CUZK_TRY(cuzk_vk_check_input_count(vk, input_count));
    blst_p1_affine a, c, statement;
    blst_p2_affine b;
    if (!read_g1(&a, proof) || !read_g2(&b, proof + 48) || !read_g1(&c, proof + 144)) return CUZK_OK;
    CUZK_TRY(sum_inputs(workers, &statement, vk, inputs));

    /* e(A, B) e(-C, delta) e(-statement, gamma) = e(alpha, beta). The identity pairs to 1, but not in a Miller loop. */
    const size_t pairs = blst_p1_affine_is_inf(&statement) ? 2 : 3;
    blst_fp_cneg(&c.y, &c.y, true);
    blst_fp_cneg(&statement.y, &statement.y, true);
    const blst_p1_affine *const left[] = {&a, &c, &statement};
    const blst_p2_affine *const right[] = {&b, &vk->delta_g2, &vk->gamma_g2};
    blst_fp12 product;
    blst_miller_loop_n(&product, right, left, pairs);
    blst_final_exp(&product, &product);
    *accepted = blst_fp12_is_equal(&product, &vk->alpha_beta);
    return CUZK_OK;
}
