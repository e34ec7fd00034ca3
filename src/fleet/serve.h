/* `cuzk fleet serve`: the manager and its page. */
#ifndef CUZK_FLEET_SERVE_H
#define CUZK_FLEET_SERVE_H

#include "fleet/config.h"

/* Runs until SIGTERM or SIGINT. Rented instances stay. */
cuzk_status cuzk_fleet_serve(const cuzk_fleet *fleet);

#endif
