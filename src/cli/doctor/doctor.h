/* An examination of this machine, under the settings that the daemon would have. */
#ifndef CUZK_CLI_DOCTOR_DOCTOR_H
#define CUZK_CLI_DOCTOR_DOCTOR_H

#include "cli/params/keys.h"
#include "grpc/client.h"

typedef enum { CUZK_FINE, CUZK_WARNING, CUZK_PROBLEM, CUZK_SEVERITIES } cuzk_severity;

typedef struct {
    cuzk_report *report;
    unsigned counts[CUZK_SEVERITIES];
    cuzk_config *config;
    Cuzk__V1__GetStatusResponse *daemon; /* null unless one answers at the configured address */
    bool can_prove;                      /* there is a device, and no daemon out of reach may be using it */
} cuzk_doctor;

/* Reports one finding. `fix` may be null. */
void cuzk_doctor_say(cuzk_doctor *doctor, cuzk_severity severity, const char *check, const char *fix,
                     const char *format, ...) __attribute__((format(printf, 5, 6)));

/* The first, since the others ask whether a daemon is running. */
void cuzk_doctor_check_sockets(cuzk_doctor *doctor);

void cuzk_doctor_check_readiness(cuzk_doctor *doctor, cuzk_client *client);
void cuzk_doctor_check_devices(cuzk_doctor *doctor);
void cuzk_doctor_check_host(cuzk_doctor *doctor);

/* Narrows the selection to the circuits that have usable keys. With `required`, each of it must have. */
void cuzk_doctor_check_keys(cuzk_doctor *doctor, const cuzk_workers *workers, cuzk_selection *selection, bool required);

void cuzk_doctor_prove(cuzk_doctor *doctor, const cuzk_workers *workers, const cuzk_selection *selection);

#endif
