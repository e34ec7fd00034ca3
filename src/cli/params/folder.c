#include "cli/params/folder.h"

#include "base/numbers.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOTUS_FOLDER "/var/tmp/filecoin-proof-parameters"

cuzk_status cuzk_key_folder_check(const char *folder) {
    struct stat about;
    const bool exists = stat(folder, &about) == 0;
    if (!exists && errno == ENOENT) return CUZK_FAIL(CUZK_ERR_NOT_FOUND, "the folder %s does not exist", folder);
    if (exists && !S_ISDIR(about.st_mode)) return CUZK_FAIL(CUZK_ERR_IO, "%s is a file, not a folder of keys", folder);
    if (!exists || access(folder, X_OK) != 0)
        return CUZK_FAIL(CUZK_ERR_IO, "this user cannot read the folder %s: %m", folder);
    return CUZK_OK;
}

static bool has_keys(const char *folder) {
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++)
        if (access(cuzk_key_path_in(folder, cuzk_circuit_at(i), "params").text, F_OK) == 0) return true;
    return false;
}

const char *cuzk_key_folder_elsewhere(const char *folder) {
    const char *const others[] = {getenv("FIL_PROOFS_PARAMETER_CACHE"), LOTUS_FOLDER};
    for (size_t i = 0; i < CUZK_COUNT_OF(others); i++)
        if (others[i] && *others[i] && strcmp(others[i], folder) != 0 && has_keys(others[i])) return others[i];
    return NULL;
}

cuzk_folder_option cuzk_folder_option_for(const char *folder) {
    bool is_plain = true;
    for (const char *each = folder; *each; each++)
        is_plain &= isalnum((unsigned char)*each) || strchr("/._-", *each);
    cuzk_folder_option option;
    char *end = stpcpy(option.text, is_plain ? "--params " : "--params '");
    for (size_t i = 0; folder[i] && i < PATH_MAX; i++)
        end = stpcpy(end, folder[i] == '\'' ? "'\\''" : (char[]){folder[i], '\0'});
    stpcpy(end, is_plain ? "" : "'");
    return option;
}
