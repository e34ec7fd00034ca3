#include "cli/sibling.h"

#include <libgen.h>
#include <unistd.h>

cuzk_status cuzk_sibling_find(cuzk_path *path, const char *name) {
    cuzk_path own = {""};
    if (readlink("/proc/self/exe", own.text, sizeof own.text - 1) < 0)
        return CUZK_FAIL(CUZK_ERR_IO, "cannot find %s: /proc/self/exe: %m", name);
    CUZK_TRY(cuzk_path_format(path, "%s/%s", dirname(own.text), name));
    if (access(path->text, X_OK) == 0) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_NOT_FOUND, "this command needs the program %s, which comes with cuzk: %m", path->text);
}
