#include "filecoin/porep/c1.h"

#include "filecoin/encoding/base64.h"

#include <string.h>

uint8_t *cuzk_c1_envelope(cuzk_owned_request *owned, size_t base64_length) {
    static const char head[] = "{\"Phase1Out\":\"", tail[] = "\"}";
    const size_t length = strlen(head) + base64_length + strlen(tail);
    uint8_t *envelope = cuzk_owned_request_alloc(owned, length + 1);
    if (!envelope) return NULL;
    owned->request.vanilla_proof = (cuzk_bytes){envelope, length};
    memcpy(envelope, head, sizeof head);
    memcpy(envelope + strlen(head) + base64_length, tail, sizeof tail);
    return envelope + strlen(head);
}

cuzk_status cuzk_c1_enclose(cuzk_owned_request *owned, cuzk_bytes output) {
    uint8_t *text = cuzk_c1_envelope(owned, cuzk_base64_length(output.length));
    if (!text) return CUZK_OUT_OF_MEMORY();
    cuzk_base64_encode(text, output);
    text[cuzk_base64_length(output.length)] = '"'; /* where the encoder has put its 0 */
    return CUZK_OK;
}
