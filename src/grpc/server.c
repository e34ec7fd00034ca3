#include "grpc/server_private.h"

#include "base/numbers.h"
#include "net/timer.h"
#include "net/tls.h"

#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    WINDOW_BYTES = 16 << 20,
    TURN_BYTES = 256 << 10, /* read from one connection before the others get a turn, and queued for writing */
    NOTICE_SECONDS = 5,     /* for a client to show that it has seen the first GOAWAY */
    GRACE_SECONDS = 1,
    STOP_SECONDS = 3,
};

static void free_connection(cuzk_connection *connection) {
    cuzk_grpc_server *server = connection->server;
    cuzk_calls_free_all(connection);
    nghttp2_session_del(connection->session);
    if (connection->socket) bufferevent_free(connection->socket);
    if (connection->flush) event_free(connection->flush);
    if (connection->timer) event_free(connection->timer);
    TAILQ_REMOVE(&server->connections, connection, link);
    free(connection);
    if (--server->connection_count == 0 && server->stopping) event_base_loopexit(server->base, NULL);
}

static void drop(cuzk_connection *connection, cuzk_log_level level, const char *reason) {
    cuzk_log(level, NULL, "dropped the connection from %s: %s", connection->peer.text, reason);
    free_connection(connection);
}

static void note_activity(cuzk_connection *connection) {
    TAILQ_REMOVE(&connection->server->connections, connection, link);
    TAILQ_INSERT_TAIL(&connection->server->connections, connection, link);
}

static void flush(cuzk_connection *connection) {
    struct evbuffer *output = bufferevent_get_output(connection->socket);
    while (connection->state != CUZK_CONNECTION_CLOSING && evbuffer_get_length(output) < TURN_BYTES) {
        const uint8_t *data;
        const ssize_t length = nghttp2_session_mem_send(connection->session, &data);
        if (length == 0) break;
        if (length < 0 || evbuffer_add(output, data, (size_t)length) != 0) {
            drop(connection, CUZK_LOG_WARN, "out of memory");
            return;
        }
    }
    if (connection->state != CUZK_CONNECTION_CLOSING) {
        if (nghttp2_session_want_read(connection->session) || nghttp2_session_want_write(connection->session)) return;
        connection->state = CUZK_CONNECTION_CLOSING;
        cuzk_calls_free_all(connection);
        cuzk_timer_set(connection->timer, connection->server->config->read_timeout_seconds);
    }
    if (evbuffer_get_length(output) > 0) return;
    shutdown(bufferevent_getfd(connection->socket), SHUT_WR);
    cuzk_timer_set(connection->timer, GRACE_SECONDS);
}

static void on_flush(evutil_socket_t fd, short events, void *connection) {
    (void)fd, (void)events;
    flush(connection);
}

static void on_written(struct bufferevent *socket, void *connection) {
    (void)socket;
    flush(connection);
}

/* Libevent reads 4 KiB a turn, which would make an upload cost ten times the CPU. An error shows in its next read. */
static size_t read_more(const cuzk_connection *connection, uint8_t *data, size_t room) {
    if (connection->server->tls) return 0;
    const ssize_t got = recv(bufferevent_getfd(connection->socket), data, room, MSG_DONTWAIT);
    return got > 0 ? (size_t)got : 0;
}

static void on_readable(struct bufferevent *socket, void *context) {
    cuzk_connection *connection = context;
    if (connection->server->paused) return;
    note_activity(connection);
    uint8_t data[64 << 10];
    for (size_t total = 0;;) {
        size_t length = bufferevent_read(socket, data, sizeof data);
        if (length == 0 && total < TURN_BYTES) length = read_more(connection, data, sizeof data);
        if (length == 0) break;
        total += length;
        if (connection->state == CUZK_CONNECTION_CLOSING) continue;
        const ssize_t used = nghttp2_session_mem_recv(connection->session, data, length);
        if (used >= 0) continue;
        drop(connection, CUZK_LOG_WARN,
             used == NGHTTP2_ERR_BAD_CLIENT_MAGIC ? "it does not speak gRPC, or uses TLS where there is none"
                                                  : nghttp2_strerror((int)used));
        return;
    }
    if (connection->state != CUZK_CONNECTION_CLOSING) flush(connection);
}

static void on_socket_event(struct bufferevent *socket, short events, void *context) {
    cuzk_connection *connection = context;
    if (events & BEV_EVENT_CONNECTED) return;
    const unsigned long tls_error = connection->server->tls ? bufferevent_get_openssl_error(socket) : 0;
    if (tls_error && !connection->greeted)
        drop(connection, CUZK_LOG_WARN, cuzk_tls_reason(tls_error));
    else if (events & BEV_EVENT_TIMEOUT)
        drop(connection, CUZK_LOG_WARN, "it does not read its answers");
    else
        drop(connection, CUZK_LOG_DEBUG, "it was closed");
}

static void warn_of_leaving(cuzk_connection *connection) {
    if (connection->state != CUZK_CONNECTION_OPEN) return;
    connection->state = CUZK_CONNECTION_WARNED;
    nghttp2_submit_shutdown_notice(connection->session);
    cuzk_timer_set(connection->timer, NOTICE_SECONDS);
    event_active(connection->flush, 0, 0);
}

static void leave(cuzk_connection *connection) {
    if (connection->state >= CUZK_CONNECTION_LEAVING) return;
    connection->state = CUZK_CONNECTION_LEAVING;
    nghttp2_submit_goaway(connection->session, 0, nghttp2_session_get_last_proc_stream_id(connection->session),
                          NGHTTP2_NO_ERROR, NULL, 0);
    cuzk_connection_update_idle(connection);
    event_active(connection->flush, 0, 0);
}

/* The answer to a PING that follows the first GOAWAY comes after every call that crossed it. nghttp2 lets a PING jump
 * the queue, so it is submitted only now. */
void cuzk_connection_on_sent(cuzk_connection *connection, const nghttp2_frame *frame) {
    if (frame->hd.type == NGHTTP2_GOAWAY && connection->state == CUZK_CONNECTION_WARNED)
        nghttp2_submit_ping(connection->session, NGHTTP2_FLAG_NONE, NULL);
}

void cuzk_connection_on_received(cuzk_connection *connection, const nghttp2_frame *frame) {
    if (!connection->greeted) {
        connection->greeted = true;
        cuzk_connection_update_idle(connection);
    }
    const bool answers_ping = frame->hd.type == NGHTTP2_PING && frame->hd.flags & NGHTTP2_FLAG_ACK;
    if (answers_ping && connection->state == CUZK_CONNECTION_WARNED) leave(connection);
}

static void on_timer(evutil_socket_t fd, short events, void *context) {
    (void)fd, (void)events;
    cuzk_connection *connection = context;
    if (!connection->greeted)
        drop(connection, CUZK_LOG_DEBUG, "it sent no greeting");
    else if (connection->state == CUZK_CONNECTION_OPEN)
        warn_of_leaving(connection);
    else if (connection->state == CUZK_CONNECTION_WARNED)
        leave(connection);
    else
        drop(connection, CUZK_LOG_DEBUG, "it was idle");
}

void cuzk_connection_update_idle(cuzk_connection *connection) {
    cuzk_grpc_server *server = connection->server;
    if (connection->state == CUZK_CONNECTION_WARNED || connection->state == CUZK_CONNECTION_CLOSING) return;
    if (!LIST_EMPTY(&connection->calls)) {
        evtimer_del(connection->timer);
        return;
    }
    const bool welcome = connection->greeted && connection->state == CUZK_CONNECTION_OPEN;
    cuzk_timer_set(connection->timer,
                   welcome ? server->config->idle_timeout_seconds : server->config->read_timeout_seconds);
    note_activity(connection);
}

/* A client that waits for a proof sends nothing, so only probes show that its machine has gone. */
static void tune_tcp(int fd) {
    static const int options[][3] = {{IPPROTO_TCP, TCP_NODELAY, 1},
                                     {SOL_SOCKET, SO_KEEPALIVE, 1},
                                     {IPPROTO_TCP, TCP_KEEPIDLE, 60},
                                     {IPPROTO_TCP, TCP_KEEPINTVL, 10},
                                     {IPPROTO_TCP, TCP_KEEPCNT, 6}};
    for (size_t i = 0; i < CUZK_COUNT_OF(options); i++)
        setsockopt(fd, options[i][0], options[i][1], &options[i][2], sizeof options[i][2]);
}

/* Takes the descriptor, even when it fails. */
static struct bufferevent *wrap_socket(const cuzk_grpc_server *server, int fd) {
    SSL *ssl = server->tls ? SSL_new(server->tls) : NULL;
    struct bufferevent *socket = NULL;
    if (ssl)
        socket =
            bufferevent_openssl_socket_new(server->base, fd, ssl, BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE);
    else if (!server->tls)
        socket = bufferevent_socket_new(server->base, fd, BEV_OPT_CLOSE_ON_FREE);
    if (!socket) close(fd);
    return socket;
}

static bool begin_reading(cuzk_connection *connection) {
    cuzk_connection_update_idle(connection);
    return bufferevent_enable(connection->socket, EV_READ) == 0;
}

static bool start(cuzk_connection *connection) {
    const cuzk_grpc_server *server = connection->server;
    connection->flush = event_new(server->base, -1, 0, on_flush, connection);
    connection->timer = evtimer_new(server->base, on_timer, connection);
    const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, cuzk_room_stream_limit(server->config, CUZK_CRITICAL)},
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, WINDOW_BYTES},
    };
    if (!connection->socket || !connection->flush || !connection->timer ||
        nghttp2_session_server_new2(&connection->session, server->callbacks, connection, server->options) != 0 ||
        nghttp2_submit_settings(connection->session, 0, settings, CUZK_COUNT_OF(settings)) != 0 ||
        nghttp2_session_set_local_window_size(connection->session, 0, 0, WINDOW_BYTES) != 0)
        return false;
    const struct timeval patience = cuzk_timeval(server->config->read_timeout_seconds);
    bufferevent_set_timeouts(connection->socket, NULL, &patience);
    bufferevent_setcb(connection->socket, on_readable, on_written, on_socket_event, connection);
    event_active(connection->flush, 0, 0);
    return bufferevent_enable(connection->socket, EV_WRITE) == 0 && (server->paused || begin_reading(connection));
}

/* Idle connections and stalled uploads must not lock a client with work out. */
static bool make_room(cuzk_grpc_server *server) {
    if (!cuzk_room_is_full(server)) return true;
    cuzk_connection *connection = cuzk_room_least_needed(server);
    if (!connection) {
        cuzk_log(CUZK_LOG_WARN, NULL, "refused a connection: calls wait on all %u that daemon.max_connections allows",
                 server->connection_count);
        return false;
    }
    drop(connection, connection->long_calls ? CUZK_LOG_WARN : CUZK_LOG_DEBUG,
         "it had been silent longest, and its place was needed");
    /* Its descriptor is closed later in this turn of the loop, and the newcomer is heard in the next. */
    cuzk_acceptor_pause(server->acceptor, 0);
    return true;
}

static void on_accept(struct evconnlistener *acceptor, evutil_socket_t fd, struct sockaddr *peer, int peer_length,
                      void *context) {
    (void)acceptor;
    cuzk_grpc_server *server = context;
    cuzk_connection *connection = NULL;
    if (cuzk_peer_allowed(&server->config->allow, peer) && make_room(server))
        connection = calloc(1, sizeof *connection);
    if (!connection) {
        close(fd);
        return;
    }
    connection->server = server;
    connection->peer = (cuzk_address_text){"a local client"};
    if (peer->sa_family != AF_UNIX) {
        const cuzk_address address = cuzk_address_of(peer, (socklen_t)peer_length);
        connection->peer = cuzk_address_format(&address);
        tune_tcp(fd);
    }
    connection->socket = wrap_socket(server, fd);
    TAILQ_INSERT_TAIL(&server->connections, connection, link);
    server->connection_count++;
    if (!start(connection)) drop(connection, CUZK_LOG_WARN, "out of memory");
}

cuzk_status cuzk_grpc_server_new(cuzk_grpc_server **out, const cuzk_listener *listener, const cuzk_config *config,
                                 SSL_CTX *tls) {
    cuzk_grpc_server *server = malloc(sizeof *server);
    *out = NULL;
    if (!server) return CUZK_OUT_OF_MEMORY();
    *server = (cuzk_grpc_server){.base = evconnlistener_get_base(listener->acceptor),
                                 .acceptor = listener->acceptor,
                                 .config = config,
                                 .tls = tls};
    TAILQ_INIT(&server->connections);
    TAILQ_INIT(&server->uploads);
    if (nghttp2_session_callbacks_new(&server->callbacks) != 0 || nghttp2_option_new(&server->options) != 0) {
        cuzk_grpc_server_free(server);
        return CUZK_OUT_OF_MEMORY();
    }
    cuzk_calls_set_callbacks(server->callbacks);
    nghttp2_option_set_no_closed_streams(server->options, 1);
    evconnlistener_set_cb(server->acceptor, on_accept, server);
    *out = server;
    return CUZK_OK;
}

cuzk_status cuzk_grpc_server_add(cuzk_grpc_server *server, const cuzk_grpc_method *methods, size_t count,
                                 void *context) {
    if (server->method_count + count > CUZK_COUNT_OF(server->methods))
        return CUZK_FAIL(CUZK_ERR_INTERNAL, "too many gRPC methods");
    for (size_t i = 0; i < count; i++) {
        server->methods[server->method_count] = methods[i];
        server->methods[server->method_count++].context = context;
    }
    return CUZK_OK;
}

/* A visit may free its connection, or move it to the end of the list, so they are counted off. */
static void visit_each(cuzk_grpc_server *server, void (*visit)(cuzk_connection *connection)) {
    cuzk_connection *connection = TAILQ_FIRST(&server->connections);
    for (unsigned left = server->connection_count; left > 0; left--) {
        cuzk_connection *next = TAILQ_NEXT(connection, link);
        visit(connection);
        connection = next;
    }
}

void cuzk_grpc_server_pause(cuzk_grpc_server *server) {
    server->paused = true;
}

static void resume(cuzk_connection *connection) {
    if (begin_reading(connection)) /* a TLS handshake may have read ahead */
        bufferevent_trigger(connection->socket, EV_READ, BEV_TRIG_DEFER_CALLBACKS);
    else
        drop(connection, CUZK_LOG_WARN, "out of memory");
}

void cuzk_grpc_server_resume(cuzk_grpc_server *server) {
    server->paused = false;
    visit_each(server, resume);
}

void cuzk_grpc_server_replace_tls(cuzk_grpc_server *server, SSL_CTX *tls) {
    server->tls = tls;
}

void cuzk_grpc_server_dismiss_clients(cuzk_grpc_server *server) {
    visit_each(server, warn_of_leaving);
}

void cuzk_grpc_server_stop_accepting(cuzk_grpc_server *server) {
    evconnlistener_set_cb(server->acceptor, NULL, NULL);
    evconnlistener_disable(server->acceptor);
}

bool cuzk_grpc_server_expects_uploads(const cuzk_grpc_server *server) {
    const cuzk_connection *connection;
    TAILQ_FOREACH(connection, &server->connections, link) {
        if (connection->state == CUZK_CONNECTION_WARNED || cuzk_calls_expect_upload(connection)) return true;
    }
    return false;
}

static void end_calls_and_leave(cuzk_connection *connection) {
    cuzk_calls_end_all(connection, CUZK_GRPC_UNAVAILABLE, "the daemon is shutting down");
    leave(connection);
}

void cuzk_grpc_server_stop(cuzk_grpc_server *server) {
    cuzk_grpc_server_stop_accepting(server);
    visit_each(server, end_calls_and_leave);
    server->stopping = true;
    const struct timeval limit = {server->connection_count ? STOP_SECONDS : 0, 0};
    event_base_loopexit(server->base, &limit);
}

void cuzk_grpc_server_free(cuzk_grpc_server *server) {
    if (!server) return;
    server->stopping = false;
    visit_each(server, free_connection);
    evconnlistener_set_cb(server->acceptor, NULL, NULL);
    nghttp2_session_callbacks_del(server->callbacks);
    nghttp2_option_del(server->options);
    free(server);
}
