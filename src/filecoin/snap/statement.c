#include "filecoin/snap/statement.h"

#include "base/numbers.h"
#include "crypto/poseidon.h"
#include "filecoin/encoding/bincode.h"

enum { DIGEST_BITS = 254 };

/* Each digest is cut into several nodes of the partition, lowest bits first. */
void cuzk_snap_challenges(uint32_t nodes[CUZK_SNAP_MAX_CHALLENGES], cuzk_size size, cuzk_fr comm_r_new,
                          unsigned partition) {
    const cuzk_snap_parameters parameters = cuzk_snap_parameters_of(size);
    const unsigned bits = cuzk_log_nodes(size) - parameters.partition_bits, per_digest = DIGEST_BITS / bits;
    uint64_t counter = partition * cuzk_div_up(parameters.challenges, per_digest);
    uint8_t digest[32] = {0};
    for (unsigned j = 0; j < parameters.challenges; j++) {
        if (j % per_digest == 0)
            cuzk_fr_to_bytes(digest,
                             cuzk_poseidon_hash2(CUZK_POSEIDON_CUSTOM_2, comm_r_new, cuzk_fr_from_u64(counter++)));
        nodes[j] = partition << bits;
        for (unsigned i = 0, bit = j % per_digest * bits; i < bits; i++, bit++)
            nodes[j] |= (uint32_t)(digest[bit / 8] >> bit % 8 & 1) << i;
    }
}

size_t cuzk_snap_proof_bytes(cuzk_circuit_id circuit) {
    const cuzk_snap_parameters parameters = cuzk_snap_parameters_of(circuit.size);
    const size_t challenge = 2 * cuzk_bincode_opening_bytes(cuzk_replica_tree(circuit.size)) +
                             cuzk_bincode_opening_bytes(cuzk_data_tree(circuit.size));
    return 2 * CUZK_BINCODE_U64 + CUZK_BINCODE_FIELD * (1 + (1U << parameters.apex_bits)) +
           parameters.challenges * challenge;
}
