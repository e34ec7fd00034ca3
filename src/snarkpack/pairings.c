/* Miller loops are most of an aggregate's cost. The lines of a point in G2 are computed once for all its partners, and
 * the pairs of a task share their squarings. blst offers either saving but not both, so the loop over its lines is
 * here.
 */
#include "snarkpack/pairings.h"

#include "base/numbers.h"

#include <stdlib.h>

enum { PAIRS_PER_TASK = 16, LINES = 68 };

/* The curve's parameter is minus this. Each bit after the first has a tangent, and each set one then a chord. */
static const uint64_t LOOP_COUNT = 0xd201000000010000;

typedef struct {
    blst_fp6 at[LINES];
} point_lines;

/* A line of blst is three coefficients: a constant, and those that -2x and 2y of the point in G1 multiply. */
typedef struct {
    const point_lines *lines;
    blst_fp minus_2x, twice_y;
} pair;

typedef struct {
    const cuzk_pairing_group *groups;
    size_t group_count, length, tasks_per_group;
    blst_fp12 (*loops)[CUZK_MAX_PARTNERS]; /* by task */
    cuzk_gt *products[CUZK_MAX_PAIRING_PRODUCTS];
    size_t product_count;
} pairing_job;

static void multiply_by_lines(blst_fp12 *value, const pair *pairs, size_t count, unsigned index) {
    for (const pair *each = pairs; each < pairs + count; each++) {
        blst_fp6 line = each->lines->at[index];
        for (unsigned i = 0; i < 2; i++) {
            blst_fp_mul(&line.fp2[1].fp[i], &line.fp2[1].fp[i], &each->minus_2x);
            blst_fp_mul(&line.fp2[2].fp[i], &line.fp2[2].fp[i], &each->twice_y);
        }
        blst_fp12_mul_by_xy00z0(value, value, &line);
    }
}

static blst_fp12 miller_loop(const blst_p1_affine *p, const blst_p2_affine *q, const point_lines *lines, size_t count) {
    pair pairs[PAIRS_PER_TASK];
    size_t finite = 0;
    for (size_t i = 0; i < count; i++) {
        if (blst_p1_affine_is_inf(&p[i]) || blst_p2_affine_is_inf(&q[i])) continue;
        pair *next = &pairs[finite++];
        next->lines = &lines[i];
        blst_fp_add(&next->minus_2x, &p[i].x, &p[i].x);
        blst_fp_cneg(&next->minus_2x, &next->minus_2x, true);
        blst_fp_add(&next->twice_y, &p[i].y, &p[i].y);
    }
    blst_fp12 value = *blst_fp12_one();
    unsigned line = 0;
    for (unsigned bit = 63; bit-- > 0;) {
        blst_fp12_sqr(&value, &value);
        multiply_by_lines(&value, pairs, finite, line++);
        if (LOOP_COUNT >> bit & 1) multiply_by_lines(&value, pairs, finite, line++);
    }
    blst_fp12_conjugate(&value);
    return value;
}

static cuzk_status loop_some_pairs(void *context, size_t task) {
    const pairing_job *job = context;
    const cuzk_pairing_group *group = &job->groups[task / job->tasks_per_group];
    const size_t first = task % job->tasks_per_group * PAIRS_PER_TASK;
    const size_t count = cuzk_min(PAIRS_PER_TASK, job->length - first);
    point_lines *lines = malloc(count * sizeof *lines);
    if (!lines) return CUZK_OUT_OF_MEMORY();
    for (size_t i = 0; i < count; i++)
        blst_precompute_lines(lines[i].at, &group->q[first + i]);
    for (unsigned k = 0; k < CUZK_MAX_PARTNERS && group->partners[k].p; k++)
        job->loops[task][k] = miller_loop(group->partners[k].p + first, group->q + first, lines, count);
    free(lines);
    return CUZK_OK;
}

static cuzk_status finish_product(void *context, size_t index) {
    const pairing_job *job = context;
    blst_fp12 value = *blst_fp12_one();
    for (size_t task = 0; task < job->group_count * job->tasks_per_group; task++)
        for (unsigned k = 0; k < CUZK_MAX_PARTNERS; k++)
            if (job->groups[task / job->tasks_per_group].partners[k].product == job->products[index])
                blst_fp12_mul(&value, &value, &job->loops[task][k]);
    blst_final_exp(job->products[index], &value);
    return CUZK_OK;
}

static void note_product(pairing_job *job, cuzk_gt *product) {
    for (size_t i = 0; i < job->product_count; i++)
        if (job->products[i] == product) return;
    job->products[job->product_count++] = product;
}

cuzk_status cuzk_pairing_products(const cuzk_workers *workers, const cuzk_pairing_group *groups, size_t group_count,
                                  size_t length) {
    pairing_job job = {.groups = groups,
                       .group_count = group_count,
                       .length = length,
                       .tasks_per_group = cuzk_div_up(length, PAIRS_PER_TASK)};
    const size_t tasks = group_count * job.tasks_per_group;
    if (!(job.loops = calloc(tasks, sizeof *job.loops))) return CUZK_OUT_OF_MEMORY();
    for (const cuzk_pairing_group *group = groups; group < groups + group_count; group++)
        for (unsigned k = 0; k < CUZK_MAX_PARTNERS && group->partners[k].p; k++)
            note_product(&job, group->partners[k].product);
    cuzk_status status = cuzk_parallel(workers, tasks, loop_some_pairs, &job);
    if (status == CUZK_OK) status = cuzk_parallel(workers, job.product_count, finish_product, &job);
    free(job.loops);
    return status;
}
