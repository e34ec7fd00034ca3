/* What a running daemon says of itself. It may have another user, folder or card than this command sees. */
#include "cli/doctor/doctor.h"
#include "engine/health.h"

#include <string.h>

static const char *remedy(const char *cause) {
    static const char *const remedies[CUZK_FAULT_KINDS] = {
        [CUZK_FAULT_KEY_FOLDER] = "see that srs.param_cache is mounted, has keys, and is open to the daemon's user",
        [CUZK_FAULT_KEY] = "as the daemon's user, run: cuzk params check",
        [CUZK_FAULT_KEY_SIZE] = "raise gpus.vram_limit or memory.total_budget, or move that key out of the folder",
        [CUZK_FAULT_DEVICE] = "look for Xid errors in dmesg, and restart the daemon if the card does not come back",
    };
    for (cuzk_fault_kind kind = 0; kind < CUZK_FAULT_KINDS; kind++)
        if (strcmp(cause, cuzk_fault_kind_name(kind)) == 0) return remedies[kind];
    return "read the daemon's log";
}

void cuzk_doctor_check_readiness(cuzk_doctor *doctor, cuzk_client *client) {
    Cuzk__Watch__V1__GetReadinessResponse *readiness = NULL;
    if (cuzk_client_readiness(client, &readiness) != CUZK_OK)
        cuzk_doctor_say(doctor, CUZK_PROBLEM, "daemon", "read the daemon's log", "it did not say if it is ready: %s",
                        cuzk_error_message());
    if (!readiness) return;
    for (size_t i = 0; i < readiness->n_faults; i++)
        cuzk_doctor_say(doctor, CUZK_PROBLEM, "daemon", remedy(readiness->faults[i]->cause), "it is not ready: %s",
                        readiness->faults[i]->message);
    if (strcmp(readiness->state, cuzk_engine_state_name(CUZK_ENGINE_READY)) == 0)
        cuzk_doctor_say(doctor, CUZK_FINE, "daemon", NULL, "it is ready");
    else if (!readiness->n_faults)
        cuzk_doctor_say(doctor, CUZK_WARNING, "daemon", "run this again once cuzk status says ready", "it is %s",
                        readiness->state);
    cuzk_client_release(readiness);
}
