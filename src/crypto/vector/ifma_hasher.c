/* Poseidon on AVX-512 IFMA. */
#include "crypto/hashers.h"

#ifdef __x86_64__

#include "crypto/vector/ifma.h"
#include "crypto/vector/poseidon_lanes.h"

const cuzk_hasher *cuzk_ifma_hasher(void) {
    static const cuzk_hasher hasher = {trace_lanes};
    return cuzk_has_ifma() ? &hasher : NULL;
}

#else

const cuzk_hasher *cuzk_ifma_hasher(void) {
    return NULL;
}

#endif
