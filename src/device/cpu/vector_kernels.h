/* The kernels, eight lanes at a time, over the arithmetic of the including file. That has the types `limb`, `fp` and
 * `fr`, the fp_ and fr_ functions used here, and FR_SPARE_BITS: fr_multiply divides by 2^(256 + FR_SPARE_BITS).
 *
 * Elements of Fp keep blst's Montgomery factor R = 2^384, and are reduced only by fp_store. Comments give bounds for
 * unsigned limbs, in units of p: a difference has 2p added, so its subtrahend must be below 2; a sum of products S
 * gives less than 1 + S p / R, where p / R < 0.102. Signed limbs stay below the same bounds in magnitude. */
#ifndef CUZK_DEVICE_CPU_VECTOR_KERNELS_H
#define CUZK_DEVICE_CPU_VECTOR_KERNELS_H

#include "base/numbers.h"
#include "device/cpu/kernels.h"

/* Eight pairs. Past the batch's end the last pair repeats, and is given the same result again. */
typedef struct {
    void *sums[LANES], *addends[LANES];
    uint64_t negate[LANES]; /* all ones or zero */
} pair_lanes;

static inline pair_lanes lanes_from(const cuzk_pair *pairs, size_t first, size_t count) {
    pair_lanes lanes;
    for (size_t lane = 0; lane < LANES; lane++) {
        const cuzk_pair *pair = &pairs[cuzk_min(first + lane, count - 1)];
        lanes.sums[lane] = pair->sum;
        lanes.addends[lane] = (void *)pair->addend;
        lanes.negate[lane] = -(uint64_t)pair->negate;
    }
    return lanes;
}

/* A batch outgrows the nearest cache, so the next eight pairs are fetched under the arithmetic of these. */
static inline void prefetch_lanes(const cuzk_pair *pairs, size_t first, size_t count, size_t bytes) {
    for (size_t i = first; i < cuzk_min(first + LANES, count); i++) {
        for (size_t offset = 0; offset < bytes + 64; offset += 64) {
            __builtin_prefetch((const uint8_t *)pairs[i].sum + cuzk_min(offset, bytes - 1));
            __builtin_prefetch((const uint8_t *)pairs[i].addend + cuzk_min(offset, bytes - 1));
        }
    }
}

/* One step in Montgomery's trick, which inverts a batch by inverting its product. */
typedef struct {
    fp denominator, earlier_denominators; /* < 3, or 2.84 in G2; so their inverses are < 1.45, or 1.41 */
} chain_link;

_Static_assert(CUZK_MAX_PAIRS / LANES * sizeof(chain_link) <= CUZK_PAIR_SCRATCH_BYTES, "the chain fits the scratch");

/* The same trick, across the lanes. */
VECTOR static void invert_lanes(fp value) {
    blst_fp lanes[LANES], products[LANES], inverse;
    void *places[LANES];
    for (size_t lane = 0; lane < LANES; lane++)
        places[lane] = &lanes[lane];
    fp_store(places, 0, value);
    products[0] = lanes[0];
    for (size_t lane = 1; lane < LANES; lane++)
        blst_fp_mul(&products[lane], &products[lane - 1], &lanes[lane]);
    blst_fp_inverse(&inverse, &products[LANES - 1]);
    for (size_t lane = LANES - 1; lane > 0; lane--) {
        const blst_fp own = lanes[lane];
        blst_fp_mul(&lanes[lane], &inverse, &products[lane - 1]);
        blst_fp_mul(&inverse, &inverse, &own);
    }
    lanes[0] = inverse;
    fp_load(value, places, 0);
}

/* The x of the sum, less that of the addend, in one part of the coordinate; < 3. */
VECTOR_INLINE void find_run(fp run, fp x, fp addend_x, const pair_lanes *lanes, size_t part) {
    fp_load(x, lanes->sums, part);
    fp_load(addend_x, lanes->addends, part);
    fp_subtract(run, x, addend_x);
}

/* The same for y, with the addend's sign; < 3. */
VECTOR_INLINE void find_rise(fp rise, fp y, const pair_lanes *lanes, size_t part) {
    fp_load(y, lanes->sums, part);
    fp_load(rise, lanes->addends, part);
    fp_subtract_or_add(rise, y, rise, lanes->negate);
}

VECTOR static void find_g1_denominator(fp denominator, const pair_lanes *lanes) {
    fp x, addend_x;
    find_run(denominator, x, addend_x, lanes, 0);
}

/* With the slope s: x' = s^2 - x - x_addend, and y' = s (x - x') - y. The difference x - x' is taken before x' is
 * reduced, as (2x + x_addend) - s^2. */
VECTOR static void finish_g1_sums(const pair_lanes *lanes, const fp inverse) {
    fp x, both_x, y, slope, square, result;
    find_rise(slope, y, lanes, 1);
    fp_multiply(slope, slope, inverse); /* < 1.45 */
    fp_square(square, slope);           /* < 1.22 */
    fp_load(x, lanes->sums, 0);
    fp_load(both_x, lanes->addends, 0);
    fp_add_loosely(both_x, both_x, x);
    fp_subtract_loosely(result, square, both_x);
    fp_store(lanes->sums, 0, result);
    fp_add_loosely(x, x, both_x);
    fp_subtract(x, x, square); /* < 5 */
    fp_multiply(x, x, slope);
    fp_subtract_loosely(result, x, y);
    fp_store(lanes->sums, 1, result);
}

/* Fp2 is Fp[i] with i^2 = -1. The inverse of the run is its conjugate over its norm. */
VECTOR static void find_g2_denominator(fp denominator, const pair_lanes *lanes) {
    fp x, addend_x, run[2];
    for (size_t part = 0; part < 2; part++)
        find_run(run[part], x, addend_x, lanes, part);
    fp_sum_of_products(denominator, run[0], run[0], run[1], run[1]); /* < 2.84 */
}

VECTOR static void finish_g2_sums(const pair_lanes *lanes, const fp inverse) {
    fp x[2], both_x[2], y[2], run[2], rise[2], slope[2], square[2], t, u;
    for (size_t part = 0; part < 2; part++) {
        find_run(run[part], x[part], both_x[part], lanes, part);
        find_rise(rise[part], y[part], lanes, 2 + part);
    }
    fp_subtract(t, both_x[1], x[1]); /* the run's conjugate */
    fp_sum_of_products(slope[0], rise[0], run[0], rise[1], run[1]);
    fp_sum_of_products(slope[1], rise[1], run[0], rise[0], t);
    fp_multiply(slope[0], slope[0], inverse); /* < 1.41 */
    fp_multiply(slope[1], slope[1], inverse);
    fp_add(t, slope[0], slope[1]);
    fp_subtract(u, slope[0], slope[1]);
    fp_multiply(square[0], t, u); /* < 1.99 */
    fp_add(t, slope[0], slope[0]);
    fp_multiply(square[1], t, slope[1]);
    for (size_t part = 0; part < 2; part++) {
        fp_add_loosely(both_x[part], both_x[part], x[part]);
        fp_subtract_loosely(t, square[part], both_x[part]);
        fp_store(lanes->sums, part, t);
        fp_add_loosely(x[part], x[part], both_x[part]);
        fp_subtract(x[part], x[part], square[part]); /* < 5 */
    }
    fp_subtract(t, (fp){0}, slope[1]);
    fp_sum_of_products(square[0], slope[0], x[0], t, x[1]); /* < 2.74 */
    fp_sum_of_products(square[1], slope[0], x[1], slope[1], x[0]);
    for (size_t part = 0; part < 2; part++) {
        fp_subtract_loosely(t, square[part], y[part]);
        fp_store(lanes->sums, 2 + part, t);
    }
}

VECTOR_INLINE void add_pairs(cuzk_group group, const cuzk_pair *pairs, size_t count, chain_link *chain) {
    const size_t links = cuzk_div_up(count, LANES);
    fp product, inverse;
    for (size_t i = 0; i < links; i++) {
        const pair_lanes lanes = lanes_from(pairs, i * LANES, count);
        prefetch_lanes(pairs, (i + 1) * LANES, count, cuzk_point_bytes(group) / 2);
        (group == CUZK_G1 ? find_g1_denominator : find_g2_denominator)(chain[i].denominator, &lanes);
        limb *next = i + 1 < links ? chain[i + 1].earlier_denominators : product;
        if (i > 0)
            fp_multiply(next, chain[i].earlier_denominators, chain[i].denominator);
        else
            __builtin_memcpy(next, chain[0].denominator, sizeof(fp));
    }
    invert_lanes(product);
    for (size_t i = links; i-- > 0;) {
        const pair_lanes lanes = lanes_from(pairs, i * LANES, count);
        if (i > 0) {
            prefetch_lanes(pairs, (i - 1) * LANES, count, cuzk_point_bytes(group));
            fp_multiply(inverse, product, chain[i].earlier_denominators);
            fp_multiply(product, product, chain[i].denominator);
        }
        (group == CUZK_G1 ? finish_g1_sums : finish_g2_sums)(&lanes, i > 0 ? inverse : product);
    }
}

VECTOR static void add_g1_pairs(const cuzk_pair *pairs, size_t count, void *scratch) {
    add_pairs(CUZK_G1, pairs, count, scratch);
}

VECTOR static void add_g2_pairs(const cuzk_pair *pairs, size_t count, void *scratch) {
    add_pairs(CUZK_G2, pairs, count, scratch);
}

typedef struct {
    fr twiddles[1 << CUZK_MAX_TILE_LEVELS]; /* block j of level l at 2^l + j */
    fr rows[1 << CUZK_MAX_TILE_LEVELS];
} tile_scratch;

_Static_assert(sizeof(tile_scratch) <= CUZK_TILE_SCRATCH_BYTES, "a tile fits the scratch");

static inline void point_at_lanes(void **places, const cuzk_fr *first, size_t lane_stride) {
    for (size_t lane = 0; lane < LANES; lane++)
        places[lane] = (void *)(first + lane * lane_stride);
}

VECTOR static void load_row(fr row, const cuzk_fr *first, size_t lane_stride) {
    void *places[LANES];
    point_at_lanes(places, first, lane_stride);
    fr_load(row, places);
}

/* Values keep blst's Montgomery factor if twiddles have that of fr_multiply, which is 2^FR_SPARE_BITS times larger.
 * The two products here each lose that much, so the scale is its cube. */
VECTOR static void set_twiddles(void *scratch, const cuzk_tile_twiddles *twiddles, unsigned levels) {
    tile_scratch *own = scratch;
    const cuzk_fr cube = cuzk_fr_from_u64((uint64_t)1 << 3 * FR_SPARE_BITS);
    fr scale, first[CUZK_MAX_TILE_LEVELS], factor;
    load_row(scale, &cube, 0);
    for (unsigned level = 0; level < levels; level++) {
        load_row(first[level], twiddles->first[level], 1);
        fr_multiply(first[level], first[level], scale);
    }
    for (size_t j = 0; j < (size_t)1 << (levels - 1); j++) {
        load_row(factor, &twiddles->factors[j], 0);
        for (unsigned level = cuzk_log2_up(j + 1); level < levels; level++)
            fr_multiply(own->twiddles[((size_t)1 << level) + j], first[level], factor);
    }
}

/* Depth first, so that the deeper levels work in the nearest cache. */
VECTOR static void split_block(tile_scratch *own, fr *rows, size_t node, size_t half) {
    for (size_t row = 0; row < half; row++)
        fr_split(rows[row], rows[row + half], own->twiddles[node]);
    for (size_t child = 0; half > 1 && child < 2; child++)
        split_block(own, rows + child * half, 2 * node + child, half / 2);
}

VECTOR static void join_block(tile_scratch *own, fr *rows, size_t node, size_t half) {
    for (size_t child = 0; half > 1 && child < 2; child++)
        join_block(own, rows + child * half, 2 * node + child, half / 2);
    for (size_t row = 0; row < half; row++)
        fr_join(rows[row], rows[row + half], own->twiddles[node]);
}

VECTOR static void run_tile(tile_scratch *own, const cuzk_tile *tile, bool join) {
    enum { LOOK_AHEAD = 4 };
    const size_t rows = (size_t)1 << tile->levels;
    for (size_t row = 0; row < rows; row++) {
        const cuzk_fr *later = tile->values + cuzk_min(row + LOOK_AHEAD, rows - 1) * tile->row_stride;
        for (size_t lane = 0; lane < LANES; lane += 2)
            __builtin_prefetch(later + lane * tile->lane_stride);
        load_row(own->rows[row], tile->values + row * tile->row_stride, tile->lane_stride);
    }
    (join ? join_block : split_block)(own, own->rows, 1, rows / 2);
    for (size_t row = 0; row < rows; row++) {
        void *places[LANES];
        point_at_lanes(places, tile->values + row * tile->row_stride, tile->lane_stride);
        fr_store(places, own->rows[row]);
    }
}

VECTOR static void split_tile(void *scratch, const cuzk_tile *tile) {
    run_tile(scratch, tile, false);
}

VECTOR static void join_tile(void *scratch, const cuzk_tile *tile) {
    run_tile(scratch, tile, true);
}

#define VECTOR_KERNELS(label) {label, {add_g1_pairs, add_g2_pairs}, LANES, set_twiddles, split_tile, join_tile}

#endif
