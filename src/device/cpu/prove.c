#include "device/cpu/prove.h"

#include "base/pages.h"
#include "device/cpu/quotient.h"
#include "device/cpu/row_scalars.h"

#include <string.h>

enum { UNIT_SCALARS = 1 << 14 };

uint64_t cuzk_cpu_workspace_bytes(const cuzk_key_shape *shape) {
    uint64_t most = (sizeof(cuzk_signed_scalar) << shape->log_domain) + cuzk_quotient_bytes(shape->log_domain);
    for (cuzk_list list = 0; list < CUZK_LISTS; list++) {
        const size_t length = shape->points[list];
        const uint64_t scalars = (length + 1) * sizeof(cuzk_signed_scalar);
        most = cuzk_max(most, scalars + cuzk_sum_bytes(length) + cuzk_cpu_chunk_bytes(list, length));
    }
    return most;
}

typedef struct {
    const cuzk_operation *operation;
    const cuzk_signed_scalar *coefficients;
    cuzk_jacobian total;
} quotient_pass;

static void count_zeros(cuzk_traffic *traffic, const cuzk_circuit *derived, const cuzk_signed_scalar *scalars) {
    const uint64_t size = (uint64_t)1 << derived->log_domain;
    traffic->scalars += size;
    traffic->zero_scalars += size - derived->rows;
    for (size_t row = 0; row < derived->rows; row++)
        traffic->zero_scalars += cuzk_fr_is_zero(scalars[row]);
}

static cuzk_status add_quotient_chunk(void *context, cuzk_bases chunk, size_t first) {
    quotient_pass *pass = context;
    cuzk_jacobian sum;
    CUZK_TRY(cuzk_sum_multiples(pass->operation, &sum, chunk, pass->coefficients + first));
    cuzk_jacobian_add(CUZK_G1, &pass->total, &sum);
    return CUZK_OK;
}

cuzk_status cuzk_cpu_quotient_sum(const cuzk_operation *operation, cuzk_device_key *key, blst_p1 *sum,
                                  const cuzk_witness *witness) {
    const size_t bytes = sizeof(cuzk_signed_scalar) << key->circuit->log_domain;
    cuzk_signed_scalar *coefficients = cuzk_pages_alloc(bytes);
    if (!coefficients) return CUZK_OUT_OF_MEMORY();
    quotient_pass pass = {.operation = operation, .coefficients = coefficients};
    const bool derived = key->circuit->offsets != NULL;
    cuzk_status status = (derived ? cuzk_row_scalars : cuzk_quotient)(operation, coefficients, key->circuit, witness);
    cuzk_traffic *traffic = operation->run->traffic;

    if (status == CUZK_OK && traffic && derived) count_zeros(traffic, key->circuit, coefficients);
    if (status == CUZK_OK) status = cuzk_cpu_visit_list(operation, key, CUZK_LIST_H, add_quotient_chunk, &pass);
    if (status == CUZK_OK) *sum = pass.total.g1;
    cuzk_pages_free(coefficients, bytes);
    return status;
}

/* One pass over a list, for all the witnesses of a batch. */
typedef struct {
    const cuzk_operation *operation;
    const cuzk_device_key *key;
    cuzk_list list;
    const cuzk_witness *witnesses;
    size_t count;
    cuzk_jacobian *totals;
} witness_pass;

typedef struct {
    const witness_pass *pass;
    size_t first; /* the chunk's first point */
    const cuzk_fr *wides;
    cuzk_signed_scalar *scalars;
} chunk_reader;

static cuzk_slot_walk walk_from(const chunk_reader *reader, size_t point) {
    return cuzk_slot_walk_from(reader->pass->key, reader->pass->list, reader->first + point);
}

/* A point's multiplier has a bit from each witness, so one addition serves a whole window of witnesses. */
static void read_patterns(const void *context, int32_t *digits, cuzk_window window, size_t first, size_t count) {
    const chunk_reader *reader = context;
    const cuzk_witness *witnesses = reader->pass->witnesses + window.first;
    cuzk_slot_walk walk = walk_from(reader, first);
    for (size_t i = 0; i < count; i++) {
        const size_t slot = cuzk_next_slot(&walk);
        int32_t pattern = 0;
        for (unsigned bit = 0; bit < window.width; bit++)
            pattern |= cuzk_bitmap_get(witnesses[bit].bits, slot) << bit;
        digits[i] = pattern;
    }
}

static cuzk_status add_bit_chunk(void *context, cuzk_bases chunk, size_t first) {
    const witness_pass *pass = context;
    const chunk_reader reader = {.pass = pass, .first = first};
    const cuzk_multipliers patterns = {(unsigned)pass->count, false, read_patterns, &reader};
    cuzk_jacobian sums[CUZK_MAX_BATCH];
    CUZK_TRY(cuzk_sum_by_bit(pass->operation, sums, chunk, patterns));
    for (size_t i = 0; i < pass->count; i++)
        cuzk_jacobian_add(chunk.group, &pass->totals[i], &sums[i]);
    return CUZK_OK;
}

static void gather_scalars(void *context, size_t first, size_t end, void *scratch) {
    (void)scratch;
    const chunk_reader *reader = context;
    cuzk_slot_walk walk = walk_from(reader, first);
    for (size_t i = first; i < end; i++)
        reader->scalars[i] = cuzk_signed_from_fr(&reader->wides[cuzk_next_slot(&walk)]);
}

static cuzk_status add_wide_chunk(void *context, cuzk_bases chunk, size_t first) {
    const witness_pass *pass = context;
    const size_t bytes = chunk.count * sizeof(cuzk_signed_scalar);
    chunk_reader reader = {.pass = pass, .first = first, .scalars = cuzk_pages_alloc(bytes)};
    cuzk_status status = reader.scalars ? CUZK_OK : CUZK_OUT_OF_MEMORY();
    for (size_t i = 0; i < pass->count && status == CUZK_OK; i++) {
        cuzk_jacobian sum;
        reader.wides = pass->witnesses[i].wides;
        status = cuzk_run_loop(pass->operation, (cuzk_loop){chunk.count, UNIT_SCALARS, 0, gather_scalars, &reader});
        if (status == CUZK_OK) status = cuzk_sum_multiples(pass->operation, &sum, chunk, reader.scalars);
        if (status == CUZK_OK) cuzk_jacobian_add(chunk.group, &pass->totals[i], &sum);
    }
    cuzk_pages_free(reader.scalars, bytes);
    return status;
}

/* The longer list comes first, since its pass over the file then leaves the shorter in memory. */
static cuzk_status sum_query(witness_pass *pass, cuzk_device_key *key, cuzk_query query) {
    const cuzk_density *density = key->circuit->density[query];
    const bool bits_first = density[CUZK_SLOTS_BIT].count > density[CUZK_SLOTS_WIDE].count;
    for (unsigned turn = 0; turn < CUZK_SLOT_KINDS; turn++) {
        const bool bits = bits_first == (turn == 0);
        pass->list = cuzk_list_of(query, bits ? CUZK_SLOTS_BIT : CUZK_SLOTS_WIDE);
        CUZK_TRY(cuzk_cpu_visit_list(pass->operation, key, pass->list, bits ? add_bit_chunk : add_wide_chunk, pass));
    }
    return CUZK_OK;
}

cuzk_status cuzk_cpu_witness_sums(const cuzk_operation *operation, cuzk_device_key *key, cuzk_witness_sums *sums,
                                  const cuzk_witness *witnesses, size_t count) {
    CUZK_TRY(cuzk_check_batch(count));
    for (cuzk_query query = 0; query < CUZK_QUERIES; query++) {
        cuzk_jacobian totals[CUZK_MAX_BATCH];
        memset(totals, 0, sizeof totals);
        witness_pass pass = {
            .operation = operation, .key = key, .witnesses = witnesses, .count = count, .totals = totals};
        CUZK_TRY(sum_query(&pass, key, query));
        for (size_t i = 0; i < count; i++) {
            if (query == CUZK_QUERY_B)
                sums[i].b = totals[i].g2;
            else
                *(query == CUZK_QUERY_L ? &sums[i].l : &sums[i].a) = totals[i].g1;
        }
    }
    return CUZK_OK;
}
