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
    while (state < CUZK_COUNT_OF(state_names) && strcmp(state_names[state], cuzk_column_text(row, "state")) != 0)
        state++;
    if (state == CUZK_COUNT_OF(state_names)) return CUZK_FAIL(CUZK_ERR_IO, "an instance's record is damaged");
    *instance = (cuzk_instance){.state = (cuzk_instance_state)state};
    instance->serial = cuzk_column_integer(row, "serial");
    CUZK_PRINT(instance->label, "%s", cuzk_column_text(row, "label"));
    instance->id = cuzk_column_integer(row, "instance_id");
    instance->offer_id = cuzk_column_integer(row, "offer_id");
    instance->machine.machine_id = cuzk_column_integer(row, "machine_id");
    instance->machine.host_id = cuzk_column_integer(row, "host_id");
    CUZK_PRINT(instance->machine.card, "%s", cuzk_column_text(row, "card"));
    instance->machine.card_count = cuzk_column_integer(row, "card_count");
    instance->machine.price_per_hour = cuzk_column_real(row, "price_per_hour");
    instance->rented_at = cuzk_column_real(row, "rented_at");
    instance->state_since = cuzk_column_real(row, "state_since");
    instance->missing_since = cuzk_column_real(row, "missing_since");
    CUZK_PRINT(instance->address, "%s", cuzk_column_text(row, "address"));
    instance->prover_port = (uint16_t)cuzk_column_integer(row, "prover_port");
    instance->report_port = (uint16_t)cuzk_column_integer(row, "report_port");
    instance->proofs_per_hour = cuzk_column_real(row, "proofs_per_hour");
    CUZK_PRINT(instance->reason, "%s", cuzk_column_text(row, "reason"));
    instance->at_fault = cuzk_column_integer(row, "at_fault");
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
    return cuzk_store_query(store, append_row, instances, "SELECT " COLUMNS " FROM instances ORDER BY serial", NULL);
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
                              "SELECT " COLUMNS " FROM instances WHERE instance_id = :id AND :id >= 0",
                              CUZK_SQL_VALUES(cuzk_sql_integer(":id", id))));
    return instance->serial ? CUZK_OK : CUZK_FAIL(CUZK_ERR_NOT_FOUND, "instance %" PRId64 " is not this fleet's", id);
}

cuzk_instance cuzk_instance_new(const char *label, const cuzk_rentable *machine) {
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

/* Serial 0 makes a new record. An old one keeps its log. */
cuzk_status cuzk_instance_save(cuzk_store *store, cuzk_instance *instance) {
    static const char sql[] =
        "REPLACE INTO instances (" COLUMNS
        ", log) VALUES (nullif(:serial, 0), :label, :state, :instance_id, :offer_id, :machine_id, :host_id, :card, "
        ":card_count, :price_per_hour, :rented_at, :state_since, :missing_since, :address, :prover_port, :report_port, "
        ":proofs_per_hour, :reason, :at_fault, (SELECT log FROM instances WHERE serial = :serial))";
    const cuzk_sql_value values[] = {
        cuzk_sql_integer(":serial", instance->serial),
        cuzk_sql_text(":label", instance->label),
        cuzk_sql_text(":state", state_names[instance->state]),
        cuzk_sql_integer(":instance_id", instance->id),
        cuzk_sql_integer(":offer_id", instance->offer_id),
        cuzk_sql_integer(":machine_id", instance->machine.machine_id),
        cuzk_sql_integer(":host_id", instance->machine.host_id),
        cuzk_sql_text(":card", instance->machine.card),
        cuzk_sql_integer(":card_count", instance->machine.card_count),
        cuzk_sql_real(":price_per_hour", instance->machine.price_per_hour),
        cuzk_sql_real(":rented_at", instance->rented_at),
        cuzk_sql_real(":state_since", instance->state_since),
        cuzk_sql_real(":missing_since", instance->missing_since),
        cuzk_sql_text(":address", instance->address),
        cuzk_sql_integer(":prover_port", instance->prover_port),
        cuzk_sql_integer(":report_port", instance->report_port),
        cuzk_sql_real(":proofs_per_hour", instance->proofs_per_hour),
        cuzk_sql_text(":reason", instance->reason),
        cuzk_sql_integer(":at_fault", instance->at_fault),
        {0},
    };
    CUZK_TRY(cuzk_store_run(store, sql, values));
    instance->serial = sqlite3_last_insert_rowid(store->database);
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

static cuzk_status save_log(cuzk_store *store, const cuzk_instance *instance, const cuzk_exchange *answer) {
    const char *tail = answer->body + answer->length - cuzk_min(answer->length, MAX_LOG_BYTES);
    return cuzk_store_run(store, "UPDATE instances SET log = :log WHERE serial = :serial",
                          CUZK_SQL_VALUES(cuzk_sql_text(":log", tail), cuzk_sql_integer(":serial", instance->serial)));
}

cuzk_status cuzk_instance_log(cuzk_store *store, char **text, const cuzk_instance *instance) {
    const cuzk_target target = cuzk_instance_target(instance);
    cuzk_exchange exchange = {0};
    cuzk_status status = cuzk_instance_is_live(instance) ? cuzk_probe_open(&exchange, store->fleet, &target, "log")
                                                         : CUZK_FAIL(CUZK_ERR_NOT_FOUND, "it is gone");
    if (status == CUZK_OK) status = cuzk_exchange_run(&exchange);
    const cuzk_status saved = status == CUZK_OK ? save_log(store, instance, &exchange) : CUZK_OK;
    cuzk_exchange_close(&exchange);
    CUZK_TRY(saved);
    *text = NULL;
    CUZK_TRY(cuzk_store_query(store, cuzk_row_copy, (void *)text, "SELECT log FROM instances WHERE serial = :serial",
                              CUZK_SQL_VALUES(cuzk_sql_integer(":serial", instance->serial))));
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
