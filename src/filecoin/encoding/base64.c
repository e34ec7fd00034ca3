#include "filecoin/encoding/base64.h"

#include "base/numbers.h"

#include <openssl/evp.h>
#include <string.h>

enum { BLOCK_CHARACTERS = 4096, BLOCK_BYTES = BLOCK_CHARACTERS / 4 * 3 };

void cuzk_base64_encode(uint8_t *text, cuzk_bytes bytes) {
    *text = 0;
    for (size_t done = 0; done < bytes.length; done += BLOCK_BYTES)
        text += EVP_EncodeBlock(text, bytes.data + done, (int)cuzk_min(BLOCK_BYTES, bytes.length - done));
}

/* OpenSSL knows only whole groups of the standard alphabet. It reads '=' as 'A' anywhere, and trims spaces. */
static bool decode_block(uint8_t *bytes, const uint8_t *text, size_t length) {
    uint8_t standard[BLOCK_CHARACTERS], decoded[BLOCK_BYTES];
    for (size_t i = 0; i < length; i++)
        standard[i] = text[i] == '-' ? '+' : text[i] == '_' ? '/' : text[i];
    const size_t whole = cuzk_round_up(length, 4);
    memset(standard + length, 'A', whole - length);
    if (memchr(text, '=', length) || EVP_DecodeBlock(decoded, standard, (int)whole) != (int)(whole / 4 * 3))
        return false;
    memcpy(bytes, decoded, length * 3 / 4);
    return true;
}

cuzk_status cuzk_base64_decode(uint8_t *bytes, size_t *length, cuzk_bytes text) {
    if (text.length % 4 == 0)
        for (int i = 0; i < 2 && text.length > 0 && text.data[text.length - 1] == '='; i++)
            text.length--;
    bool valid = text.length % 4 != 1;
    for (size_t done = 0; valid && done < text.length; done += BLOCK_CHARACTERS)
        valid = decode_block(bytes + done / 4 * 3, text.data + done, cuzk_min(BLOCK_CHARACTERS, text.length - done));
    if (!valid) return CUZK_FAIL(CUZK_ERR_INPUT, "is not base64");
    *length = text.length * 3 / 4;
    return CUZK_OK;
}
