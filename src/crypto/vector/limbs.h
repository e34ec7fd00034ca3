/* Cuts numbers of 64-bit words into narrower limbs and back, in every lane of a vector. The including file defines
 * VECTOR, the attributes of its functions, and `words`, a vector of uint64_t. */
#ifndef CUZK_CRYPTO_VECTOR_LIMBS_H
#define CUZK_CRYPTO_VECTOR_LIMBS_H

#include <stdint.h>

/* Inlining and unrolling turn a field's description into constants. */
#define VECTOR_INLINE VECTOR static inline __attribute__((always_inline))
#define VECTOR_CALLED VECTOR static __attribute__((unused))
#ifndef UNROLL
#define UNROLL _Pragma("GCC unroll 16")
#endif

enum { LANES = 8, MAX_WORDS = 6, MAX_LIMBS = 8, MAX_SUMMED_PAIRS = 12 };

typedef struct {
    int words, limbs, limb_bits;
} number_format;

#define EACH_LIMB(i, field)                                                                                            \
    UNROLL                                                                                                             \
    for (int(i) = 0; (i) < (field)->format.limbs; (i)++)

VECTOR_INLINE void cut_into_limbs(number_format format, words *limbs, const words *number) {
    UNROLL
    for (int i = 0; i < format.limbs; i++) {
        const int word = i * format.limb_bits / 64, shift = i * format.limb_bits % 64;
        limbs[i] = number[word] >> shift;
        if (shift + format.limb_bits > 64 && word + 1 < format.words) limbs[i] |= number[word + 1] << (64 - shift);
        limbs[i] &= ((uint64_t)1 << format.limb_bits) - 1;
    }
}

/* No limb may exceed its width. */
VECTOR_INLINE void join_limbs(number_format format, words *number, const words *limbs) {
    UNROLL
    for (int word = 0; word < format.words; word++) {
        const int first = word * 64 / format.limb_bits, shift = word * 64 % format.limb_bits;
        number[word] = limbs[first] >> shift;
        UNROLL
        for (int next = 1; next <= 2; next++) {
            const int place = next * format.limb_bits - shift;
            if (place < 64 && first + next < format.limbs) number[word] |= limbs[first + next] << place;
        }
    }
}

#endif
