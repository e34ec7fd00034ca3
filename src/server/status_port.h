/* The status port. It only reads, and has a thread of its own, so that no watcher can delay a proof. */
#ifndef CUZK_SERVER_STATUS_PORT_H
#define CUZK_SERVER_STATUS_PORT_H

#include "net/http.h"
#include "net/mailbox.h"
#include "server/documents.h"

#include <pthread.h>

typedef struct {
    struct event_base *base;
    cuzk_mailbox *mailbox; /* for other work on its thread */
    cuzk_listener listener;
    cuzk_http *http;
    cuzk_sources sources;
    pthread_t thread;
    bool running;
    pthread_mutex_t lock; /* of `allow` */
    cuzk_allow_list allow;
} cuzk_status_port;

/* Binds the socket, if there is to be one. Proofs matter more than their status, so a failure of that is only logged.
 * `port` must stay in place, and be closed even if this fails. */
cuzk_status cuzk_status_port_open(cuzk_status_port *port, const cuzk_config *config, unsigned max_connections);

/* Starts the thread. The engine and the journal must outlive the port. */
cuzk_status cuzk_status_port_serve(cuzk_status_port *port, cuzk_engine *engine, cuzk_journal *journal);

void cuzk_status_port_set_allow_list(cuzk_status_port *port, const cuzk_allow_list *allow);

/* Runs what is in the mailbox first. `port` may be all zero. */
void cuzk_status_port_close(cuzk_status_port *port);

#endif
