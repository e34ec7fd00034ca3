/* Text from clients, which may not be UTF-8 at all. */
#ifndef CUZK_BASE_UTF8_H
#define CUZK_BASE_UTF8_H

#include <stdint.h>

/* The length of the well-formed UTF-8 character that starts `text`, or 0. */
unsigned cuzk_utf8_read(const unsigned char *text, uint32_t *code);

/* Turns each byte that is not part of a well-formed character into '?'. Writes nothing to valid text. Returns `text`.
 */
char *cuzk_utf8_mend(char *text);

#endif
