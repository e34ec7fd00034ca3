#include "grpc/channel.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "net/timer.h"

#include <errno.h>
#include <event2/http.h>
#include <math.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CONNECT_SECONDS = 20 };

/* One call in flight: the user data of its stream. */
typedef struct {
    struct evbuffer *request, *response;
    long code; /* -1 until the server gives one */
    char *message;
    bool closed;
} exchange;

static ssize_t on_send(nghttp2_session *session, const uint8_t *data, size_t length, int flags, void *context) {
    (void)session, (void)flags;
    const ssize_t sent = send(((cuzk_channel *)context)->socket, data, length, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent >= 0) return sent;
    return errno == EAGAIN || errno == EINTR ? NGHTTP2_ERR_WOULDBLOCK : NGHTTP2_ERR_CALLBACK_FAILURE;
}

static ssize_t on_receive(nghttp2_session *session, uint8_t *data, size_t length, int flags, void *context) {
    (void)session, (void)flags;
    const ssize_t got = recv(((cuzk_channel *)context)->socket, data, length, MSG_DONTWAIT);
    if (got > 0) return got;
    return got < 0 && (errno == EAGAIN || errno == EINTR) ? NGHTTP2_ERR_WOULDBLOCK : NGHTTP2_ERR_EOF;
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name, size_t name_length,
                     const uint8_t *value, size_t value_length, uint8_t flags, void *context) {
    (void)name_length, (void)value_length, (void)flags, (void)context;
    exchange *call = nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);
    if (!call) return 0;
    if (strcmp((const char *)name, "grpc-status") == 0) call->code = strtol((const char *)value, NULL, 10);
    if (strcmp((const char *)name, "grpc-message") == 0 && !call->message)
        call->message = evhttp_uridecode((const char *)value, 0, NULL);
    return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t stream, const uint8_t *data, size_t length,
                   void *context) {
    (void)flags, (void)context;
    exchange *call = nghttp2_session_get_stream_user_data(session, stream);
    if (!call) return 0;
    if (evbuffer_get_length(call->response) + length > CUZK_GRPC_PREFIX_BYTES + CUZK_GRPC_MAX_MESSAGE_BYTES)
        return NGHTTP2_ERR_CALLBACK_FAILURE;
    return evbuffer_add(call->response, data, length) == 0 ? 0 : NGHTTP2_ERR_CALLBACK_FAILURE;
}

static int on_stream_close(nghttp2_session *session, int32_t stream, uint32_t error, void *context) {
    (void)error, (void)context;
    exchange *call = nghttp2_session_get_stream_user_data(session, stream);
    if (call) call->closed = true;
    return 0;
}

static ssize_t read_request(nghttp2_session *session, int32_t stream, uint8_t *data, size_t length, uint32_t *flags,
                            nghttp2_data_source *source, void *context) {
    (void)session, (void)stream, (void)context;
    const int copied = evbuffer_remove(source->ptr, data, length);
    if (evbuffer_get_length(source->ptr) == 0) *flags |= NGHTTP2_DATA_FLAG_EOF;
    return copied;
}

/* False once the deadline has passed. */
static bool wait_for(int socket, short events, double deadline) {
    const double left = deadline - cuzk_now();
    struct pollfd watched = {.fd = socket, .events = events};
    if (left > 0) poll(&watched, 1, (int)ceil(fmin(left, 3600) * 1e3));
    return left > 0;
}

/* The socket, or -1 with errno. On Linux the send timeout also bounds connect. */
static int dial(const struct sockaddr *peer, socklen_t length, double deadline) {
    const int fd = socket(peer->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0) return -1;
    const struct timeval limit = cuzk_timeval(fmax(1e-3, fmin(deadline - cuzk_now(), CONNECT_SECONDS)));
    const int on = 1;
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    if (peer->sa_family != AF_UNIX) setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (connect(fd, peer, length) == 0) return fd;
    const int error = errno == EINPROGRESS ? ETIMEDOUT : errno;
    close(fd);
    errno = error;
    return -1;
}

static cuzk_status open_socket(cuzk_channel *channel, double deadline) {
    struct addrinfo *candidates = NULL;
    channel->socket = -1;
    if (channel->address.is_unix) {
        const struct sockaddr_un peer = cuzk_address_unix(&channel->address);
        channel->socket = dial((const struct sockaddr *)&peer, sizeof peer, deadline);
    } else {
        CUZK_TRY(cuzk_address_resolve(&candidates, &channel->address));
        for (const struct addrinfo *each = candidates; each && channel->socket < 0; each = each->ai_next)
            channel->socket = dial(each->ai_addr, each->ai_addrlen, deadline);
    }
    const int error = errno;
    if (candidates) freeaddrinfo(candidates);
    if (channel->socket >= 0) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_UNAVAILABLE, "cannot connect to %s: %s", cuzk_address_format(&channel->address).text,
                     strerror(error));
}

static cuzk_status ensure_connected(cuzk_channel *channel, double deadline) {
    /* The server may have closed an idle connection since the last call. */
    if (channel->session && nghttp2_session_recv(channel->session) == 0 &&
        nghttp2_session_check_request_allowed(channel->session))
        return CUZK_OK;
    cuzk_channel_disconnect(channel);
    CUZK_TRY(open_socket(channel, deadline));
    nghttp2_session_callbacks *callbacks = NULL;
    if (nghttp2_session_callbacks_new(&callbacks) == 0) {
        nghttp2_session_callbacks_set_send_callback(callbacks, on_send);
        nghttp2_session_callbacks_set_recv_callback(callbacks, on_receive);
        nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
        nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
        nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);
        if (nghttp2_session_client_new(&channel->session, callbacks, channel) != 0) channel->session = NULL;
        nghttp2_session_callbacks_del(callbacks);
    }
    if (!channel->session) {
        close(channel->socket);
        return CUZK_OUT_OF_MEMORY();
    }
    const nghttp2_settings_entry no_push = {NGHTTP2_SETTINGS_ENABLE_PUSH, 0};
    return nghttp2_submit_settings(channel->session, 0, &no_push, 1) == 0 ? CUZK_OK : CUZK_OUT_OF_MEMORY();
}

void cuzk_channel_disconnect(cuzk_channel *channel) {
    if (!channel->session) return;
    nghttp2_session_del(channel->session);
    close(channel->socket);
    channel->session = NULL;
}

static cuzk_status submit(cuzk_channel *channel, exchange *call, const char *path) {
    const cuzk_address_text authority = cuzk_address_format(&channel->address);
    const bool in_milliseconds = channel->timeout_seconds < 99999;
    char timeout[16];
    snprintf(timeout, sizeof timeout, "%.0f%c",
             ceil(in_milliseconds ? channel->timeout_seconds * 1e3 : fmin(channel->timeout_seconds, 99999999)),
             in_milliseconds ? 'm' : 'S');
    const nghttp2_nv headers[] = {
        cuzk_grpc_header(":method", "POST"),
        cuzk_grpc_header(":scheme", "http"),
        cuzk_grpc_header(":path", path),
        cuzk_grpc_header(":authority", channel->address.is_unix ? "localhost" : authority.text),
        cuzk_grpc_header("content-type", "application/grpc"),
        cuzk_grpc_header("te", "trailers"),
        cuzk_grpc_header("user-agent", "cuzk/" CUZK_VERSION),
        cuzk_grpc_header("grpc-timeout", timeout),
    };
    const size_t count = CUZK_COUNT_OF(headers) - (channel->timeout_seconds > 0 ? 0 : 1);
    const nghttp2_data_provider body = {.source.ptr = call->request, .read_callback = read_request};
    const int stream = nghttp2_submit_request(channel->session, NULL, headers, count, &body, call);
    return stream > 0 ? CUZK_OK : CUZK_FAIL(CUZK_ERR_INTERNAL, "cannot start a call: %s", nghttp2_strerror(stream));
}

/* Reads even after a failed write, since the server may have said why it stopped listening. */
static cuzk_status await_status(cuzk_channel *channel, const exchange *call, double deadline) {
    for (;;) {
        const bool sent = nghttp2_session_send(channel->session) == 0;
        const bool received = nghttp2_session_recv(channel->session) == 0;
        if (call->code >= 0) return CUZK_OK;
        if (!sent || !received || call->closed || !nghttp2_session_want_read(channel->session))
            return CUZK_FAIL(CUZK_ERR_UNAVAILABLE, "%s ended the call without a gRPC answer",
                             cuzk_address_format(&channel->address).text);
        if (!wait_for(channel->socket, nghttp2_session_want_write(channel->session) ? POLLIN | POLLOUT : POLLIN,
                      deadline))
            return CUZK_FAIL(CUZK_ERR_TIMEOUT, "no answer from %s within %g s",
                             cuzk_address_format(&channel->address).text, channel->timeout_seconds);
    }
}

static cuzk_status decode(ProtobufCMessage **response, const ProtobufCMessageDescriptor *type, const exchange *call) {
    if (call->code != CUZK_GRPC_OK && call->message)
        return CUZK_FAIL(cuzk_grpc_status_of(call->code), "%s", call->message);
    if (call->code != CUZK_GRPC_OK) return CUZK_FAIL(cuzk_grpc_status_of(call->code), "gRPC status %ld", call->code);
    const size_t length = evbuffer_get_length(call->response);
    const uint8_t *bytes = evbuffer_pullup(call->response, -1);
    if (bytes && length >= CUZK_GRPC_PREFIX_BYTES && bytes[0] == 0 &&
        cuzk_grpc_message_length(bytes) == length - CUZK_GRPC_PREFIX_BYTES)
        *response =
            protobuf_c_message_unpack(type, NULL, length - CUZK_GRPC_PREFIX_BYTES, bytes + CUZK_GRPC_PREFIX_BYTES);
    return *response ? CUZK_OK : CUZK_FAIL(CUZK_ERR_IO, "the answer is not a %s", type->name);
}

cuzk_status cuzk_channel_call(cuzk_channel *channel, ProtobufCMessage **response,
                              const ProtobufCMessageDescriptor *response_type, const char *path,
                              const ProtobufCMessage *request) {
    const double deadline = channel->timeout_seconds > 0 ? cuzk_now() + channel->timeout_seconds : INFINITY;
    exchange call = {.request = evbuffer_new(), .response = evbuffer_new(), .code = -1};
    *response = NULL;
    cuzk_status status = call.request && call.response ? cuzk_grpc_frame(call.request, request) : CUZK_OUT_OF_MEMORY();
    if (status == CUZK_OK) status = ensure_connected(channel, deadline);
    if (status == CUZK_OK) status = submit(channel, &call, path);
    if (status == CUZK_OK) status = await_status(channel, &call, deadline);
    if (status == CUZK_OK) status = decode(response, response_type, &call);
    /* An open stream still points at `call`; closing the connection is also what stops the server's work. */
    if (!call.closed) cuzk_channel_disconnect(channel);
    if (call.request) evbuffer_free(call.request);
    if (call.response) evbuffer_free(call.response);
    free(call.message);
    return status;
}
