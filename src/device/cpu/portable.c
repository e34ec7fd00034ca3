/* The kernels that every processor runs. */
#include "device/cpu/kernels.h"

#include <string.h>

/* A coordinate is `degree` elements of Fp. Inlining makes the degree a constant. */
#define GENERIC static inline __attribute__((always_inline))

typedef union {
    blst_fp fp;
    blst_fp2 fp2;
} coordinate;

GENERIC void add(unsigned degree, void *out, const void *a, const void *b) {
    degree == 1 ? blst_fp_add(out, a, b) : blst_fp2_add(out, a, b);
}

GENERIC void subtract(unsigned degree, void *out, const void *a, const void *b) {
    degree == 1 ? blst_fp_sub(out, a, b) : blst_fp2_sub(out, a, b);
}

GENERIC void multiply(unsigned degree, void *out, const void *a, const void *b) {
    degree == 1 ? blst_fp_mul(out, a, b) : blst_fp2_mul(out, a, b);
}

GENERIC void square(unsigned degree, void *out, const void *a) {
    degree == 1 ? blst_fp_sqr(out, a) : blst_fp2_sqr(out, a);
}

/* A slope is rise / run. In Fp2 that is rise * conj(run) / norm(run), so every denominator lies in Fp. */
typedef struct {
    coordinate numerator;
    blst_fp denominator, earlier_denominators;
} slope;

_Static_assert(CUZK_MAX_PAIRS * sizeof(slope) <= CUZK_PAIR_SCRATCH_BYTES, "the slopes fit the scratch");

GENERIC void find_slope(unsigned degree, slope *out, const cuzk_pair *pair) {
    const blst_fp *a = pair->sum, *b = pair->addend;
    coordinate run, *rise = &out->numerator;
    if (memcmp(a, b, degree * sizeof *a) == 0) { /* the tangent, 3x^2 / 2y */
        square(degree, &run, a);
        add(degree, rise, &run, &run);
        add(degree, rise, rise, &run);
        add(degree, &run, a + degree, a + degree);
    } else {
        subtract(degree, &run, a, b);
        pair->negate ? add(degree, rise, a + degree, b + degree) : subtract(degree, rise, a + degree, b + degree);
    }
    if (degree == 1) {
        out->denominator = run.fp;
        return;
    }
    blst_fp *parts = run.fp2.fp;
    blst_fp_cneg(&parts[1], &parts[1], true);
    blst_fp2_mul(&rise->fp2, &rise->fp2, &run.fp2);
    blst_fp_sqr(&parts[0], &parts[0]);
    blst_fp_sqr(&parts[1], &parts[1]);
    blst_fp_add(&out->denominator, &parts[0], &parts[1]);
}

/* x' = s^2 - x - x_addend, and y' = s (x - x') - y. */
GENERIC void follow_slope(unsigned degree, const cuzk_pair *pair, const coordinate *s) {
    blst_fp *x = pair->sum, *y = x + degree;
    coordinate new_x, t;
    square(degree, &new_x, s);
    subtract(degree, &new_x, &new_x, x);
    subtract(degree, &new_x, &new_x, pair->addend);
    subtract(degree, &t, x, &new_x);
    multiply(degree, &t, &t, s);
    subtract(degree, y, &t, y);
    memcpy(x, &new_x, degree * sizeof *x);
}

GENERIC void add_pairs(unsigned degree, const cuzk_pair *pairs, size_t count, slope *slopes) {
    blst_fp product = blst_p1_generator()->z; /* 1 */
    for (size_t i = 0; i < count; i++) {
        find_slope(degree, &slopes[i], &pairs[i]);
        slopes[i].earlier_denominators = product;
        blst_fp_mul(&product, &product, &slopes[i].denominator);
    }
    blst_fp_inverse(&product, &product);
    for (size_t i = count; i-- > 0;) {
        blst_fp inverse, *parts = slopes[i].numerator.fp2.fp;
        blst_fp_mul(&inverse, &product, &slopes[i].earlier_denominators);
        blst_fp_mul(&product, &product, &slopes[i].denominator);
        for (unsigned part = 0; part < degree; part++)
            blst_fp_mul(&parts[part], &parts[part], &inverse);
        follow_slope(degree, &pairs[i], &slopes[i].numerator);
    }
}

static void add_g1_pairs(const cuzk_pair *pairs, size_t count, void *scratch) {
    add_pairs(1, pairs, count, scratch);
}

static void add_g2_pairs(const cuzk_pair *pairs, size_t count, void *scratch) {
    add_pairs(2, pairs, count, scratch);
}

enum { LANES = 4 };

typedef struct {
    cuzk_fr twiddles[1 << CUZK_MAX_TILE_LEVELS][LANES]; /* block j of level l at 2^l + j */
    cuzk_fr rows[1 << CUZK_MAX_TILE_LEVELS][LANES];
} tile_scratch;

_Static_assert(sizeof(tile_scratch) <= CUZK_TILE_SCRATCH_BYTES, "a tile fits the scratch");

static void set_twiddles(void *scratch, const cuzk_tile_twiddles *twiddles, unsigned levels) {
    tile_scratch *own = scratch;
    for (unsigned level = 0; level < levels; level++)
        for (size_t j = 0, blocks = (size_t)1 << level; j < blocks; j++)
            for (size_t lane = 0; lane < LANES; lane++)
                blst_fr_mul(&own->twiddles[blocks + j][lane], &twiddles->first[level][lane], &twiddles->factors[j]);
}

GENERIC void run_level(tile_scratch *own, size_t blocks, size_t half, bool join) {
    for (size_t j = 0; j < blocks; j++) {
        for (size_t row = 2 * j * half; row < (2 * j + 1) * half; row++) {
            for (size_t lane = 0; lane < LANES; lane++) {
                cuzk_fr *a = &own->rows[row][lane], *b = &own->rows[row + half][lane];
                const cuzk_fr *twiddle = &own->twiddles[blocks + j][lane];
                join ? blst_fr_gs_bfly(a, b, twiddle) : blst_fr_ct_bfly(a, b, twiddle);
            }
        }
    }
}

GENERIC void run_tile(tile_scratch *own, const cuzk_tile *tile, bool join) {
    const size_t rows = (size_t)1 << tile->levels;
    for (size_t row = 0; row < rows; row++)
        for (size_t lane = 0; lane < LANES; lane++)
            own->rows[row][lane] = tile->values[row * tile->row_stride + lane * tile->lane_stride];
    for (unsigned step = 0; step < tile->levels; step++) {
        const unsigned level = join ? tile->levels - 1 - step : step;
        run_level(own, (size_t)1 << level, rows >> (level + 1), join);
    }
    for (size_t row = 0; row < rows; row++)
        for (size_t lane = 0; lane < LANES; lane++)
            tile->values[row * tile->row_stride + lane * tile->lane_stride] = own->rows[row][lane];
}

static void split_tile(void *scratch, const cuzk_tile *tile) {
    run_tile(scratch, tile, false);
}

static void join_tile(void *scratch, const cuzk_tile *tile) {
    run_tile(scratch, tile, true);
}

const cuzk_kernels cuzk_portable_kernels = {
    .name = "portable",
    .add_pairs = {add_g1_pairs, add_g2_pairs},
    .tile_lanes = LANES,
    .set_twiddles = set_twiddles,
    .split_tile = split_tile,
    .join_tile = join_tile,
};
