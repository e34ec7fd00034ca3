#include "api/context.h"
#include "api/error.h"
#include "api/request.h"
#include "filecoin/aggregation.h"
#include "filecoin/verify.h"

#include <stdlib.h>
#include <string.h>

cuzk_error *cuzk_preload(cuzk_context *context, const char *circuit) {
    if (!context || !circuit) return cuzk_null_argument();
    cuzk_circuit_id id;
    cuzk_engine *engine = NULL;
    cuzk_status status = cuzk_circuit_parse(&id, circuit);
    if (status == CUZK_OK) status = cuzk_context_engine(context, &engine);
    if (status == CUZK_OK) status = cuzk_engine_load(engine, id);
    return cuzk_error_of(status);
}

static cuzk_status copy_proof(uint8_t **proof, size_t *length, const cuzk_result *result) {
    *proof = malloc(result->proof_bytes);
    if (!*proof) return CUZK_OUT_OF_MEMORY();
    memcpy(*proof, result->proof, result->proof_bytes);
    *length = result->proof_bytes;
    return CUZK_OK;
}

cuzk_error *cuzk_prove(cuzk_context *context, uint8_t **proof, size_t *proof_length, cuzk_request_format format,
                       const void *request, size_t request_length) {
    if (proof) *proof = NULL;
    if (proof_length) *proof_length = 0;
    if (!context || !proof || !proof_length || !request) return cuzk_null_argument();
    cuzk_parsed_request asked = {0};
    cuzk_engine *engine = NULL;
    const cuzk_result *result = NULL;
    cuzk_status status = cuzk_parse_request(&asked, format, request, request_length);
    if (status == CUZK_OK) status = cuzk_context_engine(context, &engine);
    if (status == CUZK_OK) status = cuzk_engine_prove(engine, &result, asked.request);
    if (status == CUZK_OK) status = copy_proof(proof, proof_length, result);
    cuzk_result_release(result);
    cuzk_parsed_request_free(&asked);
    return cuzk_error_of(status);
}

static cuzk_status verify_claim(cuzk_context *context, const cuzk_workers *workers, bool *valid,
                                const cuzk_claim *claim, cuzk_bytes proof) {
    const cuzk_vk *vk = NULL;
    const cuzk_srs *srs = NULL;
    CUZK_TRY(cuzk_context_vk(context, workers, &vk, cuzk_claim_circuit(claim)));
    if (!cuzk_claim_wants_aggregate(claim)) return cuzk_claim_verify(workers, valid, claim, vk, proof);
    CUZK_TRY(cuzk_context_verifying_srs(context, workers, &srs));
    return cuzk_claim_verify_aggregate(workers, valid, claim, vk, srs, proof);
}

cuzk_error *cuzk_verify(cuzk_context *context, bool *accepted, cuzk_request_format format, const void *request,
                        size_t request_length, const uint8_t *proof, size_t proof_length) {
    if (accepted) *accepted = false;
    if (!context || !accepted || !request || (!proof && proof_length)) return cuzk_null_argument();
    cuzk_workers workers;
    cuzk_claim *claim = NULL;
    bool valid = false;
    cuzk_status status = cuzk_context_workers(context, &workers);
    if (status == CUZK_OK) status = cuzk_parse_claim(&workers, &claim, format, request, request_length);
    if (status == CUZK_OK) status = verify_claim(context, &workers, &valid, claim, (cuzk_bytes){proof, proof_length});
    *accepted = status == CUZK_OK && valid;
    cuzk_claim_free(claim);
    return cuzk_error_of(status);
}
