/* Hands work from any thread to one that runs it in order: an event loop, or a thread of the mailbox's own. */
#ifndef CUZK_NET_MAILBOX_H
#define CUZK_NET_MAILBOX_H

#include "base/status.h"

#include <event2/event.h>
#include <sys/queue.h>

typedef struct cuzk_mailbox cuzk_mailbox;

/* The sender provides the memory, so posting cannot fail. `run` may free it. */
typedef struct cuzk_letter {
    void (*run)(void *context);
    void *context;
    STAILQ_ENTRY(cuzk_letter) link;
} cuzk_letter;

/* With a null `base` the mailbox starts its own thread. Libevent must have been told to use pthreads. */
cuzk_status cuzk_mailbox_new(cuzk_mailbox **mailbox, struct event_base *base);

void cuzk_mailbox_post(cuzk_mailbox *mailbox, cuzk_letter *letter, void (*run)(void *context), void *context);

/* For the loop's thread: runs what is waiting. */
void cuzk_mailbox_flush(cuzk_mailbox *mailbox);

/* Runs what is waiting first. `mailbox` may be null. */
void cuzk_mailbox_free(cuzk_mailbox *mailbox);

#endif
