/* A TCP port that gives each connection a thread. */
#ifndef CUZK_NET_THREAD_PORT_H
#define CUZK_NET_THREAD_PORT_H

#include "config/config.h"
#include "net/http_stream.h"

#include <stdatomic.h>

enum { CUZK_THREAD_PORT_CONNECTIONS = 256 };

typedef struct cuzk_thread_port cuzk_thread_port;

typedef struct {
    cuzk_http_stream stream;
    cuzk_address peer;
    atomic_bool is_trusted; /* at the limit, the oldest that is not makes way */
} cuzk_connection;

/* It must return soon once the socket shows a hang-up. */
typedef void (*cuzk_serve_fn)(void *context, cuzk_connection *connection);

/* Connections wait until it is started. Free it even if this fails. */
cuzk_status cuzk_thread_port_open(cuzk_thread_port **port, const cuzk_address *address, const cuzk_allow_list *allow);
cuzk_status cuzk_thread_port_start(cuzk_thread_port *port, cuzk_serve_fn serve, void *context);

/* Numeric, with the port that the kernel chose. */
const cuzk_address *cuzk_thread_port_address(const cuzk_thread_port *port);

/* Connections that it no longer allows are closed. */
void cuzk_thread_port_set_allow_list(cuzk_thread_port *port, const cuzk_allow_list *allow);

/* Ends all reading, lets answers go out, and waits for the threads. `port` may be null. */
void cuzk_thread_port_free(cuzk_thread_port *port);

#endif
