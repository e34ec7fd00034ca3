/* The daemon: an engine behind gRPC and a status port. */
#ifndef CUZK_SERVER_DAEMON_H
#define CUZK_SERVER_DAEMON_H

#include "config/config.h"

/* Neither is called on the caller's thread. */
typedef struct {
    cuzk_status (*open_devices)(cuzk_devices *devices, const cuzk_device_settings *settings);
    cuzk_status (*read_config)(cuzk_config *config); /* for SIGHUP; if null, that reads only the TLS files again */
} cuzk_daemon_hooks;

/* Serves until SIGTERM or SIGINT has drained it, or a second one has cancelled its jobs, and then gives CUZK_OK. A
 * failed start or a lost device gives an error, which is not logged. It takes over the log, those two signals and
 * SIGHUP, and ignores SIGPIPE. If a hung device or file keeps it from returning, it ends the process.
 *
 * With port 0, read the address from the log: "gRPC listens on ADDRESS" and "HTTP listens on ADDRESS" come before the
 * line "ready". */
cuzk_status cuzk_daemon_run(const cuzk_config *config, const cuzk_daemon_hooks *hooks);

#endif
