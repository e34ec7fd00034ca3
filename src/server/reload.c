/* SIGHUP. The files are read on a thread of their own, and then all that can change does, or nothing. */
#include "server/daemon_private.h"

#include "net/tls.h"
#include "server/signals.h"

#include <stdlib.h>
#include <string.h>

static bool wants_tls(const cuzk_config *config) {
    return config->tls.certificate[0] || config->tls.key[0] || config->tls.client_ca[0];
}

/* Turning TLS on or off would cut off every client, so it waits for a restart. */
static bool switches_tls(const cuzk_daemon *daemon) {
    return wants_tls(&daemon->reload.config) != wants_tls(daemon->first_config);
}

static bool changes_live(const cuzk_daemon *daemon, const char *key) {
    if (strncmp(key, "tls.", strlen("tls.")) == 0) return !switches_tls(daemon);
    return strncmp(key, "logging.", strlen("logging.")) == 0 || strcmp(key, "daemon.allow") == 0;
}

static void apply(cuzk_daemon *daemon) {
    const cuzk_config *fresh = &daemon->reload.config;
    cuzk_config_start_log(fresh);
    const bool has_guards = daemon->reload.tls || fresh->allow.count > 0;
    daemon->config.allow = fresh->allow;
    cuzk_status_port_set_allow_list(&daemon->status_port, &fresh->allow);
    cuzk_lotus_set_allow_list(daemon->lotus, &fresh->allow);
    if (daemon->reload.tls) {
        cuzk_grpc_server_replace_tls(daemon->grpc, daemon->reload.tls);
        SSL_CTX_free(daemon->tls);
        daemon->tls = daemon->reload.tls;
        daemon->reload.tls = NULL;
        daemon->config.tls = fresh->tls;
    }
    /* A client is judged when it connects. */
    if (has_guards) cuzk_grpc_server_dismiss_clients(daemon->grpc);
    cuzk_warn_of_open_ports(daemon);
    for (const char *key = NULL; (key = cuzk_config_next_difference(daemon->first_config, fresh, key));)
        if (!changes_live(daemon, key)) cuzk_log(CUZK_LOG_WARN, NULL, "%s has changed, and needs a restart", key);
    cuzk_log(CUZK_LOG_INFO, NULL, "reloaded the log's settings%s",
             daemon->tls && !switches_tls(daemon) ? ", the allow-list and the TLS files" : " and the allow-list");
}

static void on_read(void *context) {
    cuzk_daemon *daemon = context;
    cuzk_reload *reload = &daemon->reload;
    if (reload->status != CUZK_OK)
        cuzk_log(CUZK_LOG_ERROR, NULL, "cannot reload, so nothing has changed: %s",
                 reload->error ? reload->error : "out of memory");
    else if (daemon->phase != CUZK_DAEMON_STOPPING)
        apply(daemon);
    SSL_CTX_free(reload->tls);
    free(reload->error);
    reload->tls = NULL;
    reload->error = NULL;
    reload->busy = false;
    event_active(daemon->review, 0, 0);
}

static cuzk_status read_files(cuzk_daemon *daemon) {
    cuzk_config *fresh = &daemon->reload.config;
    *fresh = *daemon->first_config;
    if (daemon->hooks.read_config) CUZK_TRY(daemon->hooks.read_config(fresh));
    /* The default file may be absent, but one that has gone with its disk must not take the allow-list with it. */
    if (daemon->first_config->has_file && !fresh->has_file)
        return CUZK_FAIL(CUZK_ERR_NOT_FOUND, CUZK_DEFAULT_CONFIG_PATH " is no longer there");
    return switches_tls(daemon) ? CUZK_OK : cuzk_tls_new(&daemon->reload.tls, &fresh->tls);
}

/* On the reload's thread. */
static void read_and_return(void *context) {
    cuzk_daemon *daemon = context;
    cuzk_reload *reload = &daemon->reload;
    reload->status = read_files(daemon);
    if (reload->status != CUZK_OK) reload->error = strdup(cuzk_error_message());
    cuzk_mailbox_post(daemon->services.loop, &reload->letter, on_read, daemon);
}

void cuzk_reload_advance(cuzk_daemon *daemon) {
    cuzk_reload *reload = &daemon->reload;
    if (reload->busy || !cuzk_signals_take_hangup()) return;
    reload->busy = true;
    cuzk_log(CUZK_LOG_INFO, NULL, "SIGHUP: reading the configuration again");
    cuzk_mailbox_post(reload->thread, &reload->letter, read_and_return, daemon);
}
