#include "server/http.h"

#include "base/numbers.h"
#include "net/timer.h"
#include "server/documents.h"
#include "server/page/page.h"

#include <event2/buffer.h>
#include <event2/http.h>
#include <stdlib.h>
#include <string.h>

enum { FORBIDDEN = 403, MAX_HEADER_BYTES = 16 << 10 };

#define PLAIN_TEXT "text/plain; charset=utf-8"
#define STYLES "text/css; charset=utf-8"
#define SCRIPT "text/javascript; charset=utf-8"

struct cuzk_http_server {
    struct evhttp *http;
    const cuzk_config *config;
    cuzk_engine *engine;
};

static cuzk_status write_health(FILE *out, cuzk_engine *engine) {
    const cuzk_engine_state state = cuzk_engine_current_state(engine);
    if (state != CUZK_ENGINE_READY) return CUZK_FAIL(CUZK_ERR_UNAVAILABLE, "%s", cuzk_engine_state_name(state));
    fprintf(out, "%s\n", cuzk_engine_state_name(state));
    return CUZK_OK;
}

/* A writer that fails gives 503, with its message as the body. */
typedef struct {
    const char *path, *content_type;
    cuzk_document_fn write;
    const char *header, *header_value; /* one more header, or null */
    const unsigned char *file;         /* fixed content, in place of a writer */
} route;

static const route routes[] = {
    {"/status", "application/json", cuzk_document_status, .header = "Access-Control-Allow-Origin", .header_value = "*"},
    {"/metrics", "text/plain; version=0.0.4; charset=utf-8", .write = cuzk_document_metrics},
    {"/healthz", PLAIN_TEXT, .write = write_health},
    {"/trace", "application/json", .write = cuzk_document_trace},
    {"/", "text/html; charset=utf-8", .file = cuzk_page_index_html},
    {"/icon.svg", "image/svg+xml", .file = cuzk_page_icon_svg},
    {"/page.css", STYLES, .file = cuzk_page_page_css},
    {"/page.js", SCRIPT, .file = cuzk_page_page_js},
    {"/panel.css", STYLES, .file = cuzk_page_panel_css},
    {"/panel.js", SCRIPT, .file = cuzk_page_panel_js},
};

static const route *find_route(const char *path) {
    for (const route *each = routes; path && each < routes + CUZK_COUNT_OF(routes); each++) {
        const size_t length = strlen(each->path);
        if (strncmp(path, each->path, length) == 0 && (!path[length] || strcmp(path + length, "/") == 0)) return each;
    }
    return NULL;
}

static void send_text(struct evhttp_request *request, int code, const char *type, const char *text, const char *end) {
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Content-Type", type);
    evhttp_add_header(headers, "Cache-Control", "no-store");
    evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
    evhttp_add_header(headers, "Content-Security-Policy", CUZK_PAGE_POLICY);
    if (code == FORBIDDEN) evhttp_add_header(headers, "Connection", "close");
    if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
        evbuffer_add_printf(evhttp_request_get_output_buffer(request), "%s%s", text, end);
    evhttp_send_reply(request, code, NULL, NULL);
}

static void on_request(struct evhttp_request *request, void *context) {
    const cuzk_http_server *server = context;
    const struct sockaddr *peer = evhttp_connection_get_addr(evhttp_request_get_connection(request));
    const route *found = find_route(evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request)));
    char *text = NULL;
    if (!peer || !cuzk_peer_allowed(&server->config->allow, peer)) {
        send_text(request, FORBIDDEN, PLAIN_TEXT, "this address is not allowed", "\n");
    } else if (!found) {
        send_text(request, HTTP_NOTFOUND, PLAIN_TEXT, "not found", "\n");
    } else if (found->file) {
        send_text(request, HTTP_OK, found->content_type, (const char *)found->file, "");
    } else if (cuzk_document_text(&text, found->write, server->engine) != CUZK_OK) {
        send_text(request, HTTP_SERVUNAVAIL, PLAIN_TEXT, cuzk_error_message(), "\n");
    } else {
        if (found->header)
            evhttp_add_header(evhttp_request_get_output_headers(request), found->header, found->header_value);
        send_text(request, HTTP_OK, found->content_type, text, "");
    }
    free(text);
}

cuzk_status cuzk_http_server_new(cuzk_http_server **out, cuzk_listener *listener, const cuzk_config *config,
                                 cuzk_engine *engine) {
    cuzk_http_server *server = malloc(sizeof *server);
    *out = NULL;
    if (!server) return CUZK_OUT_OF_MEMORY();
    *server = (cuzk_http_server){evhttp_new(evconnlistener_get_base(listener->acceptor)), config, engine};
    if (!server->http || !evhttp_bind_listener(server->http, listener->acceptor)) {
        cuzk_http_server_free(server);
        return CUZK_OUT_OF_MEMORY();
    }
    listener->acceptor = NULL;
    const struct timeval patience = cuzk_timeval(config->read_timeout_seconds);
    evhttp_set_timeout_tv(server->http, &patience);
    evhttp_set_max_headers_size(server->http, MAX_HEADER_BYTES);
    evhttp_set_max_body_size(server->http, 0);
    /* HAProxy's health check asks with OPTIONS unless told otherwise. */
    evhttp_set_allowed_methods(server->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD | EVHTTP_REQ_OPTIONS);
    evhttp_set_gencb(server->http, on_request, server);
    *out = server;
    return CUZK_OK;
}

void cuzk_http_server_free(cuzk_http_server *server) {
    if (server && server->http) evhttp_free(server->http);
    free(server);
}
