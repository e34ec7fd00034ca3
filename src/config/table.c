#include "config/table.h"

#include "base/file.h"
#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

const cuzk_table_row *cuzk_table_find(const cuzk_table_row *table, const char *key) {
    for (const cuzk_table_row *row = table; row->key; row++)
        if (strcmp(row->key, key) == 0) return row;
    return NULL;
}

cuzk_status cuzk_table_apply(void *record, const cuzk_table_row *row, const cuzk_toml_entry *entry) {
    void *field = (char *)record + row->offset;
    if (row->clear)
        row->clear(field);
    else if (entry->is_list)
        return CUZK_FAIL(CUZK_ERR_INPUT, "one value is wanted, not a list");
    for (size_t i = 0; i < entry->value_count; i++)
        CUZK_TRY(row->read(field, entry->values[i]));
    return CUZK_OK;
}

/* Takes a pair of marks off the ends of a text. */
static char *without_marks(char *text, const char marks[2]) {
    const size_t length = strlen(text);
    if (length < 2 || text[0] != marks[0] || text[length - 1] != marks[1]) return text;
    text[length - 1] = '\0';
    return text + 1;
}

static char *without_quotes(char *text) {
    return without_marks(text, *text == '"' ? "\"\"" : "''");
}

static cuzk_status apply_items(void *field, const cuzk_table_row *row, char *items) {
    static const char separators[] = ", \t\r\n";
    char *rest = NULL;
    row->clear(field);
    for (char *item = strtok_r(items, separators, &rest); item; item = strtok_r(NULL, separators, &rest))
        CUZK_TRY(row->read(field, without_quotes(item)));
    return CUZK_OK;
}

cuzk_status cuzk_table_apply_text(void *record, const cuzk_table_row *row, const char *text) {
    void *field = (char *)record + row->offset;
    char *copy = strdup(text);
    if (!copy) return CUZK_OUT_OF_MEMORY();
    const cuzk_status status = row->clear ? apply_items(field, row, without_marks(copy + strspn(copy, " "), "[]"))
                                          : row->read(field, without_quotes(copy));
    free(copy);
    return status;
}

typedef struct {
    cuzk_toml_visit_fn visit;
    void *context;
} visitor;

static cuzk_status visit_and_name_line(void *context, const cuzk_toml_entry *entry) {
    const visitor *inner = context;
    const cuzk_status status = inner->visit(inner->context, entry);
    return status == CUZK_OK ? CUZK_OK : CUZK_FAIL_WITHIN(status, "line %u: %s", entry->line, entry->key);
}

cuzk_status cuzk_table_read_file(const char *path, cuzk_toml_visit_fn visit, void *context) {
    uint8_t *text = NULL;
    size_t length = 0;
    CUZK_TRY(cuzk_file_read(&text, &length, path, CUZK_MIB));
    visitor inner = {visit, context};
    const cuzk_status status = cuzk_toml_parse((const char *)text, length, visit_and_name_line, &inner);
    free(text);
    return status == CUZK_OK ? CUZK_OK : CUZK_FAIL_WITHIN(status, "%s", path);
}
