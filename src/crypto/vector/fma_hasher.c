/* Poseidon on AVX2 with fused multiply-add. */
#include "crypto/hashers.h"

#ifdef __x86_64__

#include "crypto/vector/fma_field.h"
#include "crypto/vector/poseidon_lanes.h"

const cuzk_hasher *cuzk_fma_hasher(void) {
    static const cuzk_hasher hasher = {trace_lanes};
    return cuzk_has_fma() ? &hasher : NULL;
}

#else

const cuzk_hasher *cuzk_fma_hasher(void) {
    return NULL;
}

#endif
