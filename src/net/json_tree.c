#include "net/json_tree.h"

#include <stdbool.h>

enum { MAX_DEPTH = 32 };

/* yajl frees a tree by recursion. It also skips comments, which could hide quotes from this count. */
static bool is_shallow(const char *text) {
    int depth = 0;
    for (bool quoted = false; *text; text++) {
        if (quoted && *text == '\\' && text[1])
            text++;
        else if (*text == '"')
            quoted = !quoted;
        else if (!quoted)
            depth += (*text == '[' || *text == '{') - (*text == ']' || *text == '}');
        if (depth > MAX_DEPTH || (!quoted && *text == '/')) return false;
    }
    return true;
}

cuzk_status cuzk_tree_parse(yajl_val *tree, const char *text) {
    *tree = is_shallow(text) ? yajl_tree_parse(text, NULL, 0) : NULL;
    if (YAJL_IS_OBJECT(*tree)) return CUZK_OK;
    yajl_tree_free(*tree);
    *tree = NULL;
    return CUZK_FAIL(CUZK_ERR_INPUT, "the body is not a JSON object");
}

yajl_val cuzk_tree_get(yajl_val object, const char *key) {
    return yajl_tree_get(object, (const char *[]){key, NULL}, yajl_t_any);
}

const char *cuzk_tree_text(yajl_val object, const char *key) {
    yajl_val value = cuzk_tree_get(object, key);
    return YAJL_IS_STRING(value) ? value->u.string : "";
}

double cuzk_tree_real(yajl_val object, const char *key) {
    yajl_val value = cuzk_tree_get(object, key);
    return YAJL_IS_DOUBLE(value) && value->u.number.d >= 0 && value->u.number.d < 0x1p53 ? value->u.number.d : -1;
}

int64_t cuzk_tree_count(yajl_val object, const char *key) {
    return (int64_t)cuzk_tree_real(object, key);
}

size_t cuzk_tree_length(yajl_val list) {
    return YAJL_IS_ARRAY(list) ? list->u.array.len : 0;
}
