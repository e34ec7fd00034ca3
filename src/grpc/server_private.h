/* Between server.c, which has the connections, call.c, which has their streams, and room.c, which limits both. */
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
    unsigned long_calls, waiting_calls; /* those that may last; and of them, those for which it is our turn */
    TAILQ_ENTRY(cuzk_connection) link;
} cuzk_connection;

struct cuzk_call {
    cuzk_connection *connection;
    int32_t stream;
    LIST_ENTRY(cuzk_call) link;
    struct event *deadline;
    struct event *patience; /* runs while it is the client's turn, and never while it waits for us */

    char path[96];
    bool is_post, is_grpc, bad_timeout;
    const cuzk_grpc_method *method;

    /* The message on its way in. Its start waits in `head` until it is admitted. */
    uint8_t head[CUZK_GRPC_PREFIX_BYTES + CUZK_GRPC_HEAD_BYTES];
    size_t received; /* with the prefix */
    cuzk_upload message;

    /* The room that it takes. */
    cuzk_urgency urgency;
    bool has_stream, waiting, uploading;
    double progress_at;
    TAILQ_ENTRY(cuzk_call) upload_link;

    void (*abandoned)(void *context);
    void *abandoned_context;

    struct evbuffer *output;
    bool parked, responding, finished;
    cuzk_grpc_code code;
    char *status_text;
};

struct cuzk_grpc_server {
    struct event_base *base;
    struct evconnlistener *acceptor;
    const cuzk_config *config;
    SSL_CTX *tls;
    nghttp2_session_callbacks *callbacks;
    nghttp2_option *options;
    cuzk_grpc_method methods[16];
    size_t method_count;
    TAILQ_HEAD(, cuzk_connection) connections; /* the longest silent first */
    TAILQ_HEAD(, cuzk_call) uploads;           /* the longest without progress first */
    unsigned connection_count, waiting_connections;
    bool paused, stopping;
};

/* To be told when the peer's first settings arrive, and when the first call comes or the last one goes. */
void cuzk_connection_update_idle(cuzk_connection *connection);

/* To be told of each frame, once it has been received or sent. */
void cuzk_connection_on_received(cuzk_connection *connection, const nghttp2_frame *frame);
void cuzk_connection_on_sent(cuzk_connection *connection, const nghttp2_frame *frame);

/* The callbacks' user data is the connection. */
void cuzk_calls_set_callbacks(nghttp2_session_callbacks *callbacks);

bool cuzk_calls_expect_upload(const cuzk_connection *connection);
void cuzk_calls_end_all(cuzk_connection *connection, cuzk_grpc_code code, const char *message);
void cuzk_calls_free_all(cuzk_connection *connection);

unsigned cuzk_room_stream_limit(const cuzk_config *config, cuzk_urgency urgency);
bool cuzk_room_is_full(const cuzk_grpc_server *server);

/* Of the connections on which no call waits for us, the longest silent. Null if there is none. */
cuzk_connection *cuzk_room_least_needed(const cuzk_grpc_server *server);

/* A call that may last takes a stream, and while it waits for us it keeps its connection. Both give CUZK_ERR_BUSY if
 * what is left is for more urgent calls. */
cuzk_status cuzk_room_take_stream(cuzk_call *call);
cuzk_status cuzk_room_begin_waiting(cuzk_call *call);
void cuzk_room_give_back(cuzk_call *call);

/* An upload can be displaced from its first progress until its end. */
void cuzk_room_note_progress(cuzk_call *call);
void cuzk_room_end_upload(cuzk_call *call);

#endif
