/* The inside of a claim, for the decoders that fill it and the witnesses that read it. */
#ifndef CUZK_FILECOIN_CLAIM_PRIVATE_H
#define CUZK_FILECOIN_CLAIM_PRIVATE_H

#include "filecoin/claim.h"
#include "filecoin/porep/statement.h"
#include "filecoin/post/vanilla.h"
#include "filecoin/snap/vanilla.h"

struct cuzk_claim {
    cuzk_circuit_id circuit;
    unsigned partitions;
    bool wants_aggregate;
    cuzk_porep_statement statement; /* of a PoRep */
    cuzk_fr *inputs;                /* of partition 0, then of partition 1, and so on */
    size_t input_count;             /* in one partition, without the constant 1 */
    union {
        cuzk_porep_vanilla porep;
        cuzk_post_vanilla post;
        cuzk_snap_vanilla snap;
    };
    void *storage; /* the zeroed pages that hold the kind's arrays */
    size_t storage_bytes;
};

/* Gives a claim its circuit, its inputs and its storage. The sizes follow from the circuit and checked counts. */
cuzk_status cuzk_claim_allocate(cuzk_claim *claim, cuzk_circuit_id circuit, unsigned partitions, size_t input_count,
                                size_t storage_bytes);

/* Reads a request's commitment or randomness. */
cuzk_status cuzk_claim_read_field(cuzk_fr *value, cuzk_bytes bytes, const char *name);

/* Each fills a zeroed claim, which the caller frees whatever the outcome. */
cuzk_status cuzk_porep_decode(const cuzk_workers *workers, cuzk_claim *claim, const cuzk_request *request);
cuzk_status cuzk_post_decode(const cuzk_workers *workers, cuzk_claim *claim, const cuzk_request *request);
cuzk_status cuzk_snap_decode(const cuzk_workers *workers, cuzk_claim *claim, const cuzk_request *request);

#endif
