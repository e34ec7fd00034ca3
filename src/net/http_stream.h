/* HTTP/1.1 on a socket that one thread waits on. Unlike libevent's server, it shows a head before it reads the body. */
#ifndef CUZK_NET_HTTP_STREAM_H
#define CUZK_NET_HTTP_STREAM_H

#include "base/status.h"
#include "filecoin/request.h"

#include <http_parser.h>
#include <stdbool.h>

enum { CUZK_HTTP_FIELD_BYTES = 2048 };

/* When to stop waiting. */
typedef struct {
    double deadline; /* by cuzk_now */
    int abort_fd;    /* a socket or a pipe whose other end may close; -1 for none */
} cuzk_patience;

/* Waits for poll's `events` on `fd`, which may be -1. Fails with CUZK_ERR_TIMEOUT or CUZK_ERR_CANCELLED. */
cuzk_status cuzk_wait_for(int fd, short events, cuzk_patience patience);

/* Fails only if it is aborted. */
cuzk_status cuzk_pause(double seconds, int abort_fd);

/* A text that does not fit is cut. */
typedef struct {
    char text[CUZK_HTTP_FIELD_BYTES];
    size_t length;
} cuzk_http_field;

typedef struct {
    bool is_post, keeps_alive, has_length;
    unsigned code; /* of a response */
    uint64_t length;
    cuzk_http_field path, authorization;
} cuzk_http_head;

/* The owner sets `fd`, which must not block, and `patience`, and zeroes the rest. */
typedef struct {
    int fd;
    cuzk_patience patience;
    cuzk_http_head head;

    http_parser parser;
    cuzk_http_field header_name;
    bool in_value, head_ended, body_ended;
    cuzk_bytes piece;
    size_t start, end;
    char buffer[64 << 10];
} cuzk_http_stream;

/* A broken connection gives CUZK_ERR_UNAVAILABLE, and a malformed message CUZK_ERR_INPUT. */

/* The last message must have been read to its end. */
cuzk_status cuzk_http_read_head(cuzk_http_stream *stream, enum http_parser_type type);

/* A piece lasts until the next call, and is empty at the body's end. */
cuzk_status cuzk_http_read_piece(cuzk_http_stream *stream, cuzk_bytes *piece);

/* `head` is the first line and any headers but the length, each with its CR LF. */
cuzk_status cuzk_http_write(cuzk_http_stream *stream, const char *head, const char *body);

#endif
