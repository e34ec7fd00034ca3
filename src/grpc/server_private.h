/* Between server.c, which has the connections, and call.c, which has their streams. */
#ifndef CUZK_GRPC_SERVER_PRIVATE_H
#define CUZK_GRPC_SERVER_PRIVATE_H

#include "grpc/server.h"

#include <sys/queue.h>

typedef struct cuzk_connection {
    cuzk_grpc_server *server;
    struct bufferevent *socket;
    nghttp2_session *session;
    struct event *flush; /* sends on a later turn of the loop, since nghttp2's callbacks must not */
    struct event *timer; /* ends the state */
    enum {
        CUZK_CONNECTION_OPEN,
        CUZK_CONNECTION_WARNED,  /* the first GOAWAY is out; calls that crossed it on the wire are still taken */
        CUZK_CONNECTION_LEAVING, /* the second is out; the calls that it has go on */
        CUZK_CONNECTION_CLOSING, /* all is said; closing before the peer does could reset the last answers */
    } state;
    bool greeted;
    cuzk_address_text peer;
    LIST_HEAD(, cuzk_call) calls;
    TAILQ_ENTRY(cuzk_connection) link;
} cuzk_connection;

struct cuzk_grpc_server {
    struct event_base *base;
    struct evconnlistener *acceptor;
    const cuzk_config *config;
    SSL_CTX *tls;
    nghttp2_session_callbacks *callbacks;
    nghttp2_option *options;
    cuzk_grpc_method methods[16];
    size_t method_count;
    TAILQ_HEAD(, cuzk_connection) connections; /* the longest idle first */
    unsigned connection_count;
    bool stopping;
};

/* To be told when the peer's first settings arrive, and when the first call comes or the last one goes. */
void cuzk_connection_update_idle(cuzk_connection *connection);

/* The callbacks' user data is the connection. */
void cuzk_calls_set_callbacks(nghttp2_session_callbacks *callbacks);

void cuzk_calls_end_all(cuzk_connection *connection, cuzk_grpc_code code, const char *message);
void cuzk_calls_free_all(cuzk_connection *connection);

#endif
