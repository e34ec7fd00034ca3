#include "api/context.h"

#include "api/error.h"
#include "base/limits.h"
#include "config/config.h"
#include "engine/keys/source.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct cuzk_context {
    cuzk_config config;

    pthread_mutex_t proving_lock;
    cuzk_devices devices;
    cuzk_engine *engine;

    pthread_mutex_t verifying_lock;
    cuzk_pool *pool;
    cuzk_vk *vks[CUZK_CIRCUITS];
    cuzk_srs *srs;
};

const char *cuzk_version(void) {
    return CUZK_VERSION;
}

/* The log is the process's, so one context's silence does not undo another's setting. */
__attribute__((constructor)) static void silence_the_log(void) {
    cuzk_log_configure(CUZK_LOG_OFF, CUZK_LOG_TEXT, NULL);
}

static cuzk_status apply_setting(cuzk_config *config, const char *setting) {
    const char *equals = setting ? strchr(setting, '=') : NULL;
    if (!equals) return CUZK_FAIL(CUZK_ERR_INPUT, "the setting \"%.80s\" is not KEY=VALUE", setting ? setting : "");
    char key[64];
    snprintf(key, sizeof key, "%.*s", (int)(equals - setting), setting);
    if (strncmp(key, "daemon.", 7) == 0 || strncmp(key, "tls.", 4) == 0 || strcmp(key, "srs.dev_keys") == 0)
        return CUZK_FAIL(CUZK_ERR_INPUT, "%s is not a setting of the library", key);
    return cuzk_config_set(config, key, equals + 1);
}

static cuzk_status configure(cuzk_config *config, const char *const *settings, size_t count) {
    cuzk_config_defaults(config);
    config->engine.preload_winning = config->engine.watch_keys = false;
    config->log_level = CUZK_LOG_OFF;
    for (size_t i = 0; i < count; i++)
        CUZK_TRY(apply_setting(config, settings[i]));
    if (config->log_level != CUZK_LOG_OFF) cuzk_config_start_log(config);
    return CUZK_OK;
}

cuzk_error *cuzk_open(cuzk_context **context, const char *const *settings, size_t setting_count) {
    if (context) *context = NULL;
    if (!context || (!settings && setting_count)) return cuzk_null_argument();
    cuzk_context *made = calloc(1, sizeof *made);
    if (!made) return cuzk_error_of(CUZK_OUT_OF_MEMORY());
    pthread_mutex_init(&made->proving_lock, NULL);
    pthread_mutex_init(&made->verifying_lock, NULL);
    const cuzk_status status = configure(&made->config, settings, setting_count);
    if (status == CUZK_OK)
        *context = made;
    else
        cuzk_close(made);
    return cuzk_error_of(status);
}

void cuzk_close(cuzk_context *context) {
    if (!context) return;
    cuzk_engine_free(context->engine);
    cuzk_devices_close(&context->devices);
    cuzk_pool_free(context->pool);
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++)
        cuzk_vk_free(context->vks[i]);
    cuzk_srs_free(context->srs);
    pthread_mutex_destroy(&context->proving_lock);
    pthread_mutex_destroy(&context->verifying_lock);
    free(context);
}

static cuzk_status start_engine(cuzk_context *context) {
    const cuzk_engine_settings settings = cuzk_config_engine(&context->config);
    if (!context->devices.count) CUZK_TRY(cuzk_devices_open(&context->devices, &context->config.devices));
    return cuzk_engine_new(&context->engine, &settings, &context->devices, NULL);
}

cuzk_status cuzk_context_engine(cuzk_context *context, cuzk_engine **engine) {
    pthread_mutex_lock(&context->proving_lock);
    const cuzk_status status = context->engine ? CUZK_OK : start_engine(context);
    *engine = context->engine;
    pthread_mutex_unlock(&context->proving_lock);
    return status;
}

cuzk_status cuzk_context_workers(cuzk_context *context, cuzk_workers *workers) {
    const unsigned threads = context->config.engine.threads;
    pthread_mutex_lock(&context->verifying_lock);
    const cuzk_status status =
        context->pool ? CUZK_OK : cuzk_pool_new(&context->pool, threads ? threads : cuzk_limits_read().threads);
    *workers = (cuzk_workers){.pool = context->pool};
    pthread_mutex_unlock(&context->verifying_lock);
    return status;
}

static cuzk_status read_vk(const cuzk_config *config, const cuzk_workers *workers, cuzk_vk **out, cuzk_circuit_id id) {
    const cuzk_circuit_info *info = cuzk_circuit_describe(id);
    const cuzk_key_file_path path = cuzk_key_path_in(config->params_dir, id, "vk");
    cuzk_vk *vk = NULL;
    CUZK_TRY(cuzk_vk_read(workers, &vk, path.text));
    if (config->engine.allow_dev_params || cuzk_vk_is_published(vk, info)) {
        *out = vk;
        return CUZK_OK;
    }
    cuzk_vk_free(vk);
    return CUZK_FAIL(CUZK_ERR_KEY,
                     "%s is not the published key for %s, so its verdict would not be the chain's; to use "
                     "development keys, set srs.allow_dev_params=true",
                     path.text, info->name);
}

cuzk_status cuzk_context_vk(cuzk_context *context, const cuzk_workers *workers, const cuzk_vk **vk,
                            cuzk_circuit_id id) {
    cuzk_vk **kept = &context->vks[cuzk_circuit_index(id)];
    pthread_mutex_lock(&context->verifying_lock);
    const cuzk_status status = *kept ? CUZK_OK : read_vk(&context->config, workers, kept, id);
    *vk = *kept;
    pthread_mutex_unlock(&context->verifying_lock);
    return status;
}

cuzk_status cuzk_context_load_srs(const cuzk_context *context, const cuzk_workers *workers, cuzk_srs **srs,
                                  size_t partitions) {
    const cuzk_srs_source source = cuzk_config_srs(&context->config);
    return cuzk_srs_load(workers, srs, NULL, &source, partitions);
}

cuzk_status cuzk_context_verifying_srs(cuzk_context *context, const cuzk_workers *workers, const cuzk_srs **srs) {
    pthread_mutex_lock(&context->verifying_lock);
    const cuzk_status status = context->srs ? CUZK_OK : cuzk_context_load_srs(context, workers, &context->srs, 0);
    *srs = context->srs;
    pthread_mutex_unlock(&context->verifying_lock);
    return status;
}
