#include "crypto/field.h"

#include <string.h>

cuzk_fr cuzk_fr_from_u64(uint64_t value) {
    cuzk_fr out;
    blst_fr_from_uint64(&out, (const uint64_t[4]){value});
    return out;
}

cuzk_fr cuzk_fr_pow(cuzk_fr base, uint64_t exponent) {
    cuzk_fr power = CUZK_FR_ONE;
    for (; exponent; exponent >>= 1) {
        if (exponent & 1) power = cuzk_fr_mul(power, base);
        base = cuzk_fr_mul(base, base);
    }
    return power;
}

bool cuzk_fr_from_bytes(cuzk_fr *out, const uint8_t bytes[32]) {
    _Alignas(cuzk_fr) blst_scalar scalar;
    memcpy(scalar.b, bytes, 32);
    if (!blst_scalar_fr_check(&scalar)) return false;
    blst_fr_from_scalar(out, &scalar);
    return true;
}

cuzk_fr cuzk_fr_from_digest(const uint8_t digest[32]) {
    _Alignas(cuzk_fr) blst_scalar scalar;
    memcpy(scalar.b, digest, 32);
    scalar.b[31] &= 0x3f;
    cuzk_fr out;
    blst_fr_from_scalar(&out, &scalar);
    return out;
}

void cuzk_fr_to_bytes(uint8_t bytes[32], cuzk_fr value) {
    _Alignas(cuzk_fr) blst_scalar scalar;
    blst_scalar_from_fr(&scalar, &value);
    memcpy(bytes, scalar.b, 32);
}

cuzk_fr cuzk_fr_root_of_unity(unsigned log_size) {
    static const uint64_t of_order_2_32[4] = {0x3829971f439f0d2b, 0xb63683508c2280b9, 0xd09b681922c813b4,
                                              0x16a2a19edfe81f20};
    cuzk_fr root;
    blst_fr_from_uint64(&root, of_order_2_32);
    return cuzk_fr_pow(root, (uint64_t)1 << (32 - log_size));
}
