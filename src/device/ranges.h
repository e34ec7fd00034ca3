/* Ranges of numbers, and small sets of them. */
#ifndef CUZK_DEVICE_RANGES_H
#define CUZK_DEVICE_RANGES_H

#include "base/numbers.h"

/* From `first` up to `end`, which is never lower. */
typedef struct {
    size_t first, end;
} cuzk_range;

static inline size_t cuzk_range_length(cuzk_range range) {
    return range.end - range.first;
}

static inline cuzk_range cuzk_range_common(cuzk_range a, cuzk_range b) {
    const size_t first = cuzk_max(a.first, b.first);
    return (cuzk_range){first, cuzk_max(first, cuzk_min(a.end, b.end))};
}

enum { CUZK_MAX_RANGES = 8 };

/* In rising order. None is empty or touches the next. */
typedef struct {
    unsigned count;
    cuzk_range at[CUZK_MAX_RANGES];
} cuzk_ranges;

/* A full set takes only a range that touches one of its own. */
void cuzk_ranges_add(cuzk_ranges *set, cuzk_range range);

/* Forgets what lies outside `bounds`, and any ranges that would leave the set more than half full. */
void cuzk_ranges_clip(cuzk_ranges *set, cuzk_range bounds);

/* The first stretch of `within` that the set lacks; if there is none, the empty range at its end. */
cuzk_range cuzk_ranges_first_gap(const cuzk_ranges *set, cuzk_range within);

static inline bool cuzk_ranges_cover(const cuzk_ranges *set, cuzk_range range) {
    return cuzk_ranges_first_gap(set, range).first == range.end;
}

size_t cuzk_ranges_length(const cuzk_ranges *set);

#endif
