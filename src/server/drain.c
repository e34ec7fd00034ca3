/* From the first stop signal, or the loss of a device, to the end of the loop. */
#include "server/daemon_private.h"

#include "base/clock.h"
#include "net/timer.h"
#include "server/signals.h"
#include "server/systemd.h"

#include <stdlib.h>

/* Two of the phases end on conditions that nothing announces. */
static const double POLL_SECONDS = 0.05;

/* Jobs, and uploads on their way to being jobs, are all that take the queue's memory. */
static bool holds_requests(cuzk_engine *engine) {
    cuzk_snapshot *snapshot = NULL;
    const bool holds = cuzk_engine_snapshot(engine, &snapshot) != CUZK_OK || snapshot->memory.request_bytes > 0;
    free(snapshot);
    return holds;
}

static bool expects_uploads(const cuzk_daemon *daemon) {
    return daemon->services.uploads_unpacking > 0 || cuzk_grpc_server_expects_uploads(daemon->grpc);
}

static bool phase_is_over(cuzk_daemon *daemon) {
    const double lasted = cuzk_now() - daemon->phase_began;
    switch (daemon->phase) {
    case CUZK_DAEMON_SERVING:
        return cuzk_signals_stop_count() > 0 || daemon->events[CUZK_EVENT_DEVICE_LOST];
    case CUZK_DAEMON_ENDING_SEALING:
        return daemon->aborted || daemon->events[CUZK_EVENT_SEALING_ENDED];
    case CUZK_DAEMON_LINGERING:
        return daemon->aborted || lasted >= daemon->config.post_grace_seconds ||
               !(holds_requests(daemon->services.engine) || cuzk_lotus_is_busy(daemon->lotus));
    case CUZK_DAEMON_DISMISSING:
        return daemon->aborted || lasted >= daemon->config.read_timeout_seconds || !expects_uploads(daemon);
    case CUZK_DAEMON_FINISHING:
        return daemon->events[CUZK_EVENT_STOPPED];
    default:
        return false;
    }
}

static void enter_next_phase(cuzk_daemon *daemon) {
    cuzk_services *services = &daemon->services;
    daemon->phase_began = cuzk_now();
    switch (++daemon->phase) {
    case CUZK_DAEMON_ENDING_SEALING:
        cuzk_engine_end_sealing(services->engine);
        cuzk_systemd_notify(daemon->systemd, "STOPPING=1");
        cuzk_grpc_server_dismiss_clients(daemon->grpc); /* a balancer of connections can then move them */
        cuzk_log(CUZK_LOG_INFO, NULL,
                 "%s: draining; PoSt is served until the sealing jobs are done; %s to cancel the jobs",
                 cuzk_signals_stop_count() ? cuzk_signals_stop_name() : "a device was lost",
                 cuzk_signals_stop_count() ? "signal again" : "signal twice");
        break;
    case CUZK_DAEMON_DISMISSING:
        /* A socket of our own goes on accepting, for health checks: nobody else would. */
        if (services->has_successor) cuzk_grpc_server_stop_accepting(daemon->grpc);
        cuzk_grpc_server_dismiss_clients(daemon->grpc);
        break;
    case CUZK_DAEMON_FINISHING:
        cuzk_engine_drain(services->engine);
        cuzk_log(CUZK_LOG_INFO, NULL, "taking no more jobs");
        break;
    case CUZK_DAEMON_STOPPING:
        cuzk_mailbox_flush(services->loop); /* the last jobs' answers */
        cuzk_grpc_server_stop(daemon->grpc);
        break;
    default:
        break;
    }
}

void cuzk_drain_advance(cuzk_daemon *daemon) {
    if (cuzk_signals_stop_count() > 1 && !daemon->aborted) {
        daemon->aborted = true;
        cuzk_log(CUZK_LOG_WARN, NULL, "%s: cancelling the jobs", cuzk_signals_stop_name());
        cuzk_engine_abort(daemon->services.engine);
    }
    while (phase_is_over(daemon))
        enter_next_phase(daemon);
    if (daemon->phase == CUZK_DAEMON_LINGERING || daemon->phase == CUZK_DAEMON_DISMISSING)
        cuzk_timer_set(daemon->review, POLL_SECONDS);
}
