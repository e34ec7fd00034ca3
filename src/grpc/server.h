/* A gRPC server on one event loop. It knows framing, deadlines and limits, and no messages. Only the loop's thread may
 * call these functions, and none of them calls a handler back before it returns, except stop, free and
 * cuzk_call_displace_upload. */
#ifndef CUZK_GRPC_SERVER_H
#define CUZK_GRPC_SERVER_H

#include "grpc/wire.h"
#include "net/listener.h"

#include <openssl/ssl.h>

typedef struct cuzk_grpc_server cuzk_grpc_server;
typedef struct cuzk_call cuzk_call;

enum {
    CUZK_GRPC_SMALL_MESSAGE_BYTES = 64 << 10, /* the limit of a method that takes no uploads */
    CUZK_GRPC_HEAD_BYTES = 320,
};

/* A message too large to decode on the loop, in memory from cuzk_pages_alloc(length + 1). */
typedef struct {
    uint8_t *bytes;
    size_t length;
} cuzk_upload;

/* Whatever a crowd of less urgent calls does, there is room for a more urgent one. */
typedef enum { CUZK_ROUTINE, CUZK_URGENT, CUZK_CRITICAL } cuzk_urgency;

/* A handler ends its call with cuzk_call_reply or cuzk_call_finish, at once or, after cuzk_call_hold, later. */
typedef struct {
    const char *path;
    void *context;

    /* Either: small requests, decoded for the handler and freed when it returns. */
    const ProtobufCMessageDescriptor *request_type;
    void (*handle)(void *context, cuzk_call *call, ProtobufCMessage *request);
    bool streams_requests; /* each request is handled, and the call ends by itself after the last */
    bool lasts;            /* its calls can stay open for long, as uploads do, so a crowd of them is limited */

    /* Or: one upload. `admit` sees its length and first CUZK_GRPC_HEAD_BYTES before any memory is taken. If that
     * succeeds without parking the call, `receive` gets the upload to keep, or `forget` is told that it never came. */
    cuzk_status (*admit)(void *context, cuzk_call *call, size_t length, const uint8_t *head, size_t head_length);
    void (*receive)(void *context, cuzk_call *call, cuzk_upload upload);
    void (*forget)(void *context, size_t length);
} cuzk_grpc_method;

/* The listener, the configuration and `tls`, which may be null, must outlive the server. */
cuzk_status cuzk_grpc_server_new(cuzk_grpc_server **server, const cuzk_listener *listener, const cuzk_config *config,
                                 SSL_CTX *tls);

/* Copies the methods, and gives each this context. */
cuzk_status cuzk_grpc_server_add(cuzk_grpc_server *server, const cuzk_grpc_method *methods, size_t count,
                                 void *context);

/* The largest daemon.max_connections with which a server needs no more than so many file descriptors. */
unsigned cuzk_grpc_connections_within(unsigned descriptors);

/* Between these two, new connections are greeted, so that their clients do not give up, but nothing is read from them.
 * Pause before the loop runs. */
void cuzk_grpc_server_pause(cuzk_grpc_server *server);
void cuzk_grpc_server_resume(cuzk_grpc_server *server);

/* For new connections. The old context may then be freed. Both must be null, or neither. */
void cuzk_grpc_server_replace_tls(cuzk_grpc_server *server, SSL_CTX *tls);

/* Sends GOAWAY on every connection. Their calls go on, and their clients connect again for the next. */
void cuzk_grpc_server_dismiss_clients(cuzk_grpc_server *server);

/* New connections stay in the socket's backlog. */
void cuzk_grpc_server_stop_accepting(cuzk_grpc_server *server);

/* Whether an upload is arriving, or a client that was dismissed may not have heard so yet. */
bool cuzk_grpc_server_expects_uploads(const cuzk_grpc_server *server);

/* Accepts no more, ends open calls with UNAVAILABLE, and ends the loop once the answers are out or time is up. */
void cuzk_grpc_server_stop(cuzk_grpc_server *server);

/* `server` may be null. */
void cuzk_grpc_server_free(cuzk_grpc_server *server);

/* If the call ends without the handler, by its deadline, its client or the server's stop, `abandoned` is called and
 * the call is gone. */
void cuzk_call_hold(cuzk_call *call, void (*abandoned)(void *context), void *context);

/* Its client's address, or words for a local one. */
cuzk_address_text cuzk_call_peer(const cuzk_call *call);

/* For `admit`. CUZK_ERR_BUSY if the connection has no room for a call that is only so urgent. */
cuzk_status cuzk_call_set_urgency(cuzk_call *call, cuzk_urgency urgency);

/* For `admit`, when memory is short: ends the slowest upload that should make way for this one. False if none should.
 */
bool cuzk_call_displace_upload(cuzk_call *call);

/* Leaves a call unanswered until the server stops, and throws away the rest of its upload. The handler must then forget
 * the call. */
void cuzk_call_park(cuzk_call *call);

/* One message of a stream. */
void cuzk_call_send(cuzk_call *call, const ProtobufCMessage *response);

/* These three end the call, which the handler must then forget. The last takes the thread's error message. */
void cuzk_call_reply(cuzk_call *call, const ProtobufCMessage *response);
void cuzk_call_finish(cuzk_call *call, cuzk_grpc_code code, const char *message);
void cuzk_call_fail(cuzk_call *call, cuzk_status status);

#endif
