/* The TOML parser, seen from C. It knows no keys. */
#ifndef CUZK_CONFIG_TOML_H
#define CUZK_CONFIG_TOML_H

#ifdef __cplusplus
extern "C" {
#endif

#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *key; /* with its tables: "daemon.listen", or "host[0].name" under the first [[host]] */
    unsigned line;
    bool is_list;
    const char *const *values; /* a string's content, or anything else as TOML writes it, integers in decimal */
    size_t value_count;        /* 1 unless it is a list */
    bool is_empty_table;       /* a heading with nothing under it */
} cuzk_toml_entry;

typedef cuzk_status (*cuzk_toml_visit_fn)(void *context, const cuzk_toml_entry *entry);

/* Visits the entries in the order of their lines, until one fails. A syntax error's message starts with its line. */
cuzk_status cuzk_toml_parse(const char *text, size_t length, cuzk_toml_visit_fn visit, void *context);

#ifdef __cplusplus
}
#endif

#endif
