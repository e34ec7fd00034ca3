/* The status port. It only reads. */
#ifndef CUZK_SERVER_STATUS_PORT_H
#define CUZK_SERVER_STATUS_PORT_H

#include "engine/engine.h"
#include "net/http.h"

typedef struct {
    cuzk_http *http; /* close the port by freeing this */
    const cuzk_config *config;
    cuzk_engine *engine;
} cuzk_status_port;

/* Takes the listener's socket if it succeeds. `port` must stay in place, and the configuration and the engine must
 * outlive it. */
cuzk_status cuzk_status_port_open(cuzk_status_port *port, cuzk_listener *listener, const cuzk_config *config,
                                  cuzk_engine *engine);

#endif
