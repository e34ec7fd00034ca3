/* The fields of ifma_field.h, on AVX-512 IFMA. */
#ifndef CUZK_CRYPTO_VECTOR_IFMA_H
#define CUZK_CRYPTO_VECTOR_IFMA_H

#include "crypto/vector/instructions.h"

#include <immintrin.h>
#include <stdint.h>

#define VECTOR CUZK_VECTOR_CODE("avx512f,avx512ifma")

typedef uint64_t words __attribute__((vector_size(64)));

#include "crypto/vector/limbs.h"

VECTOR_INLINE words add_low_product(words sum, words a, words b) {
    return (words)_mm512_madd52lo_epu64((__m512i)sum, (__m512i)a, (__m512i)b);
}

VECTOR_INLINE words add_high_product(words sum, words a, words b) {
    return (words)_mm512_madd52hi_epu64((__m512i)sum, (__m512i)a, (__m512i)b);
}

VECTOR_INLINE __m128i *word_pair(void *place, size_t offset) {
    return (__m128i *)((uint64_t *)place + offset);
}

/* The pairs of every other lane, from the first place on. */
VECTOR_INLINE __m512i load_alternate(void *const *places, size_t offset) {
    __m512i pairs = _mm512_castsi128_si512(_mm_loadu_si128(word_pair(places[0], offset)));
    pairs = _mm512_inserti32x4(pairs, _mm_loadu_si128(word_pair(places[2], offset)), 1);
    pairs = _mm512_inserti32x4(pairs, _mm_loadu_si128(word_pair(places[4], offset)), 2);
    return _mm512_inserti32x4(pairs, _mm_loadu_si128(word_pair(places[6], offset)), 3);
}

VECTOR_INLINE void store_alternate(void *const *places, size_t offset, __m512i pairs) {
    _mm_storeu_si128(word_pair(places[0], offset), _mm512_castsi512_si128(pairs));
    _mm_storeu_si128(word_pair(places[2], offset), _mm512_extracti32x4_epi32(pairs, 1));
    _mm_storeu_si128(word_pair(places[4], offset), _mm512_extracti32x4_epi32(pairs, 2));
    _mm_storeu_si128(word_pair(places[6], offset), _mm512_extracti32x4_epi32(pairs, 3));
}

VECTOR_INLINE void load_words(words *two, void *const *places, size_t offset) {
    const __m512i even = load_alternate(places, offset), odd = load_alternate(places + 1, offset);
    two[0] = (words)_mm512_unpacklo_epi64(even, odd);
    two[1] = (words)_mm512_unpackhi_epi64(even, odd);
}

VECTOR_INLINE void store_words(void *const *places, size_t offset, const words *two) {
    store_alternate(places, offset, _mm512_unpacklo_epi64((__m512i)two[0], (__m512i)two[1]));
    store_alternate(places + 1, offset, _mm512_unpackhi_epi64((__m512i)two[0], (__m512i)two[1]));
}

#include "crypto/vector/ifma_field.h"

#endif
