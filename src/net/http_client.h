/* Posts JSON over plain HTTP and waits for the answer. It keeps its last connection. For one thread at a time. */
#ifndef CUZK_NET_HTTP_CLIENT_H
#define CUZK_NET_HTTP_CLIENT_H

#include "base/address.h"
#include "net/http_stream.h"

typedef struct {
    cuzk_address address;
    char path[256]; /* without a slash at its end */
} cuzk_url;

/* "http://HOST[:PORT][/PATH]" */
cuzk_status cuzk_url_parse(cuzk_url *url, const char *text);

/* All zero is a new one. */
typedef struct {
    cuzk_http_stream *stream;
    cuzk_address_text peer;
} cuzk_http_client;

typedef struct {
    const cuzk_url *base;
    const char *path; /* after that of the base */
    const char *token, *body;
    size_t max_response_bytes;
    cuzk_patience patience;
} cuzk_http_post;

typedef struct {
    unsigned code;
    char *body; /* with a 0 byte after its `length` */
    size_t length;
} cuzk_http_response;

/* It may send the request twice. CUZK_ERR_MEMORY is this machine's fault, and never the server's. Free the response's
 * body whatever the outcome. */
cuzk_status cuzk_http_client_post(cuzk_http_client *client, cuzk_http_response *response, const cuzk_http_post *post);

/* This machine's end of the connection, after a post that succeeded. */
cuzk_address cuzk_http_client_own_address(const cuzk_http_client *client);

void cuzk_http_client_close(cuzk_http_client *client);

#endif
