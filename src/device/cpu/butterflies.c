#include "device/cpu/butterflies.h"

#include "device/cpu/curve.h"

enum { UNIT_PAIRS = 128 };

/* Most coefficients of a circuit are short, or the negative of a short number. */
static void multiply(blst_p1 *product, const blst_p1_affine *point, const cuzk_fr *factor) {
    cuzk_signed_scalar magnitude = cuzk_signed_from_fr(factor);
    const bool negative = magnitude.l[3] >> 63;
    magnitude.l[3] &= UINT64_MAX >> 1;
    size_t words = 4;
    while (words && !magnitude.l[words - 1])
        words--;
    if (words == 0 || blst_p1_affine_is_inf(point)) {
        *product = (blst_p1){0};
        return;
    }
    const size_t bits = 64 * words - (size_t)__builtin_clzll(magnitude.l[words - 1]);
    blst_p1_from_affine(product, point);
    if (bits > 1) blst_p1_mult(product, product, (const uint8_t *)magnitude.l, bits);
    blst_p1_cneg(product, negative);
}

static void run_pairs(void *context, size_t first, size_t end, void *scratch) {
    (void)scratch;
    const cuzk_butterflies *job = context;
    blst_p1 results[UNIT_PAIRS][2];
    blst_p1_affine affine[UNIT_PAIRS][2];
    for (size_t pair = first; pair < end; pair++) {
        const blst_p1_affine *x = job->points + cuzk_butterfly_start(job->distance, pair);
        blst_p1 product;
        multiply(&product, x + job->distance, &job->factors[pair]);
        blst_p1_add_or_double_affine(&results[pair - first][0], &product, x);
        blst_p1_cneg(&product, true);
        blst_p1_add_or_double_affine(&results[pair - first][1], &product, x);
    }
    blst_p1s_to_affine(affine[0], (const blst_p1 *const[]){results[0], NULL}, 2 * (end - first));
    for (size_t pair = first; pair < end; pair++) {
        blst_p1_affine *x = job->points + cuzk_butterfly_start(job->distance, pair);
        x[0] = affine[pair - first][0];
        x[job->distance] = affine[pair - first][1];
    }
}

cuzk_status cuzk_cpu_butterflies(const cuzk_operation *operation, const cuzk_butterflies *butterflies) {
    cuzk_butterflies job = *butterflies;
    return cuzk_run_loop(operation, (cuzk_loop){job.pairs, UNIT_PAIRS, 0, run_pairs, &job});
}
