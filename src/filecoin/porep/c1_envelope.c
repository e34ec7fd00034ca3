#include "filecoin/porep/c1.h"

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
