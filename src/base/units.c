#include "base/units.h"

#include "base/numbers.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *names[5];
    uint64_t worth;
} unit;

static const unit size_units[] = {
    {{"", "B", "byte", "bytes"}, 1},
    {{"KB"}, 1000},
    {{"MB"}, 1000000},
    {{"GB"}, 1000000000},
    {{"TB"}, 1000000000000},
    {{"KiB", "Ki", "K"}, 1024},
    {{"MiB", "Mi", "M"}, CUZK_MIB},
    {{"GiB", "Gi", "G"}, CUZK_GIB},
    {{"TiB", "Ti", "T"}, 1024 * CUZK_GIB},
};

/* In milliseconds, largest first. */
static const unit time_units[] = {
    {{"d", "day", "days"}, 86400000},
    {{"h", "hr", "hrs", "hour", "hours"}, 3600000},
    {{"m", "min", "mins", "minute", "minutes"}, 60000},
    {{"s", "sec", "secs", "second", "seconds"}, 1000},
    {{"ms", "msec", "millisecond", "milliseconds"}, 1},
};

static void skip_spaces(const char **text) {
    while (isspace((unsigned char)**text))
        ++*text;
}

/* Digits with at most one point. strtod would also take signs, hex, "inf" and the locale's comma. A long double holds
 * every 64-bit integer, and the digits are divided once, so "1.1GB" is exact. */
static bool read_number(long double *digits, long double *divisor, const char **text) {
    bool seen_digit = false, seen_point = false;
    *digits = 0;
    *divisor = 1;
    for (skip_spaces(text);; ++*text) {
        if (**text == '.' && !seen_point) {
            seen_point = true;
        } else if (isdigit((unsigned char)**text)) {
            seen_digit = true;
            *digits = *digits * 10 + (**text - '0');
            if (seen_point) *divisor *= 10;
        } else {
            return seen_digit;
        }
    }
}

static const unit *read_unit(const char **text, const unit *units, size_t count) {
    skip_spaces(text);
    const char *name = *text;
    while (isalpha((unsigned char)**text))
        ++*text;
    const size_t length = (size_t)(*text - name);
    skip_spaces(text);
    for (const unit *each = units; each < units + count; each++)
        for (size_t i = 0; i < CUZK_COUNT_OF(each->names) && each->names[i]; i++)
            if (strlen(each->names[i]) == length && strncasecmp(each->names[i], name, length) == 0) return each;
    return NULL;
}

cuzk_status cuzk_parse_size(uint64_t *bytes, const char *text) {
    const char *rest = text;
    long double digits, divisor;
    const unit *found = NULL;
    if (read_number(&digits, &divisor, &rest)) found = read_unit(&rest, size_units, CUZK_COUNT_OF(size_units));
    if (!found || *rest) return CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is not a size such as 1.5GiB or 64 GB", text);
    if (found->worth == 1 && divisor > 1) return CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" needs a unit such as GiB", text);
    const long double value = digits * (long double)found->worth / divisor;
    if (!(value < 0x1p63L)) return CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is too large", text);
    *bytes = (uint64_t)value;
    return CUZK_OK;
}

cuzk_status cuzk_parse_duration(double *seconds, const char *text) {
    const char *rest = text;
    const unit *previous = NULL;
    long double milliseconds = 0, digits, divisor;
    do {
        const unit *found = NULL;
        if (read_number(&digits, &divisor, &rest)) {
            skip_spaces(&rest);
            const bool number_alone = !previous && !*rest;
            const char *implied = "s";
            found = read_unit(number_alone ? &implied : &rest, time_units, CUZK_COUNT_OF(time_units));
        }
        if (!found || (previous && found <= previous))
            return CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is not a duration such as 90s or 1h30m", text);
        milliseconds += digits * (long double)found->worth / divisor;
        previous = found;
    } while (*rest);
    if (!(milliseconds <= 1e12L)) return CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is too long", text);
    *seconds = (double)(milliseconds / 1000);
    return CUZK_OK;
}

cuzk_size_text cuzk_format_size(uint64_t bytes) {
    static const char *const names[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    unsigned step = 0;
    double value = (double)bytes;
    for (; value >= 1023.95; step++)
        value /= 1024;
    cuzk_size_text size;
    snprintf(size.text, sizeof size.text, "%.*f %s", step > 0, value, names[step]);
    return size;
}
