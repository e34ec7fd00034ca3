#include "fleet/offers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* How long a machine that let us down is left out of the offers. */
enum { SHUNNED_SECONDS = 86400 };

cuzk_status cuzk_rate_remember(cuzk_store *store, const cuzk_rentable *machine, double proofs_per_hour) {
    const cuzk_sql_value values[] = {
        cuzk_sql_integer(":machine_id", machine->machine_id),
        cuzk_sql_text(":card", machine->card),
        cuzk_sql_integer(":card_count", machine->card_count),
        cuzk_sql_text(":circuit", store->fleet->circuits.at[0]),
        cuzk_sql_real(":rate", proofs_per_hour),
        cuzk_sql_real(":now", cuzk_wall_time()),
        {0},
    };
    return cuzk_store_run(store, "REPLACE INTO rates VALUES (:machine_id, :card, :card_count, :circuit, :rate, :now)",
                          values);
}

cuzk_status cuzk_host_is_bad(cuzk_store *store, bool *is_bad, int64_t host_id) {
    double found = 0;
    CUZK_TRY(cuzk_store_query(store, cuzk_row_real, &found, "SELECT 1 FROM bad_hosts WHERE host_id = :host_id",
                              CUZK_SQL_VALUES(cuzk_sql_integer(":host_id", host_id))));
    *is_bad = found > 0;
    return CUZK_OK;
}

cuzk_status cuzk_host_ban(cuzk_store *store, int64_t host_id, const char *reason) {
    CUZK_TRY(cuzk_store_run(store, "REPLACE INTO bad_hosts VALUES (:host_id, :reason, :now)",
                            CUZK_SQL_VALUES(cuzk_sql_integer(":host_id", host_id), cuzk_sql_text(":reason", reason),
                                            cuzk_sql_real(":now", cuzk_wall_time()))));
    cuzk_store_note(store, "host %" PRId64 " is now a bad host%s%s", host_id, *reason ? ": " : "", reason);
    return CUZK_OK;
}

cuzk_status cuzk_host_unban(cuzk_store *store, int64_t host_id) {
    CUZK_TRY(cuzk_store_run(store, "DELETE FROM bad_hosts WHERE host_id = :host_id",
                            CUZK_SQL_VALUES(cuzk_sql_integer(":host_id", host_id))));
    if (!sqlite3_changes(store->database)) return CUZK_FAIL(CUZK_ERR_NOT_FOUND, "%" PRId64 " is no bad host", host_id);
    cuzk_store_note(store, "host %" PRId64 " is no longer a bad host", host_id);
    return CUZK_OK;
}

/* The search asks for most of this, but money depends on it. */
static bool fits(yajl_val row, const cuzk_offer *offer, const cuzk_least_offer *needs) {
    const char *architecture = cuzk_tree_text(row, "cpu_arch");
    return offer->id >= 0 && offer->machine.price_per_hour > 0 && offer->fit.fits &&
           cuzk_tree_real(row, "compute_cap") >= needs->compute_capability &&
           cuzk_tree_real(row, "cuda_max_good") >= needs->cuda_version &&
           cuzk_tree_real(row, "disk_space") >= needs->disk_gb &&
           (!*architecture || strcmp(architecture, "amd64") == 0);
}

static cuzk_status expect_rate(cuzk_store *store, cuzk_offer *offer) {
    static const char sql[] = "SELECT avg(proofs_per_hour) FROM rates WHERE card = :card AND card_count = :card_count"
                              " AND circuit = :circuit AND (machine_id = :machine_id OR :any_machine)";
    const cuzk_rentable *machine = &offer->machine;
    const char *circuit = store->fleet->circuits.at[0];
    /* Others with the same cards say nothing of a machine whose disk sets the pace. */
    const int64_t scopes = offer->fit.disk_bytes_per_proof ? 1 : 2;
    for (int64_t any_machine = 0; any_machine < scopes; any_machine++) {
        offer->rate_source = any_machine ? "card" : "machine";
        const cuzk_sql_value values[] = {
            cuzk_sql_text(":card", machine->card),
            cuzk_sql_integer(":card_count", machine->card_count),
            cuzk_sql_text(":circuit", circuit),
            cuzk_sql_integer(":machine_id", machine->machine_id),
            cuzk_sql_integer(":any_machine", any_machine),
            {0},
        };
        CUZK_TRY(cuzk_store_query(store, cuzk_row_real, &offer->proofs_per_hour, sql, values));
        if (offer->proofs_per_hour >= 0) return CUZK_OK;
    }
    if (machine->card_count == 1 && offer->fit.is_all_in_vram)
        offer->proofs_per_hour = cuzk_published_rate(machine->card, circuit);
    offer->rate_source = offer->proofs_per_hour >= 0 ? "published" : NULL;
    return CUZK_OK;
}

static cuzk_status consider(cuzk_store *store, cuzk_offers *offers, yajl_val row, const cuzk_least_offer *needs) {
    cuzk_offer offer = {.id = cuzk_tree_count(row, "id"),
                        .machine = cuzk_rentable_read(row),
                        .vram_mib = cuzk_tree_real(row, "gpu_ram"),
                        .ram_mib = cuzk_tree_real(row, "cpu_ram"),
                        .reliability = cuzk_tree_real(row, "reliability"),
                        .download_cost = cuzk_tree_real(row, "inet_down_cost") * needs->download_gb,
                        .proofs_per_hour = -1};
    CUZK_PRINT(offer.location, "%s", cuzk_tree_text(row, "geolocation"));
    CUZK_TRY(cuzk_offer_size_up(&offer.fit, store->fleet, offer.machine.card_count, offer.vram_mib, offer.ram_mib));
    if (!fits(row, &offer, needs)) return CUZK_OK;
    bool is_bad = false;
    double failures = 0;
    CUZK_TRY(cuzk_host_is_bad(store, &is_bad, offer.machine.host_id));
    CUZK_TRY(
        cuzk_store_query(store, cuzk_row_real, &failures,
                         "SELECT count(*) FROM instances WHERE at_fault AND machine_id = :id AND state_since > :since",
                         CUZK_SQL_VALUES(cuzk_sql_integer(":id", offer.machine.machine_id),
                                         cuzk_sql_real(":since", cuzk_wall_time() - SHUNNED_SECONDS))));
    CUZK_TRY(expect_rate(store, &offer));
    /* One slow machine does not rule out the others with its card. */
    const bool is_slow = offer.rate_source && strcmp(offer.rate_source, "machine") == 0 &&
                         offer.proofs_per_hour < store->fleet->min_proofs_per_hour;
    if (!is_bad && failures == 0 && !is_slow) offers->at[offers->count++] = offer;
    return CUZK_OK;
}

static int compare_offers(const void *left, const void *right) {
    const cuzk_offer *a = left, *b = right;
    double first = cuzk_cost_per_proof(a->machine.price_per_hour, a->proofs_per_hour);
    double second = cuzk_cost_per_proof(b->machine.price_per_hour, b->proofs_per_hour);
    if ((first < 0) != (second < 0)) return first < 0 ? 1 : -1;
    if (first < 0) {
        if (!a->fit.disk_bytes_per_proof != !b->fit.disk_bytes_per_proof) return a->fit.disk_bytes_per_proof ? 1 : -1;
        first = a->machine.price_per_hour / (double)a->machine.card_count;
        second = b->machine.price_per_hour / (double)b->machine.card_count;
    }
    return first != second ? (first > second) - (first < second) : (a->id > b->id) - (a->id < b->id);
}

cuzk_status cuzk_offers_search(cuzk_store *store, cuzk_offers *offers) {
    cuzk_least_offer needs;
    yajl_val reply = NULL;
    *offers = (cuzk_offers){0};
    CUZK_TRY(cuzk_least_offer_for(&needs, store->fleet));
    CUZK_TRY(cuzk_vast_search(store->fleet, &reply, &needs));
    yajl_val rows = cuzk_tree_get(reply, "offers");
    offers->at = calloc(cuzk_tree_length(rows) + 1, sizeof *offers->at);
    cuzk_status status = offers->at ? CUZK_OK : CUZK_OUT_OF_MEMORY();
    for (size_t i = 0; status == CUZK_OK && i < cuzk_tree_length(rows); i++)
        status = consider(store, offers, rows->u.array.values[i], &needs);
    if (status == CUZK_OK) qsort(offers->at, offers->count, sizeof *offers->at, compare_offers);
    yajl_tree_free(reply);
    return status;
}
