/* Fills a record from a TOML file or from flags, by a table of its keys. */
#ifndef CUZK_CONFIG_TABLE_H
#define CUZK_CONFIG_TABLE_H

#include "config/toml.h"

/* A table ends with a row that is all zero. */
typedef struct {
    const char *key;
    cuzk_status (*read)(void *field, const char *text); /* takes the value, or adds one item to a list */
    void (*clear)(void *field);                         /* empties a list; null for any other field */
    size_t offset, size;                                /* of the field in the record */
} cuzk_table_row;

#define CUZK_TABLE_ROW(record, key, read, clear, field)                                                                \
    {key, read, clear, offsetof(record, field), sizeof((record *)0)->field}

/* Null if the key is unknown. */
const cuzk_table_row *cuzk_table_find(const cuzk_table_row *table, const char *key);

/* A list is replaced, and may be given as one value. */
cuzk_status cuzk_table_apply(void *record, const cuzk_table_row *row, const cuzk_toml_entry *entry);

/* The same from a flag's text, in which a list has commas between its items. TOML's quotes and brackets may be
 * there or not, since a shell strips the quotes. */
cuzk_status cuzk_table_apply_text(void *record, const cuzk_table_row *row, const char *text);

/* Visits each entry of a file. A failure's message gets the file, the line and the key. CUZK_ERR_NOT_FOUND if the file
 * is absent. */
cuzk_status cuzk_table_read_file(const char *path, cuzk_toml_visit_fn visit, void *context);

#endif
