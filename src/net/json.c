#include "net/json.h"

#include "base/utf8.h"

#include <inttypes.h>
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

void cuzk_json_literal(yajl_gen json, const char *key, const char *literal) {
    put_string(json, key);
    yajl_gen_number(json, literal, strlen(literal)); /* which copies any text as it is */
}

void cuzk_json_unsigned(yajl_gen json, const char *key, uint64_t value) {
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, value);
    cuzk_json_literal(json, key, digits);
}

void cuzk_json_real(yajl_gen json, const char *key, double value) {
    char digits[32] = "null";
    if (isgreaterequal(value, 0) && value < 1e20) snprintf(digits, sizeof digits, "%.6f", value);
    cuzk_json_literal(json, key, digits);
}

cuzk_status cuzk_json_writer_open(cuzk_json_writer *writer, cuzk_json_style style) {
    *writer = (cuzk_json_writer){0};
    writer->stream = open_memstream(&writer->text, &writer->length);
    if (!writer->stream) return CUZK_OUT_OF_MEMORY();
    writer->json = cuzk_json_new(writer->stream);
    if (writer->json) {
        yajl_gen_config(writer->json, yajl_gen_beautify, style == CUZK_JSON_INDENTED);
        yajl_gen_config(writer->json, yajl_gen_indent_string, "  ");
        cuzk_json_object(writer->json, NULL);
        return CUZK_OK;
    }
    fclose(writer->stream);
    free(writer->text);
    return CUZK_OUT_OF_MEMORY();
}

cuzk_status cuzk_json_writer_finish(cuzk_json_writer *writer, char **text, cuzk_status status) {
    yajl_gen_map_close(writer->json);
    yajl_gen_free(writer->json);
    const bool failed = ferror(writer->stream);
    if ((fclose(writer->stream) != 0 || failed) && status == CUZK_OK) status = CUZK_OUT_OF_MEMORY();
    if (status == CUZK_OK)
        *text = writer->text;
    else
        free(writer->text);
    return status;
}
