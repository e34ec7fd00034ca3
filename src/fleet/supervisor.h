/* Follows each worker through its stages, and decides which to destroy. */
#ifndef CUZK_FLEET_SUPERVISOR_H
#define CUZK_FLEET_SUPERVISOR_H

#include "fleet/instances.h"

/* The margin is for rounding in a sum of prices. */
static inline bool cuzk_exceeds_cap(const cuzk_fleet *fleet, double price_per_hour) {
    return fleet->max_price_per_hour >= 0 && price_per_hour > fleet->max_price_per_hour + 1e-9;
}

/* One round. It judges nothing unless the service answers, so a fault in our own network costs no worker. */
cuzk_status cuzk_supervise(cuzk_store *store, cuzk_watcher *watcher, bool may_judge);

/* At the operator's word. */
cuzk_status cuzk_destroy_by_id(cuzk_store *store, int64_t id);

#endif
