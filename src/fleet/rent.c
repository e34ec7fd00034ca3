/* The only file that spends money. */
#include "fleet/offers.h"

#include "fleet/supervisor.h"

#include <inttypes.h>
#include <stdlib.h>

static size_t count_live(const cuzk_instances *instances) {
    size_t count = 0;
    for (size_t i = 0; i < instances->count; i++)
        count += cuzk_instance_is_live(&instances->at[i]);
    return count;
}

/* A record that was found by its label names no offer, so its machine stands for that. */
static bool is_taken(const cuzk_instances *instances, const cuzk_plan *plan, const cuzk_offer *offer) {
    for (size_t i = 0; i < instances->count; i++) {
        const cuzk_instance *each = &instances->at[i];
        const bool same =
            each->offer_id < 0 ? each->machine.machine_id == offer->machine.machine_id : each->offer_id == offer->id;
        if (same && cuzk_instance_is_live(each)) return true;
    }
    for (size_t i = 0; i < plan->offers.count; i++)
        if (plan->offers.at[i].id == offer->id) return true;
    return false;
}

static cuzk_status check_cap(const cuzk_fleet *fleet, double price_per_hour) {
    if (!cuzk_exceeds_cap(fleet, price_per_hour)) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_INPUT, "that would make $%.3f an hour, over the cap of $%.3f (vast.max_price_per_hour)",
                     price_per_hour, fleet->max_price_per_hour);
}

static void include(cuzk_plan *plan, const cuzk_offer *offer) {
    plan->offers.at[plan->offers.count++] = *offer;
    plan->price_per_hour += offer->machine.price_per_hour;
}

static cuzk_status choose_named(cuzk_plan *plan, const cuzk_wish *wish, const cuzk_offers *offers,
                                const cuzk_instances *instances) {
    for (size_t i = 0; i < wish->offer_count; i++) {
        const cuzk_offer *offer = &(cuzk_offer){.id = wish->offer_ids[i], .machine.machine_id = INT64_MIN};
        for (size_t j = 0; j < offers->count; j++)
            if (offers->at[j].id == offer->id) offer = &offers->at[j];
        if (is_taken(instances, plan, offer))
            return CUZK_FAIL(CUZK_ERR_INPUT, "offer %" PRId64 " is already rented or requested", offer->id);
        if (offer->machine.machine_id == INT64_MIN)
            return CUZK_FAIL(CUZK_ERR_NOT_FOUND, "offer %" PRId64 " is not among the offers that fit", offer->id);
        include(plan, offer);
    }
    return CUZK_OK;
}

static cuzk_status choose_best(cuzk_plan *plan, const cuzk_fleet *fleet, size_t total, const cuzk_offers *offers,
                               const cuzk_instances *instances) {
    for (size_t i = 0; i < offers->count && plan->instances_before + plan->offers.count < total; i++) {
        const cuzk_offer *offer = &offers->at[i];
        const bool is_slow = offer->proofs_per_hour >= 0 && offer->proofs_per_hour < fleet->min_proofs_per_hour;
        if (!is_slow && !is_taken(instances, plan, offer) &&
            !cuzk_exceeds_cap(fleet, plan->price_per_hour + offer->machine.price_per_hour))
            include(plan, offer);
    }
    const size_t reached = plan->instances_before + plan->offers.count;
    if (reached >= total) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_INPUT, "the best offers under the cap of $%.3f an hour make %zu instances, not %zu",
                     fleet->max_price_per_hour, reached, total);
}

cuzk_status cuzk_rent_plan(cuzk_store *store, cuzk_plan *plan, const cuzk_wish *wish) {
    const cuzk_fleet *fleet = store->fleet;
    *plan = (cuzk_plan){0};
    if (fleet->max_price_per_hour < 0)
        return CUZK_FAIL(CUZK_ERR_INPUT, "renting needs a cap on dollars an hour: set vast.max_price_per_hour");
    if (!*fleet->image) return CUZK_FAIL(CUZK_ERR_INPUT, "renting needs a container image: set vast.image");
    cuzk_instances instances = {0};
    cuzk_offers offers = {0};
    CUZK_TRY(cuzk_store_lock(store));
    cuzk_status status = cuzk_instances_reconcile(store);
    if (status == CUZK_OK) status = cuzk_instances_read(store, &instances);
    cuzk_store_unlock(store);
    if (status == CUZK_OK) status = cuzk_offers_search(store, &offers);
    if (status == CUZK_OK) {
        *plan = (cuzk_plan){
            {calloc(offers.count + 1, sizeof *offers.at), 0}, cuzk_instances_price(&instances), count_live(&instances)};
        status = !plan->offers.at    ? CUZK_OUT_OF_MEMORY()
                 : wish->offer_count ? choose_named(plan, wish, &offers, &instances)
                                     : choose_best(plan, fleet, wish->total, &offers, &instances);
    }
    if (status == CUZK_OK && plan->offers.count) status = check_cap(fleet, plan->price_per_hour);
    free(offers.at);
    free(instances.at);
    return status;
}

/* The label is on disk before the service hears of it, so whenever this stops, the next list finds the instance. */
static cuzk_status rent_one(cuzk_store *store, const cuzk_offer *offer) {
    char label[CUZK_TEXT_BYTES], trouble[CUZK_TEXT_BYTES];
    cuzk_credentials credentials;
    CUZK_TRY(cuzk_label_new(label, store->fleet));
    CUZK_TRY(cuzk_credentials_new(&credentials, store->fleet, label));
    cuzk_instance instance = cuzk_instance_new(label, &offer->machine);
    instance.offer_id = offer->id;
    CUZK_TRY(cuzk_instance_move(store, &instance, CUZK_REQUESTED, ""));
    const cuzk_status status = cuzk_vast_create(store->fleet, &instance.id, offer->id, label, &credentials);
    if (status == CUZK_OK) return cuzk_instance_move(store, &instance, CUZK_STARTING, "");
    const bool refused = status == CUZK_ERR_INPUT || status == CUZK_ERR_BUSY;
    CUZK_PRINT(trouble, "%s", cuzk_error_message());
    CUZK_TRY(cuzk_instance_move(store, &instance, refused ? CUZK_REFUSED : CUZK_REQUESTED, trouble));
    return CUZK_FAIL(status, "offer %" PRId64 " %s: %s", offer->id,
                     refused ? "was not rented" : "may have been rented, and will be looked for by its label", trouble);
}

static cuzk_status check_again(cuzk_store *store, const cuzk_plan *plan) {
    cuzk_instances instances;
    cuzk_status status = cuzk_instances_read(store, &instances);
    bool changed = status == CUZK_OK && count_live(&instances) > plan->instances_before;
    double price = cuzk_instances_price(&instances);
    for (size_t i = 0; status == CUZK_OK && i < plan->offers.count; i++) {
        changed |= is_taken(&instances, &(cuzk_plan){0}, &plan->offers.at[i]);
        price += plan->offers.at[i].machine.price_per_hour;
    }
    free(instances.at);
    if (changed) return CUZK_FAIL(CUZK_ERR_INPUT, "something else was rented since this plan was made");
    return status == CUZK_OK ? check_cap(store->fleet, price) : status;
}

cuzk_status cuzk_rent(cuzk_store *store, const cuzk_plan *plan) {
    if (!plan->offers.count) return CUZK_OK;
    CUZK_TRY(cuzk_store_lock(store));
    cuzk_status status = check_again(store, plan);
    for (size_t i = 0; status == CUZK_OK && i < plan->offers.count; i++)
        status = rent_one(store, &plan->offers.at[i]);
    cuzk_store_unlock(store);
    return status;
}
