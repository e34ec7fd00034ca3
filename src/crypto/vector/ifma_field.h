/* Fp and Fr on limbs of 52 bits. Beside what limbs.h needs, the including file defines add_low_product and
 * add_high_product, which add one half of the product of two lanes' low 52 bits, and load_words and store_words, which
 * move two adjacent words for each lane.
 *
 * Values are never negative, but a loose limb may be, or exceed its width. Only carried limbs can be multiplied. */
#ifndef CUZK_CRYPTO_VECTOR_IFMA_FIELD_H
#define CUZK_CRYPTO_VECTOR_IFMA_FIELD_H

#include "crypto/vector/limbs.h"

#include <stdbool.h>
#include <stddef.h>

enum { LIMB_BITS = 52, FP_LIMBS = 8, FR_LIMBS = 5, FR_SPARE_BITS = 4 };
static const uint64_t limb_mask = ((uint64_t)1 << LIMB_BITS) - 1;

typedef words limb;
typedef int64_t signed_limb __attribute__((vector_size(sizeof(limb))));
typedef limb fp[FP_LIMBS], fr[FR_LIMBS];

typedef struct {
    number_format format;
    int last_round_bits; /* a product is divided by 2^52 for each limb but the last, and by 2 to this power */
    uint64_t modulus[MAX_LIMBS];
    uint64_t minus_inverse; /* -1 / modulus, modulo 2^52 */
} prime_field;

static const prime_field base_field = {
    {6, FP_LIMBS, LIMB_BITS},
    20,
    {0xeffffffffaaab, 0xfeb153ffffb9f, 0x6b0f6241eabff, 0x12bf6730d2a0f, 0x764774b84f385, 0x1ba7b6434bacd,
     0x1ea397fe69a4b, 0x1a011},
    0x3fffcfffcfffd,
};

static const prime_field scalar_field = {
    {4, FR_LIMBS, LIMB_BITS},
    LIMB_BITS,
    {0xfffff00000001, 0x2fffe5bfefff, 0x9a1d80553bda4, 0x7d483339d8080, 0x73eda753299d},
    0xffffeffffffff,
};

VECTOR_INLINE limb in_all_lanes(uint64_t word) {
    return (limb){0} + word;
}

/* The top limb keeps its sign and any excess. */
VECTOR_INLINE void carry(const prime_field *field, limb *value) {
    UNROLL
    for (int i = 0; i + 1 < field->format.limbs; i++) {
        value[i + 1] += (limb)((signed_limb)value[i] >> LIMB_BITS);
        value[i] &= limb_mask;
    }
}

VECTOR_INLINE void add_product(limb *columns, limb a, limb b) {
    columns[0] = add_low_product(columns[0], a, b);
    columns[1] = add_high_product(columns[1], a, b);
}

/* Adds the multiple of the modulus that clears column `round`, and passes on its carry. */
VECTOR_INLINE void reduce_column(const prime_field *field, limb *columns, int round) {
    const bool partial = round + 1 == field->format.limbs && field->last_round_bits < LIMB_BITS;
    limb factor = add_low_product((limb){0}, columns[round], in_all_lanes(field->minus_inverse));
    if (partial) factor &= ((uint64_t)1 << field->last_round_bits) - 1;
    EACH_LIMB(i, field) add_product(columns + round + i, factor, in_all_lanes(field->modulus[i]));
    if (!partial) columns[round + 1] += columns[round] >> LIMB_BITS;
}

/* The result of the rounds: loose if the last was whole, and else carried. */
VECTOR_INLINE void take_quotient(const prime_field *field, limb *out, limb *columns) {
    const int limbs = field->format.limbs, bits = field->last_round_bits;
    if (bits == LIMB_BITS) {
        EACH_LIMB(i, field) out[i] = columns[limbs + i];
        return;
    }
    limb *kept = columns + limbs - 1;
    EACH_LIMB(i, field) kept[i + 1] += kept[i] >> LIMB_BITS;
    EACH_LIMB(i, field) out[i] = ((kept[i] & limb_mask) >> bits | kept[i + 1] << (LIMB_BITS - bits)) & limb_mask;
}

/* ab, or ab + cd if c is given. A column gathers at most 48 halves of products and a carry, which is below 2^58. */
VECTOR_INLINE void multiply(const prime_field *field, limb *out, const limb *a, const limb *b, const limb *c,
                            const limb *d, bool two_products) {
    limb columns[2 * MAX_LIMBS] = {0};
    EACH_LIMB(round, field) {
        EACH_LIMB(i, field) add_product(columns + round + i, a[round], b[i]);
        if (two_products) EACH_LIMB(i, field) add_product(columns + round + i, c[round], d[i]);
        reduce_column(field, columns, round);
    }
    take_quotient(field, out, columns);
}

VECTOR_INLINE void take_square(const prime_field *field, limb *out, const limb *a) {
    limb columns[2 * MAX_LIMBS] = {0};
    EACH_LIMB(i, field) {
        EACH_LIMB(j, field) if (j > i) add_product(columns + i + j, a[i], a[j]);
    }
    UNROLL
    for (int i = 0; i < 2 * field->format.limbs; i++)
        columns[i] += columns[i];
    EACH_LIMB(i, field) add_product(columns + i + i, a[i], a[i]);
    EACH_LIMB(round, field) reduce_column(field, columns, round);
    take_quotient(field, out, columns);
}

VECTOR_INLINE void subtract_loosely(const prime_field *field, limb *out, const limb *a, const limb *b) {
    EACH_LIMB(i, field) out[i] = a[i] - b[i] + 2 * field->modulus[i];
}

/* Takes `times` the modulus from a carried value, in the lanes that can spare it. */
VECTOR_INLINE void reduce_once(const prime_field *field, limb *value, uint64_t times) {
    limb less[MAX_LIMBS];
    EACH_LIMB(i, field) less[i] = value[i] - times * field->modulus[i];
    carry(field, less);
    const limb negative = (limb)((signed_limb)less[field->format.limbs - 1] >> 63);
    EACH_LIMB(i, field) value[i] = (value[i] & negative) | (less[i] & ~negative);
}

VECTOR_INLINE void load(const prime_field *field, limb *out, void *const *places, size_t offset) {
    words number[MAX_WORDS];
    UNROLL
    for (int word = 0; word < field->format.words; word += 2)
        load_words(number + word, places, offset + (size_t)word);
    cut_into_limbs(field->format, out, number);
}

/* A loose value below 35 times the modulus m. Its top limb times floor(2^52 / (the top limb of m + 1)) gives a
 * quotient q that is never too large, and less than 1% too small before it is rounded down, so less than 2m remains.
 * Subtracting qm is adding q(2^(52 limbs) - m) and dropping the overflow. */
VECTOR_INLINE void reduce_fully(const prime_field *field, limb *out, const limb *loose) {
    const int top = field->format.limbs - 1;
    limb value[MAX_LIMBS + 1] = {0};
    EACH_LIMB(i, field) value[i] = loose[i];
    carry(field, value);
    const limb quotient = add_high_product((limb){0}, value[top], in_all_lanes(limb_mask / (field->modulus[top] + 1)));
    EACH_LIMB(i, field) add_product(value + i, quotient, in_all_lanes(limb_mask - field->modulus[i] + (i == 0)));
    carry(field, value);
    value[top] &= limb_mask;
    reduce_once(field, value, 1);
    EACH_LIMB(i, field) out[i] = value[i];
}

VECTOR_INLINE void store_reduced(const prime_field *field, void *const *places, size_t offset, const limb *value) {
    words number[MAX_WORDS];
    join_limbs(field->format, number, value);
    UNROLL
    for (int word = 0; word < field->format.words; word += 2)
        store_words(places, offset + (size_t)word, number + word);
}

VECTOR_INLINE void store(const prime_field *field, void *const *places, size_t offset, const limb *loose) {
    limb value[MAX_LIMBS];
    reduce_fully(field, value, loose);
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
    EACH_LIMB(i, &base_field) out[i] = a[i] + b[i];
}

VECTOR_INLINE void fp_subtract_loosely(fp out, const fp a, const fp b) {
    subtract_loosely(&base_field, out, a, b);
}

VECTOR_INLINE void fp_add(fp out, const fp a, const fp b) {
    fp_add_loosely(out, a, b);
    carry(&base_field, out);
}

VECTOR_INLINE void fp_subtract(fp out, const fp a, const fp b) {
    fp_subtract_loosely(out, a, b);
    carry(&base_field, out);
}

/* Adds in the lanes where `add` is all ones. */
VECTOR_INLINE void fp_subtract_or_add(fp out, const fp a, const fp b, const uint64_t *add) {
    limb mask;
    __builtin_memcpy(&mask, add, sizeof mask);
    EACH_LIMB(i, &base_field) out[i] = a[i] + ((b[i] & mask) | ((2 * base_field.modulus[i] - b[i]) & ~mask));
    carry(&base_field, out);
}

VECTOR_CALLED void fp_multiply(fp out, const fp a, const fp b) {
    multiply(&base_field, out, a, b, NULL, NULL, false);
}

VECTOR_CALLED void fp_sum_of_products(fp out, const fp a, const fp b, const fp c, const fp d) {
    multiply(&base_field, out, a, b, c, d, true);
}

VECTOR_CALLED void fp_square(fp out, const fp a) {
    take_square(&base_field, out, a);
}

VECTOR_INLINE void fr_load(fr out, void *const *places) {
    load(&scalar_field, out, places, 0);
}

VECTOR_INLINE void fr_store(void *const *places, const fr value) {
    store(&scalar_field, places, 0, value);
}

/* Since 2^260 > 35r, a twiddle is below 1.03r, and its product with anything below 33r is below 2r. */
VECTOR_CALLED void fr_multiply(fr out, const fr a, const fr b) {
    multiply(&scalar_field, out, a, b, NULL, NULL, false);
    carry(&scalar_field, out);
}

/* Rows are loose, and grow by less than 2r a level, to 19r. */
VECTOR_INLINE void fr_split(fr a, fr b, const fr twiddle) {
    fr product;
    EACH_LIMB(i, &scalar_field) product[i] = b[i];
    carry(&scalar_field, product);
    multiply(&scalar_field, product, product, twiddle, NULL, NULL, false);
    subtract_loosely(&scalar_field, b, a, product);
    EACH_LIMB(i, &scalar_field) a[i] += product[i];
}

/* Rows are loose, and stay below 2r. */
VECTOR_INLINE void fr_join(fr a, fr b, const fr twiddle) {
    fr difference;
    subtract_loosely(&scalar_field, difference, a, b);
    carry(&scalar_field, difference);
    EACH_LIMB(i, &scalar_field) a[i] += b[i];
    carry(&scalar_field, a);
    reduce_once(&scalar_field, a, 2);
    multiply(&scalar_field, b, difference, twiddle, NULL, NULL, false);
}

/* One value for all lanes. */
typedef uint64_t fr_constant[FR_LIMBS];

VECTOR_INLINE void fr_to_constant(fr_constant out, const fr value) {
    EACH_LIMB(i, &scalar_field) out[i] = value[i][0];
}

VECTOR_INLINE void fr_add_constant_loosely(fr out, const fr a, const fr_constant b) {
    EACH_LIMB(i, &scalar_field) out[i] = a[i] + b[i];
}

VECTOR_INLINE void fr_subtract_loosely(fr out, const fr a, const fr b) {
    subtract_loosely(&scalar_field, out, a, b);
}

VECTOR_INLINE void fr_reduce(fr out, const fr loose) {
    reduce_fully(&scalar_field, out, loose);
}

VECTOR_INLINE void fr_store_reduced(void *const *places, size_t index, const fr value) {
    store_reduced(&scalar_field, places, index * (size_t)scalar_field.format.words, value);
}

/* Multiplies by 2^(FR_SPARE_BITS / 2), and carries. */
VECTOR_INLINE void fr_lift(fr out, const fr loose) {
    EACH_LIMB(i, &scalar_field) out[i] = loose[i] << FR_SPARE_BITS / 2;
    carry(&scalar_field, out);
}

VECTOR_INLINE void fr_multiply_loosely(fr out, const fr a, const fr b) {
    multiply(&scalar_field, out, a, b, NULL, NULL, false);
}

VECTOR_INLINE void fr_square_loosely(fr out, const fr a) {
    take_square(&scalar_field, out, a);
}

/* The loose sum of (a + c)(b + d), over `count` pairs (a, b) of values and (c, d) of constants. */
VECTOR_INLINE void fr_sum_of_shifted_products(fr out, const fr *const *pairs, const fr_constant *shifts, int count) {
    limb columns[2 * FR_LIMBS] = {0};
    for (int k = 0; k < count; k++) {
        fr a, b;
        fr_add_constant_loosely(a, pairs[k][0], shifts[2 * k]);
        fr_add_constant_loosely(b, pairs[k][1], shifts[2 * k + 1]);
        carry(&scalar_field, a);
        carry(&scalar_field, b);
        EACH_LIMB(i, &scalar_field) EACH_LIMB(j, &scalar_field) add_product(columns + i + j, a[i], b[j]);
    }
    EACH_LIMB(round, &scalar_field) reduce_column(&scalar_field, columns, round);
    take_quotient(&scalar_field, out, columns);
}

#endif
