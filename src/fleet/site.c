#include "fleet/site.h"

#include "base/numbers.h"

#include <event2/event.h>
#include <event2/thread.h>
#include <signal.h>

enum { UNAUTHORIZED = 401, MAX_BODY_BYTES = 16 << 10, IDLE_SECONDS = 300 };

static void end_loop(evutil_socket_t number, short events, void *base) {
    (void)number, (void)events;
    event_base_loopbreak(base);
}

cuzk_status cuzk_site_open(cuzk_site *site, const cuzk_address *address,
                           void (*handle)(struct evhttp_request *request, void *context), void *context) {
    *site = (cuzk_site){0};
    if (evthread_use_pthreads() != 0 || !(site->base = event_base_new())) return CUZK_OUT_OF_MEMORY();
    for (size_t i = 0; i < CUZK_COUNT_OF(site->signals); i++) {
        site->signals[i] = evsignal_new(site->base, i ? SIGINT : SIGTERM, end_loop, site->base);
        if (!site->signals[i] || evsignal_add(site->signals[i], NULL) != 0) return CUZK_OUT_OF_MEMORY();
    }
    CUZK_TRY(cuzk_listener_open(&site->listener, site->base, address, 0));
    const cuzk_http_options options = {.methods = EVHTTP_REQ_GET | EVHTTP_REQ_POST,
                                       .max_body_bytes = MAX_BODY_BYTES,
                                       .max_connections = CUZK_HTTP_USUAL_CONNECTIONS,
                                       .timeout_seconds = IDLE_SECONDS,
                                       .handle = handle,
                                       .context = context};
    return cuzk_http_new(&site->http, &site->listener, &options);
}

void cuzk_site_close(cuzk_site *site) {
    cuzk_http_free(site->http);
    cuzk_listener_close(&site->listener);
    for (size_t i = 0; i < CUZK_COUNT_OF(site->signals); i++)
        if (site->signals[i]) event_free(site->signals[i]);
    if (site->base) event_base_free(site->base);
}

bool cuzk_site_admits(struct evhttp_request *request, const cuzk_token *token) {
    if (cuzk_token_matches(token, evhttp_find_header(evhttp_request_get_input_headers(request), "Authorization")))
        return true;
    cuzk_http_add_header(request, "WWW-Authenticate", "Bearer");
    cuzk_http_send(request, UNAUTHORIZED, CUZK_TEXT_TYPE, "the token is missing or wrong");
    return false;
}

void cuzk_site_refuse(struct evhttp_request *request, cuzk_status status, const char *message) {
    const int code = status == CUZK_ERR_INPUT       ? HTTP_BADREQUEST
                     : status == CUZK_ERR_NOT_FOUND ? HTTP_NOTFOUND
                                                    : HTTP_SERVUNAVAIL;
    cuzk_http_send(request, code, CUZK_TEXT_TYPE, "%s", message);
}
