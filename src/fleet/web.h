/* One HTTP exchange as a client. Redirects are never followed, so a token goes only where it was meant for. */
#ifndef CUZK_FLEET_WEB_H
#define CUZK_FLEET_WEB_H

#include "base/status.h"

#include <curl/curl.h>
#include <stdbool.h>

/* A host that takes longer is down. */
#define CUZK_PATIENCE_SECONDS 5.0

typedef struct {
    CURL *curl; /* the caller may set more options */
    struct curl_slist *headers, *routes;
    char *body; /* ends with a zero */
    size_t length;
    long code;
    char trouble[CURL_ERROR_SIZE];
} cuzk_exchange;

/* `token` may be null. The exchange must stay in place, and be closed even if this fails. */
cuzk_status cuzk_exchange_open(cuzk_exchange *exchange, const char *url, const char *token, double timeout_seconds);

/* Makes it a request with a JSON body. */
cuzk_status cuzk_exchange_send(cuzk_exchange *exchange, const char *method, const char *json);

/* Takes libcurl's result, and succeeds for a 2xx answer. `code` stays 0 unless the whole answer came. */
cuzk_status cuzk_exchange_finish(cuzk_exchange *exchange, CURLcode result);

static inline cuzk_status cuzk_exchange_run(cuzk_exchange *exchange) {
    return cuzk_exchange_finish(exchange, curl_easy_perform(exchange->curl));
}

/* `exchange` may be all zero. */
void cuzk_exchange_close(cuzk_exchange *exchange);

/* For the end of the process: breaks off every exchange and pause, now and later. */
void cuzk_web_stop(void);

/* False if it was broken off. */
bool cuzk_web_pause(double seconds);

#endif
