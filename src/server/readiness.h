#ifndef CUZK_SERVER_READINESS_H
#define CUZK_SERVER_READINESS_H

#include "engine/health.h"

/* The state, and then each fault behind a separator. The caller frees it; null if memory ran out. A fault's text is
 * escaped as in the log, so that a path cannot add a line to /healthz or an order to systemd. */
char *cuzk_describe_health(const cuzk_health *health, const char *separator);

#endif
