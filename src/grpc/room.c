/* Keeps room for urgent calls among a server's connections, a connection's streams, and the memory for uploads. */
#include "grpc/server_private.h"

#include "base/clock.h"
#include "base/numbers.h"

enum {
    SPARE_STREAMS = 256,
    STALLED_SECONDS = 2, /* without progress, after which an upload may have to make way for one no more urgent */
};

/* Beyond what routine calls may take, urgent ones get half of what is spare, and critical ones all. */
static unsigned limit_for(cuzk_urgency urgency, unsigned routine, unsigned spare) {
    return routine + (urgency == CUZK_CRITICAL ? spare : urgency == CUZK_URGENT ? spare / 2 : 0);
}

/* Routine calls get enough for a full queue with two callers to a job, and then some. */
unsigned cuzk_room_stream_limit(const cuzk_config *config, cuzk_urgency urgency) {
    return limit_for(urgency, 2 * config->engine.max_queued_jobs + SPARE_STREAMS, SPARE_STREAMS);
}

static unsigned connection_limit(unsigned max_connections, cuzk_urgency urgency) {
    return limit_for(urgency, max_connections, (unsigned)cuzk_max(max_connections / 8, 2));
}

unsigned cuzk_grpc_connections_within(unsigned descriptors) {
    unsigned count = (unsigned)((uint64_t)descriptors * 8 / 9);
    while (count > 1 && connection_limit(count, CUZK_CRITICAL) > descriptors)
        count--;
    return (unsigned)cuzk_max(count, 1);
}

/* Connections. */

bool cuzk_room_is_full(const cuzk_grpc_server *server) {
    return server->connection_count >= connection_limit(server->config->max_connections, CUZK_CRITICAL);
}

cuzk_connection *cuzk_room_least_needed(const cuzk_grpc_server *server) {
    cuzk_connection *connection = TAILQ_FIRST(&server->connections);
    while (connection && connection->waiting_calls > 0)
        connection = TAILQ_NEXT(connection, link);
    return connection;
}

/* Calls. */

cuzk_status cuzk_room_take_stream(cuzk_call *call) {
    cuzk_connection *connection = call->connection;
    if (call->has_stream) return CUZK_OK;
    if (connection->long_calls >= cuzk_room_stream_limit(connection->server->config, call->urgency))
        return CUZK_FAIL(CUZK_ERR_BUSY, "this connection has %u calls open, and the rest of its room is kept for PoSt",
                         connection->long_calls);
    call->has_stream = true;
    connection->long_calls++;
    return CUZK_OK;
}

cuzk_status cuzk_room_begin_waiting(cuzk_call *call) {
    cuzk_connection *connection = call->connection;
    cuzk_grpc_server *server = connection->server;
    if (call->waiting) return CUZK_OK;
    CUZK_TRY(cuzk_room_take_stream(call));
    if (connection->waiting_calls == 0 &&
        server->waiting_connections >= connection_limit(server->config->max_connections, call->urgency))
        return CUZK_FAIL(CUZK_ERR_BUSY, "calls wait on %u connections, and beyond daemon.max_connections only PoSt may",
                         server->waiting_connections);
    call->waiting = true;
    if (connection->waiting_calls++ == 0) server->waiting_connections++;
    return CUZK_OK;
}

void cuzk_room_give_back(cuzk_call *call) {
    cuzk_connection *connection = call->connection;
    if (call->has_stream) connection->long_calls--;
    if (call->waiting && --connection->waiting_calls == 0) connection->server->waiting_connections--;
}

/* Uploads. */

void cuzk_room_end_upload(cuzk_call *call) {
    if (call->uploading) TAILQ_REMOVE(&call->connection->server->uploads, call, upload_link);
    call->uploading = false;
}

void cuzk_room_note_progress(cuzk_call *call) {
    cuzk_room_end_upload(call);
    call->uploading = true;
    call->progress_at = cuzk_now();
    TAILQ_INSERT_TAIL(&call->connection->server->uploads, call, upload_link);
}

/* A critical message is small and gets no second try, so it cannot wait to see whether another has stalled. */
static bool makes_way(const cuzk_call *upload, const cuzk_call *newcomer, double now) {
    if (newcomer->urgency == CUZK_ROUTINE) return false;
    return newcomer->urgency == CUZK_CRITICAL || upload->urgency < newcomer->urgency ||
           now - upload->progress_at >= STALLED_SECONDS;
}

bool cuzk_call_displace_upload(cuzk_call *call) {
    const double now = cuzk_now();
    cuzk_call *upload = TAILQ_FIRST(&call->connection->server->uploads);
    while (upload && !makes_way(upload, call, now))
        upload = TAILQ_NEXT(upload, upload_link);
    if (!upload) return false;
    cuzk_log(CUZK_LOG_WARN, NULL, "ended an upload from %s: the queue is full, and a PoSt needs its room",
             upload->connection->peer.text);
    cuzk_call_finish(upload, CUZK_GRPC_RESOURCE_EXHAUSTED, "the queue is full, and a PoSt needed this upload's room");
    return true;
}
