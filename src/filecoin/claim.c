#include "filecoin/claim_private.h"

#include "base/pages.h"

#include <inttypes.h>
#include <stdlib.h>

static cuzk_status decode_by_kind(const cuzk_workers *workers, cuzk_claim *claim, const cuzk_request *request) {
    switch (request->proof_kind) {
    case CUZK_KIND_POREP:
        return cuzk_porep_decode(workers, claim, request);
    case CUZK_KIND_SNAP:
        return cuzk_snap_decode(workers, claim, request);
    case CUZK_KIND_WINDOW_POST:
    case CUZK_KIND_WINNING_POST:
        return cuzk_post_decode(workers, claim, request);
    default:
        return CUZK_FAIL(CUZK_ERR_INPUT,
                         "proof_kind is %" PRId32 ", not 1 (PoRep), 2 (SnapDeals), 3 (WindowPoSt) or 4 (WinningPoSt)",
                         request->proof_kind);
    }
}

cuzk_status cuzk_claim_decode(const cuzk_workers *workers, cuzk_claim **claim, const cuzk_request *request) {
    *claim = NULL;
    cuzk_claim *decoded = calloc(1, sizeof *decoded);
    if (!decoded) return CUZK_OUT_OF_MEMORY();
    const cuzk_status status = decode_by_kind(workers, decoded, request);
    if (status == CUZK_OK)
        *claim = decoded;
    else
        cuzk_claim_free(decoded);
    return status;
}

static size_t all_input_bytes(const cuzk_claim *claim) {
    return (size_t)claim->partitions * claim->input_count * sizeof(cuzk_fr);
}

cuzk_status cuzk_claim_allocate(cuzk_claim *claim, cuzk_circuit_id circuit, unsigned partitions, size_t input_count,
                                size_t storage_bytes) {
    claim->circuit = circuit;
    claim->partitions = partitions;
    claim->input_count = input_count;
    claim->inputs = calloc(1, all_input_bytes(claim));
    claim->storage_bytes = storage_bytes;
    claim->storage = cuzk_pages_alloc(storage_bytes);
    return claim->inputs && claim->storage ? CUZK_OK : CUZK_OUT_OF_MEMORY();
}

cuzk_status cuzk_claim_read_field(cuzk_fr *value, cuzk_bytes bytes, const char *name) {
    if (bytes.length != 32) return CUZK_FAIL(CUZK_ERR_INPUT, "%s has %zu bytes, not 32", name, bytes.length);
    if (!cuzk_fr_from_bytes(value, bytes.data)) return CUZK_FAIL(CUZK_ERR_INPUT, "%s is not a field element", name);
    return CUZK_OK;
}

void cuzk_claim_free(cuzk_claim *claim) {
    if (!claim) return;
    cuzk_pages_free(claim->storage, claim->storage_bytes);
    free(claim->inputs);
    free(claim);
}

cuzk_circuit_id cuzk_claim_circuit(const cuzk_claim *claim) {
    return claim->circuit;
}

unsigned cuzk_claim_partitions(const cuzk_claim *claim) {
    return claim->partitions;
}

bool cuzk_claim_wants_aggregate(const cuzk_claim *claim) {
    return claim->wants_aggregate;
}

size_t cuzk_claim_bytes(const cuzk_claim *claim) {
    return sizeof *claim + all_input_bytes(claim) + claim->storage_bytes;
}

const cuzk_fr *cuzk_claim_inputs(const cuzk_claim *claim, unsigned partition, size_t *count) {
    *count = claim->input_count;
    return claim->inputs + partition * claim->input_count;
}
