/* Text from clients, which may not be UTF-8 at all. */
#ifndef CUZK_BASE_UTF8_H
#define CUZK_BASE_UTF8_H

#include <stddef.h>
#include <stdint.h>

/* The length of the well-formed UTF-8 character that starts `text`, or 0. */
unsigned cuzk_utf8_read(const unsigned char *text, uint32_t *code);

/* Turns each byte that is not part of a well-formed character into '?'. Writes nothing to valid text. Returns `text`.
 */
char *cuzk_utf8_mend(char *text);

/* The length of the longest start of `text` that has at most `most` bytes and ends between characters. */
size_t cuzk_utf8_prefix(const char *text, size_t most);

#endif
