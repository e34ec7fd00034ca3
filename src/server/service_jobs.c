#include "server/service.h"

#include "base/numbers.h"
#include "base/pages.h"
#include "base/utf8.h"
#include "cuzk/v1/proving.pb-c.h"
#include "engine/policy/terms.h"
#include "grpc/submission.h"
#include "net/timer.h"

#include <stdlib.h>
#include <string.h>

enum { SMALL_UPLOAD_BYTES = 1 << 20 };

typedef enum { SUBMIT_PROOF, PROVE, AWAIT_PROOF } job_method;

/* One call's errand. It goes to an upload thread and comes back; the engine's result may come before or after it.
 * The loop reads what another thread wrote only once that thread's letter has arrived. */
typedef struct {
    cuzk_services *services;
    job_method method;
    cuzk_call *call; /* null once it has ended */
    struct event *timeout;
    bool back, ended; /* which letters have arrived */

    cuzk_letter trip;
    cuzk_upload upload;
    cuzk_address_text peer;
    cuzk_status status;
    char *error;
    char id[CUZK_JOB_ID_BYTES]; /* as the client gave it */
    cuzk_receipt receipt;

    cuzk_letter ending;
    const cuzk_result *result;
} errand;

static void free_errand(errand *job) {
    if (job->timeout) event_free(job->timeout);
    cuzk_result_release(job->result);
    free(job->error);
    free(job);
}

static void reply_with(errand *job, Cuzk__V1__AwaitProofResponse *response) {
    Cuzk__V1__ProveResponse wrapped = CUZK__V1__PROVE_RESPONSE__INIT;
    response->job_id = job->id;
    wrapped.result = response;
    cuzk_call_reply(job->call, job->method == PROVE ? &wrapped.base : &response->base);
}

static void reply_with_result(errand *job) {
    const cuzk_result *result = job->result;
    const double *stage = result->stage_seconds;
    Cuzk__V1__AwaitProofResponse response = CUZK__V1__AWAIT_PROOF_RESPONSE__INIT;
    if (result->status == CUZK_OK) {
        response.status = CUZK__V1__AWAIT_PROOF_RESPONSE__STATUS__COMPLETED;
        response.proof = (ProtobufCBinaryData){result->proof_bytes, (uint8_t *)result->proof};
        response.queue_wait_ms = cuzk_milliseconds(stage[CUZK_STAGE_QUEUE]);
        response.srs_load_ms = cuzk_milliseconds(stage[CUZK_STAGE_KEY]);
        response.synthesis_ms = cuzk_milliseconds(stage[CUZK_STAGE_DECODE] + stage[CUZK_STAGE_WITNESS]);
        response.gpu_compute_ms = cuzk_milliseconds(stage[CUZK_STAGE_QUOTIENT] + stage[CUZK_STAGE_SUMS]);
        response.total_ms = cuzk_milliseconds(result->total_seconds);
    } else {
        response.status = result->status == CUZK_ERR_CANCELLED ? CUZK__V1__AWAIT_PROOF_RESPONSE__STATUS__CANCELLED
                                                               : CUZK__V1__AWAIT_PROOF_RESPONSE__STATUS__FAILED;
        if ((job->error = strdup(result->message))) response.error_message = cuzk_utf8_mend(job->error);
    }
    reply_with(job, &response);
}

static void reply_with_receipt(errand *job) {
    Cuzk__V1__SubmitProofResponse response = CUZK__V1__SUBMIT_PROOF_RESPONSE__INIT;
    response.job_id = job->receipt.job_id;
    response.queue_position = job->receipt.queue_position;
    cuzk_call_reply(job->call, &response.base);
}

/* Curio repeats a refused call at once, and would spend all its tries on one drain. Refused only when the daemon stops,
 * it spends one, and the next waits in the socket's backlog. */
static void hold_for_successor(cuzk_call *call) {
    cuzk_log(CUZK_LOG_INFO, NULL, "holding a request until the drain ends, so that its retry reaches the next daemon");
    cuzk_call_park(call);
}

/* Called after each thing that happens to an errand. Frees it once no letter can still come. */
static void advance(errand *job) {
    if (!job->back) return;
    if (job->status == CUZK_ERR_UNAVAILABLE && job->services->has_successor) {
        if (job->call) hold_for_successor(job->call);
    } else if (job->status != CUZK_OK) {
        if (job->call) cuzk_call_finish(job->call, cuzk_grpc_code_of(job->status), job->error);
    } else if (job->method == SUBMIT_PROOF) {
        if (job->call) reply_with_receipt(job);
    } else if (job->ended) {
        if (job->call) reply_with_result(job);
    } else if (job->call || !cuzk_engine_leave(job->services->engine, job->receipt.ticket)) {
        return;
    }
    free_errand(job);
}

static void on_back(void *context) {
    errand *job = context;
    job->back = true;
    job->services->uploads_unpacking--;
    advance(job);
}

static void on_ended(void *context) {
    errand *job = context;
    job->ended = true;
    advance(job);
}

static void on_abandoned(void *context) {
    errand *job = context;
    job->call = NULL;
    advance(job);
}

/* On any thread. */
static void on_result(void *context, const cuzk_result *result) {
    errand *job = context;
    job->result = cuzk_result_keep(result);
    cuzk_mailbox_post(job->services->loop, &job->ending, on_ended, job);
}

/* No WinningPoSt is large, so a large message that says it is one gets none of its room. */
static int32_t believable_kind(int32_t kind, size_t length) {
    return kind == CUZK_KIND_WINNING_POST && length > SMALL_UPLOAD_BYTES ? 0 : kind;
}

/* Some encoders put the kind after the payload. A small message of unknown kind may be a WinningPoSt, so sealing must
 * not crowd it out; but nor may it crowd out one that is known to be. */
static cuzk_urgency urgency_of(int32_t kind, size_t length) {
    if (kind == CUZK_KIND_WINNING_POST) return CUZK_CRITICAL;
    const bool may_be_winning = kind == 0 && length <= SMALL_UPLOAD_BYTES;
    return kind == CUZK_KIND_WINDOW_POST || may_be_winning ? CUZK_URGENT : CUZK_ROUTINE;
}

/* An upload is reserved twice over: for itself, and for its decoded copy, which the engine takes over. */
static cuzk_status reserve(cuzk_services *services, cuzk_call *call, size_t length, int32_t kind) {
    cuzk_status status;
    do
        status = cuzk_engine_reserve(services->engine, 2 * length, kind);
    while (status == CUZK_ERR_BUSY && cuzk_call_displace_upload(call));
    return status;
}

static void forget(void *context, size_t length) {
    const cuzk_services *services = context;
    cuzk_engine_unreserve(services->engine, 2 * length);
}

static cuzk_status admit(cuzk_services *services, cuzk_call *call, size_t length, int32_t claimed_kind) {
    const int32_t kind = believable_kind(claimed_kind, length);
    if (cuzk_is_sealing(kind) && cuzk_engine_is_ending(cuzk_engine_current_state(services->engine))) {
        if (!services->has_successor)
            return CUZK_FAIL(CUZK_ERR_UNAVAILABLE, "the daemon is draining, and takes no new sealing jobs");
        hold_for_successor(call);
        return CUZK_OK;
    }
    cuzk_status status = cuzk_call_set_urgency(call, urgency_of(kind, length));
    if (status == CUZK_OK) status = reserve(services, call, length, kind);
    if (status == CUZK_OK) return CUZK_OK;
    cuzk_log(CUZK_LOG_WARN, NULL, "refused a request: %s", cuzk_error_message());
    cuzk_engine_count_refusal(services->engine, claimed_kind);
    return status;
}

static cuzk_status admit_submit(void *services, cuzk_call *call, size_t length, const uint8_t *head,
                                size_t head_length) {
    return admit(services, call, length, cuzk_submission_peek_kind(head, head_length, false));
}

static cuzk_status admit_prove(void *services, cuzk_call *call, size_t length, const uint8_t *head,
                               size_t head_length) {
    return admit(services, call, length, cuzk_submission_peek_kind(head, head_length, true));
}

static cuzk_status decode_and_submit(errand *job) {
    cuzk_engine *engine = job->services->engine;
    const size_t length = job->upload.length;
    cuzk_request *request;
    const cuzk_status status = cuzk_submission_decode(&request, job->upload.bytes, length, job->method == PROVE);
    cuzk_pages_free(job->upload.bytes, length + 1);
    if (status != CUZK_OK) {
        forget(job->services, length);
        return status;
    }
    cuzk_engine_unreserve(engine, length);
    snprintf(job->id, sizeof job->id, "%s", request->request_id);
    cuzk_submission submission = {.request = *request,
                                  .reserved_bytes = length,
                                  .release = cuzk_submission_free,
                                  .release_context = request,
                                  .done = job->method == PROVE ? on_result : NULL,
                                  .done_context = job};
    cuzk_journal_follow(job->services->journal, &submission, job->peer.text);
    return cuzk_engine_submit(engine, &job->receipt, &submission);
}

/* On an upload thread. */
static void run_trip(void *context) {
    errand *job = context;
    job->status = decode_and_submit(job);
    if (job->status != CUZK_OK) job->error = strdup(cuzk_error_message());
    cuzk_mailbox_post(job->services->loop, &job->trip, on_back, job);
}

static errand *new_errand(cuzk_services *services, cuzk_call *call, job_method method) {
    errand *job = malloc(sizeof *job);
    if (job) {
        *job = (errand){.services = services, .method = method, .call = call};
        cuzk_call_hold(call, on_abandoned, job);
    } else {
        cuzk_call_fail(call, CUZK_OUT_OF_MEMORY());
    }
    return job;
}

static void receive(cuzk_services *services, cuzk_call *call, cuzk_upload upload, job_method method) {
    errand *job = new_errand(services, call, method);
    if (!job) {
        cuzk_pages_free(upload.bytes, upload.length + 1);
        forget(services, upload.length);
        return;
    }
    job->upload = upload;
    job->peer = cuzk_call_peer(call);
    services->uploads_unpacking++;
    cuzk_mailbox_post(upload.length <= SMALL_UPLOAD_BYTES ? services->small_uploads : services->large_uploads,
                      &job->trip, run_trip, job);
}

static void receive_submit(void *services, cuzk_call *call, cuzk_upload upload) {
    receive(services, call, upload, SUBMIT_PROOF);
}

static void receive_prove(void *services, cuzk_call *call, cuzk_upload upload) {
    receive(services, call, upload, PROVE);
}

static void on_timeout(evutil_socket_t fd, short events, void *context) {
    (void)fd, (void)events;
    errand *job = context;
    if (!job->call || !cuzk_engine_leave(job->services->engine, job->receipt.ticket)) return;
    Cuzk__V1__AwaitProofResponse response = CUZK__V1__AWAIT_PROOF_RESPONSE__INIT;
    response.status = CUZK__V1__AWAIT_PROOF_RESPONSE__STATUS__TIMEOUT;
    response.error_message = "the job did not end within timeout_ms";
    reply_with(job, &response);
    free_errand(job);
}

static void await_proof(void *context, cuzk_call *call, ProtobufCMessage *message) {
    cuzk_services *services = context;
    const Cuzk__V1__AwaitProofRequest *request = (Cuzk__V1__AwaitProofRequest *)message;
    errand *job = new_errand(services, call, AWAIT_PROOF);
    if (!job) return;
    job->back = true;
    snprintf(job->id, sizeof job->id, "%s", cuzk_utf8_mend(request->job_id));
    job->timeout = evtimer_new(services->base, on_timeout, job);
    const cuzk_status status =
        job->timeout ? cuzk_engine_await(services->engine, &job->receipt.ticket, request->job_id, on_result, job)
                     : CUZK_OUT_OF_MEMORY();
    if (status != CUZK_OK) {
        cuzk_call_fail(call, status);
        free_errand(job);
    } else if (request->timeout_ms > 0) {
        cuzk_timer_set(job->timeout, (double)request->timeout_ms / 1e3);
    }
}

static void cancel_proof(void *context, cuzk_call *call, ProtobufCMessage *message) {
    const cuzk_services *services = context;
    const Cuzk__V1__CancelProofRequest *request = (Cuzk__V1__CancelProofRequest *)message;
    Cuzk__V1__CancelProofResponse response = CUZK__V1__CANCEL_PROOF_RESPONSE__INIT;
    response.was_running = cuzk_engine_cancel(services->engine, cuzk_utf8_mend(request->job_id)) == CUZK_CANCEL_RUNNING;
    cuzk_call_reply(call, &response.base);
}

cuzk_status cuzk_serve_jobs(cuzk_grpc_server *server, cuzk_services *services) {
    static const cuzk_grpc_method methods[] = {
        {CUZK_PROVING_METHOD("SubmitProof"), .admit = admit_submit, .receive = receive_submit, .forget = forget},
        {CUZK_PROVING_METHOD("Prove"), .admit = admit_prove, .receive = receive_prove, .forget = forget},
        {CUZK_PROVING_METHOD("AwaitProof"), .request_type = &cuzk__v1__await_proof_request__descriptor,
         .handle = await_proof, .lasts = true},
        {CUZK_PROVING_METHOD("CancelProof"), .request_type = &cuzk__v1__cancel_proof_request__descriptor,
         .handle = cancel_proof},
    };
    return cuzk_grpc_server_add(server, methods, CUZK_COUNT_OF(methods), services);
}
