/* The PoSt and SnapDeals readers. */
#include "fuzz.h"

#include <string.h>

enum { MOST_PROOFS = CUZK_MAX_PARTITIONS + 1 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    bincode_header header;
    if (size < sizeof header) return 0;
    memcpy(&header, data, sizeof header);

    /* Each proof has memory of its own, so that a read past its end is caught. */
    const size_t count = header.proof_count % (MOST_PROOFS + 1), rest = size - sizeof header;
    cuzk_bytes proofs[MOST_PROOFS];
    for (size_t i = 0; i < count; i++) {
        const size_t start = rest * i / count, length = rest * (i + 1) / count - start;
        uint8_t *copy = malloc(length ? length : 1);
        if (!copy) abort();
        proofs[i] = (cuzk_bytes){memcpy(copy, data + sizeof header + start, length), length};
    }
    decode(&(cuzk_request){
        .request_id = "",
        .proof_kind = header.kind,
        .registered_proof = header.registered_proof,
        .vanilla_proofs = proofs,
        .vanilla_proof_count = count,
        .partition_index = header.partition_index,
        .randomness = {header.randomness_or_comm_r_old, 32},
        .comm_r_old = {header.randomness_or_comm_r_old, 32},
        .comm_r_new = {header.comm_r_new, 32},
        .comm_d_new = {header.comm_d_new, 32},
    });
    for (size_t i = 0; i < count; i++)
        free((void *)proofs[i].data);
    return 0;
}
