#ifndef CUZK_FILECOIN_ENCODING_BASE64_H
#define CUZK_FILECOIN_ENCODING_BASE64_H

#include "base/status.h"
#include "filecoin/request.h"

/* The characters of the padded text for so many bytes. */
static inline size_t cuzk_base64_length(size_t bytes) {
    return (bytes + 2) / 3 * 4;
}

/* Writes padded, standard text and a 0 byte after it. */
void cuzk_base64_encode(uint8_t *text, cuzk_bytes bytes);

/* Reads standard or URL-safe text, padded or not, into at most 3/4 of its length. */
cuzk_status cuzk_base64_decode(uint8_t *bytes, size_t *length, cuzk_bytes text);

#endif
