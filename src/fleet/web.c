#include "fleet/web.h"

#include "base/clock.h"
#include "base/numbers.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_BODY_BYTES (8 * CUZK_MIB)

static atomic_bool stopped;

void cuzk_web_stop(void) {
    stopped = true;
}

bool cuzk_web_pause(double seconds) {
    const double end = cuzk_now() + seconds;
    while (!stopped && (seconds = end - cuzk_now()) > 0)
        usleep((useconds_t)(fmin(seconds, 0.1) * 1e6));
    return !stopped;
}

static int check_stopped(void *unused, curl_off_t down_total, curl_off_t down, curl_off_t up_total, curl_off_t up) {
    (void)unused, (void)down_total, (void)down, (void)up_total, (void)up;
    return stopped;
}

static size_t receive(char *bytes, size_t one, size_t length, void *context) {
    (void)one;
    cuzk_exchange *exchange = context;
    char *body =
        exchange->length + length <= MAX_BODY_BYTES ? realloc(exchange->body, exchange->length + length + 1) : NULL;
    if (!body) return 0;
    memcpy(body + exchange->length, bytes, length);
    exchange->length += length;
    body[exchange->length] = 0;
    exchange->body = body;
    return length;
}

cuzk_status cuzk_exchange_open(cuzk_exchange *exchange, const char *url, const char *token, double timeout_seconds) {
    *exchange = (cuzk_exchange){.curl = curl_easy_init(), .body = calloc(1, 1)};
    CURL *curl = exchange->curl;
    if (!curl || !exchange->body || curl_easy_setopt(curl, CURLOPT_URL, url)) return CUZK_OUT_OF_MEMORY();
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "cuzk/" CUZK_VERSION);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)(timeout_seconds * 1e3));
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, exchange->trouble);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, exchange);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, check_stopped);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    if (!token) return CUZK_OK;
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    return curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, token) ? CUZK_OUT_OF_MEMORY() : CUZK_OK;
}

cuzk_status cuzk_exchange_send(cuzk_exchange *exchange, const char *method, const char *json) {
    exchange->headers = curl_slist_append(NULL, "Content-Type: application/json");
    const bool failed = !exchange->headers || curl_easy_setopt(exchange->curl, CURLOPT_HTTPHEADER, exchange->headers) ||
                        curl_easy_setopt(exchange->curl, CURLOPT_COPYPOSTFIELDS, json) ||
                        curl_easy_setopt(exchange->curl, CURLOPT_CUSTOMREQUEST, method);
    return failed ? CUZK_OUT_OF_MEMORY() : CUZK_OK;
}

cuzk_status cuzk_exchange_finish(cuzk_exchange *exchange, CURLcode result) {
    if (result == CURLE_WRITE_ERROR) return CUZK_FAIL(CUZK_ERR_UNAVAILABLE, "the answer is too long");
    if (result != CURLE_OK)
        return CUZK_FAIL(result == CURLE_OPERATION_TIMEDOUT ? CUZK_ERR_TIMEOUT : CUZK_ERR_UNAVAILABLE, "%s",
                         *exchange->trouble ? exchange->trouble : curl_easy_strerror(result));
    curl_easy_getinfo(exchange->curl, CURLINFO_RESPONSE_CODE, &exchange->code);
    return exchange->code / 100 == 2 ? CUZK_OK : CUZK_FAIL(CUZK_ERR_UNAVAILABLE, "HTTP %ld", exchange->code);
}

void cuzk_exchange_close(cuzk_exchange *exchange) {
    curl_easy_cleanup(exchange->curl);
    curl_slist_free_all(exchange->headers);
    curl_slist_free_all(exchange->routes);
    free(exchange->body);
    *exchange = (cuzk_exchange){0};
}
