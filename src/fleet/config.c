#include "fleet/config.h"

#include "base/file.h"
#include "base/units.h"
#include "config/config.h"
#include "config/table.h"
#include "filecoin/circuit_id.h"
#include "fleet/text.h"

#include <curl/curl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz0123456789"
#define ALPHANUMERIC LOWER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum { MAX_LABEL_BYTES = 40 };

static bool consists_of(const char *text, const char *characters) {
    return *text && !text[strspn(text, characters)];
}

static cuzk_status copy(char *field, size_t size, const char *text) {
    if (!*text) return CUZK_FAIL(CUZK_ERR_INPUT, "the value is empty");
    if (strlen(text) >= size) return CUZK_FAIL(CUZK_ERR_INPUT, "the value is longer than %zu bytes", size - 1);
    memcpy(field, text, strlen(text) + 1);
    return CUZK_OK;
}

static cuzk_status read_text(void *field, const char *text) {
    return copy(field, CUZK_TEXT_BYTES, text);
}

static cuzk_status read_path(void *field, const char *text) {
    return copy(field, PATH_MAX / 4, text);
}

static cuzk_status read_amount(void *field, const char *text) {
    char *end = NULL;
    const double value = strtod(text, &end);
    if (end == text || *end || !(value >= 0 && value < 1e12))
        return CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is not a number from 0 to 10^12", text);
    *(double *)field = value;
    return CUZK_OK;
}

static cuzk_status read_duration(void *field, const char *text) {
    CUZK_TRY(cuzk_parse_duration(field, text));
    return *(double *)field > 0 ? CUZK_OK : CUZK_FAIL(CUZK_ERR_INPUT, "the time must be more than 0");
}

static cuzk_status read_address(void *field, const char *text) {
    return cuzk_address_parse(field, text);
}

/* It becomes a word of HAProxy's configuration. */
static cuzk_status read_prover(void *field, const char *text) {
    cuzk_address *address = field;
    CUZK_TRY(cuzk_address_parse(address, text));
    if (consists_of(address->is_unix ? address->path : address->host, ALPHANUMERIC ".:_-/")) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is not an address that HAProxy can take", text);
}

/* Also yields the usual prover port on the same host. */
static cuzk_status parse_url(cuzk_address *prover, const char *text) {
    CURLU *url = curl_url();
    char *scheme = NULL, *host = NULL, address[CUZK_TEXT_BYTES + 8];
    const bool good =
        url && !curl_url_set(url, CURLUPART_URL, text, 0) && !curl_url_get(url, CURLUPART_SCHEME, &scheme, 0) &&
        !curl_url_get(url, CURLUPART_HOST, &host, 0) && (strcmp(scheme, "http") == 0 || strcmp(scheme, "https") == 0);
    if (good) CUZK_PRINT(address, "%s:%d", host, CUZK_PROVER_PORT);
    curl_free(scheme);
    curl_free(host);
    curl_url_cleanup(url);
    if (good) return read_prover(prover, address);
    return CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is not a whole http:// or https:// URL", text);
}

static cuzk_status read_url(void *field, const char *text) {
    cuzk_address unused;
    CUZK_TRY(read_text(field, text));
    return parse_url(&unused, text);
}

/* It starts a DNS name in each worker's certificate. */
static cuzk_status read_label(void *field, const char *text) {
    if (consists_of(text, LOWER_CASE "-") && *text != '-') return copy(field, MAX_LABEL_BYTES + 1, text);
    return CUZK_FAIL(CUZK_ERR_INPUT, "a label has small letters and digits, with hyphens between them");
}

static cuzk_status read_seed(void *field, const char *text) {
    return consists_of(text, "0123456789") ? copy(field, 20, text)
                                           : CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is not a whole number", text);
}

static void clear_words(void *field) {
    ((cuzk_words *)field)->count = 0;
}

static cuzk_status add_word(void *field, const char *text) {
    cuzk_words *words = field;
    if (words->count == CUZK_MAX_WORDS) return CUZK_FAIL(CUZK_ERR_INPUT, "more than %d items", CUZK_MAX_WORDS);
    return read_text(words->at[words->count++], text);
}

static cuzk_status add_circuit(void *field, const char *text) {
    cuzk_circuit_id circuit;
    CUZK_TRY(cuzk_circuit_parse(&circuit, text));
    return add_word(field, cuzk_circuit_describe(circuit)->name);
}

/* Tried here, since a worker would find the mistake only after it has been paid for. */
static cuzk_status apply_setting(cuzk_config *config, const char *text) {
    const char *equals = strchr(text, '=');
    if (!equals) return CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is not KEY=VALUE", text);
    char key[CUZK_TEXT_BYTES];
    CUZK_PRINT(key, "%.*s", (int)(equals - text), text);
    return cuzk_config_set(config, key, equals + 1);
}

static cuzk_status add_setting(void *field, const char *text) {
    cuzk_config trial;
    cuzk_config_defaults(&trial);
    CUZK_TRY(apply_setting(&trial, text));
    return add_word(field, text);
}

cuzk_status cuzk_worker_config(cuzk_config *config, const cuzk_fleet *fleet) {
    cuzk_config_defaults(config);
    CUZK_TRY(apply_setting(config, CUZK_WORKER_VRAM_SETTING));
    for (unsigned i = 0; i < fleet->settings.count; i++)
        CUZK_TRY(apply_setting(config, fleet->settings.at[i]));
    return CUZK_OK;
}

#define ONE(key, read, field) CUZK_TABLE_ROW(cuzk_fleet, key, read, NULL, field)
#define LIST(key, add, field) CUZK_TABLE_ROW(cuzk_fleet, key, add, clear_words, field)
#define HOST(key, read, field) CUZK_TABLE_ROW(cuzk_fleet_host, key, read, NULL, field)

static const cuzk_table_row fleet_settings[] = {
    ONE("manager.listen", read_address, listen),
    ONE("manager.state_dir", read_path, state_dir),
    ONE("manager.poll_interval", read_duration, poll_interval),
    ONE("manager.min_proofs_per_hour", read_amount, min_proofs_per_hour),
    ONE("manager.rate_window", read_duration, rate_window),
    ONE("haproxy.backend_file", read_path, backend_file),
    LIST("haproxy.reload", add_word, reload),
    ONE("vast.label", read_label, label),
    ONE("vast.image", read_text, image),
    ONE("vast.api_key_file", read_path, api_key_file),
    ONE("vast.max_price_per_hour", read_amount, max_price_per_hour),
    ONE("vast.check_interval", read_duration, check_interval),
    ONE("vast.pace", read_amount, pace),
    LIST("worker.circuits", add_circuit, circuits),
    LIST("worker.derive", add_circuit, derive),
    LIST("worker.settings", add_setting, settings),
    ONE("worker.gateway", read_url, gateway),
    ONE("worker.dev_keys", read_seed, dev_keys),
    ONE("limits.start", read_duration, limits.start),
    ONE("limits.fetch", read_duration, limits.fetch),
    ONE("limits.benchmark", read_duration, limits.benchmark),
    ONE("limits.unwell", read_duration, limits.unwell),
    ONE("limits.missing", read_duration, limits.missing),
    {0},
};

static const cuzk_table_row host_settings[] = {
    HOST("name", read_text, name),
    HOST("status_url", read_url, status_url),
    HOST("prover_address", read_prover, prover),
    HOST("price_per_hour", read_amount, price_per_hour),
    {0},
};

static cuzk_status set(void *record, const cuzk_table_row *table, const char *key, const cuzk_toml_entry *entry) {
    const cuzk_table_row *row = cuzk_table_find(table, key);
    if (!row) return CUZK_FAIL(CUZK_ERR_INPUT, "this is not a known key");
    /* A command that is written as one string would be taken for a program's name. */
    if (row->clear && !entry->is_list) return CUZK_FAIL(CUZK_ERR_INPUT, "it takes a list");
    return cuzk_table_apply(record, row, entry);
}

static cuzk_status visit(void *context, const cuzk_toml_entry *entry) {
    cuzk_fleet *fleet = context;
    if (entry->is_empty_table) return CUZK_OK;
    if (strcmp(entry->key, "host") == 0 && entry->is_list && !entry->value_count) return CUZK_OK;
    if (strncmp(entry->key, "host.", 5) == 0) return CUZK_FAIL(CUZK_ERR_INPUT, "a host's heading is [[host]]");
    if (strncmp(entry->key, "host[", 5) != 0) return set(fleet, fleet_settings, entry->key, entry);
    char *rest = NULL;
    const unsigned long index = strtoul(entry->key + 5, &rest, 10);
    if (index >= CUZK_MAX_HOSTS) return CUZK_FAIL(CUZK_ERR_INPUT, "more than %d hosts", CUZK_MAX_HOSTS);
    while (fleet->host_count <= index)
        fleet->hosts[fleet->host_count++].price_per_hour = -1;
    return set(&fleet->hosts[index], host_settings, rest + strspn(rest, "]."), entry);
}

static cuzk_status complete_hosts(cuzk_fleet *fleet) {
    for (unsigned i = 0; i < fleet->host_count; i++) {
        cuzk_fleet_host *host = &fleet->hosts[i];
        if (!*host->name) return CUZK_FAIL(CUZK_ERR_INPUT, "host[%u] has no name", i);
        if (!*host->status_url) return CUZK_FAIL(CUZK_ERR_INPUT, "the host \"%s\" has no status_url", host->name);
        for (unsigned j = 0; j < i; j++)
            if (strcmp(fleet->hosts[j].name, host->name) == 0)
                return CUZK_FAIL(CUZK_ERR_INPUT, "two hosts have the name \"%s\"", host->name);
        if (!host->prover.is_unix && !*host->prover.host) CUZK_TRY(parse_url(&host->prover, host->status_url));
    }
    return CUZK_OK;
}

static void anchor(char path[PATH_MAX], const char *folder) {
    char given[PATH_MAX];
    CUZK_PRINT(given, "%s", path);
    if (*given && *given != '/') cuzk_print_into(path, PATH_MAX, "%s/%s", folder, given);
}

static cuzk_status complete(cuzk_fleet *fleet, const char *path) {
    char file[PATH_MAX];
    if (!realpath(path, file)) CUZK_PRINT(file, "%s", path);
    if (strlen(file) >= PATH_MAX / 2) return CUZK_FAIL(CUZK_ERR_INPUT, "the path is too long");
    if (!*fleet->state_dir) CUZK_PRINT(fleet->state_dir, "%s.state", file);
    const char *folder = dirname(file);
    anchor(fleet->state_dir, folder);
    anchor(fleet->backend_file, folder);
    anchor(fleet->api_key_file, folder);
    if (!*fleet->backend_file) CUZK_PRINT(fleet->backend_file, "%s/backend.cfg", fleet->state_dir);
    if (!fleet->circuits.count) CUZK_TRY(add_word(&fleet->circuits, "porep-32g"));
    return complete_hosts(fleet);
}

static void set_defaults(cuzk_fleet *fleet) {
    fleet->listen = (cuzk_address){.host = "127.0.0.1", .port = 9830};
    fleet->poll_interval = 2;
    fleet->min_proofs_per_hour = 30;
    fleet->rate_window = 15 * 60;
    fleet->max_price_per_hour = -1;
    fleet->check_interval = 30;
    fleet->pace = 1;
    fleet->limits.start = 15 * 60;
    fleet->limits.fetch = 90 * 60;
    fleet->limits.benchmark = 45 * 60;
    fleet->limits.unwell = 15 * 60;
    fleet->limits.missing = 5 * 60;
}

cuzk_status cuzk_fleet_read(cuzk_fleet **out, const char *path) {
    cuzk_fleet *fleet = calloc(1, sizeof *fleet);
    if (!fleet) return CUZK_OUT_OF_MEMORY();
    set_defaults(fleet);
    cuzk_status status = cuzk_table_read_file(path, visit, fleet);
    if (status == CUZK_OK && (status = complete(fleet, path)) != CUZK_OK) cuzk_error_prefix("%s", path);
    if (status == CUZK_OK)
        *out = fleet;
    else
        free(fleet);
    return status;
}

static cuzk_status take_key(cuzk_fleet *fleet, const char *text, const char *source) {
    static const char space[] = " \t\r\n";
    if (strncmp(text, "\xef\xbb\xbf", 3) == 0) text += 3;
    text += strspn(text, space);
    const size_t length = strspn(text, ALPHANUMERIC "._~+/=-");
    if (!length || length >= sizeof fleet->api_key || text[length + strspn(text + length, space)])
        return CUZK_FAIL(CUZK_ERR_INPUT, "%s must hold the API key and nothing else", source);
    memcpy(fleet->api_key, text, length);
    return CUZK_OK;
}

cuzk_status cuzk_fleet_read_key(cuzk_fleet *fleet) {
    const char *variable = getenv("VAST_API_KEY");
    uint8_t *text = NULL;
    size_t length = 0;
    cuzk_status status = CUZK_OK;
    if (*fleet->api_key_file) {
        status = cuzk_file_read(&text, &length, fleet->api_key_file, 4096);
        if (status == CUZK_OK) status = take_key(fleet, (const char *)text, fleet->api_key_file);
    } else if (variable) {
        status = take_key(fleet, variable, "VAST_API_KEY");
    } else {
        status = CUZK_FAIL(CUZK_ERR_INPUT, "there is no API key: set vast.api_key_file or VAST_API_KEY");
    }
    free(text);
    unsetenv("VAST_API_KEY");
    return status;
}
