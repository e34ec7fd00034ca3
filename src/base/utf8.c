#include "base/utf8.h"

#include <string.h>

#include <stdbool.h>

unsigned cuzk_utf8_read(const unsigned char *text, uint32_t *code) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = text[0];
    if (*code < 0x80) return 1;
    const unsigned length = (unsigned)__builtin_clz(~(*code << 24));
    if (length < 2 || length > 4) return 0;
    *code &= 0x7fu >> length;
    for (unsigned i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80) return 0;
        *code = *code << 6 | (text[i] & 0x3f);
    }
    const bool surrogate = *code >= 0xd800 && *code < 0xe000;
    return *code < least[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

char *cuzk_utf8_mend(char *text) {
    for (unsigned char *at = (unsigned char *)text; *at;) {
        uint32_t code;
        const unsigned length = cuzk_utf8_read(at, &code);
        if (length == 0) *at = '?';
        at += length ? length : 1;
    }
    return text;
}

size_t cuzk_utf8_prefix(const char *text, size_t most) {
    size_t length = strnlen(text, most);
    while (length && (text[length] & 0xc0) == 0x80)
        length--;
    return length;
}
