/* The gRPC services. Each adds its methods to a server. All their calls run on the loop's thread. */
#ifndef CUZK_SERVER_SERVICE_H
#define CUZK_SERVER_SERVICE_H

#include "grpc/server.h"
#include "net/mailbox.h"
#include "server/documents.h"

#define CUZK_PROVING_SERVICE "cuzk.v1.ProvingEngine"
#define CUZK_PROVING_METHOD(name) "/" CUZK_PROVING_SERVICE "/" name
#define CUZK_WATCH_SERVICE "cuzk.watch.v1.Watch"

/* What the services share. It outlives the server and the engine. */
typedef struct {
    cuzk_engine *engine;
    cuzk_journal *journal;
    struct event_base *base;
    cuzk_mailbox *loop;
    cuzk_mailbox *small_uploads, *large_uploads; /* a thread each, so that WinningPoSt never waits for a PoRep's copy */
    cuzk_mailbox *documents;                     /* the status port's thread, which no proof needs */
    unsigned uploads_unpacking;
    bool has_successor; /* the socket outlives this process */
    LIST_HEAD(, cuzk_health_watch) watches;
} cuzk_services;

/* SubmitProof, Prove, AwaitProof and CancelProof. */
cuzk_status cuzk_serve_jobs(cuzk_grpc_server *server, cuzk_services *services);

/* GetStatus, GetMetrics, PreloadSRS and EvictSRS. */
cuzk_status cuzk_serve_admin(cuzk_grpc_server *server, cuzk_services *services);

/* GetReadiness, GetSummary and ListJobs. */
cuzk_status cuzk_serve_watch(cuzk_grpc_server *server, cuzk_services *services);

cuzk_status cuzk_serve_health(cuzk_grpc_server *server, cuzk_services *services);
cuzk_status cuzk_serve_reflection(cuzk_grpc_server *server);

/* Has the documents' thread write one, and then gives its text to `reply`, unless the call has ended. `query` may be
 * null. */
void cuzk_answer_with_document(cuzk_services *services, cuzk_call *call, cuzk_document_fn write,
                               const cuzk_job_query *query, void (*reply)(cuzk_call *call, char *text));

/* For cuzk_call_hold, with the address of the pointer to the call. */
void cuzk_forget_call(void *call);

/* Tells those who watch the daemon's health if it has changed. */
void cuzk_health_update(cuzk_services *services);

/* The protocol's form of a time. */
static inline uint64_t cuzk_milliseconds(double seconds) {
    return seconds > 0 ? (uint64_t)(seconds * 1e3 + 0.5) : 0;
}

#endif
