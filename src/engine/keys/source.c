#include "engine/keys/source.h"

#include "engine/workload.h"
#include "r1cs/offsets.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

cuzk_key_file_path cuzk_key_path_in(const char *folder, cuzk_circuit_id id, const char *extension) {
    cuzk_key_file_path path;
    snprintf(path.text, sizeof path.text, "%s/%s.%s", folder, cuzk_circuit_describe(id)->key_stem, extension);
    return path;
}

cuzk_file_stamp cuzk_file_stamp_of(const char *path) {
    struct stat file;
    if (stat(path, &file) != 0) return (cuzk_file_stamp){0};
    return (cuzk_file_stamp){.inode = file.st_ino, .bytes = (uint64_t)file.st_size, .changed = file.st_ctim};
}

static cuzk_file_stamp derived_stamp(const char *folder, cuzk_circuit_id id) {
    const cuzk_key_file_path path = cuzk_key_path_in(folder, id, CUZK_DERIVED_EXTENSION);
    const cuzk_file_stamp stamp = cuzk_file_stamp_of(path.text);
    cuzk_derived *file = NULL;
    if (!stamp.inode || cuzk_derived_open(&file, path.text, NULL) != CUZK_OK) return (cuzk_file_stamp){0};
    cuzk_derived_close(file);
    return stamp;
}

/* Curio's folder has the .vk file of every circuit, so only a .params file tells that a key is meant to be there. */
cuzk_status cuzk_key_folder_survey(cuzk_key_files files[CUZK_CIRCUITS], const char *folder) {
    memset(files, 0, CUZK_CIRCUITS * sizeof *files);
    struct stat found;
    if (stat(folder, &found) != 0) return CUZK_FAIL(CUZK_ERR_KEY, "there are no keys in %s: %m", folder);
    bool any = false;
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        const cuzk_key_file_path params = cuzk_key_path_in(folder, cuzk_circuit_at(i), "params");
        if (lstat(params.text, &found) != 0) {
            if (errno == ENOENT) continue;
            return CUZK_FAIL(CUZK_ERR_KEY, "cannot read the keys in %s: %m", folder);
        }
        const cuzk_key_file_path vk = cuzk_key_path_in(folder, cuzk_circuit_at(i), "vk");
        files[i] = (cuzk_key_files){
            .listed = true, .params = cuzk_file_stamp_of(params.text), .vk = cuzk_file_stamp_of(vk.text)};
        files[i].derived = derived_stamp(folder, cuzk_circuit_at(i));
        any = true;
    }
    return any ? CUZK_OK : CUZK_FAIL(CUZK_ERR_KEY, "there are no keys in %s", folder);
}

cuzk_status cuzk_key_find(const cuzk_engine_settings *settings, uint64_t *file_bytes, cuzk_circuit_id id) {
    static const char *const extensions[] = {"params", "vk"};
    *file_bytes = 0;
    if (settings->dev_keys) return CUZK_OK;
    struct stat files[2];
    for (unsigned i = 0; i < 2; i++) {
        const cuzk_key_file_path file = cuzk_key_path_in(settings->params_dir, id, extensions[i]);
        if (stat(file.text, &files[i]) != 0)
            return CUZK_FAIL(CUZK_ERR_KEY, "the key for %s is missing: %s: %m", cuzk_circuit_describe(id)->name,
                             file.text);
    }
    *file_bytes = (uint64_t)files[0].st_size;
    return CUZK_OK;
}

bool cuzk_key_is_published(const cuzk_engine_settings *settings, cuzk_circuit_id id, const cuzk_vk *vk) {
    return cuzk_vk_is_published(vk, settings->workload->published(id));
}

static cuzk_status open_params(const cuzk_engine_settings *settings, cuzk_params **params, cuzk_circuit_id id,
                               const cuzk_circuit *circuit, const cuzk_vk *vk) {
    const cuzk_key_file_path file = cuzk_key_path_in(settings->params_dir, id, "params");
    CUZK_TRY(cuzk_params_open(params, file.text));
    return cuzk_params_match(*params, circuit, vk);
}

cuzk_status cuzk_key_match(const cuzk_engine_settings *settings, cuzk_circuit_id id, const cuzk_circuit *circuit,
                           const cuzk_vk *vk) {
    if (settings->dev_keys) return CUZK_OK;
    cuzk_params *params = NULL;
    const cuzk_status status = open_params(settings, &params, id, circuit, vk);
    cuzk_params_close(params);
    return status;
}

cuzk_status cuzk_key_read_vk(const cuzk_engine_settings *settings, const cuzk_workers *workers, cuzk_vk **out,
                             cuzk_circuit_id id) {
    *out = NULL;
    if (settings->dev_keys) return CUZK_OK;
    const cuzk_circuit_info *info = settings->workload->published(id);
    const cuzk_key_file_path file = cuzk_key_path_in(settings->params_dir, id, "vk");
    cuzk_vk *vk = NULL;
    CUZK_TRY(cuzk_vk_read(workers, &vk, file.text));
    cuzk_status status;
    if (settings->allow_dev_params || cuzk_key_is_published(settings, id, vk))
        status = cuzk_key_match(settings, id, NULL, vk);
    else
        status = CUZK_FAIL(CUZK_ERR_KEY,
                           "%s is not the published key for %s: its digest is %s, not %s. The chain would refuse its "
                           "proofs; to use development keys, pass --allow-dev-params or set srs.allow_dev_params",
                           file.text, info->name, vk->digest.hex, info->vk.digest);
    if (status == CUZK_OK)
        *out = vk;
    else
        cuzk_vk_free(vk);
    return status;
}

cuzk_status cuzk_key_open_image(const cuzk_engine_settings *settings, const cuzk_workers *workers, cuzk_image **image,
                                const cuzk_key_opening *opening) {
    if (settings->dev_keys) return cuzk_image_new(image, opening->device, opening->circuit, NULL);
    const char *cache = settings->cache_dir ? settings->cache_dir : settings->params_dir;
    cuzk_params *params = NULL;
    const cuzk_circuit *stock = opening->derived ? opening->circuit->offsets->stock : opening->circuit;
    cuzk_status status = open_params(settings, &params, opening->id, stock, opening->vk);
    if (status == CUZK_OK && cuzk_key_is_published(settings, opening->id, opening->vk))
        status = cuzk_params_check_digest(workers, params, settings->workload->published(opening->id)->params.digest,
                                          cache, &opening->progress);
    if (status == CUZK_OK)
        status = opening->derived
                     ? cuzk_derived_image(image, opening->derived, params, opening->device, opening->circuit)
                     : cuzk_params_image(image, params, opening->device, stock);
    cuzk_params_close(params);
    return status;
}
