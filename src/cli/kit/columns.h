/* A table for people to read, whose columns are as wide as their widest cells. */
#ifndef CUZK_CLI_KIT_COLUMNS_H
#define CUZK_CLI_KIT_COLUMNS_H

#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>

enum { CUZK_MAX_COLUMNS = 12 };

/* Set only `headings`, which ends with null. */
typedef struct {
    const char *const *headings;
    char **cells;
    size_t cell_count;
    bool out_of_memory;
} cuzk_columns;

/* Adds the next cell, row by row. It takes the log's escapes. */
void cuzk_columns_add(cuzk_columns *table, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints it on standard output, and frees the cells. */
cuzk_status cuzk_columns_print(cuzk_columns *table);

#endif
