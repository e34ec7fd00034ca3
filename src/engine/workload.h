/* The circuit work that an engine schedules: the calls of claim.h and sample.h. Tests put small circuits behind it. */
#ifndef CUZK_ENGINE_WORKLOAD_H
#define CUZK_ENGINE_WORKLOAD_H

#include "engine/settings.h"
#include "filecoin/aggregation.h"

struct cuzk_workload {
    cuzk_status (*decode)(const cuzk_workers *workers, cuzk_claim **claim, const cuzk_request *request);
    cuzk_status (*sample)(const cuzk_workers *workers, cuzk_claim **claim, cuzk_circuit_id circuit);
    void (*free)(cuzk_claim *claim);
    cuzk_circuit_id (*circuit)(const cuzk_claim *claim);
    size_t (*bytes)(const cuzk_claim *claim);
    const cuzk_fr *(*inputs)(const cuzk_claim *claim, unsigned partition, size_t *count);
    cuzk_status (*witness)(const cuzk_workers *workers, const cuzk_witness *witness, const cuzk_circuit *circuit,
                           const cuzk_claim *claim, unsigned partition);
    cuzk_status (*compile)(cuzk_circuit **circuit, cuzk_circuit_id id);
    const cuzk_circuit_info *(*published)(cuzk_circuit_id id); /* for the digests of its keys */
    unsigned (*partitions)(const cuzk_claim *claim);
    bool (*wants_aggregate)(const cuzk_claim *claim);
    cuzk_status (*aggregate)(const cuzk_workers *workers, uint8_t *aggregate, const cuzk_claim *claim,
                             const cuzk_vk *vk, const cuzk_srs *srs, cuzk_bytes proofs);
    /* Null if its keys have no derived form. */
    cuzk_status (*derive)(const cuzk_workers *workers, cuzk_circuit **derived, const cuzk_circuit *stock,
                          cuzk_circuit_id id);
};

const cuzk_workload *cuzk_filecoin_workload(void);

#endif
