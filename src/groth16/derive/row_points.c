/* G, K and the cross points of derive.h. */
#include "base/pages.h"
#include "groth16/derive/private.h"

enum { PART_POINTS = 1 << 14 };

/* The last part of finding cross points: to = sums + Du G, point by point. A tile has the two as its rows. */
typedef struct {
    const cuzk_deriver *job;
    unsigned side;
    cuzk_array to;
    cuzk_fr over_n;
    size_t size, columns, part_points;
    cuzk_fr *slopes; /* Du */
} crossing;

static cuzk_status read_part_of_offsets(void *context, size_t part) {
    const crossing *own = context;
    const size_t first = part * own->part_points;
    cuzk_derive_read_offsets(own->job->circuit, own->slopes + first, own->side, first, own->part_points);
    return CUZK_OK;
}

/* A forward transform of values leaves n times coefficient i at the place -i. */
static cuzk_status weigh_coefficients(void *context, size_t part) {
    const crossing *own = context;
    const size_t first = part * own->part_points;
    cuzk_fr *values = own->slopes, share = cuzk_fr_mul(cuzk_fr_from_u64(first), own->over_n);
    for (size_t i = first + 1; i <= first + own->part_points; i++) {
        const cuzk_fr low = values[i], high = values[own->size - i];
        share = cuzk_fr_add(share, own->over_n);
        values[i] = cuzk_fr_mul(high, share);
        values[own->size - i] = cuzk_fr_mul(low, cuzk_fr_sub(CUZK_FR_ONE, share));
    }
    return CUZK_OK;
}

static cuzk_status prepare_crossing(void *context) {
    crossing *own = context;
    const cuzk_deriver *job = own->job;
    cuzk_device *device = job->device;
    const size_t parts = own->size / own->part_points;
    double seconds;
    job->twiddles[0] = job->twiddles[1] = CUZK_FR_ONE;
    own->slopes = cuzk_pages_alloc(own->size * sizeof(cuzk_fr));
    if (!own->slopes) return CUZK_OUT_OF_MEMORY();
    CUZK_TRY(cuzk_parallel(&job->run->workers, parts, read_part_of_offsets, own));
    CUZK_TRY(device->ops->ntt(device, job->run, own->slopes, &seconds, job->circuit->log_domain));
    own->slopes[0] = CUZK_FR_ZERO;
    CUZK_TRY(cuzk_parallel(&job->run->workers, parts / 2, weigh_coefficients, own));
    return device->ops->ntt(device, job->run, own->slopes, &seconds, job->circuit->log_domain);
}

static cuzk_status load_crossing(const void *context, const cuzk_tile *tile, size_t part) {
    const crossing *own = context;
    const size_t upper = part * own->part_points, lower = upper + own->columns;
    const size_t first = tile->step * own->columns + upper;
    for (size_t i = 0; i < own->part_points; i++) {
        tile->weights[upper + i] = CUZK_FR_ONE;
        tile->weights[lower + i] = own->slopes[first + i];
    }
    CUZK_TRY(cuzk_array_read(own->job, tile->points + upper, CUZK_ARRAY_SUMS, first, own->part_points));
    return cuzk_array_read(own->job, tile->points + lower, CUZK_ARRAY_G, first, own->part_points);
}

static cuzk_status store_crossing(const void *context, const cuzk_tile *tile, size_t part) {
    const crossing *own = context;
    const size_t upper = part * own->part_points;
    return cuzk_array_write(own->job, tile->points + upper, own->to, tile->step * own->columns + upper,
                            own->part_points);
}

static cuzk_status add_slopes_times_g(cuzk_deriver *job, unsigned side, cuzk_array to, cuzk_fr over_n) {
    const size_t size = (size_t)1 << job->circuit->log_domain, columns = job->tile_points / 2;
    crossing own = {job, side, to, over_n, size, columns, cuzk_min(PART_POINTS, columns), NULL};
    const cuzk_stage stage = {.steps = size / columns,
                              .step_cost = columns,
                              .levels = 1,
                              .weighted = true,
                              .prepare = prepare_crossing,
                              .load = {columns / own.part_points, load_crossing},
                              .store = {columns / own.part_points, store_crossing},
                              .context = &own};
    const cuzk_status status = cuzk_derive_stage(job, &stage);
    cuzk_pages_free(own.slopes, size * sizeof(cuzk_fr));
    return status;
}

/* They are Du G + D'(u G). D' is the transpose of D: evaluate, multiply point i by i, interpolate. */
static cuzk_status find_cross_points(cuzk_deriver *job, unsigned side, cuzk_array to, cuzk_fr over_n) {
    CUZK_TRY(cuzk_derive_transform(job, (cuzk_point_transform){.from = CUZK_ARRAY_G,
                                                               .through = to,
                                                               .to = CUZK_ARRAY_SUMS,
                                                               .weights = CUZK_BY_OFFSET,
                                                               .side = side,
                                                               .scale = CUZK_FR_ONE}));
    CUZK_TRY(cuzk_derive_transform(job, (cuzk_point_transform){.inverse = true,
                                                               .from = CUZK_ARRAY_SUMS,
                                                               .through = to,
                                                               .to = CUZK_ARRAY_SUMS,
                                                               .weights = CUZK_BY_INDEX,
                                                               .scale = over_n}));
    return add_slopes_times_g(job, side, to, over_n);
}

static cuzk_status transform_h(cuzk_deriver *job, cuzk_array to, cuzk_weighting weights, cuzk_fr scale) {
    return cuzk_derive_transform(
        job,
        (cuzk_point_transform){
            .inverse = true, .from_h = true, .through = CUZK_ARRAY_SUMS, .to = to, .weights = weights, .scale = scale});
}

cuzk_status cuzk_derive_row_points(cuzk_deriver *job) {
    const cuzk_fr over_n = cuzk_fr_inverse(cuzk_fr_from_u64((uint64_t)1 << job->circuit->log_domain));
    const cuzk_fr over_n_squared = cuzk_fr_mul(over_n, over_n);
    CUZK_TRY(transform_h(job, CUZK_ARRAY_G, CUZK_UNWEIGHTED, over_n_squared));
    CUZK_TRY(transform_h(job, CUZK_ARRAY_FOR_C, CUZK_BY_INDEX, cuzk_fr_neg(over_n_squared)));
    if (!job->circuit->offsets->any) return CUZK_OK;
    CUZK_TRY(find_cross_points(job, CUZK_MATRIX_B, CUZK_ARRAY_FOR_A, over_n));
    return find_cross_points(job, CUZK_MATRIX_A, CUZK_ARRAY_FOR_B, over_n);
}
