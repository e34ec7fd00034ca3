#include "config/config.h"

#include "base/nearest.h"
#include "base/numbers.h"
#include "base/units.h"
#include "config/table.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { MAX_COUNT = 1000000 };

/* Readers of values. Each writes the field that its key names in the table below. */

static cuzk_status read_number(uint64_t *number, const char *text, uint64_t least, uint64_t most) {
    errno = 0;
    *number = strtoull(text, NULL, 10);
    if (*text && !text[strspn(text, "0123456789")] && errno == 0 && *number >= least && *number <= most) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is not a whole number from %" PRIu64 " to %" PRIu64, text, least, most);
}

static cuzk_status read_unsigned(unsigned *field, const char *text, unsigned least, unsigned most) {
    uint64_t number;
    CUZK_TRY(read_number(&number, text, least, most));
    *field = (unsigned)number;
    return CUZK_OK;
}

static cuzk_status read_count(void *field, const char *text) {
    return read_unsigned(field, text, 0, MAX_COUNT);
}

static cuzk_status read_positive_count(void *field, const char *text) {
    return read_unsigned(field, text, 1, MAX_COUNT);
}

/* The Rust daemon takes 0 for 1 in some keys. */
static cuzk_status read_at_least_one(void *field, const char *text) {
    CUZK_TRY(read_count(field, text));
    if (*(unsigned *)field == 0) *(unsigned *)field = 1;
    return CUZK_OK;
}

static cuzk_status read_threads(void *field, const char *text) {
    return read_unsigned(field, text, 0, 4096);
}

static cuzk_status read_niceness(void *field, const char *text) {
    return read_unsigned(field, text, 0, 19);
}

static cuzk_status read_switch(void *field, const char *text) {
    const bool on = strcasecmp(text, "true") == 0;
    if (!on && strcasecmp(text, "false") != 0) return CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is not true or false", text);
    *(bool *)field = on;
    return CUZK_OK;
}

static cuzk_status read_size(void *field, const char *text) {
    uint64_t bytes;
    CUZK_TRY(cuzk_parse_size(&bytes, text));
    if (bytes > 0 && bytes < 1000000)
        return CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is only %s: write a unit, as in \"64GiB\"", text,
                         cuzk_format_size(bytes).text);
    *(uint64_t *)field = bytes;
    return CUZK_OK;
}

static cuzk_status read_size_or_auto(void *field, const char *text) {
    return read_size(field, strcasecmp(text, "auto") == 0 ? "0" : text);
}

/* A lower limit would refuse a full WindowPoSt, and no request needs a higher one. */
static cuzk_status read_request_limit(void *field, const char *text) {
    uint64_t bytes;
    CUZK_TRY(read_size(&bytes, text));
    if (bytes < 128 * CUZK_MIB || bytes > CUZK_GIB)
        return CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is not from 128MiB to 1GiB", text);
    *(uint64_t *)field = bytes;
    return CUZK_OK;
}

static cuzk_status read_safety_margin(void *field, const char *text) {
    cuzk_engine_settings *engine = field;
    engine->safety_margin_is_set = true;
    return read_size(&engine->safety_margin_bytes, text);
}

static cuzk_status read_vram_limit(void *field, const char *text) {
    if (strcasecmp(text, "all") != 0) return read_size_or_auto(field, text);
    *(uint64_t *)field = CUZK_VRAM_ALL;
    return CUZK_OK;
}

static cuzk_status read_duration(void *field, const char *text) {
    return cuzk_parse_duration(field, text);
}

static cuzk_status read_positive_duration(void *field, const char *text) {
    CUZK_TRY(cuzk_parse_duration(field, text));
    return *(double *)field >= 1e-3 ? CUZK_OK : CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is too short", text);
}

static cuzk_status read_milliseconds(void *field, const char *text) {
    uint64_t milliseconds;
    CUZK_TRY(read_number(&milliseconds, text, 0, UINT32_MAX));
    *(double *)field = (double)milliseconds / 1e3;
    return CUZK_OK;
}

static cuzk_status read_optional_path(void *field, const char *text) {
    if (strlen(text) >= PATH_MAX) return CUZK_FAIL(CUZK_ERR_INPUT, "the path is too long");
    memcpy(field, text, strlen(text) + 1);
    return CUZK_OK;
}

static cuzk_status read_path(void *field, const char *text) {
    return *text ? read_optional_path(field, text) : CUZK_FAIL(CUZK_ERR_INPUT, "the path is empty");
}

static cuzk_status read_address(void *field, const char *text) {
    return cuzk_address_parse(field, text);
}

static cuzk_status read_status_address(void *field, const char *text) {
    cuzk_address address = {0};
    if (*text) CUZK_TRY(cuzk_address_parse(&address, text));
    if (address.is_unix) return CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is not a TCP address such as 127.0.0.1:9821", text);
    *(cuzk_address *)field = address;
    return CUZK_OK;
}

/* Four digits, so that the TOML integer 0o660, which arrives as "432", is not misread. */
static cuzk_status read_mode(void *field, const char *text) {
    if (*text && (text[0] != '0' || strspn(text, "01234567") != 4 || text[4] || text[1] < '6'))
        return CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is not a mode such as \"0660\", in quotes", text);
    *(unsigned *)field = (unsigned)strtoul(text, NULL, 8);
    return CUZK_OK;
}

static cuzk_status read_dev_seed(void *field, const char *text) {
    cuzk_engine_settings *engine = field;
    CUZK_TRY(read_number(&engine->dev_seed, text, 0, UINT64_MAX));
    engine->dev_keys = true;
    return CUZK_OK;
}

static cuzk_status read_backend(void *field, const char *text) {
    return cuzk_device_choice_parse(field, text);
}

static cuzk_status read_log_level(void *field, const char *text) {
    return cuzk_log_level_parse(field, text);
}

static cuzk_status read_log_format(void *field, const char *text) {
    return cuzk_log_format_parse(field, text);
}

static cuzk_status read_lotus_switch(void *is_switched_off, const char *text) {
    bool on = false;
    CUZK_TRY(read_switch(&on, text));
    *(bool *)is_switched_off = !on;
    return CUZK_OK;
}

static cuzk_status read_readers(void *field, const char *text) {
    return read_unsigned(field, text, 1, 1024);
}

/* Lists. */

static void clear_networks(void *field) {
    ((cuzk_allow_list *)field)->count = 0;
}

static cuzk_status add_network(void *field, const char *text) {
    cuzk_allow_list *list = field;
    if (list->count == CUZK_MAX_NETWORKS) return CUZK_FAIL(CUZK_ERR_INPUT, "more than %d networks", CUZK_MAX_NETWORKS);
    return cuzk_network_parse(&list->at[list->count++], text);
}

static void clear_ordinals(void *field) {
    ((cuzk_device_settings *)field)->ordinal_count = 0;
}

static cuzk_status add_ordinal(void *field, const char *text) {
    cuzk_device_settings *devices = field;
    if (devices->ordinal_count == CUZK_MAX_DEVICES)
        return CUZK_FAIL(CUZK_ERR_INPUT, "more than %d devices", CUZK_MAX_DEVICES);
    unsigned ordinal;
    CUZK_TRY(read_unsigned(&ordinal, text, 0, 255));
    devices->ordinals[devices->ordinal_count++] = (int)ordinal;
    return CUZK_OK;
}

static void clear_circuits(void *field) {
    memset(field, 0, CUZK_CIRCUITS * sizeof(bool));
}

static cuzk_status add_circuit(void *field, const char *text) {
    bool *chosen = field;
    cuzk_circuit_id circuit;
    CUZK_TRY(cuzk_circuit_parse(&circuit, text));
    chosen[cuzk_circuit_index(circuit)] = true;
    return CUZK_OK;
}

#define ONE(key, read, field) CUZK_TABLE_ROW(cuzk_config, key, read, NULL, field)
#define LIST(key, add, clear, field) CUZK_TABLE_ROW(cuzk_config, key, add, clear, field)

static const cuzk_table_row settings[] = {
    ONE("daemon.listen", read_address, listen),
    ONE("daemon.status_listen", read_status_address, status_listen),
    ONE("daemon.socket_mode", read_mode, socket_mode),
    LIST("daemon.allow", add_network, clear_networks, allow),
    ONE("daemon.max_connections", read_positive_count, max_connections),
    ONE("daemon.max_request_bytes", read_request_limit, max_request_bytes),
    ONE("daemon.idle_timeout", read_positive_duration, idle_timeout_seconds),
    ONE("daemon.read_timeout", read_positive_duration, read_timeout_seconds),
    ONE("daemon.post_grace", read_duration, post_grace_seconds),
    ONE("daemon.state_dir", read_optional_path, state_dir),
    ONE("daemon.max_saved_bytes", read_size, max_saved_bytes),
    ONE("tls.certificate", read_optional_path, tls.certificate),
    ONE("tls.key", read_optional_path, tls.key),
    ONE("tls.client_ca", read_optional_path, tls.client_ca),
    ONE("srs.param_cache", read_path, params_dir),
    ONE("srs.cache_dir", read_optional_path, cache_dir),
    LIST("srs.preload", add_circuit, clear_circuits, engine.preload),
    ONE("srs.preload_winning", read_switch, engine.preload_winning),
    ONE("srs.allow_dev_params", read_switch, engine.allow_dev_params),
    ONE("srs.derived", read_switch, engine.derived),
    ONE("srs.dev_keys", read_dev_seed, engine),
    ONE("memory.total_budget", read_size_or_auto, engine.budget_bytes),
    ONE("memory.safety_margin", read_safety_margin, engine),
    ONE("memory.eviction_min_idle", read_duration, engine.eviction_min_idle_seconds),
    ONE("gpus.backend", read_backend, devices.choice),
    LIST("gpus.devices", add_ordinal, clear_ordinals, devices),
    ONE("gpus.vram_limit", read_vram_limit, devices.vram_limit),
    ONE("gpus.portable", read_switch, devices.portable),
    ONE("gpus.max_failures", read_positive_count, engine.max_device_failures),
    ONE("gpus.set_aside", read_duration, engine.set_aside_seconds),
    ONE("scheduler.max_batch_size", read_at_least_one, engine.max_batch_size),
    ONE("scheduler.max_batch_wait_ms", read_milliseconds, engine.max_batch_wait_seconds),
    ONE("scheduler.max_queued_jobs", read_positive_count, engine.max_queued_jobs),
    ONE("scheduler.max_queued_bytes", read_size_or_auto, engine.max_queued_bytes),
    ONE("scheduler.result_ttl", read_positive_duration, engine.result_ttl_seconds),
    ONE("scheduler.watchdog", read_positive_duration, engine.watchdog_seconds),
    ONE("synthesis.threads", read_threads, engine.threads),
    ONE("synthesis.sealing_nice", read_niceness, engine.sealing_nice),
    ONE("pipeline.enabled", read_switch, engine.pipeline),
    ONE("pipeline.synthesis_concurrency", read_at_least_one, engine.max_parallel_decodes),
    ONE("pipeline.max_parallel_synthesis", read_count, engine.max_parallel_synthesis),
    ONE("pipeline.max_gpu_queue_depth", read_count, engine.max_gpu_queue_depth),
    ONE("lotus.enabled", read_lotus_switch, lotus.is_switched_off),
    ONE("lotus.api_info_file", read_optional_path, lotus.api_info_file),
    LIST("lotus.tasks", cuzk_lotus_tasks_add, cuzk_lotus_tasks_clear, lotus.tasks),
    ONE("lotus.listen", read_status_address, lotus.listen),
    ONE("lotus.announce", read_status_address, lotus.announce),
    ONE("lotus.state_dir", read_optional_path, lotus.state_dir),
    ONE("lotus.parallel_reads", read_readers, lotus.parallel_reads),
    ONE("lotus.read_timeout", read_positive_duration, lotus.read_timeout_seconds),
    ONE("lotus.partition_timeout", read_positive_duration, lotus.partition_timeout_seconds),
    ONE("logging.level", read_log_level, log_level),
    ONE("logging.format", read_log_format, log_format),
    {0},
};

/* What the Rust daemon reads and this one has no use for. */
typedef struct {
    const char *name, *reason;
} retired;

static const retired retired_keys[] = {
    {"gpus.gpu_threads", "one pool does all CPU work; see synthesis.threads"},
    {"gpus.gpu_workers_per_device", "one worker keeps a device busy"},
    {"scheduler.sort_by_type", "jobs go by priority, then age"},
    {"pipeline.synthesis_lookahead", "see pipeline.max_gpu_queue_depth"},
    {"pipeline.slot_size", "partitions are scheduled one by one"},
    {"memory.pinned_budget", "memory.total_budget covers pinned memory"},
    {"memory.working_memory_budget", "memory.total_budget covers working memory"},
    {"synthesis.partition_workers", "see pipeline.max_parallel_synthesis"},
};

static const retired retired_variables[] = {
    {"CUZK_GPU_THREADS", "one pool does all CPU work; see synthesis.threads"},
    {"CUZK_VALIDATE_PARTITIONS", "every partition is always verified"},
    {"CUZK_DISABLE_PCE", "circuits are always compiled"},
    {"CUZK_DISABLE_SPLIT_PROVE", "see pipeline.enabled"},
};

void cuzk_config_defaults(cuzk_config *config) {
    *config = (cuzk_config){
        .max_connections = 512,
        .max_request_bytes = 256 * CUZK_MIB,
        .idle_timeout_seconds = 600,
        .read_timeout_seconds = 60,
        .post_grace_seconds = 300,
        .max_saved_bytes = CUZK_GIB,
        .params_dir = CUZK_DEFAULT_PARAMS_DIR,
        .engine = cuzk_engine_defaults(),
        .devices.choice = CUZK_CHOOSE_CUDA,
        .lotus = cuzk_lotus_config_defaults(),
        .log_level = CUZK_LOG_INFO,
    };
    cuzk_address_parse(&config->listen, CUZK_DEFAULT_LISTEN);
}

__attribute__((format(printf, 2, 3))) static void note(cuzk_config *config, const char *format, ...) {
    if (config->note_count++ >= CUZK_MAX_NOTES) return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(config->notes[config->note_count - 1], sizeof config->notes[0], format, arguments);
    va_end(arguments);
}

static const char *last_part(const char *key) {
    const char *dot = strrchr(key, '.');
    return dot ? dot + 1 : key;
}

typedef struct {
    cuzk_config *config;
    const char *path;
} reading;

/* Null if none is near. The commonest slip is a key under the wrong table. */
static const char *key_meant_by(const char *typed) {
    cuzk_nearest nearest = {.typed = typed};
    for (const cuzk_table_row *row = settings; row->key; row++) {
        if (strcasecmp(last_part(row->key), last_part(typed)) == 0) return row->key;
        cuzk_nearest_consider(&nearest, row->key);
    }
    return nearest.word;
}

static void note_unused(const reading *file, const cuzk_toml_entry *entry) {
    for (size_t i = 0; i < CUZK_COUNT_OF(retired_keys); i++) {
        if (strcmp(retired_keys[i].name, entry->key) != 0) continue;
        note(file->config, "%s has no effect: %s (%s, line %u)", entry->key, retired_keys[i].reason, file->path,
             entry->line);
        return;
    }
    const char *meant = key_meant_by(entry->key);
    if (meant)
        note(file->config, "%s is not a known key; did you mean %s? (%s, line %u)", entry->key, meant, file->path,
             entry->line);
    else
        note(file->config, "%s is not a known key (%s, line %u)", entry->key, file->path, entry->line);
}

static bool is_in_lotus_table(const char *key) {
    return strncmp(key, "lotus.", strlen("lotus.")) == 0;
}

static cuzk_status visit_entry(void *context, const cuzk_toml_entry *entry) {
    const reading *file = context;
    file->config->lotus.is_mentioned |=
        entry->is_empty_table ? strcmp(entry->key, "lotus") == 0 : is_in_lotus_table(entry->key);
    if (entry->is_empty_table) return CUZK_OK;
    const cuzk_table_row *row = cuzk_table_find(settings, entry->key);
    if (row) return cuzk_table_apply(file->config, row, entry);
    note_unused(file, entry);
    return CUZK_OK;
}

cuzk_status cuzk_config_read(cuzk_config *config, const char *path) {
    reading file = {config, path ? path : CUZK_DEFAULT_CONFIG_PATH};
    const cuzk_status status = cuzk_table_read_file(file.path, visit_entry, &file);
    config->has_file = status == CUZK_OK;
    return status == CUZK_ERR_NOT_FOUND && strcmp(file.path, CUZK_DEFAULT_CONFIG_PATH) == 0 ? CUZK_OK : status;
}

cuzk_status cuzk_config_find_daemon(cuzk_address *address, const char *usual, const char *path) {
    CUZK_TRY(cuzk_address_parse(address, usual));
    if (access(address->path, F_OK) == 0 || errno != ENOENT) return CUZK_OK;
    cuzk_config config;
    cuzk_config_defaults(&config);
    CUZK_TRY(cuzk_config_read(&config, path));
    *address = config.listen;
    return CUZK_OK;
}

cuzk_status cuzk_config_set(cuzk_config *config, const char *key, const char *value) {
    const cuzk_table_row *row = cuzk_table_find(settings, key);
    const char *meant = row ? NULL : key_meant_by(key);
    if (meant) return CUZK_FAIL(CUZK_ERR_INPUT, "%s is not a known key; did you mean %s?", key, meant);
    if (!row) return CUZK_FAIL(CUZK_ERR_INPUT, "%s is not a known key", key);
    config->lotus.is_mentioned |= is_in_lotus_table(key);
    const cuzk_status status = cuzk_table_apply_text(config, row, value);
    return status == CUZK_OK ? CUZK_OK : CUZK_FAIL_WITHIN(status, "%s", key);
}

/* Some rows name a whole record, and some fields have bytes that are no part of their value. */
static bool same_value(const cuzk_table_row *row, const cuzk_config *a, const cuzk_config *b) {
    const void *left = (const char *)a + row->offset, *right = (const char *)b + row->offset;
    if (row->read == read_path || row->read == read_optional_path) return strcmp(left, right) == 0;
    if (row->read == read_address || row->read == read_status_address)
        return strcmp(cuzk_address_format(left).text, cuzk_address_format(right).text) == 0;
    if (row->read == read_lotus_switch) return cuzk_lotus_is_on(&a->lotus) == cuzk_lotus_is_on(&b->lotus);
    if (row->read == read_dev_seed)
        return a->engine.dev_keys == b->engine.dev_keys && a->engine.dev_seed == b->engine.dev_seed;
    if (row->read == read_safety_margin)
        return a->engine.safety_margin_is_set == b->engine.safety_margin_is_set &&
               a->engine.safety_margin_bytes == b->engine.safety_margin_bytes;
    if (row->read == add_ordinal)
        return a->devices.ordinal_count == b->devices.ordinal_count &&
               memcmp(a->devices.ordinals, b->devices.ordinals, a->devices.ordinal_count * sizeof(int)) == 0;
    if (row->read == add_network)
        return a->allow.count == b->allow.count &&
               memcmp(a->allow.at, b->allow.at, a->allow.count * sizeof(cuzk_network)) == 0;
    return memcmp(left, right, row->size) == 0;
}

const char *cuzk_config_next_difference(const cuzk_config *a, const cuzk_config *b, const char *after) {
    for (const cuzk_table_row *row = after ? cuzk_table_find(settings, after) + 1 : settings; row->key; row++)
        if (!same_value(row, a, b)) return row->key;
    return NULL;
}

/* A unit that has several lists them with colons between. */
static void take_systemds_folder(char setting[PATH_MAX], const char *variable) {
    const char *folders = getenv(variable);
    if (folders && !*setting) snprintf(setting, PATH_MAX, "%.*s", (int)strcspn(folders, ":"), folders);
}

void cuzk_config_read_environment(cuzk_config *config) {
    const char *filter = getenv("RUST_LOG");
    /* The variable is often set for a whole machine, so one that makes no sense here must not stop the daemon. */
    if (filter && *filter && cuzk_log_level_parse(&config->log_level, filter) != CUZK_OK)
        note(config, "RUST_LOG is ignored: %s", cuzk_error_message());
    take_systemds_folder(config->cache_dir, "CACHE_DIRECTORY");
    take_systemds_folder(config->state_dir, "STATE_DIRECTORY");
    cuzk_lotus_config_choose_folder(&config->lotus, config->state_dir);
    for (size_t i = 0; i < CUZK_COUNT_OF(retired_variables); i++)
        if (getenv(retired_variables[i].name))
            note(config, "%s has no effect: %s", retired_variables[i].name, retired_variables[i].reason);
}

void cuzk_config_start_log(const cuzk_config *config) {
    cuzk_log_configure(config->log_level, config->log_format, NULL);
    for (unsigned i = 0; i < cuzk_min(config->note_count, CUZK_MAX_NOTES); i++)
        cuzk_log(CUZK_LOG_WARN, NULL, "%s", config->notes[i]);
    if (config->note_count > CUZK_MAX_NOTES)
        cuzk_log(CUZK_LOG_WARN, NULL, "%u more settings are not used", config->note_count - CUZK_MAX_NOTES);
}

cuzk_srs_source cuzk_config_srs(const cuzk_config *config) {
    const cuzk_engine_settings engine = cuzk_config_engine(config);
    return cuzk_engine_srs(&engine);
}

cuzk_engine_settings cuzk_config_engine(const cuzk_config *config) {
    cuzk_engine_settings engine = config->engine;
    engine.params_dir = config->params_dir;
    engine.cache_dir = config->cache_dir[0] ? config->cache_dir : NULL;
    return engine;
}
