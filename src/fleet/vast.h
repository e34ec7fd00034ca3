/* Vast.ai's API, asked as its own client asks. VAST_URL replaces the service's address. */
#ifndef CUZK_FLEET_VAST_H
#define CUZK_FLEET_VAST_H

#include "fleet/identity.h"
#include "fleet/sizing.h"
#include "fleet/text.h"

/* What offers and instances have in common. `host_id` is the machine's owner. */
typedef struct {
    int64_t machine_id, host_id, card_count;
    char card[64];
    double price_per_hour;
} cuzk_rentable;

cuzk_rentable cuzk_rentable_read(yajl_val row);

/* An instance as the service shows it. */
typedef struct {
    int64_t id;
    char label[CUZK_TEXT_BYTES], remark[CUZK_TEXT_BYTES];
    cuzk_rentable machine;
    char address[INET6_ADDRSTRLEN];    /* numeric, or empty */
    uint16_t prover_port, report_port; /* both 0 until it has an address and both ports */
} cuzk_listing;

/* The reply has the list `offers`. Free it with yajl_tree_free. */
cuzk_status cuzk_vast_search(const cuzk_fleet *fleet, yajl_val *reply, const cuzk_least_offer *needs);

/* Every instance with this fleet's label, or a failure if any page failed. The caller frees the array. */
cuzk_status cuzk_vast_list(const cuzk_fleet *fleet, cuzk_listing **listings, size_t *count);

/* CUZK_ERR_NOT_FOUND only if the service says in due form that there is no such instance. */
cuzk_status cuzk_vast_show(const cuzk_fleet *fleet, cuzk_listing *listing, int64_t id);

/* After CUZK_ERR_INPUT or CUZK_ERR_BUSY nothing was rented. After any other failure something may have been. */
cuzk_status cuzk_vast_create(const cuzk_fleet *fleet, int64_t *id, int64_t offer_id, const char *label,
                             const cuzk_credentials *credentials);

cuzk_status cuzk_vast_destroy(const cuzk_fleet *fleet, int64_t id);

#endif
