/* The scalar field of BLS12-381, on blst. Values are in Montgomery form and fully reduced. */
#ifndef CUZK_CRYPTO_FIELD_H
#define CUZK_CRYPTO_FIELD_H

#include <blst.h>
#include <stdbool.h>
#include <stdint.h>

typedef blst_fr cuzk_fr;

#define CUZK_FR_ZERO ((cuzk_fr){{0}})
/* 2^256 mod r */
#define CUZK_FR_ONE ((cuzk_fr){{0x00000001fffffffe, 0x5884b7fa00034802, 0x998c4fefecbc4ff5, 0x1824b159acc5056f}})

static inline cuzk_fr cuzk_fr_add(cuzk_fr a, cuzk_fr b) {
    blst_fr_add(&a, &a, &b);
    return a;
}

static inline cuzk_fr cuzk_fr_sub(cuzk_fr a, cuzk_fr b) {
    blst_fr_sub(&a, &a, &b);
    return a;
}

static inline cuzk_fr cuzk_fr_mul(cuzk_fr a, cuzk_fr b) {
    blst_fr_mul(&a, &a, &b);
    return a;
}

static inline cuzk_fr cuzk_fr_neg(cuzk_fr a) {
    blst_fr_cneg(&a, &a, true);
    return a;
}

/* Zero gives zero. */
static inline cuzk_fr cuzk_fr_inverse(cuzk_fr a) {
    blst_fr_inverse(&a, &a);
    return a;
}

static inline bool cuzk_fr_equal(cuzk_fr a, cuzk_fr b) {
    return ((a.l[0] ^ b.l[0]) | (a.l[1] ^ b.l[1]) | (a.l[2] ^ b.l[2]) | (a.l[3] ^ b.l[3])) == 0;
}

static inline bool cuzk_fr_is_zero(cuzk_fr a) {
    return (a.l[0] | a.l[1] | a.l[2] | a.l[3]) == 0;
}

cuzk_fr cuzk_fr_from_u64(uint64_t value);
cuzk_fr cuzk_fr_pow(cuzk_fr base, uint64_t exponent);

/* Reads a little-endian integer. False, with `out` untouched, unless it is below r. */
bool cuzk_fr_from_bytes(cuzk_fr *out, const uint8_t bytes[32]);

/* Reads the low 254 bits of a little-endian integer, which is how Filecoin turns a hash into a field element. */
cuzk_fr cuzk_fr_from_digest(const uint8_t digest[32]);

void cuzk_fr_to_bytes(uint8_t bytes[32], cuzk_fr value);

/* The generator of the domain of 2^log_size points that the keys were made for: 7^((r - 1) / 2^log_size). */
cuzk_fr cuzk_fr_root_of_unity(unsigned log_size);

#endif
