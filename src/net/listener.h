/* Listening sockets. */
#ifndef CUZK_NET_LISTENER_H
#define CUZK_NET_LISTENER_H

#include "config/config.h"

#include <event2/listener.h>
#include <sys/types.h>

typedef struct {
    struct evconnlistener *acceptor; /* accepts nothing until it is given a callback */
    cuzk_address address;            /* numeric, with the port that the kernel chose */
    bool is_public;
    bool inherited; /* another process keeps the socket open, so connections can wait there for our successor */
    ino_t inode;    /* of a Unix socket's file, so that we never remove a successor's */
} cuzk_listener;

/* For a Unix socket this makes the folder, replaces a socket that nobody listens on, refuses any other file, and gives
 * the new one `mode` unless that is 0. */
cuzk_status cuzk_listener_open(cuzk_listener *listener, struct event_base *base, const cuzk_address *address,
                               unsigned mode);

/* Takes a socket that is already listening. */
cuzk_status cuzk_listener_inherit(cuzk_listener *listener, struct event_base *base, int fd);

/* Accepts nothing for so long, or with 0, for the rest of this turn of the loop. */
void cuzk_acceptor_pause(struct evconnlistener *acceptor, double seconds);

/* `listener` may be all zero. */
void cuzk_listener_close(cuzk_listener *listener);

/* Logs a refusal. Peers on a Unix socket are always allowed: the file's mode guards it. */
bool cuzk_peer_allowed(const cuzk_allow_list *allow, const struct sockaddr *peer);

#endif
