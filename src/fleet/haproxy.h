/* HAProxy's list of servers. */
#ifndef CUZK_FLEET_HAPROXY_H
#define CUZK_FLEET_HAPROXY_H

#include "fleet/watcher.h"

/* Writes the section "backend cuzk" with the healthy hosts and runs haproxy.reload, unless the section is the same as
 * `*published`. That starts null, and the caller frees it. */
cuzk_status cuzk_haproxy_publish(char **published, const cuzk_fleet *fleet, const cuzk_sightings *sightings);

#endif
