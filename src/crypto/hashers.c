#include "crypto/hashers.h"

/* The fewest jobs for which each is faster than the portable one. */
enum { LEAST_FOR_IFMA = 2, LEAST_FOR_FMA = 4 };

static void trace_each(cuzk_poseidon_kind kind, const cuzk_hash_job *jobs, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        cuzk_poseidon_trace(jobs[i].trace, kind, jobs[i].inputs);
}

const cuzk_hasher cuzk_portable_hasher = {trace_each};

const cuzk_hasher *cuzk_hasher_for(unsigned count) {
    if (count >= LEAST_FOR_IFMA && cuzk_ifma_hasher()) return cuzk_ifma_hasher();
    if (count >= LEAST_FOR_FMA && cuzk_fma_hasher()) return cuzk_fma_hasher();
    return &cuzk_portable_hasher;
}
