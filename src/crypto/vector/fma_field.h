/* Fp and Fr on AVX2, with signed limbs that are whole numbers in doubles: 8 of 48 bits, and 6 of 44.
 *
 * Let B be 2 to the limb's width. Doubles from 2^52 B to 2^53 B are the multiples of B. So a sum that starts at the
 * pivot 1.5 * 2^52 B, and takes products by fused multiply-add, rounds each to a multiple of B while it stays within
 * 2^51 B of the pivot. The step that it took is exact, and a second multiply-add gives the rest of the product, at
 * most B / 2, exactly. This needs the default rounding, to nearest.
 *
 * The bound for Fp: 2^51 B = 2^99. A carried limb is at most 2^47 + 8, and a column's sum takes at most 16 products of
 * such limbs, about 2^98; a square's doubled limbs make half as many products. The multiples of p have a sum of their
 * own, of 8. The rests, 24 of at most 2^47, and the carry, at most 24 * 2^46 + 2^48, stay below 2^53, so are exact.
 * For Fr: 2^51 B = 2^95, and 6 products of a twiddle's limb, 2^43, with one below 2^47 are below 2^93. */
#ifndef CUZK_CRYPTO_VECTOR_FMA_FIELD_H
#define CUZK_CRYPTO_VECTOR_FMA_FIELD_H

#include "crypto/vector/instructions.h"

#include <immintrin.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define VECTOR CUZK_VECTOR_CODE("avx2,fma")

typedef uint64_t words __attribute__((vector_size(32)));

#include "crypto/vector/limbs.h"

/* Two registers of four lanes work side by side, to fill the latency of each other's sums. */
enum { HALVES = 2, FP_LIMBS = 8, FR_LIMBS = 6, FR_SPARE_BITS = 8 };

typedef struct {
    __m256d half[HALVES];
} limb;
typedef limb fp[FP_LIMBS], fr[FR_LIMBS];

typedef struct {
    number_format format;
    double base;
    double modulus[MAX_LIMBS];
    double minus_inverse; /* -1 / modulus, modulo B; below 2^34, so its product with a column is in range */
} prime_field;

static const prime_field base_field = {
    {6, FP_LIMBS, 48},
    0x1p48,
    {-0x5555, -0x4eac00004601, -0x9dbe1540001, 0x6730d2a0f6b1, 0x4b84f38512bf, 0x434bacd76477, -0x1965b4e4584a,
     0x1a0111ea3980},
    -0x300030003,
};

static const prime_field scalar_field = {
    {4, FR_LIMBS, 44},
    0x1p44,
    {-0xffffffffL, -0x1a40100000, 0x553bda40300, -0x27f7f65e280, -0x66282b7ccc6, 0x73eda7533},
    -0x100000001,
};

#define EACH_HALF(h)                                                                                                   \
    UNROLL                                                                                                             \
    for (int(h) = 0; (h) < HALVES; (h)++)

VECTOR_INLINE __m256d pivot_of(const prime_field *field) {
    return _mm256_set1_pd(0x1.8p52 * field->base);
}

/* Each limb but the top one, below 2^53, gives its nearest multiple of B to the next. */
VECTOR_INLINE void carry(const prime_field *field, limb *value) {
    const __m256d pivot = pivot_of(field), over_base = _mm256_set1_pd(1 / field->base);
    UNROLL
    for (int i = field->format.limbs - 2; i >= 0; i--) {
        EACH_HALF(h) {
            const __m256d excess = (value[i].half[h] + pivot) - pivot;
            value[i].half[h] -= excess;
            value[i + 1].half[h] = _mm256_fmadd_pd(excess, over_base, value[i + 1].half[h]);
        }
    }
}

/* The sum is high + low, less the pivot that high started at. */
typedef struct {
    __m256d high, low;
} column_sum;

VECTOR_INLINE void add_product(column_sum *sum, __m256d a, __m256d b) {
    const __m256d before = sum->high;
    sum->high = _mm256_fmadd_pd(a, b, before);
    sum->low += _mm256_fmadd_pd(a, b, before - sum->high);
    __asm__ volatile("" : "+x"(sum->low)); /* or GCC puts off the additions, and spills their terms */
}

typedef enum { PRODUCT, SQUARE, TWO_PRODUCTS, MANY_PRODUCTS } product_kind;

/* For a square, b is 2a. For many products, a and b are arrays of `count` elements. */
typedef struct {
    product_kind kind;
    const limb *a, *b, *c, *d;
    int count;
} operands;

VECTOR_INLINE void add_operands(column_sum *sums, const operands *in, int i, int j) {
    EACH_HALF(h) {
        if (in->kind != SQUARE || i < j) add_product(&sums[h], in->a[i].half[h], in->b[j].half[h]);
        if (in->kind == SQUARE && i == j) add_product(&sums[h], in->a[i].half[h], in->a[i].half[h]);
        if (in->kind == TWO_PRODUCTS) add_product(&sums[h], in->c[i].half[h], in->d[j].half[h]);
    }
}

/* The terms take turns between a column's two sums, so that each waits less for the one before. */
VECTOR_INLINE void add_many_operands(const prime_field *field, column_sum *even, column_sum *odd, const operands *in,
                                     int column) {
    const int limbs = field->format.limbs;
    for (const limb *a = in->a, *b = in->b; a < in->a + in->count * limbs; a += limbs, b += limbs) {
        EACH_LIMB(i, field) {
            const int j = column - i;
            if (j >= 0 && j < limbs) EACH_HALF(h) add_product(i % 2 ? &odd[h] : &even[h], a[i].half[h], b[j].half[h]);
        }
    }
}

/* Turns a column's total into its carry. A low column gives the factor of the modulus that clears it, and a high
 * column the limb of the result. */
VECTOR_INLINE __m256d close_column(const prime_field *field, __m256d *total, bool low) {
    const __m256d pivot = pivot_of(field), over_base = _mm256_set1_pd(1 / field->base);
    if (low) {
        const __m256d inverse = _mm256_set1_pd(field->minus_inverse);
        const __m256d factor = _mm256_fmadd_pd(*total, inverse, pivot - _mm256_fmadd_pd(*total, inverse, pivot));
        *total = _mm256_fmadd_pd(factor, _mm256_set1_pd(field->modulus[0] / field->base), *total * over_base);
        return factor;
    }
    const __m256d excess = (*total + pivot) - pivot, rest = *total - excess;
    *total = excess * over_base;
    return rest;
}

/* Montgomery's product, a column at a time. It is carried, and at most |ab| / B^limbs + modulus / 2 in magnitude. A
 * limb of `out` is written only after the operands' limbs at that place are done with. */
VECTOR_INLINE void multiply(const prime_field *field, limb *out, operands in) {
    const int limbs = field->format.limbs;
    const __m256d pivot = pivot_of(field), over_base = _mm256_set1_pd(1 / field->base), nothing = _mm256_set1_pd(-0.0);
    limb factors[MAX_LIMBS], carried = {{nothing, nothing}};
    UNROLL
    for (int column = 0; column < 2 * limbs - 1; column++) {
        column_sum products[HALVES], multiples[HALVES];
        EACH_HALF(h) products[h] = (column_sum){pivot, nothing};
        EACH_HALF(h) multiples[h] = (column_sum){-pivot, nothing}; /* so that the pivots cancel */
        if (in.kind == MANY_PRODUCTS) add_many_operands(field, products, multiples, &in, column);
        EACH_LIMB(i, field) {
            const int j = column - i;
            if (j >= 0 && j < limbs && in.kind != MANY_PRODUCTS) add_operands(products, &in, i, j);
            if (j >= 1 && j < limbs)
                EACH_HALF(h) add_product(&multiples[h], factors[i].half[h], _mm256_set1_pd(field->modulus[j]));
        }
        EACH_HALF(h) {
            __m256d total = (products[h].low + carried.half[h]) + multiples[h].low;
            const __m256d high = products[h].high + multiples[h].high;
            *(column < limbs ? &factors[column].half[h] : &out[column - limbs].half[h]) =
                close_column(field, &total, column < limbs);
            carried.half[h] = _mm256_fmadd_pd(high, over_base, total);
        }
    }
    out[limbs - 1] = carried;
}

VECTOR_INLINE __m128i *word_pair(void *place, size_t offset) {
    return (__m128i *)((uint64_t *)place + offset);
}

/* The bits of 2^52, whose mantissa then holds any smaller whole number as it is. */
static const uint64_t mantissa_frame = 0x4330000000000000;

/* Limbs come out from 0 to B. */
VECTOR_INLINE void load(const prime_field *field, limb *out, void *const *places, size_t offset) {
    EACH_HALF(h) {
        void *const *own = places + 4 * h;
        words number[MAX_WORDS], limbs[MAX_LIMBS];
        UNROLL
        for (int word = 0; word < field->format.words; word += 2) {
            const size_t at = offset + (size_t)word;
            const __m256i even = _mm256_loadu2_m128i(word_pair(own[2], at), word_pair(own[0], at));
            const __m256i odd = _mm256_loadu2_m128i(word_pair(own[3], at), word_pair(own[1], at));
            number[word] = (words)_mm256_unpacklo_epi64(even, odd);
            number[word + 1] = (words)_mm256_unpackhi_epi64(even, odd);
        }
        cut_into_limbs(field->format, limbs, number);
        EACH_LIMB(i, field) out[i].half[h] = (__m256d)(limbs[i] | mantissa_frame) - 0x1p52;
    }
}

/* Carries in integers, after adding B^limbs so that no limb is negative. The carry out, which it returns, is 1 in the
 * lanes whose value is not negative. */
VECTOR_INLINE words carry_fully(const prime_field *field, words *limbs, const limb *value, int h) {
    words passed = {1, 1, 1, 1};
    EACH_LIMB(i, field) {
        passed += (words)(value[i].half[h] + (0x1p52 + field->base - 1)) - mantissa_frame;
        limbs[i] = passed & (((uint64_t)1 << field->format.limb_bits) - 1);
        passed >>= field->format.limb_bits;
    }
    return passed;
}

/* Takes limbs below 8B, and a value whose quotient by the modulus m, times a limb of m, is below 2^52. The lower limbs
 * are worth less than 9 units of the top one, so with 16 added the estimated quotient is never too small. It is one
 * too large only just under a multiple of m, so the result, which is carried, lies from just under 0 up to m. */
VECTOR_INLINE void reduce_nearly(const prime_field *field, limb *value, const limb *loose) {
    const int top = field->format.limbs - 1;
    const double over_modulus = 1 / (field->modulus[top] + field->modulus[top - 1] / field->base);
    EACH_HALF(h) {
        const __m256d quotient = _mm256_floor_pd((loose[top].half[h] + 16) * over_modulus);
        EACH_LIMB(i, field)
        value[i].half[h] = _mm256_fnmadd_pd(quotient, _mm256_set1_pd(field->modulus[i]), loose[i].half[h]);
    }
    carry(field, value);
}

/* The lanes that are negative get m back. */
VECTOR_INLINE void store_reduced(const prime_field *field, void *const *places, size_t offset, const limb *reduced) {
    limb value[MAX_LIMBS];
    EACH_LIMB(i, field) value[i] = reduced[i];
    EACH_HALF(h) {
        words limbs[MAX_LIMBS], number[MAX_WORDS];
        const __m256d negative = (__m256d)(carry_fully(field, limbs, value, h) == 0);
        if (__builtin_expect(_mm256_movemask_pd(negative), 0)) {
            EACH_LIMB(i, field) value[i].half[h] += _mm256_and_pd(negative, _mm256_set1_pd(field->modulus[i]));
            carry_fully(field, limbs, value, h);
        }
        join_limbs(field->format, number, limbs);
        void *const *own = places + 4 * h;
        UNROLL
        for (int word = 0; word < field->format.words; word += 2) {
            const size_t at = offset + (size_t)word;
            const __m256i first = (__m256i)number[word], second = (__m256i)number[word + 1];
            _mm256_storeu2_m128i(word_pair(own[2], at), word_pair(own[0], at), _mm256_unpacklo_epi64(first, second));
            _mm256_storeu2_m128i(word_pair(own[3], at), word_pair(own[1], at), _mm256_unpackhi_epi64(first, second));
        }
    }
}

VECTOR_INLINE void store(const prime_field *field, void *const *places, size_t offset, const limb *loose) {
    limb value[MAX_LIMBS];
    reduce_nearly(field, value, loose);
    store_reduced(field, places, offset, value);
}

/* Element `index` of the array at each place. */
VECTOR_CALLED void fp_load(fp out, void *const *places, size_t index) {
    load(&base_field, out, places, index * (size_t)base_field.format.words);
}

VECTOR_CALLED void fp_store(void *const *places, size_t index, const fp value) {
    store(&base_field, places, index * (size_t)base_field.format.words, value);
}

VECTOR_INLINE void fp_add_loosely(fp out, const fp a, const fp b) {
    EACH_LIMB(i, &base_field) EACH_HALF(h) out[i].half[h] = a[i].half[h] + b[i].half[h];
}

VECTOR_INLINE void fp_subtract_loosely(fp out, const fp a, const fp b) {
    EACH_LIMB(i, &base_field) EACH_HALF(h) out[i].half[h] = a[i].half[h] - b[i].half[h];
}

VECTOR_CALLED void fp_add(fp out, const fp a, const fp b) {
    fp sum;
    fp_add_loosely(sum, a, b);
    carry(&base_field, sum);
    EACH_LIMB(i, &base_field) out[i] = sum[i];
}

VECTOR_CALLED void fp_subtract(fp out, const fp a, const fp b) {
    fp difference;
    fp_subtract_loosely(difference, a, b);
    carry(&base_field, difference);
    EACH_LIMB(i, &base_field) out[i] = difference[i];
}

/* Adds in the lanes where `add` is all ones. */
VECTOR_INLINE void fp_subtract_or_add(fp out, const fp a, const fp b, const uint64_t *add) {
    EACH_HALF(h) {
        const __m256d sign = (__m256d)_mm256_slli_epi64(_mm256_loadu_si256((const __m256i *)add + h), 63);
        EACH_LIMB(i, &base_field) out[i].half[h] = a[i].half[h] - _mm256_xor_pd(b[i].half[h], sign);
    }
    carry(&base_field, out);
}

VECTOR_CALLED void fp_multiply(fp out, const fp a, const fp b) {
    multiply(&base_field, out, (operands){.kind = PRODUCT, .a = a, .b = b});
}

VECTOR_CALLED void fp_sum_of_products(fp out, const fp a, const fp b, const fp c, const fp d) {
    multiply(&base_field, out, (operands){.kind = TWO_PRODUCTS, .a = a, .b = b, .c = c, .d = d});
}

VECTOR_CALLED void fp_square(fp out, const fp a) {
    fp twice;
    fp_add_loosely(twice, a, a);
    multiply(&base_field, out, (operands){.kind = SQUARE, .a = a, .b = twice});
}

VECTOR_INLINE void fr_load(fr out, void *const *places) {
    load(&scalar_field, out, places, 0);
}

VECTOR_INLINE void fr_store(void *const *places, const fr value) {
    store(&scalar_field, places, 0, value);
}

VECTOR_CALLED void fr_multiply(fr out, const fr a, const fr b) {
    multiply(&scalar_field, out, (operands){.kind = PRODUCT, .a = a, .b = b});
}

/* Limbs start below B and grow by B / 2 a level, to 5.5B. */
VECTOR_INLINE void fr_split(fr a, fr b, const fr twiddle) {
    fr product;
    fr_multiply(product, b, twiddle);
    EACH_LIMB(i, &scalar_field) EACH_HALF(h) {
        b[i].half[h] = a[i].half[h] - product[i].half[h];
        a[i].half[h] += product[i].half[h];
    }
}

/* Sums double at each level, to 512r < 2^264, so they are carried. */
VECTOR_INLINE void fr_join(fr a, fr b, const fr twiddle) {
    fr difference;
    EACH_LIMB(i, &scalar_field) EACH_HALF(h) {
        difference[i].half[h] = a[i].half[h] - b[i].half[h];
        a[i].half[h] += b[i].half[h];
    }
    carry(&scalar_field, a);
    fr_multiply(b, difference, twiddle);
}

/* One value for all lanes. */
typedef double fr_constant[FR_LIMBS];

VECTOR_INLINE void fr_to_constant(fr_constant out, const fr value) {
    fr carried;
    EACH_LIMB(i, &scalar_field) carried[i] = value[i];
    carry(&scalar_field, carried);
    EACH_LIMB(i, &scalar_field) out[i] = carried[i].half[0][0];
}

VECTOR_INLINE void fr_add_constant_loosely(fr out, const fr a, const fr_constant b) {
    EACH_LIMB(i, &scalar_field) EACH_HALF(h) out[i].half[h] = a[i].half[h] + b[i];
}

VECTOR_INLINE void fr_subtract_loosely(fr out, const fr a, const fr b) {
    EACH_LIMB(i, &scalar_field) EACH_HALF(h) out[i].half[h] = a[i].half[h] - b[i].half[h];
}

VECTOR_INLINE void fr_reduce(fr out, const fr loose) {
    reduce_nearly(&scalar_field, out, loose);
}

VECTOR_INLINE void fr_store_reduced(void *const *places, size_t index, const fr value) {
    store_reduced(&scalar_field, places, index * (size_t)scalar_field.format.words, value);
}

/* Multiplies by 2^(FR_SPARE_BITS / 2), and carries. */
VECTOR_INLINE void fr_lift(fr out, const fr loose) {
    EACH_LIMB(i, &scalar_field) EACH_HALF(h) out[i].half[h] = loose[i].half[h] * (1 << FR_SPARE_BITS / 2);
    carry(&scalar_field, out);
}

VECTOR_INLINE void fr_multiply_loosely(fr out, const fr a, const fr b) {
    fr_multiply(out, a, b);
}

VECTOR_CALLED void fr_square_loosely(fr out, const fr a) {
    fr twice;
    EACH_LIMB(i, &scalar_field) EACH_HALF(h) twice[i].half[h] = a[i].half[h] + a[i].half[h];
    multiply(&scalar_field, out, (operands){.kind = SQUARE, .a = a, .b = twice});
}

/* The sum of (a + c)(b + d), over `count` pairs (a, b) of carried values and (c, d) of constants. Each of
 * a column's sums takes up to 36 products of about 2^88, and the multiples of r, which is below 2^94. */
VECTOR_INLINE void fr_sum_of_shifted_products(fr out, const fr *const *pairs, const fr_constant *shifts, int count) {
    fr a[MAX_SUMMED_PAIRS], b[MAX_SUMMED_PAIRS];
    for (int k = 0; k < count; k++) {
        fr_add_constant_loosely(a[k], pairs[k][0], shifts[2 * k]);
        fr_add_constant_loosely(b[k], pairs[k][1], shifts[2 * k + 1]);
    }
    multiply(&scalar_field, out, (operands){.kind = MANY_PRODUCTS, .a = (limb *)a, .b = (limb *)b, .count = count});
}

#endif
