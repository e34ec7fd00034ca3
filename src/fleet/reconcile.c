/* The service's list against our records. Whatever carries our label is ours, and absence must be proved. */
#include "fleet/instances.h"

#include <stdlib.h>
#include <string.h>

enum { KEPT_SECONDS = 7 * 86400 };

/* The record with this id; or else the one that was made before the id was known; or else any with the label. */
static cuzk_instance *record_for(const cuzk_instances *records, const cuzk_listing *listing) {
    cuzk_instance *found = NULL;
    for (size_t i = 0; i < records->count; i++) {
        cuzk_instance *each = &records->at[i];
        if (each->id == listing->id) return each;
        if (strcmp(each->label, listing->label) == 0 && (!found || each->id < 0)) found = each;
    }
    return found;
}

static cuzk_status refresh(cuzk_store *store, cuzk_instance *instance, const cuzk_listing *listing) {
    instance->id = listing->id;
    instance->missing_since = -1;
    if (listing->machine.price_per_hour >= 0) instance->machine.price_per_hour = listing->machine.price_per_hour;
    if (listing->report_port) {
        CUZK_PRINT(instance->address, "%s", listing->address);
        instance->prover_port = listing->prover_port;
        instance->report_port = listing->report_port;
    }
    if (instance->state == CUZK_DESTROYED)
        return cuzk_instance_move(store, instance, CUZK_DESTROYING, instance->reason);
    if (instance->state == CUZK_REQUESTED || !cuzk_instance_is_live(instance))
        return cuzk_instance_move(store, instance, CUZK_STARTING, "found by its label");
    if (instance->state == CUZK_STARTING) CUZK_PRINT(instance->reason, "Vast.ai says: %s", listing->remark);
    return cuzk_instance_save(store, instance);
}

static cuzk_status take_listing(cuzk_store *store, const cuzk_instances *records, const cuzk_listing *listing) {
    cuzk_instance *known = record_for(records, listing);
    if (known && (known->id < 0 || known->id == listing->id)) return refresh(store, known, listing);
    cuzk_instance added = cuzk_instance_new(listing->label, &listing->machine);
    CUZK_TRY(refresh(store, &added, listing));
    return known ? cuzk_instance_move(store, &added, CUZK_DESTROYING, "another instance has the same label") : CUZK_OK;
}

static bool answers(const cuzk_fleet *fleet, const cuzk_instance *instance) {
    const cuzk_target target = cuzk_instance_target(instance);
    cuzk_exchange exchange;
    const bool answered =
        cuzk_probe_open(&exchange, fleet, &target, "report") == CUZK_OK && cuzk_exchange_run(&exchange) == CUZK_OK;
    cuzk_exchange_close(&exchange);
    return answered;
}

/* An instance is written off only when the list lacks it, the service denies it by its id, both have lasted, and the
 * worker is silent too. Even then it is taken back if it shows up. */
static cuzk_status look_for(cuzk_store *store, cuzk_instance *instance) {
    const cuzk_fleet *fleet = store->fleet;
    const double now = cuzk_wall_time();
    cuzk_listing listing;
    const cuzk_status status = instance->id < 0 ? CUZK_ERR_NOT_FOUND : cuzk_vast_show(fleet, &listing, instance->id);
    if (status == CUZK_OK)
        return cuzk_label_is_ours(fleet, listing.label)
                   ? refresh(store, instance, &listing)
                   : cuzk_instance_move(store, instance, CUZK_RELEASED, "its label is no longer this fleet's");
    if (status != CUZK_ERR_NOT_FOUND) {
        /* Its fate is unknown, which must not stop the others from being followed. */
        instance->missing_since = now;
        return cuzk_instance_save(store, instance);
    }
    if (instance->missing_since < 0) {
        instance->missing_since = now;
        return cuzk_instance_save(store, instance);
    }
    if (now - instance->missing_since < fleet->limits.missing || answers(fleet, instance)) return CUZK_OK;
    if (instance->id < 0) return cuzk_instance_move(store, instance, CUZK_REFUSED, "no instance ever appeared");
    if (instance->state == CUZK_DESTROYING)
        return cuzk_instance_move(store, instance, CUZK_DESTROYED, instance->reason);
    return cuzk_instance_move(store, instance, CUZK_VANISHED, "the service no longer has it");
}

static bool is_listed(const cuzk_instance *instance, const cuzk_listing *listings, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (listings[i].id == instance->id) return true;
    return false;
}

cuzk_status cuzk_instances_reconcile(cuzk_store *store) {
    cuzk_listing *listings = NULL;
    size_t count = 0;
    cuzk_instances records = {0};
    cuzk_status status = cuzk_vast_list(store->fleet, &listings, &count);
    if (status == CUZK_OK) status = cuzk_instances_read(store, &records);
    for (size_t i = 0; status == CUZK_OK && i < count; i++) {
        const size_t earlier = i; /* pages can overlap */
        if (!is_listed(&(cuzk_instance){.id = listings[i].id}, listings, earlier))
            status = take_listing(store, &records, &listings[i]);
    }
    for (size_t i = 0; status == CUZK_OK && i < records.count; i++) {
        cuzk_instance *each = &records.at[i];
        if (cuzk_instance_is_live(each) && !is_listed(each, listings, count))
            status = look_for(store, each);
        else if (!cuzk_instance_is_live(each) && cuzk_wall_time() - each->state_since > KEPT_SECONDS)
            status = cuzk_store_run(store, "DELETE FROM instances WHERE serial = :serial",
                                    CUZK_SQL_VALUES(cuzk_sql_integer(":serial", each->serial)));
    }
    free(records.at);
    free(listings);
    return status;
}
