/* Small integer and bitmap helpers. */
#ifndef CUZK_BASE_NUMBERS_H
#define CUZK_BASE_NUMBERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CUZK_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CUZK_MIB ((uint64_t)1 << 20)
#define CUZK_GIB ((uint64_t)1 << 30)

static inline uint64_t cuzk_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t cuzk_max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static inline uint64_t cuzk_div_up(uint64_t a, uint64_t b) {
    return (a + b - 1) / b;
}

static inline uint64_t cuzk_round_up(uint64_t a, uint64_t multiple) {
    return cuzk_div_up(a, multiple) * multiple;
}

/* The least k with 2^k >= n. */
static inline unsigned cuzk_log2_up(uint64_t n) {
    return n <= 1 ? 0 : 64 - (unsigned)__builtin_clzll(n - 1);
}

/* Bit i of a bitmap is bit i % 64 of word i / 64. */
static inline size_t cuzk_bitmap_words(uint64_t bits) {
    return cuzk_div_up(bits, 64);
}

static inline bool cuzk_bitmap_get(const uint64_t *bitmap, uint64_t i) {
    return bitmap[i / 64] >> (i % 64) & 1;
}

static inline void cuzk_bitmap_set(uint64_t *bitmap, uint64_t i) {
    bitmap[i / 64] |= (uint64_t)1 << (i % 64);
}

#endif
