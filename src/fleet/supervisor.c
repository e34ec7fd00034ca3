#include "fleet/supervisor.h"

#include "base/clock.h"
#include "fleet/offers.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Null until the worker has been asked at its present address. */
static const cuzk_sighting *sighting_of(const cuzk_sightings *sightings, const cuzk_instance *instance) {
    for (size_t i = 0; i < sightings->count; i++) {
        const cuzk_sighting *each = &sightings->at[i];
        if (each->target.instance_id == instance->id && each->target.report_port == instance->report_port &&
            each->now.state != CUZK_HOST_UNKNOWN)
            return each;
    }
    return NULL;
}

/* States only advance, so a worker cannot reset its clock by starting over. */
static cuzk_status follow(cuzk_store *store, cuzk_instance *instance, const cuzk_sighting *seen) {
    const double rate = seen->working_rate >= 0 ? seen->working_rate : seen->now.benchmark_rate;
    if (rate >= 0 && rate != instance->proofs_per_hour) {
        instance->proofs_per_hour = rate;
        CUZK_TRY(cuzk_rate_remember(store, &instance->machine, rate));
        CUZK_TRY(cuzk_instance_save(store, instance));
    }
    const char *stage = seen->now.stage;
    cuzk_instance_state reached = CUZK_STARTING;
    if (strcmp(stage, "fetching") == 0) reached = CUZK_FETCHING;
    if (strcmp(stage, "benchmarking") == 0 || strcmp(stage, "serving") == 0) reached = CUZK_BENCHMARKING;
    if (cuzk_host_is_healthy(seen->now.state) && rate >= store->fleet->min_proofs_per_hour) reached = CUZK_SERVING;
    return reached > instance->state ? cuzk_instance_move(store, instance, reached, "") : CUZK_OK;
}

/* If it finds one, the thread's error message says what. */
static bool finds_fault(const cuzk_fleet *fleet, const cuzk_instance *instance, const cuzk_sighting *seen) {
    const double limits[] = {[CUZK_STARTING] = fleet->limits.start,
                             [CUZK_FETCHING] = fleet->limits.fetch,
                             [CUZK_BENCHMARKING] = fleet->limits.benchmark,
                             [CUZK_SERVING] = INFINITY};
    const char *remark = *instance->reason ? instance->reason : seen->now.note;
    if (strcmp(seen->now.stage, "failed") == 0)
        cuzk_error_set("the worker failed: %s", seen->now.note);
    else if (instance->proofs_per_hour >= 0 && instance->proofs_per_hour < fleet->min_proofs_per_hour)
        cuzk_error_set("%.1f proofs an hour is under the minimum of %g", instance->proofs_per_hour,
                       fleet->min_proofs_per_hour);
    else if (cuzk_wall_time() - instance->state_since > limits[instance->state])
        cuzk_error_set("still %s after %g s%s%s", cuzk_instance_state_name(instance->state), limits[instance->state],
                       *remark ? "; " : "", remark);
    else if (instance->state == CUZK_SERVING && seen->unwell_since >= 0 &&
             cuzk_now() - seen->unwell_since > fleet->limits.unwell)
        cuzk_error_set("unwell for %g s; %s", fleet->limits.unwell, seen->now.note);
    else
        return false;
    return true;
}

/* `kept` sums the prices of the older instances that stay. */
static cuzk_status judge(cuzk_store *store, cuzk_instance *instance, const cuzk_sighting *seen, double *kept) {
    if (instance->state == CUZK_DESTROYING) return cuzk_instance_destroy(store, instance, instance->reason);
    bool is_bad = false;
    CUZK_TRY(cuzk_host_is_bad(store, &is_bad, instance->machine.host_id));
    if (is_bad) return cuzk_instance_destroy(store, instance, "it is on a bad host");
    if (seen) CUZK_TRY(follow(store, instance, seen));
    if (seen && finds_fault(store->fleet, instance, seen)) {
        instance->at_fault = true;
        return cuzk_instance_destroy(store, instance, cuzk_error_message());
    }
    const double price = *kept + fmax(instance->machine.price_per_hour, 0);
    if (cuzk_exceeds_cap(store->fleet, price))
        return cuzk_instance_destroy(store, instance, "it takes the fleet over vast.max_price_per_hour");
    *kept = price;
    return CUZK_OK;
}

cuzk_status cuzk_supervise(cuzk_store *store, cuzk_watcher *watcher, bool may_judge) {
    cuzk_instances instances = {0};
    cuzk_sightings sightings = {0};
    CUZK_TRY(cuzk_store_lock(store));
    cuzk_status status = cuzk_instances_reconcile(store);
    if (status == CUZK_OK) status = cuzk_instances_read(store, &instances);
    if (status == CUZK_OK) status = cuzk_watcher_look(watcher, &sightings);
    double kept = 0;
    for (size_t i = 0; status == CUZK_OK && may_judge && i < instances.count; i++) {
        cuzk_instance *each = &instances.at[i];
        if (each->state == CUZK_REQUESTED || !cuzk_instance_is_live(each) || each->missing_since >= 0) continue;
        if (judge(store, each, sighting_of(&sightings, each), &kept) != CUZK_OK)
            cuzk_store_note(store, "instance %" PRId64 ": %s", each->id, cuzk_error_message());
    }
    cuzk_store_unlock(store);
    free(sightings.at);
    free(instances.at);
    return status;
}

cuzk_status cuzk_destroy_by_id(cuzk_store *store, int64_t id) {
    cuzk_instance instance;
    CUZK_TRY(cuzk_store_lock(store));
    cuzk_status status = cuzk_instance_find(store, &instance, id);
    if (status != CUZK_OK || !cuzk_instance_is_live(&instance)) {
        status = cuzk_instances_reconcile(store);
        if (status == CUZK_OK) status = cuzk_instance_find(store, &instance, id);
    }
    if (status == CUZK_OK && cuzk_instance_is_live(&instance))
        status = cuzk_instance_destroy(store, &instance, "the operator asked");
    else if (status == CUZK_OK && instance.state != CUZK_DESTROYED)
        status = CUZK_FAIL(CUZK_ERR_INPUT, "instance %" PRId64 " is %s: %s", id,
                           cuzk_instance_state_name(instance.state), instance.reason);
    cuzk_store_unlock(store);
    return status;
}
