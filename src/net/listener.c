#include "net/listener.h"

#include "base/file.h"
#include "net/timer.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static cuzk_status system_error(void) {
    return CUZK_FAIL(CUZK_ERR_IO, "%s", strerror(errno));
}

static int new_socket(int family) {
    return socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static cuzk_status remove_if_stale(const struct sockaddr_un *name) {
    struct stat file;
    if (lstat(name->sun_path, &file) != 0) return errno == ENOENT ? CUZK_OK : system_error();
    if (!S_ISSOCK(file.st_mode)) return CUZK_FAIL(CUZK_ERR_IO, "a file that is not a socket has this name");
    const int probe = new_socket(AF_UNIX);
    if (probe < 0) return system_error();
    const int error = connect(probe, (const struct sockaddr *)name, sizeof *name) == 0 ? 0 : errno;
    close(probe);
    if (error == 0 || error == EAGAIN) return CUZK_FAIL(CUZK_ERR_IO, "another process is listening there");
    errno = error;
    if (error != ECONNREFUSED || unlink(name->sun_path) != 0) return system_error();
    cuzk_log(CUZK_LOG_INFO, NULL, "replacing the stale socket %s", name->sun_path);
    return CUZK_OK;
}

static cuzk_status bind_unix(cuzk_listener *listener, int *fd, const cuzk_address *address, unsigned mode) {
    const struct sockaddr_un name = cuzk_address_unix(address);
    cuzk_address scratch = *address;
    CUZK_TRY(cuzk_directory_make(dirname(scratch.path)));
    CUZK_TRY(remove_if_stale(&name));
    struct stat file;
    if ((*fd = new_socket(AF_UNIX)) < 0 || bind(*fd, (const struct sockaddr *)&name, sizeof name) != 0 ||
        stat(name.sun_path, &file) != 0)
        return system_error();
    listener->address = *address;
    listener->inode = file.st_ino;
    return mode == 0 || chmod(name.sun_path, mode) == 0 ? CUZK_OK : system_error();
}

static cuzk_status read_address(cuzk_listener *listener, int fd) {
    struct sockaddr_storage name = {0};
    socklen_t length = sizeof name;
    if (getsockname(fd, (struct sockaddr *)&name, &length) != 0) return system_error();
    listener->address = cuzk_address_of((const struct sockaddr *)&name, length);
    listener->is_public = cuzk_address_is_public((const struct sockaddr *)&name);
    return CUZK_OK;
}

static cuzk_status bind_tcp(cuzk_listener *listener, int *fd, const cuzk_address *address) {
    struct addrinfo *candidates;
    CUZK_TRY(cuzk_address_resolve(&candidates, address));
    cuzk_status status = CUZK_ERR_IO;
    for (const struct addrinfo *each = candidates; each && status != CUZK_OK; each = each->ai_next) {
        if (*fd >= 0) close(*fd);
        *fd = new_socket(each->ai_family);
        const bool bound = *fd >= 0 && evutil_make_listen_socket_reuseable(*fd) == 0 &&
                           bind(*fd, each->ai_addr, each->ai_addrlen) == 0;
        status = bound ? CUZK_OK : system_error();
    }
    freeaddrinfo(candidates);
    CUZK_TRY(status);
    return read_address(listener, *fd);
}

static void resume_accepting(evutil_socket_t fd, short events, void *acceptor) {
    (void)fd, (void)events;
    evconnlistener_enable(acceptor);
}

void cuzk_acceptor_pause(struct evconnlistener *acceptor, double seconds) {
    const struct timeval delay = cuzk_timeval(seconds);
    if (event_base_once(evconnlistener_get_base(acceptor), -1, EV_TIMEOUT, resume_accepting, acceptor, &delay) == 0)
        evconnlistener_disable(acceptor);
}

/* Out of descriptors, the socket stays readable, and the loop would spin. */
static void on_accept_error(struct evconnlistener *acceptor, void *context) {
    (void)context;
    cuzk_log(CUZK_LOG_WARN, NULL, "cannot accept a connection: %s", strerror(errno));
    cuzk_acceptor_pause(acceptor, 1);
}

/* A backlog of 0 says that the socket listens already. */
static cuzk_status make_acceptor(cuzk_listener *listener, struct event_base *base, int fd, int backlog) {
    listener->acceptor =
        evconnlistener_new(base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, backlog, fd);
    if (!listener->acceptor) return system_error();
    evconnlistener_set_error_cb(listener->acceptor, on_accept_error);
    return CUZK_OK;
}

cuzk_status cuzk_listener_open(cuzk_listener *listener, struct event_base *base, const cuzk_address *address,
                               unsigned mode) {
    *listener = (cuzk_listener){0};
    int fd = -1;
    cuzk_status status = address->is_unix ? bind_unix(listener, &fd, address, mode) : bind_tcp(listener, &fd, address);
    if (status == CUZK_OK) status = make_acceptor(listener, base, fd, SOMAXCONN);
    if (status == CUZK_OK) return CUZK_OK;
    if (fd >= 0) close(fd);
    cuzk_listener_close(listener);
    return CUZK_FAIL_WITHIN(status, "cannot listen on %s", cuzk_address_format(address).text);
}

static bool has_option(int fd, int name, int wanted) {
    int value = 0;
    socklen_t length = sizeof value;
    return getsockopt(fd, SOL_SOCKET, name, &value, &length) == 0 && value == wanted;
}

cuzk_status cuzk_listener_inherit(cuzk_listener *listener, struct event_base *base, int fd) {
    *listener = (cuzk_listener){.inherited = true};
    if (!has_option(fd, SO_TYPE, SOCK_STREAM) || !has_option(fd, SO_ACCEPTCONN, 1))
        return CUZK_FAIL(CUZK_ERR_INPUT, "descriptor %d is not a stream socket that listens", fd);
    if (evutil_make_socket_nonblocking(fd) != 0 || evutil_make_socket_closeonexec(fd) != 0) return system_error();
    CUZK_TRY(read_address(listener, fd));
    return make_acceptor(listener, base, fd, 0);
}

void cuzk_listener_close(cuzk_listener *listener) {
    struct stat file;
    const bool made_file = listener->address.is_unix && !listener->inherited;
    if (made_file && lstat(listener->address.path, &file) == 0 && file.st_ino == listener->inode)
        unlink(listener->address.path);
    if (listener->acceptor) evconnlistener_free(listener->acceptor);
    *listener = (cuzk_listener){0};
}

bool cuzk_peer_allowed(const cuzk_allow_list *allow, const struct sockaddr *peer) {
    if (allow->count == 0 || peer->sa_family == AF_UNIX) return true;
    for (unsigned i = 0; i < allow->count; i++)
        if (cuzk_network_contains(&allow->at[i], peer)) return true;
    const socklen_t length = peer->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
    cuzk_log(CUZK_LOG_WARN, NULL, "refused %s, which is not in daemon.allow", cuzk_address_of(peer, length).host);
    return false;
}
