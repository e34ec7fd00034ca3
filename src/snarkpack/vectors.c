#include "snarkpack/vectors.h"

#include "base/numbers.h"

#include <stdlib.h>

enum { SCALAR_BITS = 255, MULTIPLES_PER_TASK = 16, TERMS_PER_TASK = 1024 };

void cuzk_point_multiply_add(cuzk_group group, void *out, const void *addend, const void *point, cuzk_fr scalar) {
    uint8_t bytes[32];
    cuzk_fr_to_bytes(bytes, scalar);
    if (group == CUZK_G1) {
        blst_p1 sum;
        blst_p1_from_affine(&sum, point);
        blst_p1_mult(&sum, &sum, bytes, SCALAR_BITS);
        if (addend) blst_p1_add_or_double_affine(&sum, &sum, addend);
        blst_p1_to_affine(out, &sum);
    } else {
        blst_p2 sum;
        blst_p2_from_affine(&sum, point);
        blst_p2_mult(&sum, &sum, bytes, SCALAR_BITS);
        if (addend) blst_p2_add_or_double_affine(&sum, &sum, addend);
        blst_p2_to_affine(out, &sum);
    }
}

void cuzk_fr_powers(cuzk_fr *powers, cuzk_fr base, size_t count) {
    for (size_t i = 0; i < count; i++)
        powers[i] = i ? cuzk_fr_mul(powers[i - 1], base) : CUZK_FR_ONE;
}

typedef struct {
    const cuzk_vector_step *vectors;
    size_t vector_count, length;
    bool folds;
} stepping;

static cuzk_status step_some_points(void *context, size_t task) {
    const stepping *job = context;
    const cuzk_vector_step *vector = &job->vectors[task % job->vector_count];
    const size_t first = task / job->vector_count * MULTIPLES_PER_TASK, size = cuzk_point_bytes(vector->group);
    for (size_t i = first; i < cuzk_min(first + MULTIPLES_PER_TASK, job->length); i++) {
        uint8_t *point = (uint8_t *)vector->points + i * size;
        if (job->folds)
            cuzk_point_multiply_add(vector->group, point, point, point + job->length * size, vector->factor);
        else
            cuzk_point_multiply_add(vector->group, point, NULL, point, cuzk_fr_pow(vector->factor, i));
    }
    return CUZK_OK;
}

static cuzk_status step_all_points(const cuzk_workers *workers, stepping job) {
    const size_t tasks = job.vector_count * cuzk_div_up(job.length, MULTIPLES_PER_TASK);
    return cuzk_parallel(workers, tasks, step_some_points, &job);
}

cuzk_status cuzk_vectors_scale(const cuzk_workers *workers, const cuzk_vector_step *vectors, size_t vector_count,
                               size_t length) {
    return step_all_points(workers, (stepping){vectors, vector_count, length, .folds = false});
}

cuzk_status cuzk_vectors_fold(const cuzk_workers *workers, const cuzk_vector_step *vectors, size_t vector_count,
                              size_t half) {
    return step_all_points(workers, (stepping){vectors, vector_count, half, .folds = true});
}

typedef union {
    blst_p1 g1;
    blst_p2 g2;
} partial_sum;

/* Every sum has as many tasks as the longest needs. Those past its end leave the identity. */
typedef struct {
    const cuzk_vector_sum *sums;
    size_t tasks_per_sum;
    partial_sum *parts;
} summing;

static cuzk_status sum_some_terms(void *context, size_t task) {
    const summing *job = context;
    const cuzk_vector_sum *sum = &job->sums[task / job->tasks_per_sum];
    const size_t first = task % job->tasks_per_sum * TERMS_PER_TASK;
    if (first >= sum->length) return CUZK_OK;
    const size_t count = cuzk_min(TERMS_PER_TASK, sum->length - first);
    limb_t *scratch = malloc(blst_p2s_mult_pippenger_scratch_sizeof(count));
    if (!scratch) return CUZK_OUT_OF_MEMORY();
    uint8_t bytes[TERMS_PER_TASK][32];
    for (size_t i = 0; i < count; i++)
        cuzk_fr_to_bytes(bytes[i], sum->scalars[first + i]);
    /* A null second pointer tells blst that the first is that of an array. */
    const uint8_t *const scalars[] = {bytes[0], NULL};
    if (sum->group == CUZK_G1) {
        const blst_p1_affine *const points[] = {(const blst_p1_affine *)sum->points + first, NULL};
        blst_p1s_mult_pippenger(&job->parts[task].g1, points, count, scalars, SCALAR_BITS, scratch);
    } else {
        const blst_p2_affine *const points[] = {(const blst_p2_affine *)sum->points + first, NULL};
        blst_p2s_mult_pippenger(&job->parts[task].g2, points, count, scalars, SCALAR_BITS, scratch);
    }
    free(scratch);
    return CUZK_OK;
}

static void add_parts(const cuzk_vector_sum *sum, partial_sum *parts, size_t count) {
    if (sum->group == CUZK_G1) {
        for (size_t i = 1; i < count; i++)
            blst_p1_add_or_double(&parts->g1, &parts->g1, &parts[i].g1);
        blst_p1_to_affine(sum->out, &parts->g1);
    } else {
        for (size_t i = 1; i < count; i++)
            blst_p2_add_or_double(&parts->g2, &parts->g2, &parts[i].g2);
        blst_p2_to_affine(sum->out, &parts->g2);
    }
}

cuzk_status cuzk_vectors_sum(const cuzk_workers *workers, const cuzk_vector_sum *sums, size_t sum_count) {
    summing job = {.sums = sums, .tasks_per_sum = 1};
    for (size_t i = 0; i < sum_count; i++)
        job.tasks_per_sum = cuzk_max(job.tasks_per_sum, cuzk_div_up(sums[i].length, TERMS_PER_TASK));
    if (!(job.parts = calloc(sum_count * job.tasks_per_sum, sizeof *job.parts))) return CUZK_OUT_OF_MEMORY();
    const cuzk_status status = cuzk_parallel(workers, sum_count * job.tasks_per_sum, sum_some_terms, &job);
    for (size_t i = 0; status == CUZK_OK && i < sum_count; i++)
        add_parts(&sums[i], job.parts + i * job.tasks_per_sum, job.tasks_per_sum);
    free(job.parts);
    return status;
}
