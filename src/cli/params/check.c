#include "base/limits.h"
#include "base/numbers.h"
#include "cli/kit/bar.h"
#include "cli/kit/settings.h"
#include "cli/params/catalog.h"
#include "cli/params/folder.h"
#include "groth16/key_file.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *state;
    char fault[1024];
    _Atomic uint64_t hashed_bytes;
} verdict;

typedef struct {
    cuzk_catalog catalog;
    verdict verdicts[CUZK_CATALOG_FILES];
    const char *cache_directory;
} checking;

static void note_progress(void *found, uint64_t done, uint64_t total) {
    (void)total;
    ((verdict *)found)->hashed_bytes = done;
}

static double measure(void *context) {
    const checking *all = context;
    uint64_t done = 0;
    for (size_t i = 0; i < all->catalog.count; i++)
        done += all->verdicts[i].hashed_bytes;
    return (double)done;
}

/* Never trusts a remembered digest, since a disk can change a file and keep its time. The new one replaces it. */
static cuzk_status compare(const cuzk_catalog_file *file, const char *cache_directory, verdict *found) {
    cuzk_key_file key;
    cuzk_digest digest;
    const cuzk_progress progress = {note_progress, found};
    found->state = "wrong";
    if (access(file->path.text, R_OK) != 0) found->state = errno == ENOENT ? "missing" : "unreadable";
    CUZK_TRY(cuzk_key_file_open(&key, file->path.text));
    const cuzk_status status =
        cuzk_digest_compute(&(cuzk_workers){0}, &digest, &key, file->is_vk ? NULL : cache_directory, &progress);
    cuzk_key_file_close(&key);
    CUZK_TRY(status);
    if (strcmp(digest.hex, file->digest.hex) != 0)
        return CUZK_FAIL(CUZK_ERR_KEY, "%s: its digest is %s, not %s", file->path.text, digest.hex, file->digest.hex);
    found->state = "ok";
    return CUZK_OK;
}

static cuzk_status check_file(void *context, size_t index) {
    checking *all = context;
    verdict *found = &all->verdicts[index];
    if (compare(&all->catalog.files[index], all->cache_directory, found) != CUZK_OK)
        snprintf(found->fault, sizeof found->fault, "%s", cuzk_error_message());
    return CUZK_OK;
}

static cuzk_status check_all(checking *all, unsigned threads) {
    cuzk_workers workers = {0};
    uint64_t total_bytes = 0;
    struct stat about;
    for (size_t i = 0; i < all->catalog.count; i++)
        if (stat(all->catalog.files[i].path.text, &about) == 0) total_bytes += (uint64_t)about.st_size;
    CUZK_TRY(cuzk_pool_new(&workers.pool, (unsigned)cuzk_min(threads, all->catalog.count)));
    cuzk_bar_start("Hashing", total_bytes);
    cuzk_bar_follow(measure, all);
    const cuzk_status status = cuzk_parallel(&workers, all->catalog.count, check_file, all);
    cuzk_bar_stop();
    cuzk_pool_free(workers.pool);
    return status;
}

static cuzk_status run(cuzk_invocation *call) {
    static checking all;
    cuzk_config *config = NULL;
    CUZK_TRY(cuzk_params_settings(&config));
    if (cuzk_key_folder_check(config->params_dir) == CUZK_ERR_IO) return CUZK_ERR_IO;
    CUZK_TRY(cuzk_catalog_make(&all.catalog, call, config->params_dir));
    if (!all.catalog.count) return CUZK_FAIL(CUZK_ERR_KEY, "there are no keys in %s", config->params_dir);
    all.cache_directory = cuzk_digest_folder(config);
    CUZK_TRY(check_all(&all, config->engine.threads ? config->engine.threads : cuzk_limits_read().threads));

    for (size_t i = 0; i < all.catalog.count; i++)
        if (all.verdicts[i].fault[0]) call->answer_is_no = true;
    if (cuzk_report_is_json(call->report)) {
        cuzk_report_flag(call->report, "valid", !call->answer_is_no);
        cuzk_report_list(call->report, "files");
    }
    for (size_t i = 0; i < all.catalog.count; i++) {
        const verdict *found = &all.verdicts[i];
        cuzk_catalog_report(call->report, &all.catalog.files[i], found->state, found->fault[0] ? found->fault : NULL);
    }
    return CUZK_OK;
}

const cuzk_command cuzk_command_params_check = {
    .name = "params check",
    .usage = "[CIRCUIT...]",
    .max_operands = CUZK_MANY_OPERANDS,
    .summary = "Compare the digests of key files with the published ones",
    .details = "With no CIRCUIT it checks every key in the folder. " CUZK_SELECTION_HELP "\n"
               "The exit status is 1 if a file is wrong or missing.",
    .example = "cuzk params check 32g --params /var/tmp/filecoin-proof-parameters",
    .reports = true,
    .options = {cuzk_folder_options, cuzk_catalog_options, cuzk_cpu_options, cuzk_config_options},
    .run = run,
};
