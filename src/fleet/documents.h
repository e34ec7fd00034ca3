/* The JSON that the commands and the page share. docs/fleet.md describes it. */
#ifndef CUZK_FLEET_DOCUMENTS_H
#define CUZK_FLEET_DOCUMENTS_H

#include "fleet/offers.h"
#include "net/json.h"

/* One JSON object, written to memory. It must stay in place until it is finished. */
typedef struct {
    yajl_gen json;
    FILE *stream;
    char *text;
    size_t length;
} cuzk_writer;

cuzk_status cuzk_writer_open(cuzk_writer *writer);

/* Frees the writer. If `status`, that of the writing, is good, the caller gets the text and frees it. */
cuzk_status cuzk_writer_finish(cuzk_writer *writer, char **text, cuzk_status status);

/* Each adds the fields that it names to an open object. */
cuzk_status cuzk_write_hosts_and_totals(yajl_gen json, cuzk_watcher *watcher);
cuzk_status cuzk_write_instances(yajl_gen json, cuzk_store *store);
cuzk_status cuzk_write_bad_hosts(yajl_gen json, cuzk_store *store);
cuzk_status cuzk_write_log(yajl_gen json, cuzk_store *store);
void cuzk_write_offers(yajl_gen json, const cuzk_offers *offers, size_t limit);
void cuzk_write_plan(yajl_gen json, const cuzk_plan *plan, const cuzk_fleet *fleet);

#endif
