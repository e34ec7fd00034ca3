/* A gRPC server on one event loop. It knows framing, deadlines and limits, and no messages. Only the loop's thread may
 * call these functions, and none of them calls a handler back before it returns, except stop and free. */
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

/* A handler ends its call with cuzk_call_reply or cuzk_call_finish, at once or, after cuzk_call_hold, later. */
typedef struct {
    const char *path;
    void *context;

    /* Either: small requests, decoded for the handler and freed when it returns. */
    const ProtobufCMessageDescriptor *request_type;
    void (*handle)(void *context, cuzk_call *call, ProtobufCMessage *request);
    bool streams_requests; /* each request is handled, and the call ends by itself after the last */

    /* Or: one upload. `admit` sees its length and first CUZK_GRPC_HEAD_BYTES before any memory is taken. If that
     * succeeds, `receive` gets the upload to keep, or `forget` is told that it never arrived. */
    cuzk_status (*admit)(void *context, size_t length, const uint8_t *head, size_t head_length);
    void (*receive)(void *context, cuzk_call *call, cuzk_upload upload);
    void (*forget)(void *context, size_t length);
} cuzk_grpc_method;

/* The listener, the configuration and `tls`, which may be null, must outlive the server. */
cuzk_status cuzk_grpc_server_new(cuzk_grpc_server **server, const cuzk_listener *listener, const cuzk_config *config,
                                 SSL_CTX *tls);

/* Copies the methods, and gives each this context. */
cuzk_status cuzk_grpc_server_add(cuzk_grpc_server *server, const cuzk_grpc_method *methods, size_t count,
                                 void *context);

/* Sends GOAWAY on every connection. Their calls go on, and new connections are still served. */
void cuzk_grpc_server_drain(cuzk_grpc_server *server);

/* Accepts no more, ends open calls with UNAVAILABLE, and ends the loop once the answers are out or time is up. */
void cuzk_grpc_server_stop(cuzk_grpc_server *server);

/* `server` may be null. */
void cuzk_grpc_server_free(cuzk_grpc_server *server);

/* If the call ends without the handler, by its deadline, its client or the server's stop, `abandoned` is called and
 * the call is gone. */
void cuzk_call_hold(cuzk_call *call, void (*abandoned)(void *context), void *context);

/* One message of a stream. */
void cuzk_call_send(cuzk_call *call, const ProtobufCMessage *response);

/* These three end the call, which the handler must then forget. The last takes the thread's error message. */
void cuzk_call_reply(cuzk_call *call, const ProtobufCMessage *response);
void cuzk_call_finish(cuzk_call *call, cuzk_grpc_code code, const char *message);
void cuzk_call_fail(cuzk_call *call, cuzk_status status);

#endif
