/* Transforms of points that do not fit in memory. With n = n1 n2, input i1 n2 + i2 and output j1 + n1 j2, the first
 * pass transforms over i1, and the second over i2. That one evaluates on the coset of w^j1, which takes no more
 * multiplications.
 *
 * Either pass sees its input as a table, and transforms each column. A tile is some adjacent columns. */
#include "base/pages.h"
#include "groth16/derive/private.h"

#include <string.h>

enum { RUN_POINTS = 1 << 12 };

typedef enum { BY_SCALE, BY_SCALED_INDEX, BY_OFFSET } weighting;

/* The input's points are first multiplied by their weights. `from` may be `to`. */
typedef struct {
    bool inverse; /* which leaves out the division by n */
    bool from_h;  /* the stock key's, in place of `from` */
    cuzk_array from, through, to;
    weighting weights;
    cuzk_fr scale;
    unsigned side; /* of the offsets */
} transform;

typedef struct {
    cuzk_deriver *job;
    const transform *whole;
    bool second;
    unsigned log_rows;
    size_t rows, stride, columns; /* the table's width, and a tile's */
    size_t first_column;

    /* Of the level at hand, which pairs the rows that are `half` apart. */
    size_t half;
    cuzk_fr root;
} pass;

static size_t reversed(size_t index, unsigned bits) {
    size_t result = 0;
    for (unsigned i = 0; i < bits; i++)
        result = result << 1 | (index >> i & 1);
    return result;
}

static void read_offsets(const cuzk_circuit *circuit, cuzk_fr *values, unsigned side, size_t first, size_t count) {
    cuzk_row_offset offsets[RUN_POINTS];
    for (size_t i = 0; i < count; i++) {
        if (i % RUN_POINTS == 0) cuzk_offsets_read(circuit, offsets, first + i, cuzk_min(RUN_POINTS, count - i));
        values[i] = circuit->offsets->values[offsets[i % RUN_POINTS].of[side]];
    }
}

static void weigh(const pass *own, cuzk_fr *weights, size_t first) {
    const transform *whole = own->whole;
    if (whole->weights == BY_OFFSET) {
        read_offsets(own->job->circuit, weights, whole->side, first, own->columns);
        return;
    }
    const bool rises = whole->weights == BY_SCALED_INDEX;
    weights[0] = rises ? cuzk_fr_mul(whole->scale, cuzk_fr_from_u64(first)) : whole->scale;
    for (size_t i = 1; i < own->columns; i++)
        weights[i] = rises ? cuzk_fr_add(weights[i - 1], whole->scale) : whole->scale;
}

static cuzk_status read_array(const cuzk_deriver *job, blst_p1_affine *points, cuzk_array array, size_t first,
                              size_t count) {
    return cuzk_work_file_read(&job->work, points, cuzk_array_start(job->circuit, array) + first, count);
}

static cuzk_status write_array(const cuzk_deriver *job, const blst_p1_affine *points, cuzk_array array, size_t first,
                               size_t count) {
    return cuzk_work_file_write(&job->work, points, cuzk_array_start(job->circuit, array) + first, count);
}

static cuzk_status load_row(void *context, size_t row) {
    const pass *own = context;
    const cuzk_deriver *job = own->job;
    const size_t first = row * own->stride + own->first_column, place = reversed(row, own->log_rows) * own->columns;
    if (own->second) return read_array(job, job->tile + place, own->whole->through, first, own->columns);
    blst_p1_affine *points = job->second_tile + place;
    weigh(own, job->factors + place, first);
    if (!own->whole->from_h) return read_array(job, points, own->whole->from, first, own->columns);
    const size_t stored = cuzk_min(own->columns, own->rows * own->stride - 1 - first);
    points[own->columns - 1] = (blst_p1_affine){0};
    return cuzk_derive_read_stock(job, points, CUZK_SECTION_H, first, stored);
}

static cuzk_status fill_twiddles(void *context, size_t pair_of_rows) {
    const pass *own = context;
    cuzk_fr *twiddles = own->job->factors + pair_of_rows * own->columns;
    const size_t exponent = pair_of_rows % own->half * own->stride + (own->second ? own->first_column : 0);
    twiddles[0] = cuzk_fr_pow(own->root, exponent);
    for (size_t i = 1; i < own->columns; i++)
        twiddles[i] = own->second ? cuzk_fr_mul(twiddles[i - 1], own->root) : twiddles[0];
    return CUZK_OK;
}

/* The first pass's columns are the second's rows. */
static cuzk_status store_column(void *context, size_t column) {
    const pass *own = context;
    blst_p1_affine *gathered = own->job->second_tile + column * own->rows;
    for (size_t row = 0; row < own->rows; row++)
        gathered[row] = own->job->tile[row * own->columns + column];
    return write_array(own->job, gathered, own->whole->through, (own->first_column + column) * own->rows, own->rows);
}

static cuzk_status store_row(void *context, size_t row) {
    const pass *own = context;
    return write_array(own->job, own->job->tile + row * own->columns, own->whole->to,
                       row * own->stride + own->first_column, own->columns);
}

static cuzk_status transform_tile(void *context, size_t index) {
    pass *own = context;
    cuzk_deriver *job = own->job;
    const cuzk_workers *workers = &job->run->workers;
    const cuzk_fr root = cuzk_fr_root_of_unity(job->circuit->log_domain);
    own->first_column = index * own->columns;
    CUZK_TRY(cuzk_parallel(workers, own->rows, load_row, own));
    if (!own->second) CUZK_TRY(cuzk_derive_multiply(job, job->tile_points));
    for (own->half = 1; own->half < own->rows; own->half *= 2) {
        own->root = cuzk_fr_pow(own->whole->inverse ? cuzk_fr_inverse(root) : root, own->rows / own->half / 2);
        CUZK_TRY(cuzk_parallel(workers, own->rows / 2, fill_twiddles, own));
        CUZK_TRY(cuzk_derive_butterflies(job, job->tile_points / 2, own->half * own->columns));
    }
    return own->second ? cuzk_parallel(workers, own->rows, store_row, own)
                       : cuzk_parallel(workers, own->columns, store_column, own);
}

static cuzk_status run_transform(cuzk_deriver *job, transform whole) {
    const unsigned log_size = job->circuit->log_domain;
    for (unsigned second = 0; second < 2; second++) {
        const unsigned log_rows = (log_size + second) / 2;
        pass own = {.job = job,
                    .whole = &whole,
                    .second = second,
                    .log_rows = log_rows,
                    .rows = (size_t)1 << log_rows,
                    .stride = (size_t)1 << (log_size - log_rows),
                    .columns = job->tile_points >> log_rows};
        const uint64_t cost = job->tile_points / 2 * log_rows + (second ? 0 : job->tile_points);
        for (size_t tile = 0; tile < own.stride / own.columns; tile++)
            CUZK_TRY(cuzk_derive_step(job, cost, transform_tile, &own, tile));
    }
    return CUZK_OK;
}

/* The last part of finding cross points: to = from + Du G, point by point. */
typedef struct {
    cuzk_deriver *job;
    unsigned side;
    cuzk_array from, to;
    cuzk_fr *slopes; /* Du; null until a step needs it */
} crossing;

/* Two forward transforms. The first leaves n times coefficient i at the place -i. */
static cuzk_status find_slopes(const crossing *own) {
    cuzk_device *device = own->job->device;
    const unsigned log_size = own->job->circuit->log_domain;
    const size_t size = (size_t)1 << log_size;
    const cuzk_fr over_n = cuzk_fr_inverse(cuzk_fr_from_u64(size));
    cuzk_fr *values = own->slopes, share = CUZK_FR_ZERO;
    double seconds;
    read_offsets(own->job->circuit, values, own->side, 0, size);
    CUZK_TRY(device->ops->ntt(device, own->job->run, values, &seconds, log_size));
    values[0] = CUZK_FR_ZERO;
    for (size_t i = 1; i <= size / 2; i++) {
        const cuzk_fr low = values[i], high = values[size - i];
        share = cuzk_fr_add(share, over_n);
        values[i] = cuzk_fr_mul(high, share);
        values[size - i] = cuzk_fr_mul(low, cuzk_fr_sub(CUZK_FR_ONE, share));
    }
    return device->ops->ntt(device, own->job->run, values, &seconds, log_size);
}

static cuzk_status cross_tile(void *context, size_t index) {
    crossing *own = context;
    cuzk_deriver *job = own->job;
    const size_t count = job->tile_points, first = index * count;
    if (!own->slopes) {
        own->slopes = cuzk_pages_alloc(sizeof(cuzk_fr) << job->circuit->log_domain);
        CUZK_TRY(own->slopes ? find_slopes(own) : CUZK_OUT_OF_MEMORY());
    }
    memcpy(job->factors, own->slopes + first, count * sizeof(cuzk_fr));
    CUZK_TRY(read_array(job, job->tile, own->from, first, count));
    CUZK_TRY(read_array(job, job->second_tile, CUZK_ARRAY_G, first, count));
    CUZK_TRY(cuzk_derive_multiply_add(job, count));
    return write_array(job, job->tile, own->to, first, count);
}

/* They are Du G + D'(u G). D' is the transpose of D: evaluate, multiply point i by i, interpolate. */
static cuzk_status find_cross_points(cuzk_deriver *job, unsigned side, cuzk_array to, cuzk_fr over_n) {
    const size_t size = (size_t)1 << job->circuit->log_domain;
    const cuzk_array spare = CUZK_ARRAY_SUMS;
    CUZK_TRY(run_transform(
        job, (transform){.from = CUZK_ARRAY_G, .through = to, .to = spare, .weights = BY_OFFSET, .side = side}));
    CUZK_TRY(run_transform(
        job,
        (transform){
            .inverse = true, .from = spare, .through = to, .to = spare, .weights = BY_SCALED_INDEX, .scale = over_n}));
    crossing own = {job, side, spare, to, NULL};
    cuzk_status status = CUZK_OK;
    for (size_t tile = 0; tile < size / job->tile_points && status == CUZK_OK; tile++)
        status = cuzk_derive_step(job, job->tile_points, cross_tile, &own, tile);
    cuzk_pages_free(own.slopes, size * sizeof(cuzk_fr));
    return status;
}

static cuzk_status transform_h(cuzk_deriver *job, cuzk_array to, weighting weights, cuzk_fr scale) {
    return run_transform(
        job,
        (transform){
            .inverse = true, .from_h = true, .through = CUZK_ARRAY_SUMS, .to = to, .weights = weights, .scale = scale});
}

cuzk_status cuzk_derive_row_points(cuzk_deriver *job) {
    const cuzk_fr over_n = cuzk_fr_inverse(cuzk_fr_from_u64((uint64_t)1 << job->circuit->log_domain));
    const cuzk_fr over_n_squared = cuzk_fr_mul(over_n, over_n);
    CUZK_TRY(transform_h(job, CUZK_ARRAY_G, BY_SCALE, over_n_squared));
    CUZK_TRY(transform_h(job, CUZK_ARRAY_FOR_C, BY_SCALED_INDEX, cuzk_fr_neg(over_n_squared)));
    if (!job->circuit->offsets->any) return CUZK_OK;
    CUZK_TRY(find_cross_points(job, CUZK_MATRIX_B, CUZK_ARRAY_FOR_A, over_n));
    return find_cross_points(job, CUZK_MATRIX_A, CUZK_ARRAY_FOR_B, over_n);
}
