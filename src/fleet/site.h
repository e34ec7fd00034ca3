/* What the manager's and the worker's HTTP servers share. */
#ifndef CUZK_FLEET_SITE_H
#define CUZK_FLEET_SITE_H

#include "fleet/identity.h"
#include "net/http.h"

typedef struct {
    struct event_base *base;
    cuzk_http *http;
    struct event *signals[2];
    cuzk_listener listener;
} cuzk_site;

/* SIGTERM and SIGINT end its loop. Close it even if this fails. */
cuzk_status cuzk_site_open(cuzk_site *site, const cuzk_address *address,
                           void (*handle)(struct evhttp_request *request, void *context), void *context);
void cuzk_site_close(cuzk_site *site);

/* If the request lacks the token, this answers it. */
bool cuzk_site_admits(struct evhttp_request *request, const cuzk_token *token);

/* Sends a failure's message as plain text. */
void cuzk_site_refuse(struct evhttp_request *request, cuzk_status status, const char *message);

#endif
