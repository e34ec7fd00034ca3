/* Values of the pairing's target group, as SnarkPack hashes and stores them. */
#ifndef CUZK_SNARKPACK_GT_H
#define CUZK_SNARKPACK_GT_H

#include "crypto/field.h"

#include <stddef.h>

typedef blst_fp12 cuzk_gt;

enum { CUZK_GT_BYTES = 576, CUZK_GT_COMPRESSED_BYTES = 288, CUZK_GT_MAX_POWERS = 32 };

/* All twelve coordinates, each little-endian. */
void cuzk_gt_serialize(uint8_t bytes[CUZK_GT_BYTES], const cuzk_gt *value);

/* The identity has no such form: it gives bytes that cuzk_gt_uncompress refuses. */
void cuzk_gt_compress(uint8_t bytes[CUZK_GT_COMPRESSED_BYTES], const cuzk_gt *value);

/* False unless the bytes are the one encoding of a member of the group. */
bool cuzk_gt_uncompress(cuzk_gt *value, const uint8_t bytes[CUZK_GT_COMPRESSED_BYTES]);

/* The product of bases[i]^exponents[i], for at most CUZK_GT_MAX_POWERS members of the group. */
cuzk_gt cuzk_gt_product_of_powers(const cuzk_gt *const *bases, const cuzk_fr *exponents, size_t count);

#endif
