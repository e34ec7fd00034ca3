/* The key files that a command is about, each with the digest and content id that it should have. */
#ifndef CUZK_CLI_PARAMS_CATALOG_H
#define CUZK_CLI_PARAMS_CATALOG_H

#include "cli/params/keys.h"

typedef struct {
    cuzk_circuit_id circuit;
    bool is_vk, is_srs; /* the SRS has no circuit */
    char label[32];     /* "porep-32g.vk" */
    cuzk_key_file_path path;
    cuzk_digest digest;
    char content_id[128];
} cuzk_catalog_file;

enum { CUZK_CATALOG_FILES = 2 * CUZK_CIRCUITS + 1 };

/* Each .vk comes before its .params, and the SRS is last. */
typedef struct {
    cuzk_catalog_file files[CUZK_CATALOG_FILES];
    size_t count;
} cuzk_catalog;

extern const cuzk_option cuzk_catalog_options[]; /* --vk-only and --manifest */

/* The files of the operands' circuits. With no operands, those that are in the folder. */
cuzk_status cuzk_catalog_make(cuzk_catalog *catalog, const cuzk_invocation *call, const char *folder);

/* One item of the report's list. `fault` may be null. */
void cuzk_catalog_report(cuzk_report *report, const cuzk_catalog_file *file, const char *state, const char *fault);

#endif
