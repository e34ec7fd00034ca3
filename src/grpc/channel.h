/* The client's transport: unary gRPC calls, one at a time, on a blocking HTTP/2 connection. */
#ifndef CUZK_GRPC_CHANNEL_H
#define CUZK_GRPC_CHANNEL_H

#include "base/address.h"
#include "grpc/wire.h"

/* Start with all zero but the address. */
typedef struct {
    cuzk_address address;
    double timeout_seconds;   /* of each call; 0 for none */
    nghttp2_session *session; /* null while there is no connection */
    int socket;
} cuzk_channel;

/* Connects if it must. Free the response with protobuf_c_message_free_unpacked. */
cuzk_status cuzk_channel_call(cuzk_channel *channel, ProtobufCMessage **response,
                              const ProtobufCMessageDescriptor *response_type, const char *path,
                              const ProtobufCMessage *request);

void cuzk_channel_disconnect(cuzk_channel *channel);

#endif
