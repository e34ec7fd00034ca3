/* Where this process stands with Vast.ai: when it may next ask, and whether the service works. Any thread may call. */
#ifndef CUZK_FLEET_STANDING_H
#define CUZK_FLEET_STANDING_H

#include "fleet/config.h"

typedef enum {
    CUZK_VAST_SEARCH,
    CUZK_VAST_LIST,
    CUZK_VAST_SHOW,
    CUZK_VAST_CREATE,
    CUZK_VAST_DESTROY,
    CUZK_VAST_ENDPOINTS
} cuzk_vast_endpoint;

/* Waits for the endpoint's turn. CUZK_ERR_BUSY if that is far off. After a success, call cuzk_standing_end_request. */
cuzk_status cuzk_standing_begin_request(const cuzk_fleet *fleet, cuzk_vast_endpoint endpoint);

/* `failure` is null unless the request failed as any other would have. */
void cuzk_standing_end_request(const cuzk_fleet *fleet, cuzk_vast_endpoint endpoint, const char *failure);

/* Keeps every endpoint quiet for so long. */
void cuzk_standing_retry_after(double seconds);

/* Empty unless the service hangs, is down or rejects the key. */
void cuzk_standing_trouble(char trouble[CUZK_TEXT_BYTES]);

#endif
