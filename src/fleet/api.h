/* The calls behind the page. They know nothing of sockets or tokens. */
#ifndef CUZK_FLEET_API_H
#define CUZK_FLEET_API_H

#include "fleet/documents.h"

/* One thread's view. */
typedef struct {
    cuzk_store store;
    cuzk_watcher *watcher;
    cuzk_offers offers; /* searches have a daily quota, so one is kept for a while */
    double offers_expire;
} cuzk_desk;

typedef struct {
    const char *path;
    bool changes; /* it is a POST with a JSON object, and needs the token */
    bool waits;   /* on the service or a worker */
    /* Adds fields to the answer. `query` is what follows the question mark, and `body` is null unless it changes. */
    cuzk_status (*answer)(cuzk_desk *desk, yajl_gen json, const char *query, yajl_val body);
} cuzk_endpoint;

/* Null if there is none. */
const cuzk_endpoint *cuzk_endpoint_find(const char *path);

/* The caller frees `text`, which is JSON. */
cuzk_status cuzk_endpoint_run(const cuzk_endpoint *call, cuzk_desk *desk, char **text, const char *query,
                              const char *body);

#endif
