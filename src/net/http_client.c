#include "net/http_client.h"

#include "base/clock.h"
#include "base/numbers.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CONNECT_SECONDS = 10 };

static bool copy_part(char *to, size_t room, const char *text, const struct http_parser_url *parts, int which) {
    const int length = parts->field_data[which].len;
    return (size_t)snprintf(to, room, "%.*s", length, text + parts->field_data[which].off) < room;
}

cuzk_status cuzk_url_parse(cuzk_url *url, const char *text) {
    *url = (cuzk_url){0};
    struct http_parser_url parts = {0};
    const unsigned allowed = 1 << UF_SCHEMA | 1 << UF_HOST | 1 << UF_PORT | 1 << UF_PATH;
    if (strncmp(text, "https://", strlen("https://")) == 0)
        return CUZK_FAIL(CUZK_ERR_INPUT, "the address needs TLS, and cuzk speaks only plain HTTP to Lotus");
    if (strncmp(text, "http://", strlen("http://")) != 0 || strlen(text) > UINT16_MAX ||
        http_parser_parse_url(text, strlen(text), 0, &parts) != 0 || (parts.field_set & ~allowed) ||
        !copy_part(url->address.host, sizeof url->address.host, text, &parts, UF_HOST) ||
        !copy_part(url->path, sizeof url->path, text, &parts, UF_PATH))
        return CUZK_FAIL(CUZK_ERR_INPUT, "the address is not of the form http://HOST:PORT");
    url->address.port = parts.field_set & 1 << UF_PORT ? parts.port : 80;
    for (size_t length = strlen(url->path); length > 0 && url->path[length - 1] == '/';)
        url->path[--length] = 0;
    return CUZK_OK;
}

static cuzk_status connect_to(int *fd, const struct addrinfo *candidate, cuzk_patience patience) {
    *fd = socket(candidate->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (*fd < 0) return CUZK_FAIL(errno == EAFNOSUPPORT ? CUZK_ERR_UNAVAILABLE : CUZK_ERR_MEMORY, "no socket: %m");
    if (connect(*fd, candidate->ai_addr, candidate->ai_addrlen) != 0 && errno != EINPROGRESS)
        return CUZK_FAIL(CUZK_ERR_UNAVAILABLE, "%m");
    patience.deadline = fmin(patience.deadline, cuzk_now() + CONNECT_SECONDS);
    CUZK_TRY(cuzk_wait_for(*fd, POLLOUT, patience));
    int error = 0;
    getsockopt(*fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    errno = error;
    return error ? CUZK_FAIL(CUZK_ERR_UNAVAILABLE, "%m") : CUZK_OK;
}

static cuzk_status reconnect(cuzk_http_client *client, const cuzk_http_post *post) {
    cuzk_http_client_close(client);
    if (!(client->stream = calloc(1, sizeof *client->stream))) return CUZK_OUT_OF_MEMORY();
    client->stream->fd = -1;
    client->peer = cuzk_address_format(&post->base->address);
    struct addrinfo *candidates;
    if (cuzk_address_resolve(&candidates, &post->base->address) != CUZK_OK) return CUZK_ERR_UNAVAILABLE;
    cuzk_status status = CUZK_ERR_UNAVAILABLE;
    for (const struct addrinfo *each = candidates; each && status != CUZK_OK; each = each->ai_next) {
        if (client->stream->fd >= 0) close(client->stream->fd);
        status = connect_to(&client->stream->fd, each, post->patience);
    }
    freeaddrinfo(candidates);
    return status;
}

static cuzk_status read_body(cuzk_http_stream *stream, cuzk_http_response *response, size_t limit) {
    size_t room = 0;
    cuzk_bytes piece;
    do {
        CUZK_TRY(cuzk_http_read_piece(stream, &piece));
        const size_t needed = cuzk_max(response->length + piece.length, stream->head.length);
        if (needed > limit) return CUZK_FAIL(CUZK_ERR_INPUT, "the answer is longer than %zu bytes", limit);
        if (needed > room || room == 0) {
            room = cuzk_max(needed, 2 * room) + 1;
            char *larger = realloc(response->body, room + 1);
            if (!larger) return CUZK_OUT_OF_MEMORY();
            response->body = larger;
        }
        memcpy(response->body + response->length, piece.data, piece.length);
        response->length += piece.length;
        response->body[response->length] = 0;
    } while (piece.length);
    return CUZK_OK;
}

static cuzk_status exchange(cuzk_http_client *client, cuzk_http_response *response, const cuzk_http_post *post) {
    char head[2 * CUZK_HTTP_FIELD_BYTES];
    snprintf(head, sizeof head,
             "POST %s%s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\n",
             post->base->path, post->path, client->peer.text, post->token);
    client->stream->patience = post->patience;
    response->length = 0;
    CUZK_TRY(cuzk_http_write(client->stream, head, post->body));
    CUZK_TRY(cuzk_http_read_head(client->stream, HTTP_RESPONSE));
    response->code = client->stream->head.code;
    return read_body(client->stream, response, post->max_response_bytes);
}

cuzk_status cuzk_http_client_post(cuzk_http_client *client, cuzk_http_response *response, const cuzk_http_post *post) {
    *response = (cuzk_http_response){0};
    const bool can_reuse = client->stream && client->stream->head.keeps_alive &&
                           strcmp(client->peer.text, cuzk_address_format(&post->base->address).text) == 0;
    cuzk_status status = can_reuse ? exchange(client, response, post) : CUZK_ERR_UNAVAILABLE;
    if (status == CUZK_ERR_UNAVAILABLE) { /* a server may close a connection that lies idle */
        status = reconnect(client, post);
        if (status == CUZK_OK) status = exchange(client, response, post);
    }
    if (status != CUZK_OK) cuzk_http_client_close(client);
    return status;
}

cuzk_address cuzk_http_client_own_address(const cuzk_http_client *client) {
    struct sockaddr_storage name = {0};
    socklen_t length = sizeof name;
    getsockname(client->stream->fd, (struct sockaddr *)&name, &length);
    return cuzk_address_of((const struct sockaddr *)&name, length);
}

void cuzk_http_client_close(cuzk_http_client *client) {
    if (client->stream && client->stream->fd >= 0) close(client->stream->fd);
    free(client->stream);
    client->stream = NULL;
}
