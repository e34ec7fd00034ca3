/* The SnarkPack aggregate of sealed sectors' proofs, as the chain takes it. A verifier's answer is as in verify.h. */
#ifndef CUZK_FILECOIN_AGGREGATION_H
#define CUZK_FILECOIN_AGGREGATION_H

#include "filecoin/claim.h"
#include "filecoin/srs_source.h"

/* The public inputs of sectors of one seal type, in order. It keeps none of their openings. */
typedef struct cuzk_aggregation cuzk_aggregation;

typedef struct {
    size_t count;
    const char *const *names; /* for messages, and kept until the aggregation is freed; null gives "request 0" */
    /* Called once for each sector, from a few threads at once. A failure's message should name the request. */
    cuzk_status (*decode)(void *context, const cuzk_workers *workers, cuzk_claim **claim, size_t index);
    void *context;
} cuzk_sector_list;

/* CUZK_ERR_INPUT unless all are PoReps of one seal type, and few enough. */
cuzk_status cuzk_aggregation_new(const cuzk_workers *workers, cuzk_aggregation **aggregation,
                                 const cuzk_sector_list *sectors);

/* The same for one sector, whose claim the caller has. */
cuzk_status cuzk_aggregation_of_claim(cuzk_aggregation **aggregation, const cuzk_claim *claim);

/* `aggregation` may be null. */
void cuzk_aggregation_free(cuzk_aggregation *aggregation);

cuzk_circuit_id cuzk_aggregation_circuit(const cuzk_aggregation *aggregation);

/* Of all its sectors. The aggregate has cuzk_snarkpack_bytes of this. */
size_t cuzk_aggregation_partitions(const cuzk_aggregation *aggregation);

/* `proofs` has each sector's partition proofs. The aggregate is verified: if that fails, CUZK_ERR_INPUT names the first
 * sector whose proof is bad, and CUZK_ERR_KEY says that none is. */
cuzk_status cuzk_aggregation_prove(const cuzk_workers *workers, uint8_t *aggregate, const cuzk_aggregation *aggregation,
                                   const cuzk_vk *vk, const cuzk_srs *srs, const cuzk_bytes *proofs);

cuzk_status cuzk_aggregation_verify(const cuzk_workers *workers, bool *accepted, const cuzk_aggregation *aggregation,
                                    const cuzk_vk *vk, const cuzk_srs *srs, cuzk_bytes aggregate);

/* The same two for one sector, whose claim the caller has. */
cuzk_status cuzk_claim_aggregate(const cuzk_workers *workers, uint8_t *aggregate, const cuzk_claim *claim,
                                 const cuzk_vk *vk, const cuzk_srs *srs, cuzk_bytes proofs);
cuzk_status cuzk_claim_verify_aggregate(const cuzk_workers *workers, bool *accepted, const cuzk_claim *claim,
                                        const cuzk_vk *vk, const cuzk_srs *srs, cuzk_bytes aggregate);

#endif
