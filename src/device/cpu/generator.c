#include "device/cpu/generator.h"

#include "base/numbers.h"
#include "base/pages.h"
#include "device/cpu/curve.h"

#include <stdlib.h>
#include <string.h>

static const unsigned table_widths[CUZK_GENERATOR_TABLES] = {8, 12, 15, 17};

/* Entry i of window w is (i + 1) 2^(w width) times the generator. */
typedef struct {
    const cuzk_kernels *kernels;
    cuzk_group group;
    unsigned windows, width, top_width;
    size_t window_entries;
    uint8_t *entries;
} table;

typedef struct {
    _Alignas(64) uint8_t additions[CUZK_PAIR_SCRATCH_BYTES];
    cuzk_pair pairs[CUZK_MAX_PAIRS];
    cuzk_signed_scalar scalars[CUZK_MAX_PAIRS];
} unit_scratch;

static unsigned window_count(unsigned tier) {
    return (unsigned)cuzk_div_up(CUZK_SCALAR_BITS, table_widths[tier]);
}

static size_t entry_count(unsigned tier) {
    return (size_t)window_count(tier) << (table_widths[tier] - 1);
}

static void *entry_of(const table *multiples, size_t window, size_t index) {
    return multiples->entries + (window * multiples->window_entries + index) * cuzk_point_bytes(multiples->group);
}

typedef struct {
    const table *multiples;
    size_t known; /* entries of each window */
} doubling_job;

static void extend_windows(void *context, size_t first, size_t end, void *scratch) {
    const doubling_job *job = context;
    const table *multiples = job->multiples;
    unit_scratch *own = scratch;
    for (size_t i = first; i < end; i++) {
        const size_t window = i / job->known, index = i % job->known;
        void *entry = entry_of(multiples, window, job->known + index);
        cuzk_affine_copy(multiples->group, entry, entry_of(multiples, window, index), false);
        own->pairs[i - first] = (cuzk_pair){.sum = entry, .addend = entry_of(multiples, window, job->known - 1)};
    }
    cuzk_add_pairs(multiples->kernels, multiples->group, own->pairs, end - first, own->additions);
}

static cuzk_status fill_table(const cuzk_operation *operation, const table *multiples) {
    cuzk_jacobian base = cuzk_jacobian_generator(multiples->group);
    for (unsigned window = 0; window < multiples->windows; window++) {
        cuzk_jacobian_to_affine(multiples->group, entry_of(multiples, window, 0), &base);
        for (unsigned bit = 0; bit < multiples->width; bit++)
            cuzk_jacobian_double(multiples->group, &base);
    }
    for (doubling_job job = {multiples, 1}; job.known < multiples->window_entries; job.known *= 2)
        CUZK_TRY(cuzk_run_loop(operation, (cuzk_loop){multiples->windows * job.known, CUZK_MAX_PAIRS,
                                                      sizeof(unit_scratch), extend_windows, &job}));
    return CUZK_OK;
}

static table table_of(const cuzk_operation *operation, cuzk_group group, unsigned tier, uint8_t *entries) {
    const unsigned windows = window_count(tier), width = table_widths[tier];
    const unsigned top_width = CUZK_SCALAR_BITS - (windows - 1) * width;
    return (table){operation->kernels, group, windows, width, top_width, (size_t)1 << (width - 1), entries};
}

static cuzk_status build_table(const cuzk_operation *operation, cuzk_generator_tables *tables, cuzk_group group,
                               unsigned tier) {
    const size_t bytes = entry_count(tier) * cuzk_point_bytes(group);
    const table multiples = table_of(operation, group, tier, cuzk_pages_alloc(bytes));
    const cuzk_status status = multiples.entries ? fill_table(operation, &multiples) : CUZK_OUT_OF_MEMORY();
    uint8_t *none = NULL;
    if (status != CUZK_OK || !atomic_compare_exchange_strong(&tables->tables[tier], &none, multiples.entries))
        cuzk_pages_free(multiples.entries, bytes);
    if (status != CUZK_OK) atomic_store(&tables->claimed[tier], false);
    return status;
}

/* Nobody waits for a table that another is building, since the builder may need the waiter's pool thread. A narrower
 * one serves meanwhile, and the narrowest is cheap enough to build twice. */
static cuzk_status choose_table(const cuzk_operation *operation, cuzk_generator_tables *tables, cuzk_group group,
                                table *chosen, size_t count) {
    const size_t demand = atomic_fetch_add(&tables->demand, count) + count;
    for (unsigned tier = CUZK_GENERATOR_TABLES - 1;; tier--) {
        const bool pays = tier == 0 || demand * (window_count(tier - 1) - window_count(tier)) >= 2 * entry_count(tier);
        if (!atomic_load(&tables->tables[tier])) {
            if (!pays || (tier > 0 && atomic_exchange(&tables->claimed[tier], true))) continue;
            CUZK_TRY(build_table(operation, tables, group, tier));
        }
        *chosen = table_of(operation, group, tier, atomic_load(&tables->tables[tier]));
        return CUZK_OK;
    }
}

typedef struct {
    table multiples;
    uint8_t *points;
    const cuzk_fr *scalars;
} multiplying_job;

static void multiply_scalars(void *context, size_t first, size_t end, void *scratch) {
    const multiplying_job *job = context;
    const table *multiples = &job->multiples;
    unit_scratch *own = scratch;
    const size_t count = end - first, point_bytes = cuzk_point_bytes(multiples->group);
    uint8_t *points = job->points + first * point_bytes;
    for (size_t i = 0; i < count; i++)
        own->scalars[i] = cuzk_signed_from_fr(&job->scalars[first + i]);
    memset(points, 0, count * point_bytes);
    for (unsigned window = 0; window < multiples->windows; window++) {
        const unsigned first_bit = window * multiples->width;
        const unsigned width = window + 1 < multiples->windows ? multiples->width : multiples->top_width;
        size_t pair_count = 0;
        for (size_t i = 0; i < count; i++) {
            const int32_t digit = cuzk_signed_digit(&own->scalars[i], first_bit, width);
            if (digit == 0) continue;
            const void *entry = entry_of(multiples, window, (size_t)abs(digit) - 1);
            cuzk_affine_prefetch(entry, point_bytes);
            own->pairs[pair_count++] = (cuzk_pair){points + i * point_bytes, entry, digit < 0, 0};
        }
        cuzk_add_pairs(multiples->kernels, multiples->group, own->pairs, pair_count, own->additions);
    }
}

cuzk_status cuzk_generator_multiply(const cuzk_operation *operation, cuzk_generator_tables *tables, cuzk_group group,
                                    void *points, const cuzk_fr *scalars, size_t count) {
    multiplying_job job = {.points = points, .scalars = scalars};
    CUZK_TRY(choose_table(operation, tables, group, &job.multiples, count));
    return cuzk_run_loop(operation, (cuzk_loop){count, CUZK_MAX_PAIRS, sizeof(unit_scratch), multiply_scalars, &job});
}

void cuzk_generator_tables_clear(cuzk_generator_tables *tables, cuzk_group group) {
    for (unsigned tier = 0; tier < CUZK_GENERATOR_TABLES; tier++)
        cuzk_pages_free(atomic_load(&tables->tables[tier]), entry_count(tier) * cuzk_point_bytes(group));
    memset(tables, 0, sizeof *tables);
}
