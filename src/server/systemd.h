#ifndef CUZK_SERVER_SYSTEMD_H
#define CUZK_SERVER_SYSTEMD_H

/* Sends lines such as "READY=1" to the service manager, if NOTIFY_SOCKET names one. A failure is logged. */
void cuzk_systemd_notify(const char *lines);

#endif
