#include "api/context.h"
#include "api/error.h"
#include "filecoin/request_file.h"
#include "filecoin/verify.h"
#include "grpc/submission.h"

#include <stdlib.h>
#include <string.h>

/* A request from either form. */
typedef struct {
    const cuzk_request *request;
    cuzk_request *from_protobuf;
    cuzk_owned_request from_json;
} parsed;

static cuzk_status parse(parsed *out, cuzk_request_format format, const void *bytes, size_t length) {
    if (format != CUZK_REQUEST_PROTOBUF && format != CUZK_REQUEST_JSON)
        return CUZK_FAIL(CUZK_ERR_INPUT, "%d is no format of a request", (int)format);
    if (length > CUZK_REQUEST_FILE_LIMIT)
        return CUZK_FAIL(CUZK_ERR_INPUT, "the request has %zu bytes, and the limit is %d", length,
                         CUZK_REQUEST_FILE_LIMIT);
    if (format == CUZK_REQUEST_JSON) {
        out->request = &out->from_json.request;
        return cuzk_request_file_parse(&out->from_json, (cuzk_bytes){bytes, length}, NULL);
    }
    CUZK_TRY(cuzk_submission_decode(&out->from_protobuf, bytes, length, false));
    out->request = out->from_protobuf;
    return CUZK_OK;
}

static void free_parsed(parsed *request) {
    cuzk_submission_free(request->from_protobuf);
    cuzk_owned_request_free(&request->from_json);
}

static cuzk_error *null_argument(void) {
    return cuzk_error_of(CUZK_FAIL(CUZK_ERR_INPUT, "an argument is null"));
}

cuzk_error *cuzk_preload(cuzk_context *context, const char *circuit) {
    if (!context || !circuit) return null_argument();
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
    if (!context || !proof || !proof_length || !request) return null_argument();
    parsed asked = {0};
    cuzk_engine *engine = NULL;
    const cuzk_result *result = NULL;
    cuzk_status status = parse(&asked, format, request, request_length);
    if (status == CUZK_OK) status = cuzk_context_engine(context, &engine);
    if (status == CUZK_OK) status = cuzk_engine_prove(engine, &result, asked.request);
    if (status == CUZK_OK) status = copy_proof(proof, proof_length, result);
    cuzk_result_release(result);
    free_parsed(&asked);
    return cuzk_error_of(status);
}

cuzk_error *cuzk_verify(cuzk_context *context, bool *accepted, cuzk_request_format format, const void *request,
                        size_t request_length, const uint8_t *proof, size_t proof_length) {
    if (accepted) *accepted = false;
    if (!context || !accepted || !request || (!proof && proof_length)) return null_argument();
    parsed asked = {0};
    cuzk_workers workers;
    cuzk_claim *claim = NULL;
    const cuzk_vk *vk = NULL;
    bool valid = false;
    cuzk_status status = parse(&asked, format, request, request_length);
    if (status == CUZK_OK) status = cuzk_context_workers(context, &workers);
    if (status == CUZK_OK) status = cuzk_claim_decode(&workers, &claim, asked.request);
    if (status == CUZK_OK) status = cuzk_context_vk(context, &workers, &vk, cuzk_claim_circuit(claim));
    if (status == CUZK_OK) status = cuzk_claim_verify(&workers, &valid, claim, vk, (cuzk_bytes){proof, proof_length});
    *accepted = status == CUZK_OK && valid;
    cuzk_claim_free(claim);
    free_parsed(&asked);
    return cuzk_error_of(status);
}
