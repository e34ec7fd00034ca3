/* An examination of this machine, under the settings that the daemon would have. */
#ifndef CUZK_CLI_DOCTOR_DOCTOR_H
#define CUZK_CLI_DOCTOR_DOCTOR_H

#include "cli/doctor/facts.h"
#include "cli/kit/sizing.h"
#include "grpc/client.h"

typedef enum { CUZK_FINE, CUZK_WARNING, CUZK_PROBLEM, CUZK_SEVERITIES } cuzk_severity;

typedef struct {
    cuzk_report *report;
    unsigned counts[CUZK_SEVERITIES];
    cuzk_config *config;
    Cuzk__V1__GetStatusResponse *daemon; /* null unless one answers at the configured address */
    bool can_prove;                      /* there is a device, and no daemon out of reach may be using it */
    bool times_the_bus;
    bool knows_devices; /* those that the daemon has, or would have, are in `hardware` */
    cuzk_hardware hardware;
    cuzk_doctor_facts facts;
} cuzk_doctor;

/* Reports one finding. `fix` may be null. */
void cuzk_doctor_say(cuzk_doctor *doctor, cuzk_severity severity, const char *check, const char *fix,
                     const char *format, ...) __attribute__((format(printf, 5, 6)));

/* Null if this user could make the folder `path` and write in it. Otherwise the part of it that is in the way, and
 * errno says why. It overwrites `path`. */
const char *cuzk_doctor_closed_folder(char *path);

/* The first, since the others ask whether a daemon is running. */
void cuzk_doctor_check_sockets(cuzk_doctor *doctor);

void cuzk_doctor_check_journal(cuzk_doctor *doctor);
void cuzk_doctor_check_readiness(cuzk_doctor *doctor, cuzk_client *client);
void cuzk_doctor_check_devices(cuzk_doctor *doctor, const cuzk_workers *workers);
void cuzk_doctor_check_lotus(cuzk_doctor *doctor, const cuzk_workers *workers);
void cuzk_doctor_check_host(cuzk_doctor *doctor);

/* Narrows the selection to the circuits that have usable keys. With `required`, each of it must have. */
void cuzk_doctor_check_keys(cuzk_doctor *doctor, const cuzk_workers *workers, cuzk_selection *selection, bool required);

/* The selection is all that is installed, unless it is named. Then WinningPoSt is counted in. */
cuzk_status cuzk_doctor_check_sizes(cuzk_doctor *doctor, const cuzk_selection *selection, bool is_named);

void cuzk_doctor_check_derived(cuzk_doctor *doctor, cuzk_circuit_id id);

void cuzk_doctor_prove(cuzk_doctor *doctor, const cuzk_workers *workers, const cuzk_selection *selection);

typedef struct {
    uint64_t bytes;
    double seconds;
} cuzk_disk_reading;

/* Reads a file from its start, for five seconds or so. A failure's message does not name the file. */
cuzk_status cuzk_disk_measure(cuzk_disk_reading *reading, const char *path);

/* Whether the page can be written there, and would replace nothing but an earlier one. */
cuzk_status cuzk_doctor_check_page_path(const char *path);

/* The last. It also times the disk. */
cuzk_status cuzk_doctor_write_page(const cuzk_doctor *doctor, const char *path);

#endif
