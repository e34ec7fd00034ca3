#include "server/daemon.h"

#include "base/numbers.h"
#include "net/tls.h"
#include "server/service.h"
#include "server/status_port.h"
#include "server/systemd.h"

#include <event2/thread.h>
#include <signal.h>
#include <stdlib.h>

static const int stop_signals[] = {SIGTERM, SIGINT};

/* In the order of starting. */
typedef struct {
    const cuzk_config *config;
    cuzk_services services;
    struct event *signals[CUZK_COUNT_OF(stop_signals)];
    SSL_CTX *tls;
    cuzk_listener grpc_listener, http_listener;
    cuzk_devices devices;
    cuzk_grpc_server *grpc;
    cuzk_status_port status_port;

    cuzk_letter engine_events[CUZK_EVENT_STOPPED + 1];
    unsigned signal_count;
    bool running, draining, device_lost;
} daemon_state;

/* Running. */

static void begin_drain(daemon_state *daemon) {
    if (daemon->draining) return;
    daemon->draining = true;
    cuzk_systemd_notify("STOPPING=1\nSTATUS=draining");
    cuzk_health_update(&daemon->services);
    cuzk_grpc_server_drain(daemon->grpc);
}

static void on_signal(evutil_socket_t number, short events, void *context) {
    (void)events;
    daemon_state *daemon = context;
    const char *name = number == SIGINT ? "SIGINT" : "SIGTERM";
    if (daemon->signal_count++ == 0) {
        cuzk_engine_drain(daemon->services.engine);
        begin_drain(daemon);
        cuzk_log(CUZK_LOG_INFO, NULL, "%s: draining; signal again to cancel the jobs", name);
    } else {
        cuzk_log(CUZK_LOG_WARN, NULL, "%s: cancelling the jobs", name);
        cuzk_engine_abort(daemon->services.engine);
    }
}

static void on_ready(void *context) {
    daemon_state *daemon = context;
    if (!daemon->running || daemon->draining) return;
    cuzk_health_update(&daemon->services);
    cuzk_systemd_notify("READY=1\nSTATUS=ready");
    cuzk_log(CUZK_LOG_INFO, NULL, "ready");
}

static void on_device_lost(void *context) {
    daemon_state *daemon = context;
    daemon->device_lost = true;
    if (daemon->running) begin_drain(daemon);
}

static void on_stopped(void *context) {
    daemon_state *daemon = context;
    if (daemon->running) cuzk_grpc_server_stop(daemon->grpc);
}

static void on_sealing_ended(void *context) {
    daemon_state *daemon = context;
    if (daemon->running) cuzk_engine_drain(daemon->services.engine);
}

/* On any thread. Letters keep their order, so every job's answer is written before the server stops. */
static void on_engine_event(void *context, cuzk_engine_event event) {
    static void (*const handlers[])(void *) = {[CUZK_EVENT_READY] = on_ready,
                                               [CUZK_EVENT_DEVICE_LOST] = on_device_lost,
                                               [CUZK_EVENT_SEALING_ENDED] = on_sealing_ended,
                                               [CUZK_EVENT_STOPPED] = on_stopped};
    daemon_state *daemon = context;
    if (handlers[event])
        cuzk_mailbox_post(daemon->services.loop, &daemon->engine_events[event], handlers[event], daemon);
}

/* Starting. */

static void log_for_libevent(int severity, const char *message) {
    cuzk_log(severity >= EVENT_LOG_WARN ? CUZK_LOG_WARN : CUZK_LOG_DEBUG, NULL, "libevent: %s", message);
}

static cuzk_status start_loop(daemon_state *daemon) {
    cuzk_services *services = &daemon->services;
    signal(SIGPIPE, SIG_IGN);
    event_set_log_callback(log_for_libevent);
    if (evthread_use_pthreads() != 0 || !(services->base = event_base_new()))
        return CUZK_FAIL(CUZK_ERR_IO, "cannot start the event loop");
    for (size_t i = 0; i < CUZK_COUNT_OF(stop_signals); i++) {
        daemon->signals[i] = evsignal_new(services->base, stop_signals[i], on_signal, daemon);
        if (!daemon->signals[i] || evsignal_add(daemon->signals[i], NULL) != 0)
            return CUZK_FAIL(CUZK_ERR_IO, "cannot watch for signals");
    }
    CUZK_TRY(cuzk_mailbox_new(&services->loop, services->base));
    CUZK_TRY(cuzk_mailbox_new(&services->small_uploads, NULL));
    return cuzk_mailbox_new(&services->large_uploads, NULL);
}

static cuzk_status listen_for_grpc(daemon_state *daemon) {
    const cuzk_config *config = daemon->config;
    CUZK_TRY(cuzk_tls_new(&daemon->tls, &config->tls));
    CUZK_TRY(cuzk_listener_open(&daemon->grpc_listener, daemon->services.base, &config->listen, config->socket_mode));
    const cuzk_address_text address = cuzk_address_format(&daemon->grpc_listener.address);
    cuzk_log(CUZK_LOG_INFO, NULL, "gRPC listens on %s", address.text);
    if (daemon->tls)
        cuzk_log(CUZK_LOG_INFO, NULL, "clients must use TLS%s", config->tls.client_ca[0] ? " and a certificate" : "");
    if (daemon->grpc_listener.is_public && config->allow.count == 0 && !config->tls.client_ca[0])
        cuzk_log(CUZK_LOG_WARN, NULL,
                 "anyone who can reach %s can run and cancel jobs: set daemon.allow or tls.client_ca", address.text);
    return CUZK_OK;
}

/* Proofs matter more than their status, so a failure here is only logged. */
static void listen_for_http(daemon_state *daemon) {
    const cuzk_config *config = daemon->config;
    if (!config->status_listen.host[0]) return;
    if (cuzk_listener_open(&daemon->http_listener, daemon->services.base, &config->status_listen, 0) != CUZK_OK) {
        cuzk_log(CUZK_LOG_ERROR, NULL, "there is no status port: %s", cuzk_error_message());
        return;
    }
    const cuzk_address_text address = cuzk_address_format(&daemon->http_listener.address);
    cuzk_log(CUZK_LOG_INFO, NULL, "HTTP listens on %s", address.text);
    if (daemon->http_listener.is_public && config->allow.count == 0)
        cuzk_log(CUZK_LOG_WARN, NULL, "anyone who can reach %s can read the status: set daemon.allow", address.text);
}

static cuzk_status serve(daemon_state *daemon) {
    CUZK_TRY(cuzk_grpc_server_new(&daemon->grpc, &daemon->grpc_listener, daemon->config, daemon->tls));
    CUZK_TRY(cuzk_serve_jobs(daemon->grpc, &daemon->services));
    CUZK_TRY(cuzk_serve_admin(daemon->grpc, &daemon->services));
    CUZK_TRY(cuzk_serve_watch(daemon->grpc, &daemon->services));
    CUZK_TRY(cuzk_serve_health(daemon->grpc, &daemon->services));
    CUZK_TRY(cuzk_serve_reflection(daemon->grpc));
    if (!daemon->http_listener.acceptor) return CUZK_OK;
    return cuzk_status_port_open(&daemon->status_port, &daemon->http_listener, daemon->config, daemon->services.engine);
}

/* The socket comes before the devices, so that a second daemon is refused before it takes any VRAM. */
static cuzk_status start(daemon_state *daemon, cuzk_open_devices_fn open_devices) {
    const cuzk_engine_settings settings = cuzk_config_engine(daemon->config);
    const cuzk_engine_listener listener = {on_engine_event, daemon};
    cuzk_config_start_log(daemon->config);
    cuzk_log(CUZK_LOG_INFO, NULL, "cuzk " CUZK_VERSION " is starting");
    CUZK_TRY(start_loop(daemon));
    CUZK_TRY(listen_for_grpc(daemon));
    listen_for_http(daemon);
    CUZK_TRY(open_devices(&daemon->devices, &daemon->config->devices));
    cuzk_systemd_notify("STATUS=loading keys");
    CUZK_TRY(cuzk_engine_new(&daemon->services.engine, &settings, &daemon->devices, &listener));
    return serve(daemon);
}

/* Letters from the upload threads still use the engine. Those that the engine sends as it goes do not. */
static void unwind(daemon_state *daemon) {
    cuzk_services *services = &daemon->services;
    cuzk_http_free(daemon->status_port.http);
    cuzk_grpc_server_free(daemon->grpc);
    cuzk_listener_close(&daemon->http_listener);
    cuzk_listener_close(&daemon->grpc_listener);
    cuzk_mailbox_free(services->small_uploads);
    cuzk_mailbox_free(services->large_uploads);
    if (services->loop) cuzk_mailbox_flush(services->loop);
    cuzk_engine_free(services->engine);
    cuzk_mailbox_free(services->loop);
    cuzk_devices_close(&daemon->devices);
    SSL_CTX_free(daemon->tls);
    for (size_t i = 0; i < CUZK_COUNT_OF(daemon->signals); i++)
        if (daemon->signals[i]) event_free(daemon->signals[i]);
    if (services->base) event_base_free(services->base);
}

cuzk_status cuzk_daemon_run_with(const cuzk_config *config, cuzk_open_devices_fn open_devices) {
    daemon_state daemon = {.config = config};
    cuzk_status status = start(&daemon, open_devices);
    daemon.running = status == CUZK_OK;
    if (daemon.running && event_base_dispatch(daemon.services.base) != 0)
        status = CUZK_FAIL(CUZK_ERR_IO, "the event loop failed");
    daemon.running = false;
    unwind(&daemon);
    CUZK_TRY(status);
    if (daemon.device_lost)
        return CUZK_FAIL(CUZK_ERR_DEVICE_LOST, "a device was lost, and only a restart brings it back");
    cuzk_log(CUZK_LOG_INFO, NULL, "stopped");
    return CUZK_OK;
}

cuzk_status cuzk_daemon_run(const cuzk_config *config) {
    return cuzk_daemon_run_with(config, cuzk_devices_open);
}
