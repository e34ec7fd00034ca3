#include "device/cpu/butterflies.h"

#include "base/pages.h"
#include "device/cpu/curve.h"

enum { UNIT_ITEMS = 64 };

typedef struct {
    const cuzk_butterflies *job;
    blst_p1 *table;
    unsigned level;
} progress;

/* Most weights and coefficients are short, or the negative of a short number. */
static void multiply(blst_p1 *point, const cuzk_fr *factor) {
    cuzk_signed_scalar magnitude = cuzk_signed_from_fr(factor);
    const bool negative = magnitude.l[3] >> 63;
    magnitude.l[3] &= UINT64_MAX >> 1;
    size_t words = 4;
    while (words && !magnitude.l[words - 1])
        words--;
    if (words == 0 || blst_p1_is_inf(point)) {
        *point = (blst_p1){0};
        return;
    }
    const size_t bits = 64 * words - (size_t)__builtin_clzll(magnitude.l[words - 1]);
    if (bits > 1) blst_p1_mult(point, point, (const uint8_t *)magnitude.l, bits);
    blst_p1_cneg(point, negative);
}

static void weigh(void *context, size_t first, size_t end, void *scratch) {
    (void)scratch;
    const progress *own = context;
    for (size_t i = first; i < end; i++) {
        blst_p1_from_affine(&own->table[i], &own->job->points[i]);
        if (own->job->weights) multiply(&own->table[i], &own->job->weights[i]);
    }
}

static void combine(void *context, size_t first, size_t end, void *scratch) {
    (void)scratch;
    const progress *own = context;
    const size_t columns = own->job->columns, distance = columns << own->level;
    const cuzk_fr *twiddles = own->job->twiddles + ((size_t)own->level << own->job->levels);
    for (size_t pair = first; pair < end; pair++) {
        const size_t upper = 2 * pair - pair % distance, lower = upper + distance;
        blst_p1 x = own->table[upper], y = own->table[lower];
        multiply(&x, &twiddles[upper / columns]);
        multiply(&y, &twiddles[lower / columns]);
        blst_p1_add_or_double(&own->table[upper], &x, &y);
        blst_p1_cneg(&y, true);
        blst_p1_add_or_double(&own->table[lower], &x, &y);
    }
}

static void normalize(void *context, size_t first, size_t end, void *scratch) {
    (void)scratch;
    const progress *own = context;
    blst_p1s_to_affine(own->job->points + first, (const blst_p1 *const[]){own->table + first, NULL}, end - first);
}

cuzk_status cuzk_cpu_butterflies(const cuzk_operation *operation, const cuzk_butterflies *butterflies) {
    const size_t count = butterflies->columns << butterflies->levels;
    if (count == 0) return CUZK_OK;
    progress own = {butterflies, cuzk_pages_alloc(count * sizeof(blst_p1)), 0};
    if (!own.table) return CUZK_OUT_OF_MEMORY();
    cuzk_status status = cuzk_run_loop(operation, (cuzk_loop){count, UNIT_ITEMS, 0, weigh, &own});
    for (; own.level < butterflies->levels && status == CUZK_OK; own.level++)
        status = cuzk_run_loop(operation, (cuzk_loop){count / 2, UNIT_ITEMS, 0, combine, &own});
    if (status == CUZK_OK) status = cuzk_run_loop(operation, (cuzk_loop){count, UNIT_ITEMS, 0, normalize, &own});
    cuzk_pages_free(own.table, count * sizeof(blst_p1));
    return status;
}
