/* crypto/vector/ifma.h with its four primitives in plain C, so that any processor can test the arithmetic on them. */
#ifndef CUZK_TESTS_SUPPORT_PLAIN_IFMA_H
#define CUZK_TESTS_SUPPORT_PLAIN_IFMA_H

#include <stddef.h>
#include <stdint.h>

#define VECTOR
#define UNROLL /* it would only slow the build */

typedef uint64_t words __attribute__((vector_size(64)));

#include "crypto/vector/limbs.h"

static __attribute__((noinline)) words add_product_bits(words sum, words a, words b, unsigned shift) {
    const uint64_t mask = ((uint64_t)1 << 52) - 1;
    for (size_t lane = 0; lane < LANES; lane++)
        sum[lane] += (uint64_t)((unsigned __int128)(a[lane] & mask) * (b[lane] & mask) >> shift) & mask;
    return sum;
}

#define add_low_product(sum, a, b) add_product_bits(sum, a, b, 0)
#define add_high_product(sum, a, b) add_product_bits(sum, a, b, 52)

static void load_words(words *two, void *const *places, size_t offset) {
    for (size_t lane = 0; lane < LANES; lane++)
        for (size_t i = 0; i < 2; i++)
            two[i][lane] = ((const uint64_t *)places[lane])[offset + i];
}

static void store_words(void *const *places, size_t offset, const words *two) {
    for (size_t lane = 0; lane < LANES; lane++)
        for (size_t i = 0; i < 2; i++)
            ((uint64_t *)places[lane])[offset + i] = two[i][lane];
}

#include "crypto/vector/ifma_field.h"

#endif
