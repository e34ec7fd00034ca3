#include "server/status_port.h"

#include "base/numbers.h"
#include "base/units.h"
#include "server/page/page.h"
#include "server/readiness.h"

#include <event2/keyvalq_struct.h>
#include <stdlib.h>
#include <string.h>

#define QUERY_HELP "the parameters are as in ?kind=wpost&failed=true&since=2h&limit=100"

enum { FORBIDDEN = 403, USUAL_JOBS = 100 };

static cuzk_status write_health(FILE *out, const cuzk_sources *sources) {
    cuzk_health health;
    cuzk_engine_health(sources->engine, &health);
    char *text = cuzk_describe_health(&health, "\n");
    if (!text) return CUZK_OUT_OF_MEMORY();
    fprintf(out, "%s\n", text);
    const cuzk_status status =
        health.state == CUZK_ENGINE_READY ? CUZK_OK : CUZK_FAIL(CUZK_ERR_UNAVAILABLE, "%s", text);
    free(text);
    return status;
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
    {"/jobs", CUZK_JSON_TYPE, .write = cuzk_document_jobs},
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

static bool is_allowed(cuzk_status_port *port, struct evhttp_request *request) {
    const struct sockaddr *peer = evhttp_connection_get_addr(evhttp_request_get_connection(request));
    pthread_mutex_lock(&port->lock);
    const bool allowed = peer && cuzk_peer_allowed(&port->allow, peer);
    pthread_mutex_unlock(&port->lock);
    return allowed;
}

static cuzk_status read_parameter(cuzk_job_query *query, const char *name, const char *value) {
    if (strcmp(name, "kind") == 0) return cuzk_job_query_set_kind(query, value);
    if (strcmp(name, "since") == 0) return cuzk_parse_duration(&query->within_seconds, value);
    if (strcmp(name, "failed") == 0 && (strcmp(value, "true") == 0 || strcmp(value, "false") == 0)) {
        query->failed = *value == 't';
        return CUZK_OK;
    }
    if (strcmp(name, "limit") == 0 && *value && !value[strspn(value, "0123456789")]) {
        query->limit = strtoull(value, NULL, 10);
        return CUZK_OK;
    }
    return CUZK_FAIL(CUZK_ERR_INPUT, QUERY_HELP);
}

static cuzk_status read_query(cuzk_job_query *query, struct evhttp_request *request) {
    const char *text = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));
    struct evkeyvalq parameters;
    *query = (cuzk_job_query){.limit = USUAL_JOBS};
    if (evhttp_parse_query_str(text ? text : "", &parameters) != 0) return CUZK_FAIL(CUZK_ERR_INPUT, QUERY_HELP);
    cuzk_status status = CUZK_OK;
    for (const struct evkeyval *each = TAILQ_FIRST(&parameters); each && status == CUZK_OK;
         each = TAILQ_NEXT(each, next))
        status = read_parameter(query, each->key, each->value);
    evhttp_clear_headers(&parameters);
    return status;
}

static void on_request(struct evhttp_request *request, void *context) {
    cuzk_status_port *port = context;
    const route *found = find_route(cuzk_http_path(request));
    cuzk_sources sources = port->sources;
    char *text = NULL;
    if (!is_allowed(port, request)) {
        cuzk_http_add_header(request, "Connection", "close");
        cuzk_http_send(request, FORBIDDEN, CUZK_TEXT_TYPE, "this address is not allowed\n");
    } else if (!found) {
        cuzk_http_send(request, HTTP_NOTFOUND, CUZK_TEXT_TYPE, "not found\n");
    } else if (found->file) {
        cuzk_http_send(request, HTTP_OK, found->content_type, "%s", (const char *)found->file);
    } else if (found->write == cuzk_document_jobs && read_query(&sources.query, request) != CUZK_OK) {
        cuzk_http_send(request, HTTP_BADREQUEST, CUZK_TEXT_TYPE, "%s\n", cuzk_error_message());
    } else if (cuzk_document_text(&text, found->write, &sources) != CUZK_OK) {
        cuzk_http_send(request, HTTP_SERVUNAVAIL, CUZK_TEXT_TYPE, "%s\n", cuzk_error_message());
    } else {
        if (found->header) cuzk_http_add_header(request, found->header, found->header_value);
        cuzk_http_send(request, HTTP_OK, found->content_type, "%s", text);
    }
    free(text);
}

cuzk_status cuzk_status_port_open(cuzk_status_port *port, const cuzk_config *config, unsigned max_connections) {
    *port = (cuzk_status_port){.base = event_base_new(), .lock = PTHREAD_MUTEX_INITIALIZER, .allow = config->allow};
    if (!port->base) return CUZK_FAIL(CUZK_ERR_IO, "cannot start the status port's event loop");
    CUZK_TRY(cuzk_mailbox_new(&port->mailbox, port->base));
    if (!config->status_listen.host[0]) return CUZK_OK;
    if (cuzk_listener_open(&port->listener, port->base, &config->status_listen, 0) != CUZK_OK) {
        cuzk_log(CUZK_LOG_ERROR, NULL, "there is no status port: %s", cuzk_error_message());
        return CUZK_OK;
    }
    cuzk_log(CUZK_LOG_INFO, NULL, "HTTP listens on %s", cuzk_address_format(&port->listener.address).text);
    /* HAProxy's health check asks with OPTIONS unless told otherwise. */
    const cuzk_http_options options = {.methods = EVHTTP_REQ_GET | EVHTTP_REQ_HEAD | EVHTTP_REQ_OPTIONS,
                                       .max_connections = max_connections,
                                       .timeout_seconds = config->read_timeout_seconds,
                                       .handle = on_request,
                                       .context = port};
    return cuzk_http_new(&port->http, &port->listener, &options);
}

static void *run_loop(void *base) {
    if (event_base_loop(base, EVLOOP_NO_EXIT_ON_EMPTY) < 0)
        cuzk_log(CUZK_LOG_ERROR, NULL, "the status port's event loop failed");
    return NULL;
}

cuzk_status cuzk_status_port_serve(cuzk_status_port *port, cuzk_engine *engine, cuzk_journal *journal) {
    port->sources = (cuzk_sources){.engine = engine, .journal = journal};
    port->running = pthread_create(&port->thread, NULL, run_loop, port->base) == 0;
    return port->running ? CUZK_OK : CUZK_FAIL(CUZK_ERR_MEMORY, "out of memory or threads");
}

void cuzk_status_port_set_allow_list(cuzk_status_port *port, const cuzk_allow_list *allow) {
    pthread_mutex_lock(&port->lock);
    port->allow = *allow;
    pthread_mutex_unlock(&port->lock);
}

void cuzk_status_port_close(cuzk_status_port *port) {
    if (port->running) {
        event_base_loopexit(port->base, NULL);
        pthread_join(port->thread, NULL);
    }
    cuzk_mailbox_free(port->mailbox);
    cuzk_http_free(port->http);
    cuzk_listener_close(&port->listener);
    if (port->base) event_base_free(port->base);
}
