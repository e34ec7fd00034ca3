/* A call's dealings with the engine, on the call's own thread. */
#include "lotus/private.h"

#include "filecoin/encoding/base64.h"
#include "net/timer.h"

#include <stdlib.h>

static const double FULL_QUEUE_SECONDS = 0.5, HANG_UP_SECONDS = 0.1;

bool cuzk_semaphore_wait(sem_t *semaphore, double seconds) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const struct timeval end = cuzk_timeval((double)now.tv_nsec * 1e-9 + seconds);
    return sem_timedwait(semaphore, &(struct timespec){now.tv_sec + end.tv_sec, end.tv_usec * 1000}) == 0;
}

static cuzk_engine *engine_of(const cuzk_exchange *exchange) {
    return exchange->worker->miner->lotus->engine;
}

cuzk_status cuzk_exchange_reserve(cuzk_exchange *exchange, uint64_t bytes) {
    cuzk_kind kind = CUZK_KIND_POREP;
    while (!cuzk_lotus_task_covers(exchange->worker->task, kind))
        kind++;
    cuzk_status status;
    while ((status = cuzk_engine_reserve(engine_of(exchange), bytes, (int32_t)kind)) == CUZK_ERR_BUSY)
        CUZK_TRY(cuzk_pause(FULL_QUEUE_SECONDS, exchange->stream->fd));
    if (status == CUZK_OK)
        exchange->reserved_bytes += bytes;
    else
        cuzk_engine_count_refusal(engine_of(exchange), (int32_t)kind);
    return status;
}

static void on_release(void *exchange) {
    sem_post(&((cuzk_exchange *)exchange)->job_released);
}

static void on_result(void *context, const cuzk_result *result) {
    cuzk_exchange *exchange = context;
    exchange->result = cuzk_result_keep(result);
    sem_post(&exchange->job_ended);
}

static void give_back(cuzk_exchange *exchange) {
    if (exchange->reserved_bytes) cuzk_engine_unreserve(engine_of(exchange), exchange->reserved_bytes);
    exchange->reserved_bytes = 0;
    cuzk_result_release(exchange->result);
    exchange->result = NULL;
}

/* Empty if the connection has been reset. */
cuzk_address_text cuzk_exchange_peer(const cuzk_exchange *exchange) {
    struct sockaddr_storage name = {0};
    socklen_t length = sizeof name;
    if (getpeername(exchange->stream->fd, (struct sockaddr *)&name, &length) != 0) return (cuzk_address_text){""};
    const cuzk_address address = cuzk_address_of((struct sockaddr *)&name, length);
    return cuzk_address_format(&address);
}

/* From here on the engine charges for the request itself. */
cuzk_status cuzk_exchange_submit(cuzk_exchange *exchange) {
    exchange->call.owned.request.request_id = exchange->job_name;
    const cuzk_submission submission = {.request = exchange->call.owned.request,
                                        .release = on_release,
                                        .release_context = exchange,
                                        .done = on_result,
                                        .done_context = exchange};
    give_back(exchange);
    for (;;) {
        sem_init(&exchange->job_released, 0, 0);
        sem_init(&exchange->job_ended, 0, 0);
        cuzk_receipt receipt = {0};
        cuzk_submission followed = submission;
        cuzk_journal_follow(exchange->worker->miner->lotus->journal, &followed, cuzk_exchange_peer(exchange).text);
        const cuzk_status status = cuzk_engine_submit(engine_of(exchange), &receipt, &followed);
        exchange->ticket = receipt.ticket;
        if (status != CUZK_ERR_BUSY) return status;
        CUZK_TRY(cuzk_pause(FULL_QUEUE_SECONDS, exchange->stream->fd));
    }
}

cuzk_status cuzk_exchange_await(cuzk_exchange *exchange, int abort_fd) {
    bool has_left = false;
    while (!has_left && !cuzk_semaphore_wait(&exchange->job_ended, HANG_UP_SECONDS))
        has_left = cuzk_pause(0, abort_fd) != CUZK_OK && cuzk_engine_leave(engine_of(exchange), exchange->ticket);
    while (sem_wait(&exchange->job_released) != 0) {
    }
    if (has_left) return CUZK_FAIL(CUZK_ERR_CANCELLED, "the miner has left");
    const cuzk_result *result = exchange->result;
    return result->status == CUZK_OK ? CUZK_OK : CUZK_FAIL(result->status, "%s", result->message);
}

char *cuzk_exchange_proof_text(const cuzk_exchange *exchange) {
    const cuzk_bytes proof = {exchange->result->proof, exchange->result->proof_bytes};
    char *text = malloc(cuzk_base64_length(proof.length) + 1);
    if (text) cuzk_base64_encode((uint8_t *)text, proof);
    return text;
}

void cuzk_exchange_end(cuzk_exchange *exchange) {
    give_back(exchange);
    cuzk_owned_request_free(&exchange->call.owned);
}
