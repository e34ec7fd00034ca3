/* The status port. It only reads. */
#ifndef CUZK_SERVER_HTTP_H
#define CUZK_SERVER_HTTP_H

#include "engine/engine.h"
#include "net/listener.h"

typedef struct cuzk_http_server cuzk_http_server;

/* Takes the listener's socket if it succeeds. The configuration and the engine must outlive it. */
cuzk_status cuzk_http_server_new(cuzk_http_server **server, cuzk_listener *listener, const cuzk_config *config,
                                 cuzk_engine *engine);

/* `server` may be null. */
void cuzk_http_server_free(cuzk_http_server *server);

#endif
