#include "fleet/documents.h"

#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>

enum { SHOWN_NOTES = 200 };

static void put_text(yajl_gen json, const char *key, const char *text) {
    cuzk_json_text(json, key, *text ? text : NULL);
}

/* A cost can be too small for a fixed number of decimals. */
static void put_costs(yajl_gen json, double price_per_hour, double proofs_per_hour, double cost) {
    char digits[32] = "null";
    if (cost >= 0 && isfinite(cost)) snprintf(digits, sizeof digits, "%.6g", cost);
    cuzk_json_real(json, "price_per_hour", price_per_hour);
    cuzk_json_real(json, "proofs_per_hour", proofs_per_hour);
    cuzk_json_literal(json, "cost_per_proof", digits);
}

static void put_machine(yajl_gen json, const cuzk_rentable *machine, double proofs_per_hour) {
    put_text(json, "card", machine->card);
    cuzk_json_count(json, "card_count", machine->card_count);
    cuzk_json_count(json, "machine_id", machine->machine_id);
    cuzk_json_count(json, "host_id", machine->host_id);
    put_costs(json, machine->price_per_hour, proofs_per_hour,
              cuzk_cost_per_proof(machine->price_per_hour, proofs_per_hour));
}

static void write_host(yajl_gen json, const cuzk_sighting *seen) {
    const cuzk_fleet_host *host = &seen->target.host;
    cuzk_json_object(json, NULL);
    cuzk_json_text(json, "name", host->name);
    cuzk_json_text(json, "state", cuzk_host_state_name(seen->now.state));
    put_costs(json, host->price_per_hour, seen->now.proofs_per_hour,
              cuzk_cost_per_proof(host->price_per_hour, seen->now.proofs_per_hour));
    put_text(json, "note", seen->now.note);
    put_text(json, "card", seen->now.card);
    cuzk_json_count(json, "queued", seen->now.queued);
    cuzk_json_count(json, "running", seen->now.running);
    cuzk_json_count(json, "completed", seen->now.completed);
    cuzk_json_count(json, "completed_last_hour", seen->now.completed_last_hour);
    cuzk_json_count(json, "failed", seen->now.failed);
    cuzk_json_flag(json, "rented", seen->target.is_rented);
    cuzk_json_count(json, "instance_id", seen->target.instance_id);
    put_text(json, "stage", seen->now.stage);
    yajl_gen_map_close(json);
}

/* A host that is down still costs its price. The proofs of one with no price are left out of the cost. */
cuzk_status cuzk_write_hosts_and_totals(yajl_gen json, cuzk_watcher *watcher) {
    cuzk_sightings sightings;
    CUZK_TRY(cuzk_watcher_look(watcher, &sightings));
    int64_t healthy = 0;
    double price = 0, rate = 0, priced_rate = 0;
    cuzk_json_list(json, "hosts");
    for (const cuzk_sighting *seen = sightings.at; seen < sightings.at + sightings.count; seen++) {
        write_host(json, seen);
        healthy += cuzk_host_is_healthy(seen->now.state);
        rate += fmax(seen->now.proofs_per_hour, 0);
        if (seen->target.host.price_per_hour < 0) continue;
        price += seen->target.host.price_per_hour;
        priced_rate += fmax(seen->now.proofs_per_hour, 0);
    }
    yajl_gen_array_close(json);
    cuzk_json_object(json, "totals");
    cuzk_json_count(json, "hosts", (int64_t)sightings.count);
    cuzk_json_count(json, "healthy", healthy);
    put_costs(json, price, rate, cuzk_cost_per_proof(price, priced_rate));
    yajl_gen_map_close(json);
    free(sightings.at);
    return CUZK_OK;
}

static void write_instance(yajl_gen json, const cuzk_instance *instance) {
    const cuzk_target target = cuzk_instance_target(instance);
    cuzk_json_object(json, NULL);
    cuzk_json_count(json, "instance_id", instance->id);
    cuzk_json_text(json, "label", instance->label);
    cuzk_json_text(json, "state", cuzk_instance_state_name(instance->state));
    cuzk_json_flag(json, "live", cuzk_instance_is_live(instance));
    cuzk_json_flag(json, "missing", cuzk_instance_is_live(instance) && instance->missing_since >= 0);
    put_text(json, "reason", instance->reason);
    cuzk_json_count(json, "offer_id", instance->offer_id);
    put_machine(json, &instance->machine, instance->proofs_per_hour);
    put_text(json, "prover_address", instance->prover_port ? cuzk_address_format(&target.host.prover).text : "");
    cuzk_json_count(json, "rented_at", (int64_t)instance->rented_at);
    cuzk_json_count(json, "state_since", (int64_t)instance->state_since);
    yajl_gen_map_close(json);
}

cuzk_status cuzk_write_instances(yajl_gen json, cuzk_store *store) {
    cuzk_instances instances;
    const cuzk_status status = cuzk_instances_read(store, &instances);
    cuzk_json_list(json, "instances");
    for (size_t i = 0; status == CUZK_OK && i < instances.count; i++)
        write_instance(json, &instances.at[i]);
    yajl_gen_array_close(json);
    if (status == CUZK_OK) cuzk_json_real(json, "rented_price_per_hour", cuzk_instances_price(&instances));
    cuzk_json_real(json, "max_price_per_hour", store->fleet->max_price_per_hour);
    free(instances.at);
    return status;
}

static cuzk_status write_row(void *json, sqlite3_stmt *row) {
    cuzk_json_object(json, NULL);
    for (int i = 0; i < sqlite3_column_count(row); i++) {
        const char *name = sqlite3_column_name(row, i);
        if (sqlite3_column_type(row, i) == SQLITE_TEXT)
            put_text(json, name, cuzk_column_text(row, name));
        else
            cuzk_json_count(json, name, cuzk_column_integer(row, name));
    }
    yajl_gen_map_close(json);
    return CUZK_OK;
}

cuzk_status cuzk_write_bad_hosts(yajl_gen json, cuzk_store *store) {
    cuzk_json_list(json, "bad_hosts");
    CUZK_TRY(cuzk_store_query(store, write_row, json, "SELECT host_id, reason, since FROM bad_hosts", NULL));
    yajl_gen_array_close(json);
    return CUZK_OK;
}

cuzk_status cuzk_write_log(yajl_gen json, cuzk_store *store) {
    cuzk_json_list(json, "log");
    CUZK_TRY(cuzk_store_query(store, write_row, json,
                              "SELECT time, message FROM notes ORDER BY serial DESC LIMIT :shown",
                              CUZK_SQL_VALUES(cuzk_sql_integer(":shown", SHOWN_NOTES))));
    yajl_gen_array_close(json);
    return CUZK_OK;
}

void cuzk_write_offers(yajl_gen json, const cuzk_offers *offers, size_t limit) {
    cuzk_json_list(json, "offers");
    for (size_t i = 0; i < offers->count && i < limit; i++) {
        const cuzk_offer *offer = &offers->at[i];
        cuzk_json_object(json, NULL);
        cuzk_json_count(json, "offer_id", offer->id);
        put_machine(json, &offer->machine, offer->proofs_per_hour);
        cuzk_json_text(json, "rate_source", offer->rate_source);
        cuzk_json_count(json, "vram_gib", lround(offer->vram_mib / 1024));
        cuzk_json_count(json, "ram_gib", lround(offer->ram_mib / 1024));
        cuzk_json_count(json, "bus_gib_per_proof", lround((double)offer->fit.bus_bytes_per_proof / (double)CUZK_GIB));
        cuzk_json_count(json, "disk_gib_per_proof",
                        lround(ceil((double)offer->fit.disk_bytes_per_proof / (double)CUZK_GIB)));
        cuzk_json_real(json, "download_cost", offer->download_cost);
        cuzk_json_real(json, "reliability", offer->reliability);
        put_text(json, "location", offer->location);
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
}

void cuzk_write_plan(yajl_gen json, const cuzk_plan *plan, const cuzk_fleet *fleet) {
    cuzk_write_offers(json, &plan->offers, SIZE_MAX);
    cuzk_json_real(json, "planned_price_per_hour", plan->price_per_hour);
    cuzk_json_real(json, "max_price_per_hour", fleet->max_price_per_hour);
    cuzk_json_text(json, "image", fleet->image);
}
