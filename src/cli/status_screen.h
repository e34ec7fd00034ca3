/* A daemon's state, as tables for a terminal. */
#ifndef CUZK_CLI_STATUS_SCREEN_H
#define CUZK_CLI_STATUS_SCREEN_H

#include "engine/snapshot.h"
#include "grpc/client.h"

/* The last two are null if the daemon lacks those calls. */
typedef struct {
    Cuzk__V1__GetStatusResponse *status;
    Cuzk__Watch__V1__GetReadinessResponse *readiness;
    Cuzk__Watch__V1__GetSummaryResponse *summary;
} cuzk_daemon_answers;

static inline const char *cuzk_tier_name_of(const Cuzk__V1__SRSStatus *key) {
    return (unsigned)key->tier <= CUZK_TIER_COLD ? cuzk_tier_name((cuzk_tier)key->tier) : "unknown";
}

/* It needs all three. */
cuzk_status cuzk_status_screen_print(const cuzk_daemon_answers *answers);

#endif
