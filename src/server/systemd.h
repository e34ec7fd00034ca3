/* The service manager's two protocols, as sd_notify(3) and sd_listen_fds(3) give them. */
#ifndef CUZK_SERVER_SYSTEMD_H
#define CUZK_SERVER_SYSTEMD_H

#include "net/mailbox.h"

/* Sends a line such as "READY=1", if NOTIFY_SOCKET names a manager. That can block, so `thread` does it. A failure is
 * logged. */
void cuzk_systemd_notify(cuzk_mailbox *thread, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The socket that the manager passed to this process, or -1 if it passed none. More than one is an error. */
cuzk_status cuzk_systemd_socket(int *fd);

#endif
