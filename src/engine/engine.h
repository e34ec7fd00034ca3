/* The engine turns requests into verified proofs: it queues jobs, plans memory, keeps keys and drives the devices.
 *
 * Any thread may call any function, and only those marked "Blocks" wait for work, so an event loop can use the rest.
 * Callbacks run with no lock held, on one of the engine's threads or within the call that made them due. They must be
 * quick, and may call any function here that does not block. */
#ifndef CUZK_ENGINE_ENGINE_H
#define CUZK_ENGINE_ENGINE_H

#include "engine/settings.h"
#include "engine/snapshot.h"
#include "engine/uploads.h"
#include "filecoin/request.h"

typedef struct cuzk_engine cuzk_engine;

typedef enum {
    CUZK_EVENT_READY,          /* start-up is over, with or without faults: see cuzk_engine_health */
    CUZK_EVENT_HEALTH_CHANGED, /* its state or its faults; the only event that can come more than once */
    CUZK_EVENT_DEVICE_LOST,    /* the engine now ends sealing by itself; the process should then exit non-zero */
    CUZK_EVENT_SEALING_ENDED,  /* it takes no sealing jobs, and has answered all that it had */
    CUZK_EVENT_STOPPED,        /* draining is over, and every job's callbacks have returned */
    CUZK_EVENTS
} cuzk_engine_event;

typedef struct {
    void (*notify)(void *context, cuzk_engine_event event);
    void *context;
} cuzk_engine_listener;

/* Returns at once, and takes jobs while it warms up. The devices must outlive it. `listener` may be null. */
cuzk_status cuzk_engine_new(cuzk_engine **engine, const cuzk_engine_settings *settings, const cuzk_devices *devices,
                            const cuzk_engine_listener *listener);

/* Blocks, for as long as a call to a device or a file hangs. Cancels what is left; every callback that is due is called
 * first. `engine` may be null. */
void cuzk_engine_free(cuzk_engine *engine);

cuzk_engine_state cuzk_engine_current_state(cuzk_engine *engine);

/* Its state, and what keeps it from proving. An unready engine still takes jobs, and recovers by itself. */
void cuzk_engine_health(cuzk_engine *engine, cuzk_health *health);

/* Blocks until the engine is no longer starting. */
void cuzk_engine_wait_ready(cuzk_engine *engine);

/* The first half of a drain: refuses new sealing jobs and finishes those that it has, but goes on taking PoSt. */
void cuzk_engine_end_sealing(cuzk_engine *engine);

/* Refuses new jobs, and finishes those that it has. */
void cuzk_engine_drain(cuzk_engine *engine);

/* Refuses new jobs, and cancels those that it has. */
void cuzk_engine_abort(cuzk_engine *engine);

/* The engine's threads, for a caller's own loops. */
cuzk_pool *cuzk_engine_pool(cuzk_engine *engine);

/* Jobs. */

/* Called once. `result` is valid until it returns, unless kept. */
typedef void (*cuzk_done_fn)(void *context, const cuzk_result *result);

/* Names one caller's wait for a job. Never 0, and never used again. */
typedef uint64_t cuzk_ticket;

/* Hears of the job that a submission starts, whoever waits for it; so of none if that is refused or shared. `begun` is
 * called under the engine's lock, and must not call the engine. `ended` comes after `release` and before any `done`. */
typedef struct {
    void (*begun)(void *context, const char *job_id);
    cuzk_done_fn ended;
} cuzk_job_observer;

typedef struct {
    cuzk_request request;           /* what it points to must stay until `release` is called */
    uint64_t reserved_bytes;        /* from cuzk_engine_reserve, or 0; the engine gives them back */
    void (*release)(void *context); /* may be null */
    void *release_context;
    const cuzk_job_observer *observer; /* may be null; its context is that of `release` */
    cuzk_done_fn done;                 /* null to await the job later: it then runs whoever leaves */
    void *done_context;
} cuzk_submission;

typedef struct {
    char job_id[CUZK_JOB_ID_BYTES];
    unsigned queue_position; /* the jobs that were pending before it */
    bool shared;             /* a live job has the same id and content, and serves this caller too */
    cuzk_ticket ticket;      /* 0 without `done` */
} cuzk_receipt;

/* Takes the request and its reservation even when it fails, and then calls `release` but not `done`. It fails with
 * CUZK_ERR_INPUT for an unknown kind or an overlong id, CUZK_ERR_BUSY when the queue is full, CUZK_ERR_MEMORY for a
 * request larger than the queue, and CUZK_ERR_UNAVAILABLE when draining. Any other fault is in the job's result. */
cuzk_status cuzk_engine_submit(cuzk_engine *engine, cuzk_receipt *receipt, const cuzk_submission *submission);

/* CUZK_ERR_NOT_FOUND if the id is unknown or its result has expired. */
cuzk_status cuzk_engine_await(cuzk_engine *engine, cuzk_ticket *ticket, const char *job_id, cuzk_done_fn done,
                              void *context);

/* Ends a wait, for a timeout or a lost client. True if its `done` will never be called; false if that has been called
 * or is about to be. A job stops when its last waiter leaves, unless it was submitted without `done`. */
bool cuzk_engine_leave(cuzk_engine *engine, cuzk_ticket ticket);

typedef enum { CUZK_CANCEL_UNKNOWN, CUZK_CANCEL_ENDED, CUZK_CANCEL_QUEUED, CUZK_CANCEL_RUNNING } cuzk_cancel_outcome;

/* Stops a job at its next step, for all of its waiters. Says what state it was in. */
cuzk_cancel_outcome cuzk_engine_cancel(cuzk_engine *engine, const char *job_id);

/* Blocks: submits and waits. A failed job gives its status and message. `*result` is set whenever there was a job, else
 * null, and is the caller's to release. */
cuzk_status cuzk_engine_prove(cuzk_engine *engine, const cuzk_result **result, const cuzk_request *request);

/* Keys. */

typedef struct {
    cuzk_status status;
    const char *message; /* empty on success; valid until the callback returns */
    bool was_loaded;
    uint64_t freed_bytes; /* VRAM and host memory, by an eviction */
    double seconds;
} cuzk_key_outcome;

typedef void (*cuzk_key_done_fn)(void *context, const cuzk_key_outcome *outcome);

/* Loads a key on every device, and warms up a WinningPoSt. `done` is called once if this returns CUZK_OK. */
cuzk_status cuzk_engine_preload(cuzk_engine *engine, cuzk_circuit_id circuit, cuzk_key_done_fn done, void *context);

/* Frees a key and its circuit, likewise. The outcome is CUZK_ERR_BUSY while jobs use it. */
cuzk_status cuzk_engine_evict(cuzk_engine *engine, cuzk_circuit_id circuit, cuzk_key_done_fn done, void *context);

/* Blocks: cuzk_engine_preload, and a wait for it. */
cuzk_status cuzk_engine_load(cuzk_engine *engine, cuzk_circuit_id circuit);

/* Blocks. Writes the .vk file of a loaded key, which must not exist yet. */
cuzk_status cuzk_engine_save_vk(cuzk_engine *engine, cuzk_circuit_id circuit, const char *path);

/* Watching. The caller passes each to free(). */

cuzk_status cuzk_engine_snapshot(cuzk_engine *engine, cuzk_snapshot **snapshot);
cuzk_status cuzk_engine_trace(cuzk_engine *engine, cuzk_trace **trace);

#endif
