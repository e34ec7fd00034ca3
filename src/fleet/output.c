#include "fleet/output.h"

#include "base/log.h"
#include "base/numbers.h"
#include "cli/kit/columns.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *list, *columns[CUZK_MAX_COLUMNS + 1];
} tables[] = {
    {"hosts", {"name", "state", "completed_last_hour", "proofs_per_hour", "price_per_hour", "cost_per_proof", "note"}},
    {"offers",
     {"offer_id", "card", "card_count", "ram_gib", "disk_gib_per_proof", "price_per_hour", "proofs_per_hour",
      "rate_source", "cost_per_proof", "download_cost", "host_id"}},
    {"instances", {"instance_id", "state", "card", "price_per_hour", "proofs_per_hour", "host_id", "reason"}},
    {"bad_hosts", {"host_id", "reason"}},
};

static void replay(cuzk_report *report, const char *key, yajl_val value) {
    if (YAJL_IS_OBJECT(value)) {
        cuzk_report_object(report, key);
        for (size_t i = 0; i < value->u.object.len; i++)
            replay(report, value->u.object.keys[i], value->u.object.values[i]);
        cuzk_report_close(report);
    } else if (YAJL_IS_ARRAY(value)) {
        cuzk_report_list(report, key);
        for (size_t i = 0; i < value->u.array.len; i++)
            replay(report, NULL, value->u.array.values[i]);
        cuzk_report_close(report);
    } else if (YAJL_IS_STRING(value)) {
        cuzk_report_text(report, key, value->u.string);
    } else if (YAJL_IS_INTEGER(value)) {
        cuzk_report_count(report, key, (uint64_t)value->u.number.i);
    } else if (YAJL_IS_TRUE(value) || YAJL_IS_FALSE(value)) {
        cuzk_report_flag(report, key, YAJL_IS_TRUE(value));
    } else {
        cuzk_report_real(report, key, YAJL_IS_DOUBLE(value) ? value->u.number.d : NAN);
    }
}

static void add_cell(cuzk_columns *table, yajl_val value) {
    if (YAJL_IS_DOUBLE(value))
        cuzk_columns_add(table, YAJL_IS_INTEGER(value) || value->u.number.d >= 1000 ? "%.0f" : "%.4g",
                         value->u.number.d);
    else
        cuzk_columns_add(table, "%s", YAJL_IS_STRING(value) ? value->u.string : "-");
}

static cuzk_status print_table(yajl_val list, const char *const *columns) {
    cuzk_columns table = {.headings = columns};
    for (size_t row = 0; row < cuzk_tree_length(list); row++)
        for (size_t i = 0; columns[i]; i++)
            add_cell(&table, cuzk_tree_get(list->u.array.values[row], columns[i]));
    return cuzk_columns_print(&table);
}

cuzk_status cuzk_output(cuzk_report *report, cuzk_json_writer *writer, cuzk_status status) {
    char *text = NULL;
    yajl_val tree = NULL;
    CUZK_TRY(cuzk_json_writer_finish(writer, &text, status));
    status = cuzk_tree_parse(&tree, text);
    for (size_t i = 0; status == CUZK_OK && i < tree->u.object.len; i++) {
        const char *key = tree->u.object.keys[i], *const *columns = NULL;
        yajl_val value = tree->u.object.values[i];
        for (size_t j = 0; j < CUZK_COUNT_OF(tables); j++)
            if (strcmp(tables[j].list, key) == 0) columns = tables[j].columns;
        if (columns && cuzk_tree_length(value) && !cuzk_report_is_json(report))
            status = print_table(value, columns);
        else
            replay(report, key, value);
    }
    yajl_tree_free(tree);
    free(text);
    return status;
}

void cuzk_output_lines(char *text) {
    for (const char *line; (line = strsep(&text, "\n")) && (*line || text);) {
        cuzk_write_escaped(stdout, line, false);
        putchar('\n');
    }
}
