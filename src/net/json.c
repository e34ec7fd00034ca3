#include "net/json.h"

#include "base/utf8.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void print(void *out, const char *text, size_t length) {
    fwrite(text, 1, length, out);
}

yajl_gen cuzk_json_new(FILE *out) {
    yajl_gen json = yajl_gen_alloc(NULL);
    if (json) yajl_gen_config(json, yajl_gen_print_callback, print, out);
    return json;
}

static void put_string(yajl_gen json, const char *text) {
    if (text) yajl_gen_string(json, (const unsigned char *)text, strlen(text));
}

void cuzk_json_object(yajl_gen json, const char *key) {
    put_string(json, key);
    yajl_gen_map_open(json);
}

void cuzk_json_list(yajl_gen json, const char *key) {
    put_string(json, key);
    yajl_gen_array_open(json);
}

void cuzk_json_text(yajl_gen json, const char *key, const char *text) {
    char *copy = text ? strdup(text) : NULL;
    put_string(json, key);
    if (copy)
        put_string(json, cuzk_utf8_mend(copy));
    else
        yajl_gen_null(json);
    free(copy);
}

void cuzk_json_flag(yajl_gen json, const char *key, bool value) {
    put_string(json, key);
    yajl_gen_bool(json, value);
}

void cuzk_json_count(yajl_gen json, const char *key, int64_t value) {
    put_string(json, key);
    if (value >= 0)
        yajl_gen_integer(json, value);
    else
        yajl_gen_null(json);
}

void cuzk_json_real(yajl_gen json, const char *key, double value) {
    char digits[32];
    put_string(json, key);
    if (isgreaterequal(value, 0) && value < 1e20)
        yajl_gen_number(json, digits, (size_t)snprintf(digits, sizeof digits, "%.6f", value));
    else
        yajl_gen_null(json);
}
