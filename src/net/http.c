#include "net/http.h"

#include "net/timer.h"

#include <event2/buffer.h>
#include <event2/bufferevent_ssl.h>
#include <stdarg.h>
#include <stdlib.h>

enum { MAX_HEADER_BYTES = 16 << 10 };

struct cuzk_http {
    struct evhttp *server;
};

cuzk_status cuzk_http_new(cuzk_http **out, cuzk_listener *listener, const cuzk_http_options *options) {
    cuzk_http *http = malloc(sizeof *http);
    *out = NULL;
    if (!http) return CUZK_OUT_OF_MEMORY();
    *http = (cuzk_http){.server = evhttp_new(evconnlistener_get_base(listener->acceptor))};
    if (!http->server || !evhttp_bind_listener(http->server, listener->acceptor)) {
        cuzk_http_free(http);
        return CUZK_OUT_OF_MEMORY();
    }
    listener->acceptor = NULL;
    const struct timeval timeout = cuzk_timeval(options->timeout_seconds);
    evhttp_set_timeout_tv(http->server, &timeout);
    evhttp_set_max_headers_size(http->server, MAX_HEADER_BYTES);
    evhttp_set_max_body_size(http->server, (ev_ssize_t)options->max_body_bytes);
    evhttp_set_allowed_methods(http->server, options->methods);
    evhttp_set_gencb(http->server, options->handle, options->context);
    *out = http;
    return CUZK_OK;
}

static struct bufferevent *accept_tls(struct event_base *base, void *tls) {
    SSL *session = SSL_new(tls);
    return session ? bufferevent_openssl_socket_new(base, -1, session, BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE)
                   : NULL;
}

void cuzk_http_use_tls(cuzk_http *http, SSL_CTX *tls) {
    evhttp_set_bevcb(http->server, accept_tls, tls);
}

void cuzk_http_free(cuzk_http *http) {
    if (http && http->server) evhttp_free(http->server);
    free(http);
}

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
