/* The daemon: an engine behind gRPC and a status port. */
#ifndef CUZK_SERVER_DAEMON_H
#define CUZK_SERVER_DAEMON_H

#include "config/config.h"

/* Serves until SIGTERM or SIGINT has drained it, or a second one has cancelled its jobs, and then gives CUZK_OK. A
 * failed start or a lost device gives an error, which is not logged. It takes over the log and those two signals, and
 * ignores SIGPIPE.
 *
 * With port 0, read the address from the log: "gRPC listens on ADDRESS" and "HTTP listens on ADDRESS" come before the
 * line "ready". */
cuzk_status cuzk_daemon_run(const cuzk_config *config);

typedef cuzk_status (*cuzk_open_devices_fn)(cuzk_devices *devices, const cuzk_device_settings *settings);

/* The same, with the caller's function in place of cuzk_devices_open. */
cuzk_status cuzk_daemon_run_with(const cuzk_config *config, cuzk_open_devices_fn open_devices);

#endif
