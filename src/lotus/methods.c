/* Reads a call that has passed the gate, has it served, and replies. */
#include "lotus/private.h"

#include "base/clock.h"
#include "net/json.h"

#include <stdlib.h>
#include <string.h>

enum {
    WORKER_API_VERSION = 1 << 16 | 7 << 8,
    UNCHARGED_BYTES = 16 << 10, /* so that a full queue holds up no heartbeat */
    REPLY_SECONDS = 5,
    CODE_FAILED = 1,
    CODE_NO_METHOD = -32601,
    CODE_MALFORMED = -32602,
};

typedef struct {
    cuzk_http_stream *stream;
    double silence_seconds;
} body_source;

static cuzk_status next_piece(void *context, cuzk_bytes *piece) {
    const body_source *source = context;
    source->stream->patience.deadline = cuzk_now() + source->silence_seconds;
    return cuzk_http_read_piece(source->stream, piece);
}

/* It is charged twice: for the body, and for the request that is made of it. */
static cuzk_status read_call(cuzk_exchange *exchange) {
    const size_t length = exchange->stream->head.length;
    const cuzk_worker *worker = exchange->worker;
    body_source source = {exchange->stream,
                          worker ? worker->miner->lotus->config->read_timeout_seconds : REPLY_SECONDS};
    if (length > UNCHARGED_BYTES) CUZK_TRY(cuzk_exchange_reserve(exchange, 2 * length));
    return cuzk_lotus_call_read(&exchange->call, length, next_piece, &source);
}

/* False if the miner calls a worker that has since joined again, or one of an earlier daemon. That must offer nothing:
 * Lotus can lose a task that it assigns to a worker just as it drops it. */
static bool is_current(const cuzk_exchange *exchange, char session[CUZK_UUID_BYTES]) {
    cuzk_worker *worker = exchange->worker;
    pthread_mutex_lock(&worker->miner->lock);
    memcpy(session, worker->session, CUZK_UUID_BYTES);
    pthread_mutex_unlock(&worker->miner->lock);
    return *session && strstr(exchange->stream->head.path.text, session);
}

/* An error disables the worker until a later heartbeat succeeds, and a session of zeros drops it. */
static cuzk_status write_session(const cuzk_exchange *exchange, yajl_gen json) {
    char session[CUZK_UUID_BYTES];
    cuzk_kinds kinds;
    const bool current = is_current(exchange, session);
    if (current) CUZK_TRY(cuzk_worker_offer(exchange->worker, &kinds));
    cuzk_json_text(json, "result", current ? session : "00000000-0000-0000-0000-000000000000");
    return CUZK_OK;
}

static void write_task_types(const cuzk_exchange *exchange, yajl_gen json) {
    char session[CUZK_UUID_BYTES];
    cuzk_kinds kinds = 0;
    if (is_current(exchange, session)) cuzk_worker_offer(exchange->worker, &kinds);
    cuzk_write_task_types(json, kinds);
}

static bool is_served(const cuzk_exchange *exchange) {
    const cuzk_lotus_call *call = &exchange->call;
    if (call->method != CUZK_LOTUS_PROVE) return call->method != CUZK_LOTUS_UNKNOWN;
    return cuzk_lotus_task_covers(exchange->worker->task, (cuzk_kind)call->owned.request.proof_kind);
}

static cuzk_status write_result(cuzk_exchange *exchange, cuzk_lotus_return **record, yajl_gen json) {
    switch (exchange->call.method) {
    case CUZK_LOTUS_VERSION:
        cuzk_json_count(json, "result", WORKER_API_VERSION);
        return CUZK_OK;
    case CUZK_LOTUS_SESSION:
        return write_session(exchange, json);
    case CUZK_LOTUS_INFO:
        return cuzk_worker_write_info(exchange->worker, json);
    case CUZK_LOTUS_TASK_TYPES:
        write_task_types(exchange, json);
        return CUZK_OK;
    case CUZK_LOTUS_PATHS:
        cuzk_json_literal(json, "result", "[]");
        return CUZK_OK;
    default:
        return exchange->worker->task == CUZK_LOTUS_SEALING ? cuzk_sealing_accept(exchange, record, json)
                                                            : cuzk_post_serve(exchange, json);
    }
}

static cuzk_status begin_reply(cuzk_json_writer *writer, const cuzk_lotus_call *call) {
    CUZK_TRY(cuzk_json_writer_open(writer, CUZK_JSON_COMPACT));
    cuzk_json_text(writer->json, "jsonrpc", "2.0");
    if (call->id_is_text)
        cuzk_json_text(writer->json, "id", call->id);
    else
        cuzk_json_literal(writer->json, "id", *call->id ? call->id : "null");
    return CUZK_OK;
}

static cuzk_status send_reply(cuzk_http_stream *stream, cuzk_json_writer *writer, bool is_last) {
    char *text = NULL, head[128];
    CUZK_TRY(cuzk_json_writer_finish(writer, &text, CUZK_OK));
    is_last |= !stream->body_ended || !stream->head.keeps_alive;
    snprintf(head, sizeof head, "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n%s",
             is_last ? "Connection: close\r\n" : "");
    stream->patience.deadline = cuzk_now() + REPLY_SECONDS;
    const cuzk_status status = cuzk_http_write(stream, head, text);
    free(text);
    return is_last ? CUZK_ERR_UNAVAILABLE : status;
}

/* With the thread's message. */
static cuzk_status send_error(cuzk_exchange *exchange, int code) {
    if (exchange->call.method == CUZK_LOTUS_PROVE || code == CODE_MALFORMED)
        cuzk_log(CUZK_LOG_WARN, *exchange->job_name ? exchange->job_name : NULL, "a call from Lotus failed: %s",
                 cuzk_error_message());
    cuzk_json_writer writer;
    char digits[16];
    snprintf(digits, sizeof digits, "%d", code);
    CUZK_TRY(begin_reply(&writer, &exchange->call));
    cuzk_json_object(writer.json, "error");
    cuzk_json_literal(writer.json, "code", digits);
    cuzk_json_text(writer.json, "message", cuzk_error_message());
    yajl_gen_map_close(writer.json);
    return send_reply(exchange->stream, &writer, false);
}

/* Lotus tries its other PoSt workers only if the connection breaks. */
static bool is_for_another_worker(const cuzk_exchange *exchange, cuzk_status status) {
    return exchange->call.method == CUZK_LOTUS_PROVE && exchange->worker->task != CUZK_LOTUS_SEALING &&
           status != CUZK_ERR_INPUT && status != CUZK_ERR_IO;
}

static cuzk_status answer(cuzk_exchange *exchange) {
    cuzk_status status = read_call(exchange);
    if (status != CUZK_OK) return send_error(exchange, status == CUZK_ERR_INPUT ? CODE_MALFORMED : CODE_FAILED);
    if (!exchange->worker || !is_served(exchange)) {
        if (exchange->worker)
            cuzk_error_set("this worker of cuzk has no method %s", exchange->call.method_name.text);
        else
            cuzk_error_set(CUZK_PROBE_ANSWER);
        return send_error(exchange, exchange->worker ? CODE_NO_METHOD : CODE_FAILED);
    }
    cuzk_json_writer writer;
    cuzk_lotus_return *record = NULL;
    CUZK_TRY(begin_reply(&writer, &exchange->call));
    status = write_result(exchange, &record, writer.json);
    if (status != CUZK_OK) {
        cuzk_json_writer_finish(&writer, &(char *){NULL}, status);
        if (!is_for_another_worker(exchange, status)) return send_error(exchange, CODE_FAILED);
        cuzk_log(CUZK_LOG_WARN, exchange->job_name, "hanging up, so that Lotus tries another worker: %s",
                 cuzk_error_message());
        return status;
    }
    /* This thread stays with a sealing job, so it can take no other call. */
    status = send_reply(exchange->stream, &writer, record != NULL);
    if (record) cuzk_sealing_finish(exchange, record);
    return status;
}

cuzk_status cuzk_worker_serve_call(cuzk_worker *worker, cuzk_http_stream *stream) {
    cuzk_exchange exchange = {.worker = worker, .stream = stream};
    const cuzk_status status = answer(&exchange);
    cuzk_exchange_end(&exchange);
    return status;
}
