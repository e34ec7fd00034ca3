/* An HTTP server on an event loop, for the daemon's status port and the fleet's sites. */
#ifndef CUZK_NET_HTTP_H
#define CUZK_NET_HTTP_H

#include "net/listener.h"

#include <event2/http.h>
#include <openssl/ssl.h>

#define CUZK_HTML_TYPE "text/html; charset=utf-8"
#define CUZK_JSON_TYPE "application/json"
#define CUZK_SCRIPT_TYPE "text/javascript; charset=utf-8"
#define CUZK_STYLES_TYPE "text/css; charset=utf-8"
#define CUZK_SVG_TYPE "image/svg+xml"
#define CUZK_TEXT_TYPE "text/plain; charset=utf-8"

/* A Content-Security-Policy: nothing from elsewhere, nothing inline, and no string can become markup. */
#define CUZK_HTTP_POLICY                                                                                               \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "   \
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

enum { CUZK_HTTP_USUAL_CONNECTIONS = 128 };

typedef struct cuzk_http cuzk_http;

typedef struct {
    uint16_t methods; /* a sum of libevent's EVHTTP_REQ_ flags */
    size_t max_body_bytes;
    unsigned max_connections; /* at the limit, the one that has been longest without a request makes way */
    double timeout_seconds;   /* for a client that neither sends nor reads */
    void (*handle)(struct evhttp_request *request, void *context);
    void *context;
} cuzk_http_options;

/* Takes the listener's socket if it succeeds. Clients that leave many answers unread are dropped, the oldest first. */
cuzk_status cuzk_http_new(cuzk_http **http, cuzk_listener *listener, const cuzk_http_options *options);

/* Call it before the loop runs. `tls` must outlive the server. */
void cuzk_http_use_tls(cuzk_http *http, SSL_CTX *tls);

/* `http` may be null. */
void cuzk_http_free(cuzk_http *http);

/* Never null. */
const char *cuzk_http_path(struct evhttp_request *request);

void cuzk_http_add_header(struct evhttp_request *request, const char *name, const char *value);

/* Answers with a body that a browser may neither keep nor take for another type. */
void cuzk_http_send(struct evhttp_request *request, int code, const char *type, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

#endif
