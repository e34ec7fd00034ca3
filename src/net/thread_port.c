#include "net/thread_port.h"

#include "base/aside.h"
#include "net/listener.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

enum { TIDY_MILLISECONDS = 250 };

typedef struct guest {
    cuzk_connection connection;
    struct sockaddr_storage name;
    cuzk_thread_port *port;
    cuzk_aside thread;
    atomic_bool is_over;
    bool is_evicted;
    TAILQ_ENTRY(guest) link;
} guest;

struct cuzk_thread_port {
    struct event_base *base; /* only because a listener needs one */
    cuzk_listener listener;
    cuzk_serve_fn serve;
    void *context;
    cuzk_aside acceptor;
    bool is_started;
    atomic_bool is_closing;

    pthread_mutex_t lock; /* for the rest */
    cuzk_allow_list allow;
    TAILQ_HEAD(, guest) guests; /* the oldest first */
    unsigned guest_count;       /* without the evicted */
};

static cuzk_status serve_guest(void *context) {
    guest *it = context;
    it->port->serve(it->port->context, &it->connection);
    shutdown(it->connection.stream.fd, SHUT_RDWR);
    it->is_over = true;
    return CUZK_OK;
}

/* Only here is a socket closed, so that its number never means another while its thread runs. */
static void dismiss(cuzk_thread_port *port, guest *it) {
    shutdown(it->connection.stream.fd, SHUT_RD);
    cuzk_aside_join(&it->thread, CUZK_OK);
    close(it->connection.stream.fd);
    TAILQ_REMOVE(&port->guests, it, link);
    port->guest_count -= !it->is_evicted;
    free(it);
}

static void tidy(cuzk_thread_port *port) {
    for (guest *it = TAILQ_FIRST(&port->guests), *next; it; it = next) {
        next = TAILQ_NEXT(it, link);
        if (it->is_over) dismiss(port, it);
    }
}

static bool make_room(cuzk_thread_port *port) {
    if (port->guest_count < CUZK_THREAD_PORT_CONNECTIONS) return true;
    guest *it;
    TAILQ_FOREACH(it, &port->guests, link) {
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not see that TAILQ_REMOVE moves the head */
        if (it->connection.is_trusted || it->is_evicted) continue;
        shutdown(it->connection.stream.fd, SHUT_RDWR);
        it->is_evicted = true;
        port->guest_count--;
        return true;
    }
    return false;
}

static void welcome(cuzk_thread_port *port, int fd, const struct sockaddr_storage *name, socklen_t length) {
    const struct sockaddr *peer = (const struct sockaddr *)name;
    guest *it = cuzk_peer_allowed(&port->allow, peer) && make_room(port) ? calloc(1, sizeof *it) : NULL;
    if (it) {
        it->connection.stream.fd = fd;
        it->connection.peer = cuzk_address_of(peer, length);
        it->name = *name;
        it->port = port;
    }
    if (it && cuzk_aside_start(&it->thread, serve_guest, it) == CUZK_OK) {
        TAILQ_INSERT_TAIL(&port->guests, it, link);
        port->guest_count++;
    } else {
        free(it);
        close(fd);
    }
}

static cuzk_status accept_guests(void *context) {
    cuzk_thread_port *port = context;
    struct pollfd listening = {.fd = evconnlistener_get_fd(port->listener.acceptor), .events = POLLIN};
    while (!port->is_closing) {
        poll(&listening, 1, TIDY_MILLISECONDS);
        struct sockaddr_storage name = {0};
        socklen_t length = sizeof name;
        const int fd = accept4(listening.fd, (struct sockaddr *)&name, &length, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd < 0 && (errno == EMFILE || errno == ENFILE)) poll(NULL, 0, TIDY_MILLISECONDS);
        pthread_mutex_lock(&port->lock);
        tidy(port);
        if (fd >= 0) welcome(port, fd, &name, length);
        pthread_mutex_unlock(&port->lock);
    }
    return CUZK_OK;
}

cuzk_status cuzk_thread_port_open(cuzk_thread_port **out, const cuzk_address *address, const cuzk_allow_list *allow) {
    cuzk_thread_port *port = *out = malloc(sizeof *port);
    if (!port) return CUZK_OUT_OF_MEMORY();
    *port = (cuzk_thread_port){.base = event_base_new(), .lock = PTHREAD_MUTEX_INITIALIZER, .allow = *allow};
    TAILQ_INIT(&port->guests);
    return port->base ? cuzk_listener_open(&port->listener, port->base, address, 0) : CUZK_OUT_OF_MEMORY();
}

cuzk_status cuzk_thread_port_start(cuzk_thread_port *port, cuzk_serve_fn serve, void *context) {
    port->serve = serve;
    port->context = context;
    CUZK_TRY(cuzk_aside_start(&port->acceptor, accept_guests, port));
    port->is_started = true;
    return CUZK_OK;
}

const cuzk_address *cuzk_thread_port_address(const cuzk_thread_port *port) {
    return &port->listener.address;
}

void cuzk_thread_port_set_allow_list(cuzk_thread_port *port, const cuzk_allow_list *allow) {
    pthread_mutex_lock(&port->lock);
    port->allow = *allow;
    const guest *it;
    TAILQ_FOREACH(it, &port->guests, link) {
        if (!cuzk_peer_allowed(allow, (const struct sockaddr *)&it->name))
            shutdown(it->connection.stream.fd, SHUT_RDWR);
    }
    pthread_mutex_unlock(&port->lock);
}

void cuzk_thread_port_free(cuzk_thread_port *port) {
    if (!port) return;
    port->is_closing = true;
    if (port->is_started) cuzk_aside_join(&port->acceptor, CUZK_OK);
    cuzk_listener_close(&port->listener);
    for (guest *it = TAILQ_FIRST(&port->guests), *next; it; it = next) {
        next = TAILQ_NEXT(it, link);
        dismiss(port, it);
    }
    if (port->base) event_base_free(port->base);
    free(port);
}
