#include "cli/kit/files.h"

#include "base/file.h"

#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static cuzk_number miner_id, sector_number;
static bool partition_proofs;

/* An ID address is f0, or t0 on a test network, and then the number. Other addresses do not hold the number. */
static cuzk_status read_miner(void *number, const char *text) {
    const bool is_address = *text && strchr("ftFT", *text);
    if (is_address && (text[1] != '0' || !text[2]))
        return CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is not a miner's ID, such as f01000", text);
    return cuzk_read_number(number, is_address ? text + 2 : text);
}

const cuzk_option cuzk_request_options[] = {
    {"miner-id", 0, "N", read_miner, &miner_id, "the miner, such as f01000 or 1000; a c1.json needs it"},
    {"sector-number", 0, "N", cuzk_read_number, &sector_number, "the sector's number [the file's]"},
    {"sector-num", 0, "N", cuzk_read_number, &sector_number, NULL},
    {0},
};

const cuzk_option cuzk_proof_form_options[] = {
    {"partition-proofs", 0, NULL, cuzk_read_flag, &partition_proofs,
     "non-interactive PoRep: the partitions' proofs, not their aggregate"},
    {0},
};

cuzk_status cuzk_path_format(cuzk_path *path, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(path->text, sizeof path->text, format, arguments);
    va_end(arguments);
    if (length < 0 || length >= PATH_MAX) return CUZK_FAIL(CUZK_ERR_INPUT, "the path %.80s... is too long", path->text);
    return CUZK_OK;
}

bool cuzk_same_file(const char *left, const char *right) {
    struct stat a, b;
    return stat(left, &a) == 0 && stat(right, &b) == 0 && S_ISREG(a.st_mode) && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

cuzk_status cuzk_proof_path_in(cuzk_path *path, const char *folder, const char *request) {
    const char *slash = strrchr(request, '/'), *name = slash ? slash + 1 : request, *dot = strrchr(name, '.');
    const size_t length = dot && strcmp(dot, ".json") == 0 ? (size_t)(dot - name) : strlen(name);
    return cuzk_path_format(path, "%s/%.*s.proof", folder, (int)length, name);
}

static bool is_named_like_a_key(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && (strcmp(dot, ".params") == 0 || strcmp(dot, ".vk") == 0 || strcmp(dot, ".srs") == 0);
}

cuzk_status cuzk_output_check(const char *path) {
    struct stat present;
    const bool exists = stat(path, &present) == 0;
    if (exists && S_ISDIR(present.st_mode)) return CUZK_FAIL(CUZK_ERR_IO, "cannot write %s: it is a folder", path);
    if (exists && is_named_like_a_key(path)) return CUZK_FAIL(CUZK_ERR_INPUT, "%s would replace a key", path);
    cuzk_path folder;
    CUZK_TRY(cuzk_path_format(&folder, "%s", path));
    if (access(path, W_OK) == 0 || access(dirname(folder.text), W_OK | X_OK) == 0) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_IO, "cannot write %s: %m", path);
}

cuzk_request_overrides cuzk_request_option_values(void) {
    return (cuzk_request_overrides){.has_miner_id = miner_id.given,
                                    .has_sector_number = sector_number.given,
                                    .miner_id = miner_id.value,
                                    .sector_number = sector_number.value,
                                    .partition_proofs = partition_proofs};
}

cuzk_status cuzk_request_load(cuzk_owned_request *request, const char *path) {
    const cuzk_request_overrides overrides = cuzk_request_option_values();
    return cuzk_request_file_read(request, path, &overrides);
}

cuzk_status cuzk_vk_load(const cuzk_workers *workers, cuzk_vk **vk, const char *folder, cuzk_circuit_id circuit) {
    return cuzk_vk_read(workers, vk, cuzk_key_path_in(folder, circuit, "vk").text);
}

cuzk_status cuzk_vk_keep(const cuzk_workers *workers, const cuzk_vk *vk, const char *folder, cuzk_circuit_id circuit) {
    const cuzk_key_file_path path = cuzk_key_path_in(folder, circuit, "vk");
    CUZK_TRY(cuzk_directory_make(folder));
    if (access(path.text, F_OK) != 0) return cuzk_vk_write(vk, path.text);
    cuzk_vk *present = NULL;
    CUZK_TRY(cuzk_vk_read(workers, &present, path.text));
    const bool same = strcmp(present->digest.hex, vk->digest.hex) == 0;
    cuzk_vk_free(present);
    return same ? CUZK_OK : CUZK_FAIL(CUZK_ERR_INPUT, "%s holds another key, and is left as it is", path.text);
}
