/* What gRPC adds to HTTP/2: status codes, the message prefix and the spelling of headers. */
#ifndef CUZK_GRPC_WIRE_H
#define CUZK_GRPC_WIRE_H

#include "base/status.h"

#include <event2/buffer.h>
#include <nghttp2/nghttp2.h>
#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

typedef enum {
    CUZK_GRPC_OK = 0,
    CUZK_GRPC_CANCELLED = 1,
    CUZK_GRPC_INVALID_ARGUMENT = 3,
    CUZK_GRPC_DEADLINE_EXCEEDED = 4,
    CUZK_GRPC_NOT_FOUND = 5,
    CUZK_GRPC_RESOURCE_EXHAUSTED = 8,
    CUZK_GRPC_FAILED_PRECONDITION = 9,
    CUZK_GRPC_UNIMPLEMENTED = 12,
    CUZK_GRPC_INTERNAL = 13,
    CUZK_GRPC_UNAVAILABLE = 14,
} cuzk_grpc_code;

enum {
    CUZK_GRPC_PREFIX_BYTES = 5,            /* a compression flag and a big-endian length */
    CUZK_GRPC_MAX_MESSAGE_BYTES = 1 << 30, /* a daemon takes only up to its daemon.max_request_bytes */
    CUZK_GRPC_MAX_STATUS_TEXT = 4096,      /* clients may refuse more than 8 KiB of headers */
};

cuzk_grpc_code cuzk_grpc_code_of(cuzk_status status);
cuzk_status cuzk_grpc_status_of(long code);

uint32_t cuzk_grpc_message_length(const uint8_t prefix[CUZK_GRPC_PREFIX_BYTES]);

/* Appends the message behind its prefix. */
cuzk_status cuzk_grpc_frame(struct evbuffer *out, const ProtobufCMessage *message);

/* The grpc-timeout header: up to eight digits and a unit. */
bool cuzk_grpc_timeout_parse(double *seconds, const char *text);

/* The grpc-message header: percent-encoded, and cut between characters if it is too long. */
void cuzk_grpc_encode_text(char encoded[CUZK_GRPC_MAX_STATUS_TEXT], const char *text);

/* nghttp2 copies both strings when the header is submitted. */
nghttp2_nv cuzk_grpc_header(const char *name, const char *value);

#endif
