#include "grpc/wire.h"

#include "base/numbers.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    cuzk_status status;
    cuzk_grpc_code code;
} equivalents[] = {
    {CUZK_OK, CUZK_GRPC_OK},
    {CUZK_ERR_CANCELLED, CUZK_GRPC_CANCELLED},
    {CUZK_ERR_INPUT, CUZK_GRPC_INVALID_ARGUMENT},
    {CUZK_ERR_TIMEOUT, CUZK_GRPC_DEADLINE_EXCEEDED},
    {CUZK_ERR_NOT_FOUND, CUZK_GRPC_NOT_FOUND},
    {CUZK_ERR_BUSY, CUZK_GRPC_RESOURCE_EXHAUSTED},
    {CUZK_ERR_MEMORY, CUZK_GRPC_RESOURCE_EXHAUSTED},
    {CUZK_ERR_BUSY, CUZK_GRPC_FAILED_PRECONDITION},
    {CUZK_ERR_UNAVAILABLE, CUZK_GRPC_UNAVAILABLE},
    {CUZK_ERR_DEVICE_LOST, CUZK_GRPC_UNAVAILABLE},
};

cuzk_grpc_code cuzk_grpc_code_of(cuzk_status status) {
    for (size_t i = 0; i < CUZK_COUNT_OF(equivalents); i++)
        if (equivalents[i].status == status) return equivalents[i].code;
    return CUZK_GRPC_INTERNAL;
}

cuzk_status cuzk_grpc_status_of(long code) {
    for (size_t i = 0; i < CUZK_COUNT_OF(equivalents); i++)
        if (equivalents[i].code == code) return equivalents[i].status;
    return CUZK_ERR_INTERNAL;
}

uint32_t cuzk_grpc_message_length(const uint8_t prefix[CUZK_GRPC_PREFIX_BYTES]) {
    uint32_t big_endian;
    memcpy(&big_endian, prefix + 1, sizeof big_endian);
    return ntohl(big_endian);
}

cuzk_status cuzk_grpc_frame(struct evbuffer *out, const ProtobufCMessage *message) {
    const size_t length = protobuf_c_message_get_packed_size(message);
    if (length > CUZK_GRPC_MAX_MESSAGE_BYTES)
        return CUZK_FAIL(CUZK_ERR_INPUT, "the message has %zu bytes, and the limit is %d", length,
                         CUZK_GRPC_MAX_MESSAGE_BYTES);
    struct evbuffer_iovec space;
    if (evbuffer_reserve_space(out, (ev_ssize_t)(CUZK_GRPC_PREFIX_BYTES + length), &space, 1) != 1)
        return CUZK_OUT_OF_MEMORY();
    uint8_t *bytes = space.iov_base;
    const uint32_t big_endian = htonl((uint32_t)length);
    bytes[0] = 0;
    memcpy(bytes + 1, &big_endian, sizeof big_endian);
    space.iov_len = CUZK_GRPC_PREFIX_BYTES + protobuf_c_message_pack(message, bytes + CUZK_GRPC_PREFIX_BYTES);
    evbuffer_commit_space(out, &space, 1);
    return CUZK_OK;
}

bool cuzk_grpc_timeout_parse(double *seconds, const char *text) {
    static const char units[] = "HMSmun";
    static const double worth[] = {3600, 60, 1, 1e-3, 1e-6, 1e-9};
    const size_t digits = strspn(text, "0123456789");
    if (digits < 1 || digits > 8 || strlen(text) != digits + 1) return false;
    const char *unit = strchr(units, text[digits]);
    if (unit) *seconds = (double)strtoul(text, NULL, 10) * worth[unit - units];
    return unit != NULL;
}

void cuzk_grpc_encode_text(char encoded[CUZK_GRPC_MAX_STATUS_TEXT], const char *text) {
    enum { LONGEST_CHARACTER = 4 * 3, CUT = CUZK_GRPC_MAX_STATUS_TEXT - LONGEST_CHARACTER - sizeof "..." };
    size_t used = 0;
    for (const char *next = text; *next; next++) {
        const unsigned char byte = (unsigned char)*next;
        const bool continues_character = (byte & 0xc0) == 0x80;
        if (used >= (continues_character ? CUT + LONGEST_CHARACTER - 3 : CUT)) {
            memcpy(encoded + used, "...", sizeof "...");
            return;
        }
        /* HTTP/2 forbids a space at either end of a value. */
        const bool outer_space = byte == ' ' && (next == text || !next[1]);
        if (byte < ' ' || byte > '~' || byte == '%' || outer_space)
            used += (size_t)snprintf(encoded + used, sizeof "%00", "%%%02X", byte);
        else
            encoded[used++] = (char)byte;
    }
    encoded[used] = '\0';
}

nghttp2_nv cuzk_grpc_header(const char *name, const char *value) {
    return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value), NGHTTP2_NV_FLAG_NONE};
}
