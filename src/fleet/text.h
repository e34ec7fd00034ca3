/* Text in fixed fields, and JSON from machines that we do not control. */
#ifndef CUZK_FLEET_TEXT_H
#define CUZK_FLEET_TEXT_H

#include "base/status.h"

#include <stdint.h>
#include <yajl/yajl_tree.h>

/* Prints into an array, and cuts what does not fit. */
#define CUZK_PRINT(array, ...) cuzk_print_into(array, sizeof(array), __VA_ARGS__)
void cuzk_print_into(char *out, size_t size, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* The text must be an object. Free it with yajl_tree_free. */
cuzk_status cuzk_tree_parse(yajl_val *tree, const char *text);

/* These take any value or null. What is absent or of another type gives null, "", -1 or no items. */
yajl_val cuzk_tree_get(yajl_val object, const char *key);
const char *cuzk_tree_text(yajl_val object, const char *key);
double cuzk_tree_real(yajl_val object, const char *key);
int64_t cuzk_tree_count(yajl_val object, const char *key);
size_t cuzk_tree_length(yajl_val list);

#endif
