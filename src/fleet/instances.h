/* Rented instances: our record of each, and keeping it true. */
#ifndef CUZK_FLEET_INSTANCES_H
#define CUZK_FLEET_INSTANCES_H

#include "fleet/store.h"
#include "fleet/vast.h"
#include "fleet/watcher.h"

/* In the order of an instance's life. */
typedef enum {
    CUZK_REQUESTED, /* recorded before the service is asked, so it may or may not exist */
    CUZK_STARTING,
    CUZK_FETCHING,
    CUZK_BENCHMARKING,
    CUZK_SERVING,
    CUZK_DESTROYING,
    CUZK_DESTROYED,
    CUZK_VANISHED,
    CUZK_RELEASED, /* someone changed its label */
    CUZK_REFUSED,  /* it was never rented */
} cuzk_instance_state;

const char *cuzk_instance_state_name(cuzk_instance_state state);

/* Numbers are negative if unknown. */
typedef struct {
    int64_t serial, id, offer_id;
    char label[CUZK_TEXT_BYTES], reason[CUZK_TEXT_BYTES], address[INET6_ADDRSTRLEN];
    cuzk_instance_state state;
    cuzk_rentable machine;
    double rented_at, state_since, missing_since, proofs_per_hour;
    uint16_t prover_port, report_port;
    bool at_fault; /* it was destroyed for a failing of its own */
} cuzk_instance;

/* Whether it costs money, or may. */
static inline bool cuzk_instance_is_live(const cuzk_instance *instance) {
    return instance->state <= CUZK_DESTROYING;
}

typedef struct {
    cuzk_instance *at; /* oldest first; the caller frees it, even after a failure */
    size_t count;
} cuzk_instances;

cuzk_status cuzk_instances_read(cuzk_store *store, cuzk_instances *instances);

/* The dollars an hour of the live ones. */
double cuzk_instances_price(const cuzk_instances *instances);

/* CUZK_ERR_NOT_FOUND if it is not one of this fleet's. */
cuzk_status cuzk_instance_find(cuzk_store *store, cuzk_instance *instance, int64_t id);

cuzk_target cuzk_instance_target(const cuzk_instance *instance);

/* Makes the watcher follow the live instances. */
cuzk_status cuzk_instances_watch(cuzk_store *store, cuzk_watcher *watcher);

/* The end of the worker's log: from the worker if it answers, or else as last saved. The caller frees it. */
cuzk_status cuzk_instance_log(cuzk_store *store, char **text, const cuzk_instance *instance);

/* The calls below need the store's lock. */

/* A record that is not yet saved. */
cuzk_instance cuzk_instance_new(const char *label, const cuzk_rentable *machine);
cuzk_status cuzk_instance_save(cuzk_store *store, cuzk_instance *instance);

/* Saves a new state, and notes it in the log. */
cuzk_status cuzk_instance_move(cuzk_store *store, cuzk_instance *instance, cuzk_instance_state state,
                               const char *reason);

/* Brings the records into line with the service's list. It rents and destroys nothing. */
cuzk_status cuzk_instances_reconcile(cuzk_store *store);

/* Records the intent first, so that a later round finishes what this call could not. */
cuzk_status cuzk_instance_destroy(cuzk_store *store, cuzk_instance *instance, const char *reason);

#endif
