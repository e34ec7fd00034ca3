#include "grpc/server_private.h"

#include "base/numbers.h"
#include "base/pages.h"
#include "base/utf8.h"
#include "net/timer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PROGRESS_BYTES = 1 << 20,   /* an upload must grow by this much within each read timeout */
    STEP_BYTES = 64 << 10,      /* or by this much, not to count as stalled */
    MAX_UNREAD_BYTES = 4 << 20, /* of a stream's responses */
};

static const cuzk_config *config_of(const cuzk_call *call) {
    return call->connection->server->config;
}

static void discard_message(cuzk_call *call) {
    cuzk_room_end_upload(call);
    if (call->message.bytes && call->method->forget) call->method->forget(call->method->context, call->message.length);
    cuzk_pages_free(call->message.bytes, call->message.length + 1);
    call->message = (cuzk_upload){0};
    call->received = 0;
}

static void abandon(cuzk_call *call) {
    void (*abandoned)(void *context) = call->abandoned;
    call->abandoned = NULL;
    if (abandoned) abandoned(call->abandoned_context);
}

static void free_call(cuzk_call *call) {
    abandon(call);
    discard_message(call);
    cuzk_room_give_back(call);
    nghttp2_session_set_stream_user_data(call->connection->session, call->stream, NULL);
    LIST_REMOVE(call, link);
    if (call->deadline) event_free(call->deadline);
    if (call->patience) event_free(call->patience);
    if (call->output) evbuffer_free(call->output);
    free(call->status_text);
    free(call);
}

/* Answering. */

static void reset(cuzk_call *call, uint32_t error) {
    call->finished = true;
    nghttp2_submit_rst_stream(call->connection->session, 0, call->stream, error);
    event_active(call->connection->flush, 0, 0);
}

typedef struct {
    char code[4], text[CUZK_GRPC_MAX_STATUS_TEXT];
} status_strings;

/* Fills one or two headers, and says how many. */
static size_t status_headers(nghttp2_nv *headers, status_strings *strings, const cuzk_call *call) {
    snprintf(strings->code, sizeof strings->code, "%u", (unsigned)call->code % 100);
    headers[0] = cuzk_grpc_header("grpc-status", strings->code);
    if (!call->status_text) return 1;
    cuzk_grpc_encode_text(strings->text, call->status_text);
    headers[1] = cuzk_grpc_header("grpc-message", strings->text);
    return 2;
}

static ssize_t read_output(nghttp2_session *session, int32_t stream, uint8_t *data, size_t room, uint32_t *flags,
                           nghttp2_data_source *source, void *context) {
    (void)source, (void)context;
    const cuzk_call *call = nghttp2_session_get_stream_user_data(session, stream);
    if (!call) return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    const int length = evbuffer_remove(call->output, data, room);
    if (!call->finished || evbuffer_get_length(call->output) > 0) return length > 0 ? length : NGHTTP2_ERR_DEFERRED;
    nghttp2_nv trailers[2];
    status_strings strings;
    const size_t count = status_headers(trailers, &strings, call);
    *flags |= NGHTTP2_DATA_FLAG_EOF | NGHTTP2_DATA_FLAG_NO_END_STREAM;
    return nghttp2_submit_trailer(session, stream, trailers, count) == 0 ? length
                                                                         : NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
}

/* A call that ends with no message is answered by one block of headers. */
static void respond(cuzk_call *call) {
    nghttp2_session *session = call->connection->session;
    event_active(call->connection->flush, 0, 0);
    if (call->responding) {
        nghttp2_session_resume_data(session, call->stream);
        return;
    }
    call->responding = true;
    nghttp2_nv headers[4] = {cuzk_grpc_header(":status", !call->is_post   ? "405"
                                                         : !call->is_grpc ? "415"
                                                                          : "200"),
                             cuzk_grpc_header("content-type", "application/grpc")};
    const nghttp2_data_provider body = {.read_callback = read_output};
    const bool headers_only = call->finished && evbuffer_get_length(call->output) == 0;
    status_strings strings;
    const size_t count = 2 + (headers_only ? status_headers(headers + 2, &strings, call) : 0);
    if (nghttp2_submit_response(session, call->stream, headers, count, headers_only ? NULL : &body) != 0)
        reset(call, NGHTTP2_INTERNAL_ERROR);
}

void cuzk_call_hold(cuzk_call *call, void (*abandoned)(void *context), void *context) {
    call->abandoned = abandoned;
    call->abandoned_context = context;
}

cuzk_address_text cuzk_call_peer(const cuzk_call *call) {
    return call->connection->peer;
}

void cuzk_call_send(cuzk_call *call, const ProtobufCMessage *response) {
    if (call->finished) return;
    if (evbuffer_get_length(call->output) > MAX_UNREAD_BYTES || cuzk_grpc_frame(call->output, response) != CUZK_OK)
        reset(call, NGHTTP2_ENHANCE_YOUR_CALM);
    else
        respond(call);
}

void cuzk_call_finish(cuzk_call *call, cuzk_grpc_code code, const char *message) {
    call->abandoned = NULL;
    if (call->finished) return;
    call->finished = true;
    call->code = code;
    if (message && (call->status_text = strdup(message))) {
        cuzk_log(CUZK_LOG_DEBUG, NULL, "%s from %s: %s", call->path, call->connection->peer.text, message);
        cuzk_utf8_mend(call->status_text);
    }
    discard_message(call);
    evtimer_del(call->deadline);
    cuzk_timer_set(call->patience, config_of(call)->read_timeout_seconds);
    respond(call);
}

void cuzk_call_reply(cuzk_call *call, const ProtobufCMessage *response) {
    cuzk_call_send(call, response);
    cuzk_call_finish(call, CUZK_GRPC_OK, NULL);
}

void cuzk_call_fail(cuzk_call *call, cuzk_status status) {
    cuzk_call_finish(call, cuzk_grpc_code_of(status), cuzk_error_message());
}

void cuzk_call_park(cuzk_call *call) {
    call->abandoned = NULL;
    call->parked = true;
    evtimer_del(call->patience);
    const cuzk_status status = cuzk_room_begin_waiting(call);
    if (status != CUZK_OK) cuzk_call_fail(call, status);
}

static void end(cuzk_call *call, cuzk_grpc_code code, const char *message) {
    abandon(call);
    cuzk_call_finish(call, code, message);
}

static void on_deadline(evutil_socket_t fd, short events, void *call) {
    (void)fd, (void)events;
    end(call, CUZK_GRPC_DEADLINE_EXCEEDED, "the deadline passed");
}

static void on_patience(evutil_socket_t fd, short events, void *context) {
    (void)fd, (void)events;
    cuzk_call *call = context;
    if (call->finished)
        reset(call, NGHTTP2_CANCEL);
    else
        end(call, CUZK_GRPC_DEADLINE_EXCEEDED, "the request came too slowly for daemon.read_timeout");
}

/* Receiving. */

static bool is_receiving(const cuzk_call *call) {
    return call && !call->finished && !call->parked;
}

cuzk_status cuzk_call_set_urgency(cuzk_call *call, cuzk_urgency urgency) {
    call->urgency = urgency;
    return cuzk_room_take_stream(call);
}

static void dispatch(cuzk_call *call) {
    const cuzk_grpc_method *method = call->method;
    const cuzk_status status = method->lasts || method->receive ? cuzk_room_begin_waiting(call) : CUZK_OK;
    if (status != CUZK_OK) {
        cuzk_call_fail(call, status);
        return;
    }
    cuzk_room_end_upload(call);
    const cuzk_upload message = call->message;
    call->message = (cuzk_upload){0};
    call->received = 0;
    if (method->streams_requests)
        cuzk_timer_set(call->patience, config_of(call)->idle_timeout_seconds);
    else
        evtimer_del(call->patience);
    if (method->receive) {
        method->receive(method->context, call, message);
        return;
    }
    ProtobufCMessage *request = protobuf_c_message_unpack(method->request_type, NULL, message.length, message.bytes);
    cuzk_pages_free(message.bytes, message.length + 1);
    if (request)
        method->handle(method->context, call, request);
    else
        cuzk_call_fail(call, CUZK_FAIL(CUZK_ERR_INPUT, "the message is not a %s", method->request_type->name));
    protobuf_c_message_free_unpacked(request, NULL);
}

static bool message_complete(const cuzk_call *call) {
    return call->message.bytes && call->received == CUZK_GRPC_PREFIX_BYTES + call->message.length;
}

static void check_prefix(cuzk_call *call) {
    const uint32_t length = cuzk_grpc_message_length(call->head);
    const bool is_request = call->method->admit != NULL;
    const uint64_t limit =
        is_request ? call->connection->server->config->max_request_bytes : CUZK_GRPC_SMALL_MESSAGE_BYTES;
    if (call->head[0] != 0)
        cuzk_call_finish(call, CUZK_GRPC_UNIMPLEMENTED, "compressed messages are not supported");
    else if (length > limit)
        cuzk_call_fail(call, CUZK_FAIL(CUZK_ERR_MEMORY, "the message has %u bytes, and the limit is %" PRIu64 "%s",
                                       length, limit, is_request ? ": see daemon.max_request_bytes" : ""));
}

static cuzk_status admit(cuzk_call *call) {
    const cuzk_grpc_method *method = call->method;
    const size_t length = cuzk_grpc_message_length(call->head), head_length = call->received - CUZK_GRPC_PREFIX_BYTES;
    const uint8_t *head = call->head + CUZK_GRPC_PREFIX_BYTES;
    if (method->admit) CUZK_TRY(method->admit(method->context, call, length, head, head_length));
    if (call->parked) return CUZK_OK;
    call->message = (cuzk_upload){cuzk_pages_alloc(length + 1), length};
    if (!call->message.bytes) {
        if (method->forget) method->forget(method->context, length);
        return CUZK_OUT_OF_MEMORY();
    }
    memcpy(call->message.bytes, head, head_length);
    if (method->admit) cuzk_room_note_progress(call);
    return CUZK_OK;
}

/* Where the bytes that go to `head` end: after the prefix until that is known. */
static size_t head_end(const cuzk_call *call) {
    if (call->received < CUZK_GRPC_PREFIX_BYTES) return CUZK_GRPC_PREFIX_BYTES;
    return CUZK_GRPC_PREFIX_BYTES + cuzk_min(cuzk_grpc_message_length(call->head), CUZK_GRPC_HEAD_BYTES);
}

static size_t take_head(cuzk_call *call, const uint8_t *data, size_t length) {
    const size_t taken = cuzk_min(length, head_end(call) - call->received);
    memcpy(call->head + call->received, data, taken);
    call->received += taken;
    if (call->received == CUZK_GRPC_PREFIX_BYTES) check_prefix(call);
    if (call->finished || call->received < head_end(call)) return taken;
    const cuzk_status status = admit(call);
    if (status != CUZK_OK) cuzk_call_fail(call, status);
    return taken;
}

static size_t take_body(cuzk_call *call, const uint8_t *data, size_t length) {
    const size_t offset = call->received - CUZK_GRPC_PREFIX_BYTES;
    const size_t taken = cuzk_min(length, call->message.length - offset);
    memcpy(call->message.bytes + offset, data, taken);
    call->received += taken;
    if (call->uploading && (offset + taken) / STEP_BYTES > offset / STEP_BYTES) cuzk_room_note_progress(call);
    if ((offset + taken) / PROGRESS_BYTES > offset / PROGRESS_BYTES)
        cuzk_timer_set(call->patience, config_of(call)->read_timeout_seconds);
    return taken;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t stream, const uint8_t *data, size_t length,
                   void *context) {
    (void)flags, (void)context;
    cuzk_call *call = nghttp2_session_get_stream_user_data(session, stream);
    for (size_t done = 0; is_receiving(call) && done < length;) {
        if (message_complete(call)) {
            cuzk_call_finish(call, CUZK_GRPC_UNIMPLEMENTED, "this method takes one request");
            break;
        }
        done += (call->message.bytes ? take_body : take_head)(call, data + done, length - done);
        if (call->method->streams_requests && message_complete(call)) dispatch(call);
    }
    return 0;
}

static void end_of_requests(cuzk_call *call) {
    if (message_complete(call))
        dispatch(call);
    else if (call->method->streams_requests && call->received == 0)
        cuzk_call_finish(call, CUZK_GRPC_OK, NULL);
    else
        cuzk_call_finish(call, CUZK_GRPC_INTERNAL, "the request ended before its message did");
}

static void route(cuzk_call *call) {
    const cuzk_grpc_server *server = call->connection->server;
    for (size_t i = 0; i < server->method_count; i++)
        if (strcmp(server->methods[i].path, call->path) == 0) call->method = &server->methods[i];
    if (!call->is_post || !call->is_grpc) {
        cuzk_call_finish(call, CUZK_GRPC_INTERNAL, "this port serves only gRPC; the status port serves HTTP");
    } else if (call->bad_timeout) {
        cuzk_call_finish(call, CUZK_GRPC_INTERNAL, "the grpc-timeout header is malformed");
    } else if (!call->method) {
        cuzk_error_set("there is no method %s", call->path);
        cuzk_call_finish(call, CUZK_GRPC_UNIMPLEMENTED, cuzk_error_message());
    }
}

static bool opens_call(const nghttp2_frame *frame) {
    return frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST;
}

static int on_begin_headers(nghttp2_session *session, const nghttp2_frame *frame, void *context) {
    cuzk_connection *connection = context;
    if (!opens_call(frame)) return 0;
    cuzk_call *call = calloc(1, sizeof *call);
    if (!call) return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    call->connection = connection;
    call->stream = frame->hd.stream_id;
    LIST_INSERT_HEAD(&connection->calls, call, link);
    call->deadline = evtimer_new(connection->server->base, on_deadline, call);
    call->patience = evtimer_new(connection->server->base, on_patience, call);
    call->output = evbuffer_new();
    if (!call->deadline || !call->patience || !call->output) {
        free_call(call);
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    }
    nghttp2_session_set_stream_user_data(session, call->stream, call);
    cuzk_timer_set(call->patience, config_of(call)->read_timeout_seconds);
    cuzk_connection_update_idle(connection);
    return 0;
}

/* nghttp2 ends both strings with a zero, and has refused any that holds one. */
static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name_bytes,
                     size_t name_length, const uint8_t *value_bytes, size_t value_length, uint8_t flags,
                     void *context) {
    (void)name_length, (void)value_length, (void)flags, (void)context;
    cuzk_call *call = nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);
    const char *name = (const char *)name_bytes, *value = (const char *)value_bytes;
    if (!call || call->finished || !opens_call(frame)) return 0;
    if (strcmp(name, ":path") == 0) {
        snprintf(call->path, sizeof call->path, "%s", value);
    } else if (strcmp(name, ":method") == 0) {
        call->is_post = strcmp(value, "POST") == 0;
    } else if (strcmp(name, "content-type") == 0) {
        static const char grpc[] = "application/grpc";
        call->is_grpc = strncmp(value, grpc, strlen(grpc)) == 0 && strchr("+;", value[strlen(grpc)]);
    } else if (strcmp(name, "grpc-timeout") == 0) {
        double seconds;
        call->bad_timeout = !cuzk_grpc_timeout_parse(&seconds, value);
        if (!call->bad_timeout) cuzk_timer_set(call->deadline, seconds);
    }
    return 0;
}

static bool ends_stream(const nghttp2_frame *frame) {
    return (frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA) &&
           frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
}

static int on_frame_received(nghttp2_session *session, const nghttp2_frame *frame, void *context) {
    cuzk_connection_on_received(context, frame);
    cuzk_call *call = nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);
    if (is_receiving(call) && opens_call(frame)) route(call);
    if (is_receiving(call) && ends_stream(frame)) end_of_requests(call);
    return 0;
}

/* After an early answer, stop the rest of the upload. */
static int on_frame_sent(nghttp2_session *session, const nghttp2_frame *frame, void *context) {
    cuzk_connection_on_sent(context, frame);
    if (ends_stream(frame) && nghttp2_session_get_stream_remote_close(session, frame->hd.stream_id) == 0)
        nghttp2_submit_rst_stream(session, 0, frame->hd.stream_id, NGHTTP2_NO_ERROR);
    return 0;
}

static int on_stream_close(nghttp2_session *session, int32_t stream, uint32_t error, void *connection) {
    (void)error;
    cuzk_call *call = nghttp2_session_get_stream_user_data(session, stream);
    if (!call) return 0;
    free_call(call);
    cuzk_connection_update_idle(connection);
    return 0;
}

void cuzk_calls_set_callbacks(nghttp2_session_callbacks *callbacks) {
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin_headers);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame_received);
    nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, on_frame_sent);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);
}

bool cuzk_calls_expect_upload(const cuzk_connection *connection) {
    const cuzk_call *call;
    LIST_FOREACH(call, &connection->calls, link) {
        if (is_receiving(call) && !call->waiting && call->method && call->method->admit) return true;
    }
    return false;
}

void cuzk_calls_end_all(cuzk_connection *connection, cuzk_grpc_code code, const char *message) {
    cuzk_call *call;
    LIST_FOREACH(call, &connection->calls, link)
    end(call, code, message);
}

void cuzk_calls_free_all(cuzk_connection *connection) {
    for (cuzk_call *call = LIST_FIRST(&connection->calls), *next; call; call = next) {
        next = LIST_NEXT(call, link);
        free_call(call);
    }
}
