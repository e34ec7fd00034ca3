/* Callers and their jobs: submitting, waiting, leaving and cancelling. */
#include "base/log.h"
#include "base/numbers.h"
#include "engine/jobs/private.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

static int priority_of(const cuzk_request *request) {
    static const int defaults[CUZK_KINDS] = {CUZK_PRIORITY_NORMAL, CUZK_PRIORITY_NORMAL, CUZK_PRIORITY_HIGH,
                                             CUZK_PRIORITY_CRITICAL};
    if (request->priority == 0) return defaults[cuzk_kind_index((cuzk_kind)request->proof_kind)];
    const bool known = request->priority >= CUZK_PRIORITY_LOW && request->priority <= CUZK_PRIORITY_CRITICAL;
    return known ? request->priority : CUZK_PRIORITY_NORMAL;
}

static uint64_t payload_bytes(const cuzk_request *request) {
    uint64_t bytes = request->vanilla_proof.length;
    for (size_t i = 0; i < request->vanilla_proof_count; i++)
        bytes += request->vanilla_proofs[i].length;
    return bytes;
}

static bool same_bytes(cuzk_bytes a, cuzk_bytes b) {
    return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

/* The small fields go first, so that only a true repeat is read to its end. */
static bool same_request(const cuzk_request *a, const cuzk_request *b) {
    bool same = strcmp(a->request_id, b->request_id) == 0 && a->proof_kind == b->proof_kind &&
                priority_of(a) == priority_of(b) && a->sector_size == b->sector_size &&
                a->registered_proof == b->registered_proof && a->sector_number == b->sector_number &&
                a->miner_id == b->miner_id && a->partition_index == b->partition_index &&
                a->vanilla_proof_count == b->vanilla_proof_count && same_bytes(a->randomness, b->randomness) &&
                same_bytes(a->comm_r_old, b->comm_r_old) && same_bytes(a->comm_r_new, b->comm_r_new) &&
                same_bytes(a->comm_d_new, b->comm_d_new) && same_bytes(a->vanilla_proof, b->vanilla_proof);
    for (size_t i = 0; same && i < a->vanilla_proof_count; i++)
        same = same_bytes(a->vanilla_proofs[i], b->vanilla_proofs[i]);
    return same;
}

static cuzk_job *find_twin(cuzk_engine *engine, const cuzk_request *request) {
    if (!*request->request_id) return NULL;
    for (cuzk_job *job = engine->jobs->queue; job; job = job->next)
        if (!job->ended && !job->warm_up_for && same_request(&job->submission.request, request)) return job;
    return NULL;
}

static cuzk_job *find_job(cuzk_engine *engine, const char *job_id) {
    for (cuzk_job *job = engine->jobs->queue; job; job = job->next)
        if (!job->warm_up_for && strcmp(cuzk_job_id(job), job_id) == 0) return job;
    return NULL;
}

static cuzk_record *find_record(cuzk_engine *engine, const char *job_id) {
    for (cuzk_record *record = engine->jobs->records; record; record = record->older)
        if (strcmp(record->result.job_id, job_id) == 0) return record;
    return NULL;
}

static cuzk_status write_uuid(char id[CUZK_JOB_ID_BYTES]) {
    uint16_t w[8];
    if (getrandom(w, sizeof w, 0) != sizeof w) return CUZK_FAIL(CUZK_ERR_INTERNAL, "cannot make a job id: %m");
    snprintf(id, CUZK_JOB_ID_BYTES, "%04x%04x-%04x-%04x-%04x-%04x%04x%04x", w[0], w[1], w[2], (w[3] & 0x0fff) | 0x4000,
             (w[4] & 0x3fff) | 0x8000, w[5], w[6], w[7]);
    return CUZK_OK;
}

static cuzk_status choose_id(cuzk_engine *engine, char id[CUZK_JOB_ID_BYTES], const char *request_id) {
    if (!*request_id) return write_uuid(id);
    snprintf(id, CUZK_JOB_ID_BYTES, "%s", request_id);
    for (uint64_t suffix = engine->jobs->last_serial + 1; find_job(engine, id) || find_record(engine, id); suffix++)
        snprintf(id, CUZK_JOB_ID_BYTES, "%s.%" PRIu64, request_id, suffix);
    return CUZK_OK;
}

static cuzk_status add_job(cuzk_engine *engine, cuzk_job **out, const cuzk_submission *submission) {
    const cuzk_request *request = &submission->request;
    const cuzk_kind kind = (cuzk_kind)request->proof_kind;
    unsigned live[CUZK_KINDS] = {0};
    for (const cuzk_job *job = engine->jobs->queue; job; job = job->next)
        live[cuzk_kind_index(job->kind)] += !job->warm_up_for;
    CUZK_TRY(cuzk_budget_has_place(&engine->budget, live, kind));
    char id[CUZK_JOB_ID_BYTES] = {0};
    CUZK_TRY(choose_id(engine, id, request->request_id));

    /* Until it is decoded, the claim is taken to be as large as the payload. */
    const uint64_t payload = payload_bytes(request), message = cuzk_max(submission->reserved_bytes, payload);
    CUZK_TRY(cuzk_budget_enqueue(&engine->budget, message + payload, kind));
    cuzk_job *job = cuzk_job_new(engine, kind, priority_of(request));
    if (!job) {
        cuzk_budget_refund(&engine->budget, CUZK_USE_REQUESTS, message + payload);
        return CUZK_OUT_OF_MEMORY();
    }
    job->submission = *submission;
    job->message_bytes = message;
    job->charged_bytes = message + payload;
    memcpy(job->record->result.job_id, id, sizeof id);
    cuzk_job_enqueue(engine, job);
    *out = job;
    return CUZK_OK;
}

static cuzk_ticket add_waiter(cuzk_engine *engine, cuzk_job *job, cuzk_waiter *waiter, cuzk_done_fn done,
                              void *context) {
    *waiter =
        (cuzk_waiter){.next = job->waiters, .ticket = ++engine->jobs->last_ticket, .done = done, .context = context};
    job->waiters = waiter;
    return waiter->ticket;
}

/* `waiter` is null without `done`, and is taken only on success. */
static cuzk_status accept_request(cuzk_engine *engine, cuzk_receipt *receipt, const cuzk_submission *submission,
                                  cuzk_waiter *waiter) {
    const cuzk_request *request = &submission->request;
    if (request->proof_kind < CUZK_KIND_POREP || request->proof_kind > CUZK_KIND_WINNING_POST)
        return CUZK_FAIL(CUZK_ERR_INPUT, "proof_kind is %d; it must be from 1 to 4", request->proof_kind);
    if (strlen(request->request_id) > CUZK_MAX_REQUEST_ID)
        return CUZK_FAIL(CUZK_ERR_INPUT, "request_id is longer than %d bytes", CUZK_MAX_REQUEST_ID);
    if (!cuzk_engine_takes(engine, (cuzk_kind)request->proof_kind))
        return CUZK_FAIL(CUZK_ERR_UNAVAILABLE, "the prover is shutting down");
    if (submission->done && !waiter) return CUZK_OUT_OF_MEMORY();

    for (const cuzk_job *job = engine->jobs->queue; job; job = job->next)
        receipt->queue_position += job->phase != CUZK_JOB_ADMITTED && !job->warm_up_for;
    cuzk_job *job = find_twin(engine, request);
    receipt->shared = job != NULL;
    const cuzk_status status = job ? CUZK_OK : add_job(engine, &job, submission);
    if (status != CUZK_OK) {
        engine->history.kinds[cuzk_kind_index((cuzk_kind)request->proof_kind)].refused++;
        return status;
    }
    memcpy(receipt->job_id, cuzk_job_id(job), sizeof receipt->job_id);
    if (waiter)
        receipt->ticket = add_waiter(engine, job, waiter, submission->done, submission->done_context);
    else
        job->detached = true;
    cuzk_log(CUZK_LOG_INFO, cuzk_job_id(job), receipt->shared ? "%s asked for again" : "%s accepted",
             cuzk_engine_kind_name(job->kind));
    return CUZK_OK;
}

cuzk_status cuzk_engine_submit(cuzk_engine *engine, cuzk_receipt *out, const cuzk_submission *submission) {
    /* The job may end, and its callbacks free the caller's arguments, as soon as the lock is dropped. */
    const cuzk_submission own = *submission;
    cuzk_receipt receipt = {0};
    cuzk_waiter *waiter = own.done ? malloc(sizeof *waiter) : NULL;
    cuzk_lock(engine);
    cuzk_budget_refund(&engine->budget, CUZK_USE_REQUESTS, own.reserved_bytes);
    engine->jobs->reserved_bytes -= own.reserved_bytes;
    const cuzk_status status = accept_request(engine, &receipt, &own, waiter);
    *out = receipt;
    cuzk_unlock(engine);
    if (status != CUZK_OK) free(waiter);
    if ((status != CUZK_OK || receipt.shared) && own.release) own.release(own.release_context);
    return status;
}

cuzk_status cuzk_engine_await(cuzk_engine *engine, cuzk_ticket *ticket, const char *job_id, cuzk_done_fn done,
                              void *context) {
    cuzk_waiter *waiter = malloc(sizeof *waiter);
    if (!waiter) return CUZK_OUT_OF_MEMORY();
    cuzk_lock(engine);
    cuzk_job *job = find_job(engine, job_id);
    const cuzk_record *record = job ? NULL : find_record(engine, job_id);
    const cuzk_result *result = record ? cuzk_result_keep(&record->result) : NULL;
    *ticket = job ? add_waiter(engine, job, waiter, done, context) : ++engine->jobs->last_ticket;
    cuzk_unlock(engine);
    if (job) return CUZK_OK;
    free(waiter);
    if (!result)
        return CUZK_FAIL(CUZK_ERR_NOT_FOUND, "there is no job \"%.*s\", or its result has expired", CUZK_JOB_ID_BYTES,
                         job_id);
    done(context, result);
    cuzk_result_release(result);
    return CUZK_OK;
}

static bool remove_waiter(cuzk_job *job, cuzk_ticket ticket) {
    for (cuzk_waiter **link = &job->waiters; *link; link = &(*link)->next) {
        cuzk_waiter *waiter = *link;
        if (waiter->ticket != ticket) continue;
        *link = waiter->next;
        free(waiter);
        return true;
    }
    return false;
}

bool cuzk_engine_leave(cuzk_engine *engine, cuzk_ticket ticket) {
    cuzk_lock(engine);
    cuzk_job *job = engine->jobs->queue;
    while (job && !remove_waiter(job, ticket))
        job = job->next;
    const bool found = job != NULL;
    if (found && !job->waiters && !job->detached)
        cuzk_job_end(engine, job, CUZK_FAIL(CUZK_ERR_CANCELLED, "cancelled: its last caller left"));
    cuzk_unlock(engine);
    return found;
}

cuzk_cancel_outcome cuzk_engine_cancel(cuzk_engine *engine, const char *job_id) {
    cuzk_lock(engine);
    cuzk_job *job = find_job(engine, job_id);
    cuzk_cancel_outcome outcome = job || find_record(engine, job_id) ? CUZK_CANCEL_ENDED : CUZK_CANCEL_UNKNOWN;
    if (job && !job->ended) {
        outcome = job->phase == CUZK_JOB_ADMITTED ? CUZK_CANCEL_RUNNING : CUZK_CANCEL_QUEUED;
        cuzk_job_end(engine, job, CUZK_FAIL(CUZK_ERR_CANCELLED, "cancelled on request"));
    }
    cuzk_unlock(engine);
    return outcome;
}
