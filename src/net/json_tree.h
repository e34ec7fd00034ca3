/* Reads small JSON that may be anything at all. */
#ifndef CUZK_NET_JSON_TREE_H
#define CUZK_NET_JSON_TREE_H

#include "base/status.h"

#include <stdint.h>
#include <yajl/yajl_tree.h>

/* The text must be an object. Free it with yajl_tree_free. */
cuzk_status cuzk_tree_parse(yajl_val *tree, const char *text);

/* These take any value or null. What is absent or of another type gives null, "", -1 or no items. */
yajl_val cuzk_tree_get(yajl_val object, const char *key);
const char *cuzk_tree_text(yajl_val object, const char *key);
double cuzk_tree_real(yajl_val object, const char *key);
int64_t cuzk_tree_count(yajl_val object, const char *key);
size_t cuzk_tree_length(yajl_val list);

#endif
