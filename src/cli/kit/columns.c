#include "cli/kit/columns.h"

#include "base/log.h"
#include "base/numbers.h"

#include <stdarg.h>
#include <stdlib.h>

/* Null when out of memory. */
static char *escaped(const char *text) {
    char *copy = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&copy, &length);
    if (stream) cuzk_write_escaped(stream, text, false);
    if (stream && fclose(stream) == 0) return copy;
    free(copy);
    return NULL;
}

void cuzk_columns_add(cuzk_columns *table, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0) text = NULL;
    va_end(arguments);
    char *cell = text ? escaped(text) : NULL;
    free(text);
    char **cells = cell ? (char **)reallocarray((void *)table->cells, table->cell_count + 1, sizeof *cells) : NULL;
    if (!cells) {
        free(cell);
        table->out_of_memory = true;
        return;
    }
    table->cells = cells;
    cells[table->cell_count++] = cell;
}

static size_t count_characters(const char *utf8) {
    size_t count = 0;
    for (; *utf8; utf8++)
        count += (*utf8 & 0xc0) != 0x80;
    return count;
}

static void print_aligned(const cuzk_columns *table) {
    size_t columns = 1, widths[CUZK_MAX_COLUMNS] = {0};
    while (table->headings[columns])
        columns++;
    for (int is_printing = 0; is_printing <= 1; is_printing++) {
        for (size_t i = 0; i < columns + table->cell_count; i++) {
            const char *cell = i < columns ? table->headings[i] : table->cells[i - columns];
            const size_t column = i % columns, width = count_characters(cell);
            if (!is_printing)
                widths[column] = cuzk_max(widths[column], width);
            else if (column + 1 < columns)
                printf("%s%*s", cell, (int)(widths[column] - width + 2), "");
            else
                puts(cell);
        }
    }
}

cuzk_status cuzk_columns_print(cuzk_columns *table) {
    if (!table->out_of_memory) print_aligned(table);
    for (size_t i = 0; i < table->cell_count; i++)
        free(table->cells[i]);
    free((void *)table->cells);
    return table->out_of_memory ? CUZK_OUT_OF_MEMORY() : CUZK_OK;
}
