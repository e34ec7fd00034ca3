#include "fleet/vast.h"

#include "base/numbers.h"
#include "fleet/documents.h"
#include "fleet/probe.h"
#include "fleet/standing.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_URL "https://console.vast.ai"

/* select_filters={}, order_by=[{"col": "id", "dir": "asc"}] */
#define LIST_PATH                                                                                                      \
    "/api/v1/instances/?select_filters=%7B%7D&order_by=%5B%7B%22col%22%3A+%22id%22%2C+%22dir%22%3A+%22asc%22%7D%5D"    \
    "&limit=25"

enum { TRIES = 3, TIMEOUT_SECONDS = 60, MAX_PAGES = 400, MAX_OFFERS = 500 };
enum { UNAUTHORIZED = 401, FORBIDDEN = 403, REQUEST_TIMEOUT = 408, TOO_MANY_REQUESTS = 429, SHORTEST_HIDDEN_KEY = 8 };

typedef struct {
    cuzk_vast_endpoint endpoint;
    const char *method, *path;
    const char *body; /* null for GET */
} request;

/* In case the service quotes our request. Everything that we keep or show of its words comes through here. */
static void hide_key(cuzk_exchange *exchange, const char *key) {
    const size_t length = strlen(key);
    for (char *at = exchange->body; length >= SHORTEST_HIDDEN_KEY && (at = strstr(at, key)); at += length)
        memset(at, '*', length);
}

static cuzk_status explain(const cuzk_exchange *exchange, yajl_val reply) {
    const char *error = cuzk_tree_text(reply, "error"), *message = cuzk_tree_text(reply, "msg");
    cuzk_error_set("HTTP %ld%s%.200s", exchange->code, *message || *error ? ": " : "", *message ? message : error);
    if (exchange->code != TOO_MANY_REQUESTS)
        return exchange->code / 100 == 5 || exchange->code == REQUEST_TIMEOUT || exchange->code / 100 == 3
                   ? CUZK_ERR_UNAVAILABLE
                   : CUZK_ERR_INPUT;
    if (strcmp(error, "search_quota_exceeded") == 0) return CUZK_ERR_INPUT;
    curl_off_t seconds = 0;
    curl_easy_getinfo(exchange->curl, CURLINFO_RETRY_AFTER, &seconds);
    if (seconds > 0) cuzk_standing_retry_after((double)cuzk_min((uint64_t)seconds, 3600));
    return CUZK_ERR_BUSY;
}

static cuzk_status try_once(const cuzk_fleet *fleet, yajl_val *reply, const request *asked) {
    const char *base = getenv("VAST_URL");
    char *url = NULL;
    cuzk_exchange exchange = {0};
    CUZK_TRY(cuzk_standing_begin_request(fleet, asked->endpoint));
    if (asprintf(&url, "%s%s", base && *base ? base : DEFAULT_URL, asked->path) < 0) url = NULL;
    cuzk_status status =
        url ? cuzk_exchange_open(&exchange, url, fleet->api_key, TIMEOUT_SECONDS) : CUZK_OUT_OF_MEMORY();
    if (status == CUZK_OK && asked->body) status = cuzk_exchange_send(&exchange, asked->method, asked->body);
    if (status == CUZK_OK) status = cuzk_exchange_run(&exchange);
    if (exchange.code) {
        hide_key(&exchange, fleet->api_key);
        const bool parsed = cuzk_tree_parse(reply, exchange.body) == CUZK_OK;
        if (status != CUZK_OK || YAJL_IS_FALSE(cuzk_tree_get(*reply, "success")))
            status = explain(&exchange, *reply);
        else if (!parsed)
            status = CUZK_ERR_UNAVAILABLE;
    }
    const bool any_would_fail = status == CUZK_ERR_UNAVAILABLE || status == CUZK_ERR_TIMEOUT ||
                                exchange.code == UNAUTHORIZED || exchange.code == FORBIDDEN;
    cuzk_standing_end_request(fleet, asked->endpoint, any_would_fail ? cuzk_error_message() : NULL);
    if (status != CUZK_OK) {
        yajl_tree_free(*reply);
        *reply = NULL;
    }
    cuzk_exchange_close(&exchange);
    free(url);
    return status;
}

/* A request to rent is never sent again if it may have been carried out. */
static cuzk_status call(const cuzk_fleet *fleet, yajl_val *reply, const request *asked) {
    *reply = NULL;
    for (unsigned tries = 1;; tries++) {
        const cuzk_status status = try_once(fleet, reply, asked);
        if (status == CUZK_OK) return CUZK_OK;
        const bool may_repeat =
            status == CUZK_ERR_BUSY || (status == CUZK_ERR_UNAVAILABLE && asked->endpoint != CUZK_VAST_CREATE);
        if (!may_repeat || tries == TRIES || !cuzk_web_pause(0)) return CUZK_FAIL_WITHIN(status, "Vast.ai");
    }
}

static cuzk_status malformed(const char *lacking) {
    return CUZK_FAIL(CUZK_ERR_UNAVAILABLE, "Vast.ai: the reply has no %s", lacking);
}

static cuzk_status call_with(const cuzk_fleet *fleet, yajl_val *reply, request asked, cuzk_json_writer *body) {
    char *text = NULL;
    CUZK_TRY(cuzk_json_writer_finish(body, &text, CUZK_OK));
    asked.body = text;
    const cuzk_status status = call(fleet, reply, &asked);
    free(text);
    return status;
}

static void require_flag(yajl_gen json, const char *field, bool value) {
    cuzk_json_object(json, field);
    cuzk_json_flag(json, "eq", value);
    yajl_gen_map_close(json);
}

static void require_at_least(yajl_gen json, const char *field, double value) {
    cuzk_json_object(json, field);
    cuzk_json_count(json, "gte", (int64_t)value);
    yajl_gen_map_close(json);
}

cuzk_status cuzk_vast_search(const cuzk_fleet *fleet, yajl_val *reply, const cuzk_least_offer *needs) {
    cuzk_json_writer body;
    CUZK_TRY(cuzk_json_writer_open(&body, CUZK_JSON_COMPACT));
    yajl_gen json = body.json;
    require_flag(json, "verified", true);
    require_flag(json, "external", false);
    require_flag(json, "rentable", true);
    require_flag(json, "rented", false);
    require_at_least(json, "gpu_ram", needs->vram_mib);
    require_at_least(json, "cpu_ram", needs->ram_mib);
    require_at_least(json, "compute_cap", needs->compute_capability);
    require_at_least(json, "cuda_max_good", needs->cuda_version);
    require_at_least(json, "disk_space", needs->disk_gb);
    require_at_least(json, "direct_port_count", 2);
    cuzk_json_list(json, "order");
    cuzk_json_list(json, NULL);
    cuzk_json_text(json, NULL, "flops_per_dphtotal");
    cuzk_json_text(json, NULL, "desc");
    yajl_gen_array_close(json);
    yajl_gen_array_close(json);
    cuzk_json_text(json, "type", "on-demand");
    cuzk_json_count(json, "limit", MAX_OFFERS);
    cuzk_json_count(json, "allocated_storage", (int64_t)needs->disk_gb);
    CUZK_TRY(call_with(fleet, reply, (request){CUZK_VAST_SEARCH, .method = "POST", .path = "/api/v0/bundles/"}, &body));
    if (YAJL_IS_ARRAY(cuzk_tree_get(*reply, "offers"))) return CUZK_OK;
    yajl_tree_free(*reply);
    return malformed("list of offers");
}

cuzk_rentable cuzk_rentable_read(yajl_val row) {
    cuzk_rentable machine = {cuzk_tree_count(row, "machine_id"), cuzk_tree_count(row, "host_id"),
                             cuzk_tree_count(row, "num_gpus"), "", cuzk_tree_real(row, "dph_total")};
    CUZK_PRINT(machine.card, "%s", cuzk_tree_text(row, "gpu_name"));
    return machine;
}

static uint16_t outer_port(yajl_val row, unsigned inner) {
    char key[16];
    CUZK_PRINT(key, "%u/tcp", inner);
    yajl_val bindings = cuzk_tree_get(cuzk_tree_get(row, "ports"), key);
    if (!cuzk_tree_length(bindings)) return 0;
    const unsigned long port = strtoul(cuzk_tree_text(bindings->u.array.values[0], "HostPort"), NULL, 10);
    return port <= UINT16_MAX ? (uint16_t)port : 0;
}

static cuzk_listing read_listing(yajl_val row) {
    cuzk_listing listing = {.id = cuzk_tree_count(row, "id"), .machine = cuzk_rentable_read(row)};
    CUZK_PRINT(listing.label, "%s", cuzk_tree_text(row, "label"));
    CUZK_PRINT(listing.remark, "%s %s", cuzk_tree_text(row, "actual_status"), cuzk_tree_text(row, "status_msg"));
    const char *given = cuzk_tree_text(row, "public_ipaddr");
    char address[sizeof listing.address];
    CUZK_PRINT(address, "%.*s", (int)strcspn(given, " \r\n"), given);
    struct in6_addr parsed;
    const uint16_t prover = outer_port(row, CUZK_PROVER_PORT), report = outer_port(row, CUZK_REPORT_PORT);
    if (prover && report && (inet_pton(AF_INET, address, &parsed) == 1 || inet_pton(AF_INET6, address, &parsed) == 1)) {
        CUZK_PRINT(listing.address, "%s", address);
        listing.prover_port = prover;
        listing.report_port = report;
    }
    return listing;
}

static cuzk_status take_page(const cuzk_fleet *fleet, cuzk_listing **listings, size_t *count, yajl_val page) {
    yajl_val rows = cuzk_tree_get(page, "instances");
    if (!YAJL_IS_ARRAY(rows)) return malformed("list of instances");
    cuzk_listing *grown = reallocarray(*listings, *count + cuzk_tree_length(rows) + 1, sizeof *grown);
    if (!grown) return CUZK_OUT_OF_MEMORY();
    *listings = grown;
    for (size_t i = 0; i < cuzk_tree_length(rows); i++) {
        const cuzk_listing listing = read_listing(rows->u.array.values[i]);
        if (listing.id < 0) return malformed("id for an instance");
        if (cuzk_label_is_ours(fleet, listing.label)) grown[(*count)++] = listing;
    }
    return CUZK_OK;
}

cuzk_status cuzk_vast_list(const cuzk_fleet *fleet, cuzk_listing **listings, size_t *count) {
    char path[8192] = LIST_PATH;
    *listings = NULL;
    *count = 0;
    for (unsigned pages = 0; pages < MAX_PAGES; pages++) {
        yajl_val page = NULL;
        CUZK_TRY(call(fleet, &page, &(request){CUZK_VAST_LIST, .method = "GET", .path = path}));
        const cuzk_status status = take_page(fleet, listings, count, page);
        char *next = curl_easy_escape(NULL, cuzk_tree_text(page, "next_token"), 0);
        yajl_tree_free(page);
        if (!next) return CUZK_OUT_OF_MEMORY();
        const bool is_last = !*next;
        CUZK_PRINT(path, "%s&after_token=%s", LIST_PATH, next);
        curl_free(next);
        if (status != CUZK_OK || is_last) return status;
    }
    return malformed("last page");
}

cuzk_status cuzk_vast_show(const cuzk_fleet *fleet, cuzk_listing *listing, int64_t id) {
    char path[64];
    CUZK_PRINT(path, "/api/v0/instances/%" PRId64 "/?owner=me", id);
    yajl_val reply = NULL;
    CUZK_TRY(call(fleet, &reply, &(request){CUZK_VAST_SHOW, .method = "GET", .path = path}));
    yajl_val row = cuzk_tree_get(reply, "instances");
    const bool is_absent = YAJL_IS_NULL(row);
    *listing = read_listing(row);
    yajl_tree_free(reply);
    if (is_absent) return CUZK_FAIL(CUZK_ERR_NOT_FOUND, "Vast.ai has no instance %" PRId64, id);
    return listing->id == id ? CUZK_OK : malformed("such instance");
}

static void write_option(yajl_gen json, const char *option, const char *value) {
    if (!*value) return;
    cuzk_json_text(json, NULL, option);
    cuzk_json_text(json, NULL, value);
}

static void write_in_pieces(yajl_gen json, const char *variable, const char *value) {
    for (size_t index = 0; index * CUZK_PIECE_CHARACTERS < strlen(value); index++) {
        char piece[CUZK_PIECE_CHARACTERS + 1];
        CUZK_PRINT(piece, "%s", value + index * CUZK_PIECE_CHARACTERS);
        cuzk_json_text(json, cuzk_piece_name(variable, index).text, piece);
    }
}

/* The container runs `cuzk fleet worker` and nothing else: no SSH, and only the two ports that demand a certificate. */
static void write_container(yajl_gen json, const cuzk_fleet *fleet, const cuzk_credentials *credentials) {
    cuzk_json_text(json, "image", fleet->image);
    cuzk_json_text(json, "runtype", "args");
    cuzk_json_text(json, "onstart", "cuzk");
    cuzk_json_list(json, "args");
    write_option(json, "fleet", "worker");
    for (unsigned i = 0; i < fleet->circuits.count; i++)
        cuzk_json_text(json, NULL, fleet->circuits.at[i]);
    for (unsigned i = 0; i < fleet->settings.count; i++)
        write_option(json, "--set", fleet->settings.at[i]);
    for (unsigned i = 0; i < fleet->derive.count; i++)
        write_option(json, "--derive", fleet->derive.at[i]);
    write_option(json, "--dev-keys", fleet->dev_keys);
    yajl_gen_array_close(json);
    cuzk_json_object(json, "env");
    cuzk_json_text(json, "-p 9820:9820", "1");
    cuzk_json_text(json, "-p 9822:9822", "1");
    cuzk_json_text(json, CUZK_TOKEN_VARIABLE, credentials->token.text);
    write_in_pieces(json, CUZK_IDENTITY_VARIABLE, credentials->identity);
    write_in_pieces(json, CUZK_AUTHORITY_VARIABLE, credentials->authority);
    if (*fleet->gateway) cuzk_json_text(json, "IPFS_GATEWAY", fleet->gateway);
    yajl_gen_map_close(json);
}

cuzk_status cuzk_vast_create(const cuzk_fleet *fleet, int64_t *id, int64_t offer_id, const char *label,
                             const cuzk_credentials *credentials) {
    static const char *const unset[] = {"price", "extra", "image_login", "jupyter_dir", "template_hash_id", "user"};
    static const char *const off[] = {"python_utf8", "lang_utf8", "use_jupyter_lab", "force"};
    cuzk_least_offer least;
    CUZK_TRY(cuzk_least_offer_for(&least, fleet));
    cuzk_json_writer body;
    CUZK_TRY(cuzk_json_writer_open(&body, CUZK_JSON_COMPACT));
    cuzk_json_text(body.json, "client_id", "me");
    cuzk_json_text(body.json, "label", label);
    cuzk_json_count(body.json, "disk", (int64_t)least.disk_gb);
    cuzk_json_flag(body.json, "cancel_unavail", true);
    write_container(body.json, fleet, credentials);
    for (size_t i = 0; i < CUZK_COUNT_OF(unset); i++)
        cuzk_json_text(body.json, unset[i], NULL);
    for (size_t i = 0; i < CUZK_COUNT_OF(off); i++)
        cuzk_json_flag(body.json, off[i], false);
    char path[64];
    CUZK_PRINT(path, "/api/v0/asks/%" PRId64 "/", offer_id);
    yajl_val reply = NULL;
    CUZK_TRY(call_with(fleet, &reply, (request){CUZK_VAST_CREATE, .method = "PUT", .path = path}, &body));
    *id = cuzk_tree_count(reply, "new_contract");
    yajl_tree_free(reply);
    return *id >= 0 ? CUZK_OK : malformed("id for the new instance");
}

cuzk_status cuzk_vast_destroy(const cuzk_fleet *fleet, int64_t id) {
    char path[64];
    CUZK_PRINT(path, "/api/v0/instances/%" PRId64 "/", id);
    yajl_val reply = NULL;
    CUZK_TRY(call(fleet, &reply, &(request){CUZK_VAST_DESTROY, .method = "DELETE", .path = path, .body = "{}"}));
    const bool done = YAJL_IS_TRUE(cuzk_tree_get(reply, "success"));
    yajl_tree_free(reply);
    return done ? CUZK_OK : malformed("word of success");
}
