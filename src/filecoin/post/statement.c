#include "filecoin/post/statement.h"

#include "filecoin/encoding/bincode.h"

#include <endian.h>
#include <string.h>

uint32_t cuzk_post_challenge(cuzk_size size, const uint8_t randomness[32], uint64_t sector_number, uint64_t index) {
    uint64_t message[6] = {[4] = htole64(sector_number), [5] = htole64(index)}, digest[4];
    memcpy(message, randomness, 32);
    blst_sha256((uint8_t *)digest, (const uint8_t *)message, sizeof message);
    return (uint32_t)(le64toh(digest[0]) % ((uint64_t)1 << cuzk_log_nodes(size)));
}

size_t cuzk_post_proof_bytes(cuzk_circuit_id circuit) {
    return 3 * CUZK_BINCODE_U64 + 3 * CUZK_BINCODE_FIELD +
           cuzk_post_parameters_of(circuit).challenges * cuzk_bincode_opening_bytes(cuzk_replica_tree(circuit.size));
}
