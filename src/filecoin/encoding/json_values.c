/* The numbers and strings of JSON. */
#include "filecoin/encoding/json.h"

#include "base/numbers.h"

#include <inttypes.h>
#include <string.h>

bool cuzk_json_equals(cuzk_bytes text, const char *word) {
    return word && strlen(word) == text.length && memcmp(word, text.data, text.length) == 0;
}

cuzk_json_excerpt cuzk_json_quote(cuzk_bytes text) {
    cuzk_json_excerpt excerpt = {"\""};
    const size_t length = cuzk_min(text.length, sizeof excerpt.text - sizeof "\"...\"");
    for (size_t i = 0; i < length; i++)
        excerpt.text[1 + i] = (char)(text.data[i] >= ' ' && text.data[i] <= '~' ? text.data[i] : '?');
    const char *ending = length < text.length ? "...\"" : "\"";
    memcpy(excerpt.text + 1 + length, ending, strlen(ending) + 1);
    return excerpt;
}

static bool take_one_of(cuzk_bytes *text, const char *characters) {
    if (text->length == 0 || !text->data[0] || !strchr(characters, text->data[0])) return false;
    *text = (cuzk_bytes){text->data + 1, text->length - 1};
    return true;
}

static cuzk_bytes take_digits(cuzk_bytes *text) {
    cuzk_bytes digits = {text->data, 0};
    while (take_one_of(text, "0123456789"))
        digits.length++;
    return digits;
}

static bool append_digit(uint64_t *number, unsigned digit) {
    return !__builtin_mul_overflow(*number, 10, number) && !__builtin_add_overflow(*number, digit, number);
}

/* Moves the decimal point by the exponent, if there is one. */
static bool take_exponent(cuzk_bytes *text, long *point) {
    if (!take_one_of(text, "eE")) return true;
    const bool negative = !take_one_of(text, "+") && take_one_of(text, "-");
    const cuzk_bytes digits = take_digits(text);
    if (digits.length == 0 || digits.length > 3) return false;
    long exponent = 0;
    for (size_t i = 0; i < digits.length; i++)
        exponent = exponent * 10 + (digits.data[i] - '0');
    *point += negative ? -exponent : exponent;
    return true;
}

/* By decimal digits, since a double keeps only 53 bits of a sector number. */
static bool parse_whole(uint64_t *number, cuzk_bytes text) {
    const cuzk_bytes whole = take_digits(&text);
    const cuzk_bytes fraction = take_one_of(&text, ".") ? take_digits(&text) : (cuzk_bytes){text.data, 0};
    long point = (long)whole.length;
    if (whole.length == 0 || !take_exponent(&text, &point) || text.length != 0) return false;
    const long digits = (long)(whole.length + fraction.length);
    *number = 0;
    for (long i = 0; i < digits || i < point; i++) {
        const size_t at = (size_t)i;
        const unsigned digit =
            i >= digits ? 0 : (at < whole.length ? whole.data[at] : fraction.data[at - whole.length]) - '0';
        if (i < point ? !append_digit(number, digit) : digit != 0) return false;
    }
    return true;
}

cuzk_status cuzk_json_to_unsigned(uint64_t *number, cuzk_json_scalar value, uint64_t most) {
    if (parse_whole(number, value.text) && *number <= most) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_INPUT, "%s is not a whole number from 0 to %" PRIu64, cuzk_json_quote(value.text).text,
                     most);
}

static cuzk_status read_u64(void *context, void *target, cuzk_json_scalar value) {
    (void)context;
    return cuzk_json_to_unsigned(target, value, UINT64_MAX);
}

static cuzk_status read_byte(void *context, void *target, cuzk_json_scalar value) {
    (void)context;
    uint64_t number;
    CUZK_TRY(cuzk_json_to_unsigned(&number, value, UINT8_MAX));
    *(uint8_t *)target = (uint8_t)number;
    return CUZK_OK;
}

cuzk_status cuzk_json_any_count(void *context, void *target, size_t count) {
    (void)context, (void)target, (void)count;
    return CUZK_OK;
}

const cuzk_json_rule cuzk_json_u64 = {.scalar = read_u64};
const cuzk_json_rule cuzk_json_byte = {.scalar = read_byte};
const cuzk_json_rule cuzk_json_bytes32 = {.item = &cuzk_json_byte, .stride = 1, .capacity = 32};
