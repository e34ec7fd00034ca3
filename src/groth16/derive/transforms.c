/* Transforms of points that do not fit in memory. With n = n1 n2, input i1 n2 + i2 and output j1 + n1 j2, the first
 * pass transforms over i1. The second multiplies by w^(i2 j1), into which the scale goes for nothing, and transforms
 * over i2.
 *
 * Either pass sees its input as a table, and transforms each column. A tile is some adjacent columns. */
#include "groth16/derive/private.h"

enum { RUN_OFFSETS = 1 << 12, RUN_POINTS = 1 << 9 };

typedef struct {
    const cuzk_deriver *job;
    const cuzk_point_transform *whole;
    cuzk_fr root; /* w */
    unsigned levels;
    size_t rows, stride, columns; /* the table's width, and a tile's */
} pass;

/* Split radix. A transform of size m is made of U, that of its even inputs, and of Z and Z', those of the inputs 4i + 1
 * and 4i + 3. With v its root, one level takes Z and Z' to v^k Z + v^3k Z' and v^k Z - v^3k Z'. The next multiplies
 * that difference by the fourth root of 1, which is cheap, and pairs both with U.
 *
 * So a level's blocks are whole transforms, or pairs of Z and Z'. A pair is the second half of a whole one, which makes
 * it a block whose number ends in an odd count of ones. The result is a power of the whole column's root. */
static size_t twiddle_exponent(unsigned levels, unsigned level, size_t row) {
    const size_t rows = (size_t)1 << levels, half = (size_t)1 << level, place = row % (2 * half);
    const bool is_pair = __builtin_ctzll(~(row / (2 * half))) % 2;
    if (is_pair) return (place < half ? place : 3 * (place - half)) * (rows / (4 * half));
    return 2 * place >= 3 * half ? rows / 4 : 0;
}

static cuzk_status fill_twiddles(void *context, size_t level) {
    const pass *own = context;
    const cuzk_fr root = cuzk_fr_pow(own->root, own->stride);
    for (size_t row = 0; row < own->rows; row++)
        own->job->twiddles[level * own->rows + row] =
            cuzk_fr_pow(root, twiddle_exponent(own->levels, (unsigned)level, row));
    return CUZK_OK;
}

static cuzk_status prepare_pass(void *context) {
    const pass *own = context;
    return cuzk_parallel(&own->job->run->workers, own->levels, fill_twiddles, context);
}

/* The butterflies take the rows in bit-reversed order. */
static size_t place_of_row(const pass *own, size_t row) {
    size_t reversed = 0;
    for (unsigned i = 0; i < own->levels; i++)
        reversed = reversed << 1 | (row >> i & 1);
    return reversed * own->columns;
}

static size_t start_of_row(const pass *own, const cuzk_tile *tile, size_t row) {
    return row * own->stride + tile->step * own->columns;
}

void cuzk_derive_read_offsets(const cuzk_circuit *circuit, cuzk_fr *values, unsigned side, size_t first, size_t count) {
    cuzk_row_offset offsets[RUN_OFFSETS];
    for (size_t i = 0; i < count; i++) {
        if (i % RUN_OFFSETS == 0) cuzk_offsets_read(circuit, offsets, first + i, cuzk_min(RUN_OFFSETS, count - i));
        values[i] = circuit->offsets->values[offsets[i % RUN_OFFSETS].of[side]];
    }
}

static cuzk_status load_first(const void *context, const cuzk_tile *tile, size_t row) {
    const pass *own = context;
    const cuzk_point_transform *whole = own->whole;
    const size_t first = start_of_row(own, tile, row), place = place_of_row(own, row);
    blst_p1_affine *points = tile->points + place;
    cuzk_fr *weights = tile->weights + place;
    if (whole->weights == CUZK_BY_OFFSET)
        cuzk_derive_read_offsets(own->job->circuit, weights, whole->side, first, own->columns);
    for (size_t i = 0; whole->weights == CUZK_BY_INDEX && i < own->columns; i++)
        weights[i] = i ? cuzk_fr_add(weights[i - 1], CUZK_FR_ONE) : cuzk_fr_from_u64(first);
    if (!whole->from_h) return cuzk_array_read(own->job, points, whole->from, first, own->columns);
    const size_t stored = cuzk_min(own->columns, own->rows * own->stride - 1 - first);
    points[own->columns - 1] = (blst_p1_affine){0};
    return cuzk_derive_read_stock(own->job, points, CUZK_SECTION_H, first, stored);
}

/* The first pass's columns are the second's rows. */
static cuzk_status store_first(const void *context, const cuzk_tile *tile, size_t column) {
    const pass *own = context;
    const size_t start = (tile->step * own->columns + column) * own->rows, run = cuzk_min(RUN_POINTS, own->rows);
    blst_p1_affine gathered[RUN_POINTS];
    for (size_t row = 0; row < own->rows; row += run) {
        for (size_t i = 0; i < run; i++)
            gathered[i] = tile->points[(row + i) * own->columns + column];
        CUZK_TRY(cuzk_array_write(own->job, gathered, own->whole->through, start + row, run));
    }
    return CUZK_OK;
}

static cuzk_status load_second(const void *context, const cuzk_tile *tile, size_t row) {
    const pass *own = context;
    const size_t place = place_of_row(own, row);
    const cuzk_fr ratio = cuzk_fr_pow(own->root, row);
    cuzk_fr *weights = tile->weights + place;
    weights[0] = cuzk_fr_mul(own->whole->scale, cuzk_fr_pow(ratio, tile->step * own->columns));
    for (size_t i = 1; i < own->columns; i++)
        weights[i] = cuzk_fr_mul(weights[i - 1], ratio);
    return cuzk_array_read(own->job, tile->points + place, own->whole->through, start_of_row(own, tile, row),
                           own->columns);
}

static cuzk_status store_second(const void *context, const cuzk_tile *tile, size_t row) {
    const pass *own = context;
    return cuzk_array_write(own->job, tile->points + row * own->columns, own->whole->to, start_of_row(own, tile, row),
                            own->columns);
}

/* A level multiplies about a third of its points. */
static cuzk_status run_pass(cuzk_deriver *job, const cuzk_point_transform *whole, bool second) {
    const unsigned log_size = job->circuit->log_domain, levels = second ? cuzk_most_levels(job->circuit) : log_size / 2;
    const cuzk_fr root = cuzk_fr_root_of_unity(log_size);
    pass own = {.job = job,
                .whole = whole,
                .root = whole->inverse ? cuzk_fr_inverse(root) : root,
                .levels = levels,
                .rows = (size_t)1 << levels,
                .stride = (size_t)1 << (log_size - levels),
                .columns = job->tile_points >> levels};
    const cuzk_stage stage = {.steps = own.stride / own.columns,
                              .step_cost = job->tile_points * levels / 3 + (second ? job->tile_points : 0),
                              .levels = levels,
                              .weighted = second || whole->weights != CUZK_UNWEIGHTED,
                              .prepare = prepare_pass,
                              .load = {own.rows, second ? load_second : load_first},
                              .store = second ? (cuzk_tile_move){own.rows, store_second}
                                              : (cuzk_tile_move){own.columns, store_first},
                              .context = &own};
    return cuzk_derive_stage(job, &stage);
}

cuzk_status cuzk_derive_transform(cuzk_deriver *job, cuzk_point_transform whole) {
    CUZK_TRY(run_pass(job, &whole, false));
    return run_pass(job, &whole, true);
}
