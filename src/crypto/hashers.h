/* Several Poseidon traces at once, in the lanes of a vector. Thread-safe. */
#ifndef CUZK_CRYPTO_HASHERS_H
#define CUZK_CRYPTO_HASHERS_H

#include "crypto/poseidon.h"

#include <stddef.h>

enum { CUZK_HASHER_LANES = 8 };

/* The arguments of one cuzk_poseidon_trace. */
typedef struct {
    cuzk_fr *trace;
    cuzk_fr inputs[CUZK_POSEIDON_MAX_WIDTH - 1];
} cuzk_hash_job;

typedef struct {
    /* Takes from 1 to CUZK_HASHER_LANES jobs. */
    void (*trace)(cuzk_poseidon_kind kind, const cuzk_hash_job *jobs, unsigned count);
} cuzk_hasher;

/* One at a time. */
extern const cuzk_hasher cuzk_portable_hasher;

/* Null where the processor lacks the instructions. */
const cuzk_hasher *cuzk_ifma_hasher(void);
const cuzk_hasher *cuzk_fma_hasher(void);

/* The fastest for so many jobs at once. A vector takes as long for one as for eight. */
const cuzk_hasher *cuzk_hasher_for(unsigned count);

#endif
