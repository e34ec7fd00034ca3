#include "net/http.h"

#include "net/timer.h"

#include <event2/buffer.h>
#include <event2/bufferevent_ssl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/queue.h>

enum {
    MAX_HEADER_BYTES = 16 << 10,
    SOCKET_BUFFER_BYTES = 256 << 10, /* the kernel's, and ours for requests that a client sends ahead */
    MAX_UNSENT_BYTES = 16 << 20,     /* of all connections' answers together, but for the latest */
};

typedef struct client {
    cuzk_http *http;
    struct evhttp_connection *connection;
    struct evhttp_request *request; /* from its arrival until its answer is out */
    TAILQ_ENTRY(client) link;
} client;

struct cuzk_http {
    struct evhttp *server;
    struct evconnlistener *acceptor;
    cuzk_http_options options;
    SSL_CTX *tls;
    struct bufferevent *newcomer;
    struct event *adoption;
    TAILQ_HEAD(, client) clients; /* the longest without a request first */
    unsigned client_count;
};

/* Clients. Libevent 2.1 neither counts nor limits them. */

static struct evbuffer *unsent(const client *it) {
    return bufferevent_get_output(evhttp_connection_get_bufferevent(it->connection));
}

/* Dropping such a client would free a request that its handler still holds. */
static bool awaits_handler(const client *it) {
    return it->request && evhttp_request_get_response_code(it->request) == 0;
}

/* Libevent would free the buffer only after the rest of this turn's requests. */
static void drop(client *it) {
    evbuffer_unfreeze(unsent(it), 1);
    evbuffer_drain(unsent(it), evbuffer_get_length(unsent(it)));
    evhttp_connection_free(it->connection);
}

static void on_close(struct evhttp_connection *connection, void *context) {
    (void)connection;
    client *it = context;
    TAILQ_REMOVE(&it->http->clients, it, link);
    it->http->client_count--;
    free(it);
}

static void add_client(cuzk_http *http, struct evhttp_connection *connection) {
    client *it = malloc(sizeof *it);
    if (!it) {
        evhttp_connection_free(connection);
        return;
    }
    *it = (client){.http = http, .connection = connection};
    TAILQ_INSERT_TAIL(&http->clients, it, link);
    evhttp_connection_set_closecb(connection, on_close, it);
    if (++http->client_count <= http->options.max_connections) return;
    client *oldest = TAILQ_FIRST(&http->clients);
    while (awaits_handler(oldest))
        oldest = TAILQ_NEXT(oldest, link);
    drop(oldest);
}

/* By now libevent has wrapped the newcomer in a connection, which it shows only as the context of its callbacks. */
static void adopt(evutil_socket_t fd, short events, void *context) {
    (void)fd, (void)events;
    cuzk_http *http = context;
    void *connection = NULL;
    bufferevent_getcb(http->newcomer, NULL, NULL, NULL, &connection);
    if (connection) {
        const int bytes = SOCKET_BUFFER_BYTES;
        setsockopt(bufferevent_getfd(http->newcomer), SOL_SOCKET, SO_SNDBUF, &bytes, sizeof bytes);
        bufferevent_setwatermark(http->newcomer, EV_READ, 0, SOCKET_BUFFER_BYTES + http->options.max_body_bytes);
        add_client(http, connection);
    }
    bufferevent_decref(http->newcomer);
    http->newcomer = NULL;
    evconnlistener_enable(http->acceptor);
}

/* One connection is accepted in each turn of the loop, so that a crowd never holds more descriptors than the limit. */
static struct bufferevent *wrap_newcomer(struct event_base *base, void *context) {
    cuzk_http *http = context;
    SSL *session = http->tls ? SSL_new(http->tls) : NULL;
    if (session)
        http->newcomer =
            bufferevent_openssl_socket_new(base, -1, session, BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE);
    else if (!http->tls)
        http->newcomer = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
    if (!http->newcomer) return NULL;
    bufferevent_incref(http->newcomer);
    evconnlistener_disable(http->acceptor);
    event_active(http->adoption, 0, 0);
    return http->newcomer;
}

static void drop_slow_readers(cuzk_http *http) {
    size_t bytes = 0;
    client *it, *next;
    TAILQ_FOREACH(it, &http->clients, link) {
        bytes += evbuffer_get_length(unsent(it));
    }
    for (it = TAILQ_FIRST(&http->clients); it && bytes > MAX_UNSENT_BYTES; it = next) {
        next = TAILQ_NEXT(it, link);
        const size_t own = evbuffer_get_length(unsent(it));
        if (own == 0 || awaits_handler(it)) continue;
        bytes -= own;
        drop(it);
    }
}

static void on_answered(struct evhttp_request *request, void *it) {
    (void)request;
    ((client *)it)->request = NULL;
}

static void on_request(struct evhttp_request *request, void *context) {
    cuzk_http *http = context;
    client *it = TAILQ_FIRST(&http->clients);
    while (it && it->connection != evhttp_request_get_connection(request))
        it = TAILQ_NEXT(it, link);
    if (!it) { /* memory ran out as it came, and libevent wrapped it by itself, without TLS */
        evhttp_send_error(request, HTTP_SERVUNAVAIL, NULL);
        return;
    }
    it->request = request;
    evhttp_request_set_on_complete_cb(request, on_answered, it);
    TAILQ_REMOVE(&http->clients, it, link);
    TAILQ_INSERT_TAIL(&http->clients, it, link);
    drop_slow_readers(http);
    http->options.handle(request, http->options.context);
}

/* The server. */

cuzk_status cuzk_http_new(cuzk_http **out, cuzk_listener *listener, const cuzk_http_options *options) {
    struct event_base *base = evconnlistener_get_base(listener->acceptor);
    cuzk_http *http = malloc(sizeof *http);
    *out = NULL;
    if (!http) return CUZK_OUT_OF_MEMORY();
    *http = (cuzk_http){.server = evhttp_new(base),
                        .acceptor = listener->acceptor,
                        .options = *options,
                        .adoption = event_new(base, -1, 0, adopt, http)};
    TAILQ_INIT(&http->clients);
    if (!http->server || !http->adoption || !evhttp_bind_listener(http->server, listener->acceptor)) {
        cuzk_http_free(http);
        return CUZK_OUT_OF_MEMORY();
    }
    listener->acceptor = NULL;
    const struct timeval timeout = cuzk_timeval(options->timeout_seconds);
    evhttp_set_timeout_tv(http->server, &timeout);
    evhttp_set_max_headers_size(http->server, MAX_HEADER_BYTES);
    evhttp_set_max_body_size(http->server, (ev_ssize_t)options->max_body_bytes);
    evhttp_set_allowed_methods(http->server, options->methods);
    evhttp_set_bevcb(http->server, wrap_newcomer, http);
    evhttp_set_gencb(http->server, on_request, http);
    *out = http;
    return CUZK_OK;
}

void cuzk_http_use_tls(cuzk_http *http, SSL_CTX *tls) {
    http->tls = tls;
}

void cuzk_http_free(cuzk_http *http) {
    if (!http) return;
    if (http->server) evhttp_free(http->server);
    if (http->newcomer) bufferevent_decref(http->newcomer);
    if (http->adoption) event_free(http->adoption);
    free(http);
}

/* Requests. */

const char *cuzk_http_path(struct evhttp_request *request) {
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    return path ? path : "";
}

void cuzk_http_add_header(struct evhttp_request *request, const char *name, const char *value) {
    evhttp_add_header(evhttp_request_get_output_headers(request), name, value);
}

void cuzk_http_send(struct evhttp_request *request, int code, const char *type, const char *format, ...) {
    cuzk_http_add_header(request, "Content-Type", type);
    cuzk_http_add_header(request, "Cache-Control", "no-store");
    cuzk_http_add_header(request, "X-Content-Type-Options", "nosniff");
    cuzk_http_add_header(request, "Content-Security-Policy", CUZK_HTTP_POLICY);
    if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD) {
        va_list arguments;
        va_start(arguments, format);
        evbuffer_add_vprintf(evhttp_request_get_output_buffer(request), format, arguments);
        va_end(arguments);
    }
    evhttp_send_reply(request, code, NULL, NULL);
}
