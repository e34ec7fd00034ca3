/* Between daemon.c, which starts and unwinds the daemon, drain.c and reload.c. All of it is for the loop's thread. */
#ifndef CUZK_SERVER_DAEMON_PRIVATE_H
#define CUZK_SERVER_DAEMON_PRIVATE_H

#include "base/aside.h"
#include "lotus/lotus.h"
#include "server/daemon.h"
#include "server/service.h"
#include "server/status_port.h"

#include <stdatomic.h>

/* In order. A second stop signal skips to FINISHING. */
typedef enum {
    CUZK_DAEMON_OPENING, /* the devices and the engine; clients are greeted, and their calls wait */
    CUZK_DAEMON_SERVING,
    CUZK_DAEMON_ENDING_SEALING, /* PoSt is served while the sealing jobs in hand finish */
    CUZK_DAEMON_LINGERING,      /* and on until none is in hand, so that the successor need not wait for one */
    CUZK_DAEMON_DISMISSING,     /* the clients are told to leave; what they had already sent is still taken */
    CUZK_DAEMON_FINISHING,      /* the last jobs */
    CUZK_DAEMON_STOPPING,       /* the last answers go out */
} cuzk_daemon_phase;

typedef struct {
    cuzk_mailbox *thread;
    cuzk_letter letter;
    bool busy;
    cuzk_config config;
    SSL_CTX *tls;
    cuzk_status status;
    char *error;
} cuzk_reload;

typedef struct {
    const cuzk_config *first_config;
    cuzk_config config; /* what is in force */
    cuzk_daemon_hooks hooks;

    /* In the order of starting. */
    cuzk_services services;
    struct event *review; /* any thread activates it after a change */
    cuzk_mailbox *systemd;
    cuzk_reload reload;
    SSL_CTX *tls;
    cuzk_listener listener;
    cuzk_status_port status_port;
    cuzk_grpc_server *grpc;
    cuzk_lotus *lotus; /* null unless it is on */
    cuzk_aside opener;
    cuzk_devices devices;

    /* Other threads set these. */
    atomic_bool opened, events[CUZK_EVENTS];

    cuzk_daemon_phase phase;
    double phase_began;
    bool stopped_while_opening, aborted;
    cuzk_engine_state announced_state;
    cuzk_status failure; /* that ended the loop */
} cuzk_daemon;

/* Goes through every phase that is due, from SERVING on. */
void cuzk_drain_advance(cuzk_daemon *daemon);

/* Starts a reload if SIGHUP has come and none is under way. */
void cuzk_reload_advance(cuzk_daemon *daemon);

void cuzk_warn_of_open_ports(const cuzk_daemon *daemon);

#endif
