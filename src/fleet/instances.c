#include "fleet/instances.h"

#include "base/numbers.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define COLUMNS                                                                                                        \
    "serial, label, state, instance_id, offer_id, machine_id, host_id, card, card_count, price_per_hour, rented_at, "  \
    "state_since, missing_since, address, prover_port, report_port, proofs_per_hour, reason, at_fault"

enum { MAX_LOG_BYTES = 1 << 18 };

static const char *const state_names[] = {"requested",  "starting",  "fetching", "benchmarking", "serving",
                                          "destroying", "destroyed", "vanished", "released",     "refused"};

const char *cuzk_instance_state_name(cuzk_instance_state state) {
    return state_names[state];
}

static cuzk_status read_row(void *context, sqlite3_stmt *row) {
    cuzk_instance *instance = context;
    size_t state = 0;
    while (state < CUZK_COUNT_OF(state_names) && strcmp(state_names[state], cuzk_row_text(row, 2)) != 0)
        state++;
    if (state == CUZK_COUNT_OF(state_names)) return CUZK_FAIL(CUZK_ERR_IO, "an instance's record is damaged");
    *instance = (cuzk_instance){.serial = sqlite3_column_int64(row, 0),
                                .state = (cuzk_instance_state)state,
                                .id = sqlite3_column_int64(row, 3),
                                .offer_id = sqlite3_column_int64(row, 4),
                                .machine = {.machine_id = sqlite3_column_int64(row, 5),
                                            .host_id = sqlite3_column_int64(row, 6),
                                            .card_count = sqlite3_column_int64(row, 8),
                                            .price_per_hour = sqlite3_column_double(row, 9)},
                                .rented_at = sqlite3_column_double(row, 10),
                                .state_since = sqlite3_column_double(row, 11),
                                .missing_since = sqlite3_column_double(row, 12),
                                .prover_port = (uint16_t)sqlite3_column_int(row, 14),
                                .report_port = (uint16_t)sqlite3_column_int(row, 15),
                                .proofs_per_hour = sqlite3_column_double(row, 16),
                                .at_fault = sqlite3_column_int(row, 18)};
    CUZK_PRINT(instance->label, "%s", cuzk_row_text(row, 1));
    CUZK_PRINT(instance->machine.card, "%s", cuzk_row_text(row, 7));
    CUZK_PRINT(instance->address, "%s", cuzk_row_text(row, 13));
    CUZK_PRINT(instance->reason, "%s", cuzk_row_text(row, 17));
    return CUZK_OK;
}

static cuzk_status append_row(void *context, sqlite3_stmt *row) {
    cuzk_instances *instances = context;
    cuzk_instance *grown = reallocarray(instances->at, instances->count + 1, sizeof *grown);
    if (!grown) return CUZK_OUT_OF_MEMORY();
    instances->at = grown;
    return read_row(&grown[instances->count++], row);
}

cuzk_status cuzk_instances_read(cuzk_store *store, cuzk_instances *instances) {
    *instances = (cuzk_instances){0};
    return cuzk_store_query(store, append_row, instances, "SELECT " COLUMNS " FROM instances ORDER BY serial", "");
}

double cuzk_instances_price(const cuzk_instances *instances) {
    double total = 0;
    for (size_t i = 0; i < instances->count; i++)
        if (cuzk_instance_is_live(&instances->at[i])) total += fmax(instances->at[i].machine.price_per_hour, 0);
    return total;
}

cuzk_status cuzk_instance_find(cuzk_store *store, cuzk_instance *instance, int64_t id) {
    *instance = (cuzk_instance){0};
    CUZK_TRY(cuzk_store_query(store, read_row, instance,
                              "SELECT " COLUMNS " FROM instances WHERE instance_id = ?1 AND ?1 >= 0", "i", id));
    return instance->serial ? CUZK_OK : CUZK_FAIL(CUZK_ERR_NOT_FOUND, "instance %" PRId64 " is not this fleet's", id);
}

cuzk_instance cuzk_instance_new(const char *label, const cuzk_machine *machine) {
    cuzk_instance instance = {.id = -1,
                              .offer_id = -1,
                              .machine = *machine,
                              .rented_at = cuzk_wall_time(),
                              .state_since = cuzk_wall_time(),
                              .missing_since = -1,
                              .proofs_per_hour = -1};
    CUZK_PRINT(instance.label, "%s", label);
    return instance;
}

cuzk_status cuzk_instance_save(cuzk_store *store, cuzk_instance *it) {
    const cuzk_machine *machine = &it->machine;
    CUZK_TRY(CUZK_STORE_RUN(store,
                            "REPLACE INTO instances (" COLUMNS ", log) VALUES (nullif(?1, 0), ?, ?, ?, ?, ?, ?, ?, ?, "
                            "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, (SELECT log FROM instances WHERE serial = ?1))",
                            "issiiiisiddddsiidsi", it->serial, it->label, state_names[it->state], it->id, it->offer_id,
                            machine->machine_id, machine->host_id, machine->card, machine->card_count,
                            machine->price_per_hour, it->rented_at, it->state_since, it->missing_since, it->address,
                            (int64_t)it->prover_port, (int64_t)it->report_port, it->proofs_per_hour, it->reason,
                            (int64_t)it->at_fault));
    it->serial = sqlite3_last_insert_rowid(store->database);
    return CUZK_OK;
}

cuzk_status cuzk_instance_move(cuzk_store *store, cuzk_instance *instance, cuzk_instance_state state,
                               const char *reason) {
    if (reason != instance->reason) CUZK_PRINT(instance->reason, "%s", reason);
    instance->state = state;
    instance->state_since = cuzk_wall_time();
    CUZK_TRY(cuzk_instance_save(store, instance));
    const bool exists = instance->id >= 0;
    cuzk_store_note(store, "%s %" PRId64 ": %s%s%s", exists ? "instance" : "offer",
                    exists ? instance->id : instance->offer_id, state_names[state], *instance->reason ? ": " : "",
                    instance->reason);
    return CUZK_OK;
}

cuzk_target cuzk_instance_target(const cuzk_instance *instance) {
    cuzk_target target = {.host = {.prover.port = instance->prover_port},
                          .is_rented = true,
                          .is_approved = instance->state == CUZK_SERVING,
                          .instance_id = instance->id,
                          .report_port = instance->report_port};
    target.host.price_per_hour = instance->machine.price_per_hour;
    CUZK_PRINT(target.host.name, "%s", instance->label);
    CUZK_PRINT(target.host.prover.host, "%s", instance->address);
    return target;
}

cuzk_status cuzk_instances_watch(cuzk_store *store, cuzk_watcher *watcher) {
    cuzk_instances instances;
    cuzk_status status = cuzk_instances_read(store, &instances);
    cuzk_target *targets = calloc(instances.count + 1, sizeof *targets);
    if (status == CUZK_OK && !targets) status = CUZK_OUT_OF_MEMORY();
    size_t count = 0;
    for (size_t i = 0; status == CUZK_OK && i < instances.count; i++)
        if (cuzk_instance_is_live(&instances.at[i])) targets[count++] = cuzk_instance_target(&instances.at[i]);
    if (status == CUZK_OK) status = cuzk_watcher_set_workers(watcher, targets, count);
    free(targets);
    free(instances.at);
    return status;
}

cuzk_status cuzk_instance_log(cuzk_store *store, char **text, const cuzk_instance *instance) {
    const cuzk_target target = cuzk_instance_target(instance);
    cuzk_exchange exchange = {0};
    cuzk_status status = cuzk_instance_is_live(instance) ? cuzk_probe_open(&exchange, store->fleet, &target, "log")
                                                         : CUZK_FAIL(CUZK_ERR_NOT_FOUND, "it is gone");
    if (status == CUZK_OK) status = cuzk_exchange_run(&exchange);
    const cuzk_status saved =
        status != CUZK_OK ? CUZK_OK
                          : CUZK_STORE_RUN(store, "UPDATE instances SET log = ? WHERE serial = ?", "si",
                                           exchange.body + exchange.length - cuzk_min(exchange.length, MAX_LOG_BYTES),
                                           instance->serial);
    cuzk_exchange_close(&exchange);
    CUZK_TRY(saved);
    *text = NULL;
    CUZK_TRY(cuzk_store_query(store, cuzk_row_copy, (void *)text, "SELECT log FROM instances WHERE serial = ?", "i",
                              instance->serial));
    return *text ? CUZK_OK
                 : CUZK_FAIL_WITHIN(CUZK_ERR_NOT_FOUND, "instance %" PRId64 " has given no log", instance->id);
}

cuzk_status cuzk_instance_destroy(cuzk_store *store, cuzk_instance *instance, const char *reason) {
    if (instance->state != CUZK_DESTROYING) {
        char *log = NULL;
        CUZK_TRY(cuzk_instance_move(store, instance, CUZK_DESTROYING, reason));
        if (cuzk_instance_log(store, &log, instance) == CUZK_OK) free(log);
    }
    cuzk_listing listing;
    CUZK_TRY(cuzk_vast_show(store->fleet, &listing, instance->id));
    if (!cuzk_label_is_ours(store->fleet, listing.label)) {
        CUZK_TRY(cuzk_instance_move(store, instance, CUZK_RELEASED, "its label is no longer this fleet's"));
        return CUZK_FAIL(CUZK_ERR_INPUT, "instance %" PRId64 " does not carry this fleet's label", instance->id);
    }
    CUZK_TRY(cuzk_vast_destroy(store->fleet, instance->id));
    return cuzk_instance_move(store, instance, CUZK_DESTROYED, instance->reason);
}
