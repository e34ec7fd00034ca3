/* Whether the daemon could write where it keeps its state. No folder is made. */
#include "cli/doctor/doctor.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>

const char *cuzk_doctor_closed_folder(char *path) {
    while (access(path, F_OK) != 0 && errno == ENOENT && strlen(path) > 1)
        path = dirname(path);
    return access(path, W_OK | X_OK) == 0 ? NULL : path;
}

void cuzk_doctor_check_journal(cuzk_doctor *doctor) {
    const char *folder = doctor->config->state_dir;
    if (!*folder || doctor->daemon) return;
    char scratch[PATH_MAX];
    snprintf(scratch, sizeof scratch, "%s", folder);
    const char *closed = cuzk_doctor_closed_folder(scratch);
    if (closed)
        cuzk_doctor_say(doctor, CUZK_WARNING, "journal",
                        "give the folder to the daemon's user, or change daemon.state_dir",
                        "a restart would forget every job, since this user cannot write in %s: %m", closed);
    else
        cuzk_doctor_say(doctor, CUZK_FINE, "journal", NULL, "past jobs can be kept in %s", folder);
}
