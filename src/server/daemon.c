#include "server/daemon_private.h"

#include "base/numbers.h"
#include "net/tls.h"
#include "server/readiness.h"
#include "server/signals.h"
#include "server/systemd.h"

#include <event2/thread.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
    /* To open or close the devices once the daemon is to stop. A grpc-go client waits 20 s for the successor. */
    DEVICE_SECONDS = 10,
    FILE_DESCRIPTORS = 256, /* kept for keys, the driver and the like */
};

/* Running. */

static void announce_health(cuzk_daemon *daemon) {
    cuzk_health health;
    cuzk_engine_health(daemon->services.engine, &health);
    cuzk_health_update(&daemon->services);
    if (health.state == CUZK_ENGINE_STARTING || health.state == CUZK_ENGINE_STOPPED) return;
    /* READY=1 says only that start-up is over. Without it systemd would end a daemon that can prove other circuits. */
    const bool has_just_started = daemon->announced_state == CUZK_ENGINE_STARTING;
    char *text = cuzk_describe_health(&health, "; ");
    cuzk_systemd_notify(daemon->systemd, "%sSTATUS=%s",
                        has_just_started && health.state != CUZK_ENGINE_DRAINING ? "READY=1\n" : "",
                        text ? text : cuzk_engine_state_name(health.state));
    free(text);
    if (health.state == CUZK_ENGINE_READY && daemon->announced_state != CUZK_ENGINE_READY)
        cuzk_log(CUZK_LOG_INFO, NULL, "ready");
    if (health.state == CUZK_ENGINE_UNREADY && has_just_started)
        cuzk_log(CUZK_LOG_WARN, NULL, "started, but not ready: it takes jobs, and recovers once its faults are mended");
    daemon->announced_state = health.state;
}

static void finish_opening(cuzk_daemon *daemon) {
    cuzk_signals_set_deadline(INFINITY);
    daemon->failure = cuzk_aside_join(&daemon->opener, CUZK_OK);
    if (daemon->failure == CUZK_OK)
        daemon->failure =
            cuzk_status_port_serve(&daemon->status_port, daemon->services.engine, daemon->services.journal);
    if (daemon->failure == CUZK_OK && daemon->lotus)
        daemon->failure = cuzk_lotus_start(daemon->lotus, daemon->services.engine, daemon->services.journal);
    daemon->phase = daemon->failure == CUZK_OK ? CUZK_DAEMON_SERVING : CUZK_DAEMON_STOPPING;
    if (daemon->failure == CUZK_OK)
        cuzk_grpc_server_resume(daemon->grpc);
    else
        event_base_loopbreak(daemon->services.base);
}

static void review(evutil_socket_t fd, short events, void *context) {
    (void)fd, (void)events;
    cuzk_daemon *daemon = context;
    if (daemon->phase == CUZK_DAEMON_OPENING && daemon->opened) finish_opening(daemon);
    if (daemon->events[CUZK_EVENT_DEVICE_LOST]) cuzk_signals_note_failure();
    if (daemon->phase == CUZK_DAEMON_OPENING && cuzk_signals_stop_count() > 0 && !daemon->stopped_while_opening) {
        daemon->stopped_while_opening = true;
        cuzk_log(CUZK_LOG_INFO, NULL, "%s: stopping once the devices are open", cuzk_signals_stop_name());
        cuzk_signals_set_deadline(DEVICE_SECONDS);
    }
    if (daemon->phase == CUZK_DAEMON_OPENING || daemon->phase == CUZK_DAEMON_STOPPING) return;
    cuzk_reload_advance(daemon);
    cuzk_drain_advance(daemon);
    if (atomic_exchange(&daemon->events[CUZK_EVENT_HEALTH_CHANGED], false)) announce_health(daemon);
}

/* On any thread. */
static void on_engine_event(void *context, cuzk_engine_event event) {
    cuzk_daemon *daemon = context;
    daemon->events[event] = true;
    event_active(daemon->review, 0, 0);
}

/* Starting. */

static void log_for_libevent(int severity, const char *message) {
    cuzk_log(severity >= EVENT_LOG_WARN ? CUZK_LOG_WARN : CUZK_LOG_DEBUG, NULL, "libevent: %s", message);
}

static cuzk_status start_threads(cuzk_daemon *daemon) {
    cuzk_services *services = &daemon->services;
    signal(SIGPIPE, SIG_IGN);
    event_set_log_callback(log_for_libevent);
    if (evthread_use_pthreads() != 0 || !(services->base = event_base_new()) ||
        !(daemon->review = evtimer_new(services->base, review, daemon)))
        return CUZK_FAIL(CUZK_ERR_IO, "cannot start the event loop");
    CUZK_TRY(cuzk_signals_start(daemon->review));
    CUZK_TRY(cuzk_mailbox_new(&services->loop, services->base));
    CUZK_TRY(cuzk_mailbox_new(&services->small_uploads, NULL));
    CUZK_TRY(cuzk_mailbox_new(&services->large_uploads, NULL));
    CUZK_TRY(cuzk_mailbox_new(&daemon->systemd, NULL));
    return cuzk_mailbox_new(&daemon->reload.thread, NULL);
}

/* So that no crowd on either port leaves the other, or a key's file, without a descriptor. Gives the status port's. */
static unsigned share_descriptors(cuzk_config *config) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    const struct rlimit raised = {limit.rlim_max, limit.rlim_max};
    if (setrlimit(RLIMIT_NOFILE, &raised) == 0) limit = raised;
    const unsigned all = (unsigned)cuzk_min(limit.rlim_cur, INT_MAX);
    const unsigned for_http = (unsigned)cuzk_min(all / 8, CUZK_HTTP_USUAL_CONNECTIONS);
    const unsigned for_files = (unsigned)cuzk_min(all / 4, FILE_DESCRIPTORS);
    const unsigned for_lotus = cuzk_lotus_is_on(&config->lotus) ? all / 2 : 0;
    const unsigned for_grpc = cuzk_grpc_connections_within(all - for_http - for_files - for_lotus);
    if (config->max_connections > for_grpc) {
        cuzk_log(CUZK_LOG_WARN, NULL, "daemon.max_connections is cut to %u, since `ulimit -n` is %u", for_grpc, all);
        config->max_connections = for_grpc;
    }
    return for_http;
}

static cuzk_status listen_for_grpc(cuzk_daemon *daemon) {
    const cuzk_config *config = &daemon->config;
    int passed;
    CUZK_TRY(cuzk_tls_new(&daemon->tls, &config->tls));
    CUZK_TRY(cuzk_systemd_socket(&passed));
    if (passed < 0)
        CUZK_TRY(cuzk_listener_open(&daemon->listener, daemon->services.base, &config->listen, config->socket_mode));
    else if (cuzk_listener_inherit(&daemon->listener, daemon->services.base, passed) != CUZK_OK)
        return CUZK_FAIL_WITHIN(CUZK_ERR_INPUT, "cuzk.socket needs ListenStream= and Accept=no");
    daemon->services.has_successor = daemon->listener.inherited;
    const cuzk_address_text address = cuzk_address_format(&daemon->listener.address);
    const cuzk_address_text configured = cuzk_address_format(&config->listen);
    cuzk_log(CUZK_LOG_INFO, NULL, "gRPC listens on %s%s", address.text, passed < 0 ? "" : " through systemd's socket");
    if (passed >= 0 && strcmp(address.text, configured.text) != 0)
        cuzk_log(CUZK_LOG_WARN, NULL, "daemon.listen, which is %s, is not used: systemd's socket takes its place",
                 configured.text);
    if (daemon->tls)
        cuzk_log(CUZK_LOG_INFO, NULL, "clients must use TLS%s", config->tls.client_ca[0] ? " and a certificate" : "");
    return CUZK_OK;
}

void cuzk_warn_of_open_ports(const cuzk_daemon *daemon) {
    const cuzk_listener *grpc = &daemon->listener, *http = &daemon->status_port.listener;
    if (daemon->config.allow.count > 0) return;
    if (grpc->is_public && !daemon->config.tls.client_ca[0])
        cuzk_log(CUZK_LOG_WARN, NULL,
                 "anyone who can reach %s can run and cancel jobs: set daemon.allow or tls.client_ca",
                 cuzk_address_format(&grpc->address).text);
    if (http->is_public)
        cuzk_log(CUZK_LOG_WARN, NULL, "anyone who can reach %s can read the status: set daemon.allow",
                 cuzk_address_format(&http->address).text);
}

static cuzk_status add_services(cuzk_daemon *daemon) {
    daemon->services.documents = daemon->status_port.mailbox;
    CUZK_TRY(cuzk_serve_jobs(daemon->grpc, &daemon->services));
    CUZK_TRY(cuzk_serve_admin(daemon->grpc, &daemon->services));
    CUZK_TRY(cuzk_serve_watch(daemon->grpc, &daemon->services));
    CUZK_TRY(cuzk_serve_health(daemon->grpc, &daemon->services));
    return cuzk_serve_reflection(daemon->grpc);
}

/* On a thread of its own: a driver can take longer to start than a client waits to be greeted. */
static cuzk_status open_engine(void *context) {
    cuzk_daemon *daemon = context;
    const cuzk_engine_settings settings = cuzk_config_engine(daemon->first_config);
    const cuzk_engine_listener listener = {on_engine_event, daemon};
    cuzk_status status = daemon->hooks.open_devices(&daemon->devices, &daemon->first_config->devices);
    if (status == CUZK_OK) {
        cuzk_systemd_notify(daemon->systemd, "STATUS=loading keys");
        status = cuzk_engine_new(&daemon->services.engine, &settings, &daemon->devices, &listener);
    }
    daemon->opened = true;
    event_active(daemon->review, 0, 0);
    return status;
}

/* The socket comes before the devices, so that a second daemon is refused before it takes any VRAM. */
static cuzk_status start(cuzk_daemon *daemon) {
    cuzk_config_start_log(&daemon->config);
    cuzk_log(CUZK_LOG_INFO, NULL, "cuzk " CUZK_VERSION " is starting");
    const unsigned http_connections = share_descriptors(&daemon->config);
    CUZK_TRY(start_threads(daemon));
    CUZK_TRY(listen_for_grpc(daemon));
    CUZK_TRY(cuzk_journal_open(&daemon->services.journal, daemon->config.state_dir, daemon->config.max_saved_bytes));
    CUZK_TRY(cuzk_status_port_open(&daemon->status_port, &daemon->config, http_connections));
    cuzk_warn_of_open_ports(daemon);
    CUZK_TRY(cuzk_grpc_server_new(&daemon->grpc, &daemon->listener, &daemon->config, daemon->tls));
    cuzk_grpc_server_pause(daemon->grpc);
    CUZK_TRY(add_services(daemon));
    if (cuzk_lotus_is_on(&daemon->config.lotus)) CUZK_TRY(cuzk_lotus_open(&daemon->lotus, daemon->first_config));
    return cuzk_aside_start(&daemon->opener, open_engine, daemon);
}

/* Letters from the other threads still use the engine. Those that the engine sends as it goes do not. */
static void unwind(cuzk_daemon *daemon) {
    cuzk_services *services = &daemon->services;
    daemon->phase = CUZK_DAEMON_STOPPING;
    cuzk_signals_set_deadline(DEVICE_SECONDS);
    cuzk_lotus_free(daemon->lotus);
    cuzk_grpc_server_free(daemon->grpc);
    cuzk_listener_close(&daemon->listener);
    cuzk_status_port_close(&daemon->status_port);
    cuzk_mailbox_free(services->small_uploads);
    cuzk_mailbox_free(services->large_uploads);
    cuzk_mailbox_free(daemon->reload.thread);
    if (services->loop) cuzk_mailbox_flush(services->loop);
    cuzk_engine_free(services->engine);
    cuzk_journal_close(services->journal);
    cuzk_mailbox_free(services->loop);
    cuzk_devices_close(&daemon->devices);
    cuzk_mailbox_free(daemon->systemd);
    SSL_CTX_free(daemon->tls);
    cuzk_signals_end();
    if (daemon->review) event_free(daemon->review);
    if (services->base) event_base_free(services->base);
}

static cuzk_status run_loop(cuzk_daemon *daemon) {
    if (event_base_loop(daemon->services.base, EVLOOP_NO_EXIT_ON_EMPTY) == 0) return daemon->failure;
    const cuzk_status status = CUZK_FAIL(CUZK_ERR_IO, "the event loop failed");
    return daemon->phase == CUZK_DAEMON_OPENING ? cuzk_aside_join(&daemon->opener, status) : status;
}

cuzk_status cuzk_daemon_run(const cuzk_config *config, const cuzk_daemon_hooks *hooks) {
    cuzk_daemon daemon = {.first_config = config, .config = *config, .hooks = *hooks};
    cuzk_status status = start(&daemon);
    if (status == CUZK_OK) status = run_loop(&daemon);
    if (status != CUZK_OK) cuzk_signals_note_failure();
    char *message = cuzk_error_set_aside();
    unwind(&daemon);
    cuzk_error_restore(message);
    CUZK_TRY(status);
    if (daemon.events[CUZK_EVENT_DEVICE_LOST])
        return CUZK_FAIL(CUZK_ERR_DEVICE_LOST, "a device was lost, and only a restart brings it back");
    cuzk_log(CUZK_LOG_INFO, NULL, "stopped");
    return CUZK_OK;
}
