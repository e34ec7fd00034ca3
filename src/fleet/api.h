/* The calls behind the page. They know nothing of sockets or tokens. */
#ifndef CUZK_FLEET_API_H
#define CUZK_FLEET_API_H

#include "fleet/documents.h"

/* One thread's view. */
typedef struct {
    cuzk_store store;
    cuzk_watcher *watcher;
    cuzk_offers offers; /* searches have a daily quota, so one is kept for a while */
    double offers_found_at;
    unsigned changes_before_offers;
} cuzk_desk;

/* What a call waits for decides its thread, so that a slow service holds up only the calls that need it. */
typedef enum { CUZK_WAITS_FOR_NOTHING, CUZK_WAITS_FOR_A_WORKER, CUZK_WAITS_FOR_THE_SERVICE, CUZK_WAITS } cuzk_wait;

typedef struct {
    const char *path;
    bool changes; /* it is a POST with a JSON object, and needs the token */
    bool rents;   /* it makes no sense in a fleet that only watches */
    cuzk_wait waits;
    /* Adds fields to the answer. `query` is what follows the question mark, and `body` is null unless it changes. */
    cuzk_status (*answer)(cuzk_desk *desk, yajl_gen json, const char *query, yajl_val body);
} cuzk_endpoint;

/* Null if there is none. */
const cuzk_endpoint *cuzk_endpoint_find(const char *path);

/* The caller frees `text`, which is JSON. */
cuzk_status cuzk_endpoint_run(const cuzk_endpoint *call, cuzk_desk *desk, char **text, const char *query,
                              const char *body);

#endif
