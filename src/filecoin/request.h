/* A request for a proof: the fields of the protocol's SubmitProofRequest. It owns none of its bytes. */
#ifndef CUZK_FILECOIN_REQUEST_H
#define CUZK_FILECOIN_REQUEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint8_t *data;
    size_t length;
} cuzk_bytes;

typedef struct {
    const char *request_id; /* never null */
    int32_t proof_kind;     /* a cuzk_kind, if the sender is right */
    uint64_t sector_size;
    uint64_t registered_proof;
    int32_t priority;
    cuzk_bytes vanilla_proof;
    const cuzk_bytes *vanilla_proofs;
    size_t vanilla_proof_count;
    uint64_t sector_number;
    uint64_t miner_id;
    cuzk_bytes randomness;
    uint32_t partition_index;
    cuzk_bytes comm_r_old, comm_r_new, comm_d_new;
    bool partition_proofs; /* in place of the aggregate of a non-interactive PoRep */
} cuzk_request;

#endif
