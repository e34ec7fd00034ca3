/* The options of commands that talk to a daemon. */
#ifndef CUZK_CLI_REMOTE_H
#define CUZK_CLI_REMOTE_H

#include "cli/kit/option.h"
#include "config/config.h"
#include "grpc/client.h"

#define CUZK_REMOTE_DEFAULT_HELP                                                                                       \
    "Without --addr, the daemon is the one at " CUZK_DEFAULT_LISTEN                                                    \
    " or, if there is no such\nsocket, at the daemon.listen of " CUZK_DEFAULT_CONFIG_PATH "."

extern const cuzk_option cuzk_remote_options[]; /* --addr and --timeout */

/* The value of --addr, or `fallback`. */
const char *cuzk_remote_address(const char *fallback);

/* For calls that a healthy daemon answers at once, and for those that wait for work. */
enum { CUZK_QUICK_CALL_SECONDS = 30, CUZK_NO_DEADLINE = 0 };

/* A null `address` is --addr, or else this machine's daemon. --timeout replaces `timeout_seconds`. */
cuzk_status cuzk_remote_client(cuzk_client **client, const char *address, double timeout_seconds);

#endif
