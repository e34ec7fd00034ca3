/* Sizes and durations as people type them. */
#ifndef CUZK_BASE_UNITS_H
#define CUZK_BASE_UNITS_H

#include "base/status.h"

#include <stdint.h>

/* "1.5GiB", "64 GB", "512m" or "4096", in either case. KB to TB are powers of 1000; KiB, Ki and K up to TiB, Ti and T
 * are powers of 1024. */
cuzk_status cuzk_parse_size(uint64_t *bytes, const char *text);

/* "1h30m", "1.5 s", "250ms" or "2 minutes". A number alone is in seconds. */
cuzk_status cuzk_parse_duration(double *seconds, const char *text);

typedef struct {
    char text[24];
} cuzk_size_text;

/* For messages: printf("%s", cuzk_format_size(n).text) prints "512 B" or "1.5 GiB". */
cuzk_size_text cuzk_format_size(uint64_t bytes);

#endif
