#include "net/http_stream.h"

#include "base/clock.h"
#include "base/numbers.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>

cuzk_status cuzk_wait_for(int fd, short events, cuzk_patience patience) {
    for (;;) {
        struct pollfd watched[] = {{.fd = fd, .events = events}, {.fd = patience.abort_fd, .events = POLLRDHUP}};
        const double left = patience.deadline - cuzk_now();
        poll(watched, 2, (int)ceil(fmin(fmax(left, 0), 3600) * 1e3));
        if (watched[1].revents) return CUZK_FAIL(CUZK_ERR_CANCELLED, "the caller has left, or the daemon is stopping");
        if (left <= 0) return CUZK_FAIL(CUZK_ERR_TIMEOUT, "no answer came in time");
        if (watched[0].revents) return CUZK_OK;
    }
}

cuzk_status cuzk_pause(double seconds, int abort_fd) {
    const cuzk_status status = cuzk_wait_for(-1, 0, (cuzk_patience){cuzk_now() + seconds, abort_fd});
    return status == CUZK_ERR_TIMEOUT ? CUZK_OK : status;
}

/* The parser's hooks. It pauses after the head, after each piece of the body, and at the end. */

static int append(cuzk_http_field *field, const char *text, size_t length) {
    length = cuzk_min(length, sizeof field->text - 1 - field->length);
    memcpy(field->text + field->length, text, length);
    field->length += length;
    field->text[field->length] = 0;
    return 0;
}

static int on_path(http_parser *parser, const char *text, size_t length) {
    return append(&((cuzk_http_stream *)parser->data)->head.path, text, length);
}

static int on_header_name(http_parser *parser, const char *text, size_t length) {
    cuzk_http_stream *stream = parser->data;
    if (stream->in_value) stream->header_name.length = 0;
    stream->in_value = false;
    return append(&stream->header_name, text, length);
}

static int on_header_value(http_parser *parser, const char *text, size_t length) {
    cuzk_http_stream *stream = parser->data;
    stream->in_value = true;
    if (strcasecmp(stream->header_name.text, "Authorization") != 0) return 0;
    return append(&stream->head.authorization, text, length);
}

static int on_head_end(http_parser *parser) {
    cuzk_http_stream *stream = parser->data;
    stream->head.is_post = parser->method == HTTP_POST;
    stream->head.keeps_alive = http_should_keep_alive(parser);
    stream->head.has_length = (parser->flags & F_CONTENTLENGTH) && !(parser->flags & F_CHUNKED);
    stream->head.length = stream->head.has_length ? parser->content_length : 0;
    stream->head.code = parser->status_code;
    stream->head_ended = true;
    http_parser_pause(parser, 1);
    return 0;
}

static int on_piece(http_parser *parser, const char *text, size_t length) {
    ((cuzk_http_stream *)parser->data)->piece = (cuzk_bytes){(const uint8_t *)text, length};
    http_parser_pause(parser, 1);
    return 0;
}

static int on_body_end(http_parser *parser) {
    ((cuzk_http_stream *)parser->data)->body_ended = true;
    http_parser_pause(parser, 1);
    return 0;
}

/* Leaves the buffer empty if the peer has closed. */
static cuzk_status refill(cuzk_http_stream *stream) {
    ssize_t count;
    do {
        CUZK_TRY(cuzk_wait_for(stream->fd, POLLIN, stream->patience));
        count = recv(stream->fd, stream->buffer, sizeof stream->buffer, 0);
    } while (count < 0 && (errno == EAGAIN || errno == EINTR));
    if (count < 0) return CUZK_FAIL(CUZK_ERR_UNAVAILABLE, "%m");
    stream->start = 0;
    stream->end = (size_t)count;
    return CUZK_OK;
}

static cuzk_status parse_more(cuzk_http_stream *stream) {
    static const http_parser_settings hooks = {.on_url = on_path,
                                               .on_header_field = on_header_name,
                                               .on_header_value = on_header_value,
                                               .on_headers_complete = on_head_end,
                                               .on_body = on_piece,
                                               .on_message_complete = on_body_end};
    if (stream->start == stream->end) CUZK_TRY(refill(stream));
    const size_t length = stream->end - stream->start;
    http_parser_pause(&stream->parser, 0);
    stream->start += http_parser_execute(&stream->parser, &hooks, stream->buffer + stream->start, length);
    if (length == 0 && !stream->body_ended) return CUZK_FAIL(CUZK_ERR_UNAVAILABLE, "the connection was closed");
    const enum http_errno error = HTTP_PARSER_ERRNO(&stream->parser);
    if (error == HPE_OK || error == HPE_PAUSED) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_INPUT, "this is not HTTP: %s", http_errno_description(error));
}

cuzk_status cuzk_http_read_head(cuzk_http_stream *stream, enum http_parser_type type) {
    http_parser_init(&stream->parser, type);
    stream->parser.data = stream;
    stream->head = (cuzk_http_head){0};
    stream->in_value = true;
    stream->head_ended = stream->body_ended = false;
    while (!stream->head_ended)
        CUZK_TRY(parse_more(stream));
    return CUZK_OK;
}

cuzk_status cuzk_http_read_piece(cuzk_http_stream *stream, cuzk_bytes *piece) {
    stream->piece = (cuzk_bytes){(const uint8_t *)stream->buffer, 0};
    while (!stream->piece.length && !stream->body_ended)
        CUZK_TRY(parse_more(stream));
    *piece = stream->piece;
    return CUZK_OK;
}

static cuzk_status send_all(cuzk_http_stream *stream, const char *text, size_t length) {
    while (length > 0) {
        const ssize_t count = send(stream->fd, text, length, MSG_NOSIGNAL);
        if (count < 0 && errno != EAGAIN && errno != EINTR) return CUZK_FAIL(CUZK_ERR_UNAVAILABLE, "%m");
        if (count < 0) {
            CUZK_TRY(cuzk_wait_for(stream->fd, POLLOUT, stream->patience));
        } else {
            text += count;
            length -= (size_t)count;
        }
    }
    return CUZK_OK;
}

/* In one piece, so that Nagle's algorithm holds nothing back. */
cuzk_status cuzk_http_write(cuzk_http_stream *stream, const char *head, const char *body) {
    char *message;
    const int length = asprintf(&message, "%sContent-Length: %zu\r\n\r\n%s", head, strlen(body), body);
    if (length < 0) return CUZK_OUT_OF_MEMORY();
    const cuzk_status status = send_all(stream, message, (size_t)length);
    free(message);
    return status;
}
