/* Reads the input as an aggregate of as many proofs as its length implies. */
#include "fuzz.h"

#include "snarkpack/aggregate.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static cuzk_aggregate_proof aggregate;
    size_t proofs = 2;
    while (proofs < CUZK_SNARKPACK_MAX_PROOFS && cuzk_snarkpack_bytes(proofs) < size)
        proofs *= 2;
    if (!accepted(cuzk_aggregate_decode(&aggregate, proofs, data, size), CUZK_ERR_INPUT)) return 0;

    /* An aggregate has one encoding. */
    uint8_t *encoded = malloc(size);
    if (!encoded) abort();
    cuzk_aggregate_encode(encoded, &aggregate);
    require(memcmp(encoded, data, size) == 0);
    free(encoded);
    return 0;
}
