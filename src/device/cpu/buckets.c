#include "device/cpu/buckets.h"

#include "base/numbers.h"

#include <stdlib.h>

enum { LOOK_AHEAD = 16 };

/* Points live in slots. Slot 0 is not used: it stands for none. */
struct cuzk_buckets {
    _Alignas(64) uint8_t scratch[CUZK_PAIR_SCRATCH_BYTES];
    cuzk_pair pairs[CUZK_MAX_PAIRS]; /* tagged with their bucket */
    size_t pair_count;
    const cuzk_kernels *kernels;
    cuzk_group group;
    size_t point_bytes;
    uint8_t *slots;
    uint32_t *held; /* each bucket's slot */
    uint32_t *free_slots, free_count, last_slot_used;
};

/* One for each bucket and two for each pair, one for a copy on its way, and slot 0. */
static size_t slot_count(size_t capacity) {
    return capacity + 2 * CUZK_MAX_PAIRS + 2;
}

size_t cuzk_buckets_bytes(cuzk_group group, size_t capacity) {
    const size_t slot_bytes = cuzk_point_bytes(group) + sizeof(uint32_t);
    return cuzk_round_up(sizeof(cuzk_buckets) + slot_count(capacity) * slot_bytes + capacity * sizeof(uint32_t), 64);
}

cuzk_buckets *cuzk_buckets_at(void *memory, const cuzk_kernels *kernels, cuzk_group group, size_t capacity) {
    cuzk_buckets *buckets = memory;
    buckets->kernels = kernels;
    buckets->group = group;
    buckets->point_bytes = cuzk_point_bytes(group);
    buckets->slots = (uint8_t *)(buckets + 1);
    buckets->free_slots = (uint32_t *)(buckets->slots + slot_count(capacity) * buckets->point_bytes);
    buckets->held = buckets->free_slots + slot_count(capacity);
    return buckets;
}

static inline void *point_in(const cuzk_buckets *buckets, uint32_t slot) {
    return buckets->slots + slot * buckets->point_bytes;
}

/* 0 for a point of the caller's. */
static inline uint32_t slot_of(const cuzk_buckets *buckets, const void *point) {
    const uintptr_t offset = (uintptr_t)point - (uintptr_t)buckets->slots;
    if (offset > buckets->last_slot_used * buckets->point_bytes) return 0;
    return (uint32_t)(buckets->group == CUZK_G1 ? offset / sizeof(blst_p1_affine) : offset / sizeof(blst_p2_affine));
}

static uint32_t copy_to_slot(cuzk_buckets *buckets, const void *point, bool negate) {
    const uint32_t slot = buckets->free_count ? buckets->free_slots[--buckets->free_count] : ++buckets->last_slot_used;
    cuzk_affine_copy(buckets->group, point_in(buckets, slot), point, negate);
    return slot;
}

/* The bucket holds a point, and the batch has room. */
static inline void queue_addition(cuzk_buckets *buckets, uint32_t bucket, const void *point, bool negate) {
    void *held = point_in(buckets, buckets->held[bucket]);
    cuzk_affine_prefetch(held, buckets->point_bytes);
    buckets->held[bucket] = 0;
    buckets->pairs[buckets->pair_count++] = (cuzk_pair){held, point, negate, bucket};
}

static inline void place(cuzk_buckets *buckets, uint32_t bucket, uint32_t slot) {
    if (buckets->held[bucket])
        queue_addition(buckets, bucket, point_in(buckets, slot), false);
    else
        buckets->held[bucket] = slot;
}

/* Each sum makes at most one new pair, which takes the place of one that is done. */
static void run_batch(cuzk_buckets *buckets) {
    const size_t count = buckets->pair_count;
    cuzk_add_pairs(buckets->kernels, buckets->group, buckets->pairs, count, buckets->scratch);
    buckets->pair_count = 0;
    for (size_t i = 0; i < count; i++) {
        const cuzk_pair done = buckets->pairs[i];
        const uint32_t spent = slot_of(buckets, done.addend);
        if (spent) buckets->free_slots[buckets->free_count++] = spent;
        place(buckets, done.tag, slot_of(buckets, done.sum));
    }
}

static inline void leave_room(cuzk_buckets *buckets, size_t pairs) {
    while (buckets->pair_count + pairs > CUZK_MAX_PAIRS)
        run_batch(buckets);
}

void cuzk_buckets_add(cuzk_buckets *buckets, const void *points, const int32_t *digits, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (i + LOOK_AHEAD < count) __builtin_prefetch(&buckets->held[abs(digits[i + LOOK_AHEAD])]);
        if (digits[i] == 0) continue;
        leave_room(buckets, 1);
        const uint32_t bucket = (uint32_t)abs(digits[i]);
        const void *point = (const uint8_t *)points + i * buckets->point_bytes;
        cuzk_affine_prefetch(point, buckets->point_bytes);
        if (buckets->held[bucket])
            queue_addition(buckets, bucket, point, digits[i] < 0);
        else
            buckets->held[bucket] = copy_to_slot(buckets, point, digits[i] < 0);
    }
}

static bool is_power_of_two(size_t number) {
    return (number & (number - 1)) == 0;
}

/* Finishes all additions but those to the sums for bits, which nothing reads until the end. */
static void settle_buckets(cuzk_buckets *buckets) {
    for (size_t i = 0; i < buckets->pair_count;) {
        if (is_power_of_two(buckets->pairs[i++].tag)) continue;
        run_batch(buckets);
        i = 0;
    }
}

void cuzk_buckets_fold(cuzk_buckets *buckets, size_t first, size_t end) {
    settle_buckets(buckets);
    for (uint32_t bucket = (uint32_t)end; bucket-- > first;) {
        if (bucket > LOOK_AHEAD)
            cuzk_affine_prefetch(point_in(buckets, buckets->held[bucket - LOOK_AHEAD]), buckets->point_bytes);
        if (is_power_of_two(bucket)) {
            settle_buckets(buckets);
            continue;
        }
        const uint32_t slot = buckets->held[bucket], top_bit = (uint32_t)1 << (31 - __builtin_clz(bucket));
        if (!slot) continue;
        leave_room(buckets, 2);
        buckets->held[bucket] = 0;
        place(buckets, bucket - top_bit, copy_to_slot(buckets, point_in(buckets, slot), false));
        place(buckets, top_bit, slot);
    }
    if (first <= 1) leave_room(buckets, CUZK_MAX_PAIRS);
}

void cuzk_buckets_collect(cuzk_buckets *buckets, cuzk_jacobian *sums, unsigned bits) {
    for (unsigned bit = 0; bit < bits; bit++) {
        uint32_t *held = &buckets->held[(size_t)1 << bit];
        if (*held) cuzk_jacobian_add_affine(buckets->group, &sums[bit], point_in(buckets, *held));
        *held = 0;
    }
    buckets->free_count = buckets->last_slot_used = 0;
}
