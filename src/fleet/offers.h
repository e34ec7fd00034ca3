/* Choosing machines, and renting them. */
#ifndef CUZK_FLEET_OFFERS_H
#define CUZK_FLEET_OFFERS_H

#include "fleet/instances.h"

/* Figures are negative if unknown. */
typedef struct {
    int64_t id;
    cuzk_rentable machine;
    char location[64];
    double vram_mib, ram_mib, reliability, download_cost, proofs_per_hour;
    cuzk_offer_fit fit;
    const char *rate_source; /* "machine", "card", "published" or null */
} cuzk_offer;

typedef struct {
    cuzk_offer *at; /* the caller frees it, even after a failure */
    size_t count;
} cuzk_offers;

static inline double cuzk_cost_per_proof(double price_per_hour, double proofs_per_hour) {
    return price_per_hour >= 0 && proofs_per_hour > 0 ? price_per_hour / proofs_per_hour : -1;
}

/* Those that fit, by expected cost a proof. Those with no known rate follow: first those that read no key from disk,
 * each by the price of a card. */
cuzk_status cuzk_offers_search(cuzk_store *store, cuzk_offers *offers);

/* Keeps the rate that an instance has shown, for its machine and card. */
cuzk_status cuzk_rate_remember(cuzk_store *store, const cuzk_rentable *machine, double proofs_per_hour);

cuzk_status cuzk_host_is_bad(cuzk_store *store, bool *is_bad, int64_t host_id);
cuzk_status cuzk_host_ban(cuzk_store *store, int64_t host_id, const char *reason);
cuzk_status cuzk_host_unban(cuzk_store *store, int64_t host_id);

/* Either certain offers, or the best ones until the fleet has `total` instances. Both are safe to ask for twice. */
typedef struct {
    const int64_t *offer_ids;
    size_t offer_count, total;
} cuzk_wish;

typedef struct {
    cuzk_offers offers;
    double price_per_hour; /* of all that is rented, with these */
    size_t instances_before;
} cuzk_plan;

/* Spends nothing. Fails if the cap does not allow the whole wish. */
cuzk_status cuzk_rent_plan(cuzk_store *store, cuzk_plan *plan, const cuzk_wish *wish);

/* Rents the plan's offers, until one fails. It refuses if anything was rented since the plan was made. */
cuzk_status cuzk_rent(cuzk_store *store, const cuzk_plan *plan);

#endif
