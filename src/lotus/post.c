/* WindowPoSt and WinningPoSt. The miner waits on its call for the result. */
#include "lotus/private.h"

#include "base/clock.h"
#include "base/number_list.h"
#include "lotus/vanilla.h"
#include "net/json.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_LOGGED_SECTORS = 32 };

static bool has_all(const cuzk_exchange *exchange, const cuzk_vanilla *vanilla) {
    for (size_t i = 0; i < exchange->call.sector_count; i++)
        if (!cuzk_vanilla_proofs(vanilla)[i].data) return false;
    return true;
}

static cuzk_status prove(cuzk_exchange *exchange, const cuzk_vanilla *vanilla) {
    exchange->call.owned.request.vanilla_proofs = cuzk_vanilla_proofs(vanilla);
    exchange->call.owned.request.vanilla_proof_count = exchange->call.sector_count;
    CUZK_TRY(cuzk_exchange_submit(exchange));
    return cuzk_exchange_await(exchange, exchange->stream->fd);
}

/* The witness hashes every path anyway, so they are hashed here only once something is wrong: to name all the bad
 * sectors in one answer, and to try their other copies. Succeeds with a proof, or with sectors that were given up. */
static cuzk_status gather_and_prove(cuzk_exchange *exchange, cuzk_vanilla *vanilla) {
    const double began = cuzk_now();
    CUZK_TRY(cuzk_vanilla_gather(vanilla, CUZK_POST_CHECK_STATEMENTS));
    cuzk_log(CUZK_LOG_INFO, exchange->job_name, "reading from storage took %.3f s", cuzk_now() - began);
    if (has_all(exchange, vanilla)) {
        const cuzk_status status = prove(exchange, vanilla);
        if (status != CUZK_ERR_INPUT || !exchange->result) return status;
    }
    CUZK_TRY(cuzk_vanilla_gather(vanilla, CUZK_POST_CHECK_HASHES));
    if (!has_all(exchange, vanilla)) return CUZK_OK;
    if (cuzk_vanilla_dropped(vanilla) == 0) return CUZK_FAIL(CUZK_ERR_INPUT, "%s", exchange->result->message);
    return prove(exchange, vanilla);
}

static cuzk_status write_proof(const cuzk_exchange *exchange, yajl_gen json, const char *key) {
    char *text = cuzk_exchange_proof_text(exchange);
    if (!text) return CUZK_OUT_OF_MEMORY();
    cuzk_json_object(json, key);
    cuzk_json_unsigned(json, "PoStProof", exchange->call.owned.request.registered_proof);
    cuzk_json_text(json, "ProofBytes", text);
    yajl_gen_map_close(json);
    free(text);
    return CUZK_OK;
}

static cuzk_status write_winning(const cuzk_exchange *exchange, const cuzk_vanilla *vanilla, yajl_gen json) {
    if (!has_all(exchange, vanilla))
        return CUZK_FAIL(CUZK_ERR_IO, "cannot read sector %" PRIu64 ": %s", exchange->call.sectors->challenged.number,
                         cuzk_vanilla_fault(vanilla, 0));
    cuzk_json_list(json, "result");
    CUZK_TRY(write_proof(exchange, json, NULL));
    yajl_gen_array_close(json);
    return CUZK_OK;
}

static cuzk_status write_window(const cuzk_exchange *exchange, const cuzk_vanilla *vanilla, yajl_gen json) {
    const cuzk_lotus_call *call = &exchange->call;
    size_t skipped = 0;
    cuzk_json_object(json, "result");
    if (has_all(exchange, vanilla)) CUZK_TRY(write_proof(exchange, json, "PoStProofs"));
    cuzk_json_list(json, "Skipped");
    for (size_t i = 0; i < call->sector_count; i++) {
        if (cuzk_vanilla_proofs(vanilla)[i].data) continue;
        const uint64_t number = call->sectors[i].challenged.number;
        cuzk_lotus_write_sector_id(json, NULL, call->owned.request.miner_id, number);
        cuzk_log(skipped++ < MAX_LOGGED_SECTORS ? CUZK_LOG_WARN : CUZK_LOG_DEBUG, exchange->job_name,
                 "skipping sector %" PRIu64 ": %s", number, cuzk_vanilla_fault(vanilla, i));
    }
    yajl_gen_array_close(json);
    yajl_gen_map_close(json);
    if (skipped)
        cuzk_log(CUZK_LOG_ERROR, exchange->job_name, "%zu of %zu sectors are skipped", skipped, call->sector_count);
    return CUZK_OK;
}

/* Null when out of memory. With `vanilla`, only those that were given up. */
static char *list_sectors(const cuzk_lotus_call *call, const cuzk_vanilla *vanilla) {
    uint64_t *numbers = calloc(call->sector_count, sizeof *numbers);
    if (!numbers) return NULL;
    size_t count = 0;
    for (size_t i = 0; i < call->sector_count; i++)
        if (!vanilla || !cuzk_vanilla_proofs(vanilla)[i].data) numbers[count++] = call->sectors[i].challenged.number;
    char *text = cuzk_number_list_text(numbers, count);
    free(numbers);
    return text;
}

/* A PoSt that ends while its sectors are being read never becomes a job of the engine, but belongs in the journal. */
static void record_unproved(const cuzk_exchange *exchange, const cuzk_vanilla *vanilla, cuzk_status status,
                            double seconds) {
    const cuzk_lotus_call *call = &exchange->call;
    const cuzk_circuit_id circuit = cuzk_lotus_call_circuit(call);
    const cuzk_address_text peer = cuzk_exchange_peer(exchange);
    char *sectors = list_sectors(call, NULL), *skipped = status == CUZK_OK ? list_sectors(call, vanilla) : NULL;
    if (skipped) cuzk_error_set("no sound copy could be read of these sectors, so they are skipped: %s", skipped);
    const cuzk_job_facts facts = {.kind = circuit.kind,
                                  .state = status == CUZK_ERR_CANCELLED ? CUZK_ENTRY_LOST : CUZK_ENTRY_FAILED,
                                  .registered_proof = call->owned.request.registered_proof,
                                  .miner_id = call->owned.request.miner_id,
                                  .total_seconds = seconds,
                                  .job_id = exchange->job_name,
                                  .circuit = cuzk_circuit_describe(circuit)->name,
                                  .sectors = sectors ? sectors : "",
                                  .peer = peer.text,
                                  .cause = cuzk_error_message()};
    cuzk_journal_add(exchange->worker->miner->lotus->journal, &facts);
    free(skipped);
    free(sectors);
}

cuzk_status cuzk_post_serve(cuzk_exchange *exchange, yajl_gen json) {
    cuzk_miner *miner = exchange->worker->miner;
    const cuzk_lotus_call *call = &exchange->call;
    const cuzk_circuit_id circuit = cuzk_lotus_call_circuit(call);
    const bool is_winning = circuit.kind == CUZK_KIND_WINNING_POST;
    snprintf(exchange->job_name, sizeof exchange->job_name, "lotus-%s-%s-%" PRIu64,
             cuzk_miner_facts_of(miner).actor.text, is_winning ? "winning" : "window",
             call->sectors->challenged.number);
    const double began = cuzk_now();
    cuzk_vanilla *vanilla = NULL;
    miner->lotus->posts_in_hand++;
    cuzk_status status = cuzk_exchange_reserve(exchange, call->sector_count * cuzk_post_proof_bytes(circuit));
    if (status == CUZK_OK)
        status = cuzk_vanilla_new(&vanilla, &miner->lotus->config->lotus, miner->info, call, exchange->stream->fd);
    if (status == CUZK_OK) status = gather_and_prove(exchange, vanilla);
    if (status == CUZK_OK) status = (is_winning ? write_winning : write_window)(exchange, vanilla, json);
    if (!exchange->ticket) record_unproved(exchange, vanilla, status, cuzk_now() - began);
    miner->lotus->posts_in_hand--;
    cuzk_vanilla_free(vanilla);
    return status;
}
