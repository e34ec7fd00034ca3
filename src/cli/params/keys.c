#include "cli/params/keys.h"

#include "base/file.h"
#include "cli/kit/bar.h"
#include "cli/kit/settings.h"
#include "engine/keys/source.h"
#include "engine/workload.h"
#include "groth16/key_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const cuzk_option cuzk_folder_options[] = {
    {"params", 0, "DIR", cuzk_read_setting, "srs.param_cache", "the folder of .params and .vk files [the daemon's]"},
    {0},
};

cuzk_status cuzk_params_settings(cuzk_config **config) {
    CUZK_TRY(cuzk_settings_for_daemon(config));
    cuzk_log_configure((*config)->log_level, (*config)->log_format, NULL);
    return CUZK_OK;
}

cuzk_status cuzk_selection_read(cuzk_selection *selection, const cuzk_invocation *call) {
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++)
        selection->has[i] = call->operand_count == 0;
    selection->has_srs = call->operand_count == 0;
    for (size_t operand = 0; operand < call->operand_count; operand++) {
        const char *word = call->operands[operand];
        if (cuzk_names_srs(word)) {
            selection->has_srs = true;
            continue;
        }
        bool is_size = false;
        for (unsigned i = 0; i < CUZK_CIRCUITS; i++)
            if (cuzk_circuit_has_size(cuzk_circuit_at(i), word)) is_size = selection->has[i] = true;
        if (is_size) continue;
        cuzk_circuit_id id;
        CUZK_TRY(cuzk_circuit_parse(&id, word));
        selection->has[cuzk_circuit_index(id)] = true;
    }
    return CUZK_OK;
}

const char *cuzk_key_state_name(cuzk_key_state state) {
    static const char *const names[] = {"missing", "vk-only", "unreadable", "damaged", "development", "published"};
    return names[state];
}

static bool is_absent(const cuzk_config *config, cuzk_circuit_id id, const char *extension) {
    return access(cuzk_key_path_in(config->params_dir, id, extension).text, F_OK) != 0 && errno == ENOENT;
}

static cuzk_status check_readable(const char *path) {
    if (access(path, R_OK) == 0 || errno == ENOENT) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_IO, "this user cannot read %s: %m", path);
}

/* Curio downloads many parts at once into a file of full length, so an interruption leaves gaps. A sound key has no
 * long run of zeros, since even the point at infinity has a flag. */
static cuzk_status look_for_gaps(const char *path, uint64_t length) {
    enum { SAMPLES = 256, SAMPLE_BYTES = 512 };
    static const uint8_t zeros[SAMPLE_BYTES];
    cuzk_key_file file;
    CUZK_TRY(cuzk_key_file_open(&file, path));
    cuzk_status status = CUZK_OK;
    for (uint64_t i = 1; i <= SAMPLES && length >= SAMPLE_BYTES && status == CUZK_OK; i++) {
        uint8_t sample[SAMPLE_BYTES];
        const uint64_t offset = (length - SAMPLE_BYTES) * i / SAMPLES;
        status = cuzk_file_read_at(file.fd, path, sample, SAMPLE_BYTES, offset);
        if (status == CUZK_OK && memcmp(sample, zeros, SAMPLE_BYTES) == 0)
            status = CUZK_FAIL(CUZK_ERR_KEY, "%s has a gap of zeros at byte %" PRIu64 ", as an unfinished download has",
                               path, offset);
    }
    cuzk_key_file_close(&file);
    return status;
}

static cuzk_key_survey faulty(cuzk_key_state state, uint64_t bytes) {
    cuzk_key_survey survey = {.state = state, .bytes = bytes};
    snprintf(survey.fault, sizeof survey.fault, "%s", cuzk_error_message());
    return survey;
}

cuzk_key_survey cuzk_key_survey_of(const cuzk_workers *workers, const cuzk_config *config, cuzk_circuit_id id) {
    if (is_absent(config, id, "params"))
        return (cuzk_key_survey){.state = is_absent(config, id, "vk") ? CUZK_KEY_MISSING : CUZK_KEY_VK_ONLY};
    if (check_readable(cuzk_key_path_in(config->params_dir, id, "params").text) != CUZK_OK ||
        check_readable(cuzk_key_path_in(config->params_dir, id, "vk").text) != CUZK_OK)
        return faulty(CUZK_KEY_UNREADABLE, 0);
    const cuzk_engine_settings any_files = {
        .params_dir = config->params_dir, .allow_dev_params = true, .workload = cuzk_filecoin_workload()};
    cuzk_key_survey survey = {0};
    cuzk_vk *vk = NULL;
    if (cuzk_key_find(&any_files, &survey.bytes, id) != CUZK_OK ||
        look_for_gaps(cuzk_key_path_in(config->params_dir, id, "params").text, survey.bytes) != CUZK_OK ||
        cuzk_key_read_vk(&any_files, workers, &vk, id) != CUZK_OK)
        return faulty(CUZK_KEY_DAMAGED, survey.bytes);
    survey.state = cuzk_vk_is_published(vk, cuzk_circuit_describe(id)) ? CUZK_KEY_PUBLISHED : CUZK_KEY_DEVELOPMENT;
    survey.usable = survey.state == CUZK_KEY_PUBLISHED || config->engine.allow_dev_params;
    cuzk_vk_free(vk);
    return survey;
}

cuzk_key_survey cuzk_srs_survey_of(const cuzk_config *config) {
    const cuzk_srs_path path = cuzk_srs_path_in(config->params_dir);
    struct stat about = {0};
    if (stat(path.text, &about) != 0 && errno == ENOENT) return (cuzk_key_survey){.state = CUZK_KEY_MISSING};
    if (check_readable(path.text) != CUZK_OK) return faulty(CUZK_KEY_UNREADABLE, 0);
    const cuzk_srs_source any_file = {config->params_dir, cuzk_digest_folder(config), .allow_unpublished = true};
    cuzk_key_survey survey = {.bytes = (uint64_t)about.st_size};
    cuzk_srs *srs = NULL;
    bool published = false;
    if (look_for_gaps(path.text, survey.bytes) != CUZK_OK ||
        cuzk_srs_load(&(cuzk_workers){0}, &srs, &published, &any_file, 0) != CUZK_OK)
        return faulty(CUZK_KEY_DAMAGED, survey.bytes);
    cuzk_srs_free(srs);
    survey.state = published ? CUZK_KEY_PUBLISHED : CUZK_KEY_DEVELOPMENT;
    survey.usable = published || config->engine.allow_dev_params;
    return survey;
}

const char *cuzk_digest_folder(const cuzk_config *config) {
    return config->cache_dir[0] ? config->cache_dir : config->params_dir;
}

static void note_share(void *share, uint64_t done, uint64_t total) {
    *(_Atomic double *)share = (double)done / (double)total;
}

static double read_share(void *share) {
    return *(_Atomic double *)share;
}

cuzk_status cuzk_params_hash(cuzk_digest *digest, const char *path, const char *cache_directory) {
    _Atomic double share = 0;
    const cuzk_progress progress = {note_share, (void *)&share};
    cuzk_bar_start("Hashing", 1);
    cuzk_bar_follow(read_share, (void *)&share);
    const cuzk_status status = cuzk_digest_of_file(&(cuzk_workers){0}, digest, path, cache_directory, &progress);
    cuzk_bar_stop();
    cuzk_bar_follow(NULL, NULL);
    return status;
}
