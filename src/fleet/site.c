#include "fleet/site.h"

#include "base/numbers.h"
#include "panel/panel.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/thread.h>
#include <signal.h>
#include <string.h>

enum { UNAUTHORIZED = 401, MAX_REQUEST_BYTES = 16 << 10, IDLE_SECONDS = 300 };

static void end_loop(evutil_socket_t number, short events, void *base) {
    (void)number, (void)events;
    event_base_loopbreak(base);
}

cuzk_status cuzk_site_open(cuzk_site *site, const cuzk_address *address,
                           void (*handle)(struct evhttp_request *request, void *context), void *context) {
    *site = (cuzk_site){0};
    if (evthread_use_pthreads() != 0 || !(site->base = event_base_new()) || !(site->http = evhttp_new(site->base)))
        return CUZK_OUT_OF_MEMORY();
    for (size_t i = 0; i < CUZK_COUNT_OF(site->signals); i++) {
        site->signals[i] = evsignal_new(site->base, i ? SIGINT : SIGTERM, end_loop, site->base);
        if (!site->signals[i] || evsignal_add(site->signals[i], NULL) != 0) return CUZK_OUT_OF_MEMORY();
    }
    CUZK_TRY(cuzk_listener_open(&site->listener, site->base, address, 0));
    if (!evhttp_bind_listener(site->http, site->listener.acceptor)) return CUZK_OUT_OF_MEMORY();
    site->listener.acceptor = NULL;
    evhttp_set_timeout(site->http, IDLE_SECONDS);
    evhttp_set_max_headers_size(site->http, MAX_REQUEST_BYTES);
    evhttp_set_max_body_size(site->http, MAX_REQUEST_BYTES);
    evhttp_set_allowed_methods(site->http, EVHTTP_REQ_GET | EVHTTP_REQ_POST);
    evhttp_set_gencb(site->http, handle, context);
    return CUZK_OK;
}

void cuzk_site_close(cuzk_site *site) {
    if (site->http) evhttp_free(site->http);
    cuzk_listener_close(&site->listener);
    for (size_t i = 0; i < CUZK_COUNT_OF(site->signals); i++)
        if (site->signals[i]) event_free(site->signals[i]);
    if (site->base) event_base_free(site->base);
}

const char *cuzk_request_path(struct evhttp_request *request) {
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    return path ? path : "";
}

bool cuzk_site_admits(struct evhttp_request *request, const cuzk_token *token) {
    if (cuzk_token_matches(token, evhttp_find_header(evhttp_request_get_input_headers(request), "Authorization")))
        return true;
    evhttp_add_header(evhttp_request_get_output_headers(request), "WWW-Authenticate", "Bearer");
    cuzk_site_send(request, UNAUTHORIZED, CUZK_TEXT_TYPE, "the token is missing or wrong");
    return false;
}

void cuzk_site_send(struct evhttp_request *request, int code, const char *type, const char *text) {
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Content-Type", type);
    evhttp_add_header(headers, "Cache-Control", "no-store");
    evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
    evhttp_add_header(headers, "Content-Security-Policy", CUZK_PAGE_POLICY);
    evbuffer_add(evhttp_request_get_output_buffer(request), text, strlen(text));
    evhttp_send_reply(request, code, NULL, NULL);
}

void cuzk_site_refuse(struct evhttp_request *request, cuzk_status status, const char *message) {
    const int code = status == CUZK_ERR_INPUT       ? HTTP_BADREQUEST
                     : status == CUZK_ERR_NOT_FOUND ? HTTP_NOTFOUND
                                                    : HTTP_SERVUNAVAIL;
    cuzk_site_send(request, code, CUZK_TEXT_TYPE, message);
}
