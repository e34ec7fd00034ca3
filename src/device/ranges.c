#include "device/ranges.h"

#include <string.h>

void cuzk_ranges_add(cuzk_ranges *set, cuzk_range range) {
    if (range.first == range.end) return;
    unsigned before = 0;
    while (before < set->count && set->at[before].end < range.first)
        before++;
    unsigned after = before;
    for (; after < set->count && set->at[after].first <= range.end; after++)
        range = (cuzk_range){cuzk_min(range.first, set->at[after].first), cuzk_max(range.end, set->at[after].end)};
    const unsigned later = set->count - after;
    if (before + 1 + later > CUZK_MAX_RANGES) return;
    memmove(set->at + before + 1, set->at + after, later * sizeof range);
    set->at[before] = range;
    set->count = before + 1 + later;
}

void cuzk_ranges_clip(cuzk_ranges *set, cuzk_range bounds) {
    unsigned kept = 0;
    for (unsigned i = 0; i < set->count && kept < CUZK_MAX_RANGES / 2; i++) {
        const cuzk_range inside = cuzk_range_common(set->at[i], bounds);
        if (cuzk_range_length(inside)) set->at[kept++] = inside;
    }
    set->count = kept;
}

cuzk_range cuzk_ranges_first_gap(const cuzk_ranges *set, cuzk_range within) {
    for (unsigned i = 0; i < set->count; i++) {
        const cuzk_range held = set->at[i];
        if (held.first > within.first) return (cuzk_range){within.first, cuzk_min(held.first, within.end)};
        within.first = cuzk_min(cuzk_max(within.first, held.end), within.end);
    }
    return within;
}

size_t cuzk_ranges_length(const cuzk_ranges *set) {
    size_t length = 0;
    for (unsigned i = 0; i < set->count; i++)
        length += cuzk_range_length(set->at[i]);
    return length;
}
