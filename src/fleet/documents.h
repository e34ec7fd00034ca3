/* The JSON that the commands and the page share. docs/fleet.md describes it. */
#ifndef CUZK_FLEET_DOCUMENTS_H
#define CUZK_FLEET_DOCUMENTS_H

#include "fleet/offers.h"
#include "net/json.h"

/* Each adds the fields that it names to an open object. */
cuzk_status cuzk_write_hosts_and_totals(yajl_gen json, cuzk_watcher *watcher);
cuzk_status cuzk_write_instances(yajl_gen json, cuzk_store *store);
cuzk_status cuzk_write_bad_hosts(yajl_gen json, cuzk_store *store);
cuzk_status cuzk_write_log(yajl_gen json, cuzk_store *store);
void cuzk_write_offers(yajl_gen json, const cuzk_offers *offers, size_t limit);
void cuzk_write_plan(yajl_gen json, const cuzk_plan *plan, const cuzk_fleet *fleet);

#endif
