/* What the readers of a derived key's file share. */
#ifndef CUZK_GROTH16_DERIVED_PRIVATE_H
#define CUZK_GROTH16_DERIVED_PRIVATE_H

#include "groth16/derived_file.h"
#include "groth16/key_file.h"

struct cuzk_derived {
    cuzk_key_file file;
    cuzk_derived_header header;
};

/* In file order. */
extern const cuzk_list cuzk_derived_lists[CUZK_DERIVED_LISTS];

/* Where a point of one of them starts. */
uint64_t cuzk_derived_position(const cuzk_circuit *derived, cuzk_list list, size_t index);

/* Converts and checks `count` points, whose bytes lie at `position` in the file. */
cuzk_status cuzk_derived_decode(const cuzk_key_file *file, blst_p1_affine *points, const uint8_t *bytes, size_t count,
                                uint64_t position);

#endif
