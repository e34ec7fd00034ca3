/* Callers and their jobs: submitting, waiting, leaving and cancelling. */
#include "base/log.h"
#include "base/numbers.h"
#include "engine/jobs/private.h"

#include <stdlib.h>
#include <string.h>

static uint64_t payload_bytes(const cuzk_request *request) {
    uint64_t bytes = request->vanilla_proof.length;
    for (size_t i = 0; i < request->vanilla_proof_count; i++)
        bytes += request->vanilla_proofs[i].length;
    return bytes;
}

static cuzk_status add_job(cuzk_engine *engine, cuzk_job **out, const cuzk_submission *submission) {
    const cuzk_request *request = &submission->request;
    const cuzk_kind kind = (cuzk_kind)request->proof_kind;
    unsigned live[CUZK_KINDS] = {0};
    for (const cuzk_job *job = engine->jobs->queue; job; job = job->next)
        live[cuzk_kind_index(job->kind)] += cuzk_job_is_requested(job);

    /* Until it is decoded, the claim is taken to be as large as the payload. */
    const uint64_t payload = payload_bytes(request), message = cuzk_max(submission->reserved_bytes, payload);
    CUZK_TRY(cuzk_budget_can_ever_take(&engine->budget, message + payload, kind));
    CUZK_TRY(cuzk_budget_has_place(&engine->budget, live, kind));
    cuzk_job_name name = {0};
    CUZK_TRY(cuzk_name_choose(engine, &name, request->request_id));
    CUZK_TRY(cuzk_budget_enqueue(&engine->budget, message + payload, kind));
    cuzk_job *job = cuzk_job_new(engine, kind, cuzk_priority_of(request));
    if (!job) {
        cuzk_budget_refund(&engine->budget, CUZK_USE_REQUESTS, message + payload);
        return CUZK_OUT_OF_MEMORY();
    }
    job->submission = *submission;
    job->message_bytes = message;
    job->charged_bytes = message + payload;
    memcpy(job->record->result.job_id, name.id, sizeof name.id);
    job->record->inherited_id_length = name.inherited_length;
    cuzk_job_enqueue(engine, job);
    if (submission->observer) submission->observer->begun(submission->release_context, cuzk_job_id(job));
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

/* `waiter` is null without `done`, and is taken only on success. `twin` may be null. */
static cuzk_status accept_request(cuzk_engine *engine, cuzk_receipt *receipt, const cuzk_submission *submission,
                                  cuzk_waiter *waiter, cuzk_job *twin) {
    const cuzk_request *request = &submission->request;
    if (request->proof_kind < CUZK_KIND_POREP || request->proof_kind > CUZK_KIND_WINNING_POST)
        return CUZK_FAIL(CUZK_ERR_INPUT, "proof_kind is %d; it must be from 1 to 4", request->proof_kind);
    if (strlen(request->request_id) > CUZK_MAX_REQUEST_ID)
        return CUZK_FAIL(CUZK_ERR_INPUT, "request_id is longer than %d bytes", CUZK_MAX_REQUEST_ID);
    if (!cuzk_engine_takes(engine, (cuzk_kind)request->proof_kind))
        return CUZK_FAIL(CUZK_ERR_UNAVAILABLE, "the prover is shutting down");
    if (submission->done && !waiter) return CUZK_OUT_OF_MEMORY();

    for (const cuzk_job *job = engine->jobs->queue; job; job = job->next)
        receipt->queue_position += !cuzk_job_has_begun(job) && cuzk_job_is_requested(job);
    cuzk_job *job = twin;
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
    cuzk_job *twin = cuzk_find_twin_unlocking(engine, &own.request);
    cuzk_budget_refund(&engine->budget, CUZK_USE_REQUESTS, own.reserved_bytes);
    engine->jobs->reserved_bytes -= own.reserved_bytes;
    const cuzk_status status = accept_request(engine, &receipt, &own, waiter, twin);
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
    const cuzk_named named = cuzk_name_look_up(engine, job_id);
    cuzk_job *job = named.job;
    const cuzk_result *result = named.record && !job ? cuzk_result_keep(&named.record->result) : NULL;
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

/* Sealing is tried again at leisure, but a PoSt that nobody waits for has probably missed its time. */
static void end_for_want_of_callers(cuzk_engine *engine, cuzk_job *job) {
    job->record->result.is_lost = !cuzk_is_sealing(job->kind);
    cuzk_job_end(engine, job,
                 CUZK_FAIL(CUZK_ERR_CANCELLED, "cancelled: its last caller left%s",
                           job->record->result.is_lost ? " or timed out, so this PoSt is lost" : ""));
}

bool cuzk_engine_leave(cuzk_engine *engine, cuzk_ticket ticket) {
    cuzk_lock(engine);
    cuzk_job *job = engine->jobs->queue;
    while (job && !remove_waiter(job, ticket))
        job = job->next;
    const bool found = job != NULL;
    if (found && !job->waiters && !job->detached && !job->ended) end_for_want_of_callers(engine, job);
    cuzk_unlock(engine);
    return found;
}

cuzk_cancel_outcome cuzk_engine_cancel(cuzk_engine *engine, const char *job_id) {
    cuzk_lock(engine);
    const cuzk_named named = cuzk_name_look_up(engine, job_id);
    cuzk_job *job = named.job;
    cuzk_cancel_outcome outcome = named.record ? CUZK_CANCEL_ENDED : CUZK_CANCEL_UNKNOWN;
    if (job && !job->ended) {
        outcome = cuzk_job_has_begun(job) ? CUZK_CANCEL_RUNNING : CUZK_CANCEL_QUEUED;
        cuzk_job_end(engine, job, CUZK_FAIL(CUZK_ERR_CANCELLED, "cancelled on request"));
    }
    cuzk_unlock(engine);
    return outcome;
}
