#include "cli/kit/settings.h"

#include "base/limits.h"

#include <string.h>

enum { MAX_OVERRIDES = 64 };

static struct {
    char key[64];
    const char *value;
} overrides[MAX_OVERRIDES];
static unsigned override_count;
static const char *config_path;
static cuzk_config settings;

cuzk_status cuzk_read_setting(void *key, const char *text) {
    const char *value = text ? text : "true";
    if (override_count == MAX_OVERRIDES) return CUZK_FAIL(CUZK_ERR_INPUT, "more than %d settings", MAX_OVERRIDES);
    cuzk_config_defaults(&settings);
    CUZK_TRY(cuzk_config_set(&settings, key, value)); /* a trial, so that a bad value is blamed on its option */
    snprintf(overrides[override_count].key, sizeof overrides->key, "%s", (const char *)key);
    overrides[override_count++].value = value;
    return CUZK_OK;
}

cuzk_status cuzk_read_log_level(void *unused, const char *text) {
    (void)unused;
    CUZK_TRY(cuzk_read_setting("logging.level", text));
    cuzk_log_configure(settings.log_level, CUZK_LOG_TEXT, NULL);
    return CUZK_OK;
}

static cuzk_status read_assignment(void *unused, const char *text) {
    (void)unused;
    const char *equals = strchr(text, '=');
    if (!equals) return CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is not KEY=VALUE", text);
    char key[sizeof overrides->key];
    snprintf(key, sizeof key, "%.*s", (int)(equals - text), text);
    return cuzk_read_setting(key, equals + 1);
}

/* Lets a script give every command the same --device. */
static cuzk_status read_unused_device(void *unused, const char *text) {
    (void)unused;
    cuzk_device_choice choice = CUZK_CHOOSE_AUTO;
    CUZK_TRY(cuzk_device_choice_parse(&choice, text));
    if (choice == CUZK_CHOOSE_CUDA) cuzk_log(CUZK_LOG_INFO, NULL, "using the CPU: this command has no work for a GPU");
    return CUZK_OK;
}

#define THREADS_OPTION                                                                                                 \
    {"threads", 0, "N", cuzk_read_setting, "synthesis.threads", "CPU threads [all that this process may use]"}

const cuzk_option cuzk_config_options[] = {
    {"config", 'c', "FILE", cuzk_read_text, (void *)&config_path, "the configuration file"},
    {"set", 0, "KEY=VALUE", read_assignment, NULL, "one key of the configuration, such as scheduler.max_batch_size=2"},
    {0},
};

const cuzk_option cuzk_socket_options[] = {
    {"listen", 'l', "ADDRESS", cuzk_read_setting, "daemon.listen",
     "HOST:PORT or unix:///PATH [" CUZK_DEFAULT_LISTEN "]"},
    {"status-listen", 0, "ADDRESS", cuzk_read_setting, "daemon.status_listen", "HOST:PORT for HTTP status and metrics"},
    {"lotus", 0, NULL, cuzk_read_setting, "lotus.enabled", "be a worker of the Lotus miner in MINER_API_INFO"},
    {0},
};

const cuzk_option cuzk_key_options[] = {
    {"params", 0, "DIR", cuzk_read_setting, "srs.param_cache", "the folder of .params and .vk files"},
    {"allow-dev-params", 0, NULL, cuzk_read_setting, "srs.allow_dev_params",
     "use keys that are not the published ones"},
    {"dev-keys", 0, "SEED", cuzk_read_setting, "srs.dev_keys",
     "make development keys in memory; no chain accepts them"},
    {0},
};

const cuzk_option cuzk_hardware_options[] = {
    {"device", 0, "NAME", cuzk_read_setting, "gpus.backend", "auto, cuda or cpu [auto; cuda for the daemon]"},
    {"vram", 0, "SIZE", cuzk_read_setting, "gpus.vram_limit", "the most to take of each card: 16GiB, say, or all"},
    {"portable", 0, NULL, cuzk_read_setting, "gpus.portable", "use only the kernels that every card or processor runs"},
    THREADS_OPTION,
    {0},
};

const cuzk_option cuzk_cpu_options[] = {
    THREADS_OPTION,
    {"device", 0, "NAME", read_unused_device, NULL, NULL},
    {0},
};

bool cuzk_setting_given(const char *key) {
    for (unsigned i = 0; i < override_count; i++)
        if (strcmp(overrides[i].key, key) == 0) return true;
    return false;
}

bool cuzk_settings_file_is_named(void) {
    return config_path != NULL;
}

void cuzk_settings_warn_unused(const char *used) {
    for (unsigned i = 0; i < override_count; i++) {
        const char *key = overrides[i].key;
        if (strcmp(key, "logging.level") != 0 && (!used || strcmp(key, used) != 0))
            cuzk_log(CUZK_LOG_WARN, NULL, "%s has no effect with --addr: the daemon's own setting counts", key);
    }
}

static cuzk_status apply_options(cuzk_config *config) {
    for (unsigned i = 0; i < override_count; i++)
        CUZK_TRY(cuzk_config_set(config, overrides[i].key, overrides[i].value));
    return CUZK_OK;
}

cuzk_status cuzk_settings_read_for_daemon(cuzk_config *config) {
    cuzk_config_defaults(config);
    CUZK_TRY(cuzk_config_read(config, config_path));
    CUZK_TRY(apply_options(config));
    cuzk_config_read_environment(config);
    return CUZK_OK;
}

cuzk_status cuzk_settings_for_daemon(cuzk_config **config) {
    *config = &settings;
    return cuzk_settings_read_for_daemon(&settings);
}

cuzk_status cuzk_settings_for_command(cuzk_config **config) {
    *config = &settings;
    cuzk_config_defaults(&settings);
    settings.devices.choice = CUZK_CHOOSE_AUTO;
    if (config_path) CUZK_TRY(cuzk_config_read(&settings, config_path));
    CUZK_TRY(apply_options(&settings));
    cuzk_config_start_log(&settings);
    return CUZK_OK;
}

cuzk_status cuzk_host_open(cuzk_host *host) {
    *host = (cuzk_host){0};
    CUZK_TRY(cuzk_settings_for_command(&host->config));
    return cuzk_host_open_for(host, host->config);
}

cuzk_status cuzk_host_open_for(cuzk_host *host, cuzk_config *config) {
    *host = (cuzk_host){.config = config};
    const unsigned threads = config->engine.threads;
    return cuzk_pool_new(&host->workers.pool, threads ? threads : cuzk_limits_read().threads);
}

cuzk_status cuzk_host_open_with_device(cuzk_host *host) {
    CUZK_TRY(cuzk_host_open(host));
    return cuzk_host_open_device(host);
}

cuzk_status cuzk_host_open_device(cuzk_host *host) {
    cuzk_device_settings first = host->config->devices;
    if (!first.ordinal_count) first.ordinals[0] = 0;
    first.ordinal_count = 1;
    return cuzk_devices_open(&host->devices, &first);
}

void cuzk_host_close(cuzk_host *host) {
    cuzk_devices_close(&host->devices);
    cuzk_pool_free(host->workers.pool);
    *host = (cuzk_host){0};
}
