/* Writes JSON to a stream. In a list or at the top, `key` is null. */
#ifndef CUZK_NET_JSON_H
#define CUZK_NET_JSON_H

#include "base/status.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <yajl/yajl_gen.h>

/* Free it with yajl_gen_free. Null when out of memory. */
yajl_gen cuzk_json_new(FILE *out);

/* Closed by yajl_gen_map_close and yajl_gen_array_close. */
void cuzk_json_object(yajl_gen json, const char *key);
void cuzk_json_list(yajl_gen json, const char *key);

/* Text may be null, and is made valid UTF-8. */
void cuzk_json_text(yajl_gen json, const char *key, const char *text);
void cuzk_json_flag(yajl_gen json, const char *key, bool value);
void cuzk_json_unsigned(yajl_gen json, const char *key, uint64_t value);

/* For both, a negative value means null. */
void cuzk_json_count(yajl_gen json, const char *key, int64_t value);
void cuzk_json_real(yajl_gen json, const char *key, double value);

/* A value that is JSON already. */
void cuzk_json_literal(yajl_gen json, const char *key, const char *literal);

/* One JSON object, written to memory. It must stay in place until it is finished. */
typedef struct {
    yajl_gen json;
    FILE *stream;
    char *text;
    size_t length;
} cuzk_json_writer;

/* An indented object ends with a newline. */
typedef enum { CUZK_JSON_COMPACT, CUZK_JSON_INDENTED } cuzk_json_style;

cuzk_status cuzk_json_writer_open(cuzk_json_writer *writer, cuzk_json_style style);

/* Frees the writer. If `status`, that of the writing, is good, the caller gets the text and frees it. */
cuzk_status cuzk_json_writer_finish(cuzk_json_writer *writer, char **text, cuzk_status status);

#endif
