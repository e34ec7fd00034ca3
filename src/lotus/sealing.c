/* C2 and Snap. The miner gets a call's id at once, and its result by a later call of ours. */
#include "lotus/private.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

cuzk_status cuzk_sealing_accept(cuzk_exchange *exchange, cuzk_lotus_return **out, yajl_gen json) {
    cuzk_miner *miner = exchange->worker->miner;
    const cuzk_request *request = &exchange->call.owned.request;
    const cuzk_lotus_word actor = cuzk_miner_facts_of(miner).actor;
    cuzk_kinds kinds;
    CUZK_TRY(cuzk_worker_offer(exchange->worker, &kinds));
    snprintf(exchange->job_name, sizeof exchange->job_name, "lotus-%s-%s-%" PRIu64, actor.text,
             request->proof_kind == CUZK_KIND_SNAP ? "snap" : "c2", request->sector_number);
    cuzk_lotus_return *record = NULL;
    CUZK_TRY(cuzk_ledger_begin(miner->lotus->ledger, &record, actor.text, request));
    const cuzk_status status = cuzk_exchange_submit(exchange);
    if (status != CUZK_OK) {
        cuzk_ledger_forget(miner->lotus->ledger, record);
        return status;
    }
    cuzk_lotus_write_call_id(json, "result", &record->call);
    *out = record;
    return CUZK_OK;
}

static unsigned code_of(cuzk_status status) {
    if (status == CUZK_ERR_INPUT) return CUZK_LOTUS_FAILED;
    return status == CUZK_ERR_DEVICE_LOST ? CUZK_LOTUS_WORKER_RESTARTED : CUZK_LOTUS_FAILED_FOR_NOW;
}

void cuzk_sealing_finish(cuzk_exchange *exchange, cuzk_lotus_return *record) {
    cuzk_miner *miner = exchange->worker->miner;
    cuzk_status status = cuzk_exchange_await(exchange, -1);
    if (status == CUZK_OK && !(record->proof = cuzk_exchange_proof_text(exchange))) status = CUZK_OUT_OF_MEMORY();
    if (status != CUZK_OK) {
        free(record->error);
        record->error = strndup(cuzk_error_message(), CUZK_LOG_LINE_BYTES);
        record->error_code = code_of(status);
    }
    cuzk_ledger_end(miner->lotus->ledger, record);
    sem_post(&miner->wake);
}
