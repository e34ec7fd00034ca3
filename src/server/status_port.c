#include "server/status_port.h"

#include "base/numbers.h"
#include "server/documents.h"
#include "server/page/page.h"

#include <stdlib.h>
#include <string.h>

enum { FORBIDDEN = 403 };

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
    {"/status", CUZK_JSON_TYPE, cuzk_document_status, .header = "Access-Control-Allow-Origin", .header_value = "*"},
    {"/metrics", "text/plain; version=0.0.4; charset=utf-8", .write = cuzk_document_metrics},
    {"/healthz", CUZK_TEXT_TYPE, .write = write_health},
    {"/trace", CUZK_JSON_TYPE, .write = cuzk_document_trace},
    {"/", CUZK_HTML_TYPE, .file = cuzk_page_index_html},
    {"/icon.svg", CUZK_SVG_TYPE, .file = cuzk_page_icon_svg},
    {"/page.css", CUZK_STYLES_TYPE, .file = cuzk_page_page_css},
    {"/page.js", CUZK_SCRIPT_TYPE, .file = cuzk_page_page_js},
    {"/panel.css", CUZK_STYLES_TYPE, .file = cuzk_page_panel_css},
    {"/panel.js", CUZK_SCRIPT_TYPE, .file = cuzk_page_panel_js},
};

static const route *find_route(const char *path) {
    for (const route *each = routes; each < routes + CUZK_COUNT_OF(routes); each++) {
        const size_t length = strlen(each->path);
        if (strncmp(path, each->path, length) == 0 && (!path[length] || strcmp(path + length, "/") == 0)) return each;
    }
    return NULL;
}

static void on_request(struct evhttp_request *request, void *context) {
    const cuzk_status_port *port = context;
    const struct sockaddr *peer = evhttp_connection_get_addr(evhttp_request_get_connection(request));
    const route *found = find_route(cuzk_http_path(request));
    char *text = NULL;
    if (!peer || !cuzk_peer_allowed(&port->config->allow, peer)) {
        cuzk_http_add_header(request, "Connection", "close");
        cuzk_http_send(request, FORBIDDEN, CUZK_TEXT_TYPE, "this address is not allowed\n");
    } else if (!found) {
        cuzk_http_send(request, HTTP_NOTFOUND, CUZK_TEXT_TYPE, "not found\n");
    } else if (found->file) {
        cuzk_http_send(request, HTTP_OK, found->content_type, "%s", (const char *)found->file);
    } else if (cuzk_document_text(&text, found->write, port->engine) != CUZK_OK) {
        cuzk_http_send(request, HTTP_SERVUNAVAIL, CUZK_TEXT_TYPE, "%s\n", cuzk_error_message());
    } else {
        if (found->header) cuzk_http_add_header(request, found->header, found->header_value);
        cuzk_http_send(request, HTTP_OK, found->content_type, "%s", text);
    }
    free(text);
}

cuzk_status cuzk_status_port_open(cuzk_status_port *port, cuzk_listener *listener, const cuzk_config *config,
                                  cuzk_engine *engine) {
    *port = (cuzk_status_port){.config = config, .engine = engine};
    /* HAProxy's health check asks with OPTIONS unless told otherwise. */
    const cuzk_http_options options = {.methods = EVHTTP_REQ_GET | EVHTTP_REQ_HEAD | EVHTTP_REQ_OPTIONS,
                                       .timeout_seconds = config->read_timeout_seconds,
                                       .handle = on_request,
                                       .context = port};
    return cuzk_http_new(&port->http, listener, &options);
}
