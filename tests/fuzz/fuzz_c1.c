/* Tries the JSON as an envelope, and also wraps it in one: mutated base64 would seldom reach the inner reader. */
#include "fuzz.h"

#include "filecoin/encoding/base64.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    c1_header header;
    if (size < sizeof header) return 0;
    memcpy(&header, data, sizeof header);
    const cuzk_bytes json = {data + sizeof header, size - sizeof header};
    cuzk_request request = {.request_id = "",
                            .proof_kind = CUZK_KIND_POREP,
                            .vanilla_proof = json,
                            .miner_id = header.miner_id,
                            .sector_number = header.sector_number};
    decode(&request);

    static const char before[] = "{\"Phase1Out\":\"", after[] = "\"}";
    const size_t length = strlen(before) + cuzk_base64_length(json.length) + strlen(after);
    uint8_t *envelope = malloc(length);
    if (!envelope) abort();
    cuzk_base64_encode(mempcpy(envelope, before, strlen(before)), json);
    memcpy(envelope + length - strlen(after), after, sizeof after - 1);
    request.vanilla_proof = (cuzk_bytes){envelope, length};
    decode(&request);
    free(envelope);
    return 0;
}
