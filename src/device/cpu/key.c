#include "device/cpu/key.h"

#include "base/numbers.h"
#include "base/pages.h"
#include "device/cpu/quotient.h"
#include "device/cpu/sums.h"

#include <string.h>

enum { MARK_SPACING = 256, UNIT_SCALARS = 1 << 14 };

typedef struct {
    uint8_t *points;
    const uint64_t *density;
    uint32_t *marks; /* the slot of every MARK_SPACING-th point */
} key_list;

/* One block of pages: this, then each list's points and marks. */
typedef struct {
    _Alignas(64) cuzk_device_key base;
    key_list lists[CUZK_LISTS];
} cpu_key;

static size_t points_bytes(const cuzk_circuit *circuit, cuzk_list list) {
    return cuzk_list_length(circuit, list) * cuzk_point_bytes(cuzk_list_group(list));
}

static size_t list_bytes(const cuzk_circuit *circuit, cuzk_list list) {
    const size_t marks = list == CUZK_LIST_H ? 0 : cuzk_div_up(cuzk_list_length(circuit, list), MARK_SPACING);
    return cuzk_round_up(points_bytes(circuit, list) + marks * sizeof(uint32_t), 64);
}

cuzk_footprint cuzk_cpu_key_footprint(const cuzk_circuit *circuit) {
    const size_t size = (size_t)1 << circuit->log_domain;
    cuzk_footprint footprint = {
        .key_host_bytes = sizeof(cpu_key),
        .workspace_host_bytes = size * sizeof(cuzk_signed_scalar) + cuzk_quotient_bytes(circuit),
    };
    for (cuzk_list list = 0; list < CUZK_LISTS; list++) {
        const size_t length = cuzk_list_length(circuit, list);
        const size_t summing = (length + 1) * sizeof(cuzk_signed_scalar) + cuzk_sum_bytes(length);
        footprint.key_host_bytes += list_bytes(circuit, list);
        footprint.workspace_host_bytes = cuzk_max(footprint.workspace_host_bytes, summing);
    }
    return footprint;
}

/* Walks over the slots that have a point in a list. */
typedef struct {
    const uint64_t *density;
    size_t word;
    uint64_t unvisited; /* of that word */
} slot_walk;

static inline size_t next_slot(slot_walk *walk) {
    while (!walk->unvisited)
        walk->unvisited = walk->density[++walk->word];
    const size_t slot = walk->word * 64 + (size_t)__builtin_ctzll(walk->unvisited);
    walk->unvisited &= walk->unvisited - 1;
    return slot;
}

static slot_walk walk_from(const key_list *list, size_t point) {
    const uint32_t mark = list->marks[point / MARK_SPACING];
    slot_walk walk = {list->density, mark / 64, list->density[mark / 64] & UINT64_MAX << mark % 64};
    for (size_t skipped = 0; skipped < point % MARK_SPACING; skipped++)
        next_slot(&walk);
    return walk;
}

static void set_marks(key_list *list, const cuzk_density *density) {
    list->density = density->bitmap;
    for (size_t word = 0, seen = 0, mark = 0; mark * MARK_SPACING < density->count; word++) {
        slot_walk walk = {density->bitmap, word, density->bitmap[word]};
        const size_t after = seen + (size_t)__builtin_popcountll(walk.unvisited);
        if (mark * MARK_SPACING < after) {
            for (; seen < mark * MARK_SPACING; seen++)
                next_slot(&walk);
            list->marks[mark++] = (uint32_t)next_slot(&walk);
        }
        seen = after;
    }
}

cuzk_status cuzk_cpu_key_new(cuzk_device *device, cuzk_device_key **out, const cuzk_circuit *circuit) {
    const uint64_t bytes = cuzk_cpu_key_footprint(circuit).key_host_bytes;
    cpu_key *key = cuzk_pages_alloc(bytes);
    if (!key) return CUZK_FAIL(CUZK_ERR_MEMORY, "out of memory for a key of %zu MiB", cuzk_div_up(bytes, CUZK_MIB));
    key->base = (cuzk_device_key){.device = device, .circuit = circuit, .host_bytes = bytes};
    uint8_t *memory = (uint8_t *)(key + 1);
    for (cuzk_list list = 0; list < CUZK_LISTS; memory += list_bytes(circuit, list++)) {
        key->lists[list].points = memory;
        if (list == CUZK_LIST_H) continue;
        key->lists[list].marks = (uint32_t *)(memory + points_bytes(circuit, list));
        set_marks(&key->lists[list], &circuit->density[list / CUZK_SLOT_KINDS][list % CUZK_SLOT_KINDS]);
    }
    *out = &key->base;
    return CUZK_OK;
}

cuzk_status cuzk_cpu_key_write(cuzk_device_key *key, cuzk_list list, size_t first, const void *points, size_t count) {
    const size_t length = cuzk_list_length(key->circuit, list), point_bytes = cuzk_point_bytes(cuzk_list_group(list));
    if (first > length || count > length - first)
        return CUZK_FAIL(CUZK_ERR_INPUT, "%zu points from %zu on overrun a list of %zu", count, first, length);
    if (count) memcpy(((cpu_key *)key)->lists[list].points + first * point_bytes, points, count * point_bytes);
    return CUZK_OK;
}

void cuzk_cpu_key_free(cuzk_device_key *key) {
    if (key) cuzk_pages_free(key, key->host_bytes);
}

static const key_list *list_of(const cuzk_device_key *key, cuzk_list list) {
    return &((const cpu_key *)key)->lists[list];
}

static cuzk_bases bases_of(const cuzk_device_key *key, cuzk_list list) {
    return (cuzk_bases){cuzk_list_group(list), list_of(key, list)->points, cuzk_list_length(key->circuit, list)};
}

cuzk_status cuzk_cpu_quotient_sum(const cuzk_operation *operation, const cuzk_device_key *key, blst_p1 *sum,
                                  const cuzk_witness *witness) {
    const size_t bytes = sizeof(cuzk_signed_scalar) << key->circuit->log_domain;
    cuzk_signed_scalar *coefficients = cuzk_pages_alloc(bytes);
    if (!coefficients) return CUZK_OUT_OF_MEMORY();
    cuzk_jacobian total;
    cuzk_status status = cuzk_quotient(operation, coefficients, key->circuit, witness);
    if (status == CUZK_OK) status = cuzk_sum_multiples(operation, &total, bases_of(key, CUZK_LIST_H), coefficients);
    if (status == CUZK_OK) *sum = total.g1;
    cuzk_pages_free(coefficients, bytes);
    return status;
}

typedef struct {
    const key_list *list;
    const cuzk_witness *witnesses;
    cuzk_signed_scalar *scalars;
} list_reader;

/* A point's multiplier has a bit from each witness, so one addition serves a whole window of witnesses. */
static void read_patterns(const void *context, int32_t *digits, cuzk_window window, size_t first, size_t count) {
    const list_reader *reader = context;
    slot_walk walk = walk_from(reader->list, first);
    for (size_t i = 0; i < count; i++) {
        const size_t slot = next_slot(&walk);
        int32_t pattern = 0;
        for (unsigned bit = 0; bit < window.width; bit++)
            pattern |= cuzk_bitmap_get(reader->witnesses[window.first + bit].bits, slot) << bit;
        digits[i] = pattern;
    }
}

static void gather_scalars(void *context, size_t first, size_t end, void *scratch) {
    (void)scratch;
    const list_reader *reader = context;
    slot_walk walk = walk_from(reader->list, first);
    for (size_t i = first; i < end; i++)
        reader->scalars[i] = cuzk_signed_from_fr(&reader->witnesses->wides[next_slot(&walk)]);
}

static cuzk_status add_wide_sum(const cuzk_operation *operation, const cuzk_device_key *key, cuzk_list list,
                                cuzk_jacobian *sum, const cuzk_witness *witness) {
    const cuzk_bases bases = bases_of(key, list);
    const size_t bytes = bases.count * sizeof(cuzk_signed_scalar);
    list_reader reader = {list_of(key, list), witness, cuzk_pages_alloc(bytes)};
    if (!reader.scalars) return CUZK_OUT_OF_MEMORY();
    cuzk_jacobian wide_sum;
    cuzk_status status = cuzk_run_loop(operation, (cuzk_loop){bases.count, UNIT_SCALARS, 0, gather_scalars, &reader});
    if (status == CUZK_OK) status = cuzk_sum_multiples(operation, &wide_sum, bases, reader.scalars);
    if (status == CUZK_OK) cuzk_jacobian_add(bases.group, sum, &wide_sum);
    cuzk_pages_free(reader.scalars, bytes);
    return status;
}

cuzk_status cuzk_cpu_witness_sums(const cuzk_operation *operation, const cuzk_device_key *key, cuzk_witness_sums *sums,
                                  const cuzk_witness *witnesses, size_t count) {
    if (count < 1 || count > CUZK_MAX_BATCH)
        return CUZK_FAIL(CUZK_ERR_INPUT, "a batch has 1 to %d witnesses, not %zu", CUZK_MAX_BATCH, count);
    for (cuzk_query query = 0; query < CUZK_QUERIES; query++) {
        const cuzk_list bits = cuzk_list_of(query, CUZK_SLOTS_BIT), wides = cuzk_list_of(query, CUZK_SLOTS_WIDE);
        const list_reader reader = {.list = list_of(key, bits), .witnesses = witnesses};
        const cuzk_multipliers patterns = {(unsigned)count, false, read_patterns, &reader};
        cuzk_jacobian totals[CUZK_MAX_BATCH];
        CUZK_TRY(cuzk_sum_by_bit(operation, totals, bases_of(key, bits), patterns));
        for (size_t i = 0; i < count; i++) {
            CUZK_TRY(add_wide_sum(operation, key, wides, &totals[i], &witnesses[i]));
            if (query == CUZK_QUERY_B)
                sums[i].b = totals[i].g2;
            else
                *(query == CUZK_QUERY_L ? &sums[i].l : &sums[i].a) = totals[i].g1;
        }
    }
    return CUZK_OK;
}
