#include "filecoin/verify.h"

#include "groth16/proof.h"

cuzk_status cuzk_claim_verify(const cuzk_workers *workers, bool *accepted, const cuzk_claim *claim, const cuzk_vk *vk,
                              cuzk_bytes proof) {
    const cuzk_circuit_info *info = cuzk_circuit_describe(cuzk_claim_circuit(claim));
    const unsigned partitions = cuzk_claim_partitions(claim);
    const size_t length = (size_t)partitions * CUZK_PROOF_BYTES;
    *accepted = proof.length == length;
    if (!*accepted) cuzk_error_set("the proof has %zu bytes, but one of %s has %zu", proof.length, info->name, length);
    for (unsigned partition = 0; *accepted && partition < partitions; partition++) {
        size_t count = 0;
        const cuzk_fr *inputs = cuzk_claim_inputs(claim, partition, &count);
        CUZK_TRY(cuzk_proof_verify(workers, vk, accepted, proof.data + partition * CUZK_PROOF_BYTES, inputs, count));
        if (!*accepted) cuzk_error_set("partition %u is no proof of this request under this key", partition);
    }
    return CUZK_OK;
}
