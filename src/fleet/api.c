#include "fleet/api.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "fleet/standing.h"
#include "fleet/supervisor.h"

#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { SHOWN_OFFERS = 25, OFFERS_KEPT_SECONDS = 60 };

/* A change at any desk outdates the offers that are kept. */
static atomic_uint change_count;

static cuzk_status from_query(char value[CUZK_TEXT_BYTES], const char *query, const char *key) {
    struct evkeyvalq pairs;
    const char *found = evhttp_parse_query_str(query, &pairs) == 0 ? evhttp_find_header(&pairs, key) : NULL;
    if (found) cuzk_print_into(value, CUZK_TEXT_BYTES, "%s", found);
    evhttp_clear_headers(&pairs);
    return found ? CUZK_OK : CUZK_FAIL(CUZK_ERR_INPUT, "the address needs ?%s=", key);
}

static cuzk_status from_body(int64_t *id, yajl_val body, const char *key) {
    yajl_val value = cuzk_tree_get(body, key);
    *id = YAJL_IS_INTEGER(value) ? cuzk_tree_count(body, key) : -1;
    return *id >= 0 ? CUZK_OK : CUZK_FAIL(CUZK_ERR_INPUT, "%s must be a whole number", key);
}

static cuzk_status overview(cuzk_desk *desk, yajl_gen json, const char *query, yajl_val body) {
    (void)query, (void)body;
    cuzk_json_text(json, "version", CUZK_VERSION);
    cuzk_json_flag(json, "rents", *desk->store.fleet->label);
    char trouble[CUZK_TEXT_BYTES];
    cuzk_standing_trouble(trouble);
    cuzk_json_text(json, "service_trouble", *trouble ? trouble : NULL);
    CUZK_TRY(cuzk_write_hosts_and_totals(json, desk->watcher));
    CUZK_TRY(cuzk_write_instances(json, &desk->store));
    CUZK_TRY(cuzk_write_bad_hosts(json, &desk->store));
    return cuzk_write_log(json, &desk->store);
}

static cuzk_status host(cuzk_desk *desk, yajl_gen json, const char *query, yajl_val body) {
    (void)body;
    char name[CUZK_TEXT_BYTES], *status = NULL;
    CUZK_TRY(from_query(name, query, "name"));
    CUZK_TRY(cuzk_watcher_document(desk->watcher, &status, name));
    cuzk_json_text(json, NULL, "answer");
    yajl_gen_number(json, status, strlen(status)); /* which copies any text as it is */
    free(status);
    return CUZK_OK;
}

static cuzk_status offers(cuzk_desk *desk, yajl_gen json, const char *query, yajl_val body) {
    (void)query, (void)body;
    const unsigned changes = change_count;
    if (!desk->offers_found_at || cuzk_now() - desk->offers_found_at >= OFFERS_KEPT_SECONDS ||
        changes != desk->changes_before_offers) {
        desk->offers_found_at = 0;
        free(desk->offers.at);
        CUZK_TRY(cuzk_offers_search(&desk->store, &desk->offers));
        desk->offers_found_at = cuzk_now();
        desk->changes_before_offers = changes;
    }
    cuzk_json_real(json, "age_secs", cuzk_now() - desk->offers_found_at);
    cuzk_write_offers(json, &desk->offers, SHOWN_OFFERS);
    return CUZK_OK;
}

static cuzk_status logs(cuzk_desk *desk, yajl_gen json, const char *query, yajl_val body) {
    (void)body;
    char id[CUZK_TEXT_BYTES], *text = NULL;
    cuzk_instance instance;
    CUZK_TRY(from_query(id, query, "instance_id"));
    CUZK_TRY(cuzk_instance_find(&desk->store, &instance, strtoll(id, NULL, 10)));
    CUZK_TRY(cuzk_instance_log(&desk->store, &text, &instance));
    cuzk_json_text(json, "log", text);
    free(text);
    return CUZK_OK;
}

/* The confirmation is the price that the operator saw. Without one, this is a dry run. */
static cuzk_status rent(cuzk_desk *desk, yajl_gen json, const char *query, yajl_val body) {
    (void)query;
    int64_t id = 0;
    CUZK_TRY(from_body(&id, body, "offer_id"));
    const double confirmed = cuzk_tree_real(body, "confirmed_price_per_hour");
    cuzk_plan plan;
    cuzk_status status = cuzk_rent_plan(&desk->store, &plan, &(cuzk_wish){.offer_ids = &id, .offer_count = 1});
    if (status == CUZK_OK && confirmed >= 0)
        status =
            plan.offers.at->machine.price_per_hour <= confirmed + 1e-6
                ? cuzk_rent(&desk->store, &plan)
                : CUZK_FAIL(CUZK_ERR_INPUT, "the price is now $%.3f an hour", plan.offers.at->machine.price_per_hour);
    if (status == CUZK_OK) cuzk_write_plan(json, &plan, desk->store.fleet);
    cuzk_json_flag(json, "rented", confirmed >= 0);
    free(plan.offers.at);
    return status;
}

static cuzk_status destroy(cuzk_desk *desk, yajl_gen json, const char *query, yajl_val body) {
    (void)json, (void)query;
    int64_t id = 0;
    CUZK_TRY(from_body(&id, body, "instance_id"));
    return cuzk_destroy_by_id(&desk->store, id);
}

static cuzk_status ban(cuzk_desk *desk, yajl_gen json, const char *query, yajl_val body) {
    (void)json, (void)query;
    int64_t id = 0;
    CUZK_TRY(from_body(&id, body, "host_id"));
    return cuzk_host_ban(&desk->store, id, cuzk_tree_text(body, "reason"));
}

static cuzk_status unban(cuzk_desk *desk, yajl_gen json, const char *query, yajl_val body) {
    (void)json, (void)query;
    int64_t id = 0;
    CUZK_TRY(from_body(&id, body, "host_id"));
    return cuzk_host_unban(&desk->store, id);
}

static const cuzk_endpoint calls[] = {
    {"/api/fleet", .answer = overview},
    {"/api/host", .answer = host},
    {"/api/offers", .rents = true, .waits = CUZK_WAITS_FOR_THE_SERVICE, .answer = offers},
    {"/api/logs", .rents = true, .waits = CUZK_WAITS_FOR_A_WORKER, .answer = logs},
    {"/api/rent", .changes = true, .rents = true, .waits = CUZK_WAITS_FOR_THE_SERVICE, .answer = rent},
    {"/api/destroy", .changes = true, .rents = true, .waits = CUZK_WAITS_FOR_THE_SERVICE, .answer = destroy},
    {"/api/ban", .changes = true, .rents = true, .answer = ban},
    {"/api/unban", .changes = true, .rents = true, .answer = unban},
};

const cuzk_endpoint *cuzk_endpoint_find(const char *path) {
    for (size_t i = 0; i < CUZK_COUNT_OF(calls); i++)
        if (strcmp(calls[i].path, path) == 0) return &calls[i];
    return NULL;
}

cuzk_status cuzk_endpoint_run(const cuzk_endpoint *call, cuzk_desk *desk, char **text, const char *query,
                              const char *body) {
    if (call->rents && !*desk->store.fleet->label) return CUZK_FAIL(CUZK_ERR_INPUT, "the fleet file has no vast.label");
    yajl_val tree = NULL;
    if (call->changes) CUZK_TRY(cuzk_tree_parse(&tree, body));
    cuzk_json_writer writer;
    cuzk_status status = cuzk_json_writer_open(&writer, CUZK_JSON_COMPACT);
    if (status == CUZK_OK)
        status = cuzk_json_writer_finish(&writer, text, call->answer(desk, writer.json, query, tree));
    if (call->changes) change_count++;
    yajl_tree_free(tree);
    return status;
}
