#include "grpc/client.h"

#include "grpc/channel.h"
#include "grpc/wire.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct cuzk_client {
    cuzk_channel channel;
};

cuzk_status cuzk_client_new(cuzk_client **client, const char *address) {
    cuzk_channel channel = {0};
    *client = NULL;
    CUZK_TRY(cuzk_address_parse(&channel.address, address));
    if (!(*client = malloc(sizeof **client))) return CUZK_OUT_OF_MEMORY();
    (*client)->channel = channel;
    return CUZK_OK;
}

void cuzk_client_free(cuzk_client *client) {
    if (client) cuzk_channel_disconnect(&client->channel);
    free(client);
}

void cuzk_client_set_timeout(cuzk_client *client, double seconds) {
    client->channel.timeout_seconds = seconds;
}

void cuzk_client_release(void *response) {
    protobuf_c_message_free_unpacked(response, NULL);
}

/* `response` points at a pointer to the method's response type. */
static cuzk_status call_service(cuzk_client *client, void *response, const ProtobufCServiceDescriptor *service,
                                const char *name, const ProtobufCMessage *request) {
    const ProtobufCMethodDescriptor *method = protobuf_c_service_descriptor_get_method_by_name(service, name);
    char path[64];
    snprintf(path, sizeof path, "/%s/%s", service->name, name);
    ProtobufCMessage *answer;
    const cuzk_status status = cuzk_channel_call(&client->channel, &answer, method->output, path, request);
    memcpy(response, &answer, sizeof(void *));
    return status;
}

static cuzk_status call(cuzk_client *client, void *response, const char *name, const ProtobufCMessage *request) {
    return call_service(client, response, &cuzk__v1__proving_engine__descriptor, name, request);
}

static ProtobufCBinaryData binary(cuzk_bytes bytes) {
    return (ProtobufCBinaryData){bytes.length, (uint8_t *)bytes.data};
}

/* The caller frees message->vanilla_proofs. */
static cuzk_status to_message(Cuzk__V1__SubmitProofRequest *message, const cuzk_request *request) {
    cuzk__v1__submit_proof_request__init(message);
    message->request_id = (char *)request->request_id;
    message->proof_kind = (Cuzk__V1__ProofKind)request->proof_kind;
    message->sector_size = request->sector_size;
    message->registered_proof = request->registered_proof;
    message->priority = (Cuzk__V1__Priority)request->priority;
    message->vanilla_proof = binary(request->vanilla_proof);
    message->sector_number = request->sector_number;
    message->miner_id = request->miner_id;
    message->randomness = binary(request->randomness);
    message->partition_index = request->partition_index;
    message->partition_proofs = request->partition_proofs;
    message->comm_r_old = binary(request->comm_r_old);
    message->comm_r_new = binary(request->comm_r_new);
    message->comm_d_new = binary(request->comm_d_new);
    message->n_vanilla_proofs = request->vanilla_proof_count;
    message->vanilla_proofs = calloc(request->vanilla_proof_count + 1, sizeof *message->vanilla_proofs);
    if (!message->vanilla_proofs) return CUZK_OUT_OF_MEMORY();
    for (size_t i = 0; i < request->vanilla_proof_count; i++)
        message->vanilla_proofs[i] = binary(request->vanilla_proofs[i]);
    return CUZK_OK;
}

cuzk_status cuzk_client_prove(cuzk_client *client, Cuzk__V1__AwaitProofResponse **result, const cuzk_request *request) {
    Cuzk__V1__SubmitProofRequest submit;
    Cuzk__V1__ProveRequest message = CUZK__V1__PROVE_REQUEST__INIT;
    Cuzk__V1__ProveResponse *response = NULL;
    message.submit = &submit;
    *result = NULL;
    CUZK_TRY(to_message(&submit, request));
    const cuzk_status status = call(client, &response, "Prove", &message.base);
    free(submit.vanilla_proofs);
    CUZK_TRY(status);
    *result = response->result;
    response->result = NULL;
    cuzk_client_release(response);
    return *result ? CUZK_OK : CUZK_FAIL(CUZK_ERR_IO, "the answer to Prove has no result");
}

cuzk_status cuzk_client_submit(cuzk_client *client, Cuzk__V1__SubmitProofResponse **response,
                               const cuzk_request *request) {
    Cuzk__V1__SubmitProofRequest message;
    *response = NULL;
    CUZK_TRY(to_message(&message, request));
    const cuzk_status status = call(client, response, "SubmitProof", &message.base);
    free(message.vanilla_proofs);
    return status;
}

cuzk_status cuzk_client_await(cuzk_client *client, Cuzk__V1__AwaitProofResponse **result, const char *job_id,
                              uint64_t timeout_ms) {
    Cuzk__V1__AwaitProofRequest message = CUZK__V1__AWAIT_PROOF_REQUEST__INIT;
    message.job_id = (char *)job_id;
    message.timeout_ms = timeout_ms;
    return call(client, result, "AwaitProof", &message.base);
}

cuzk_status cuzk_client_cancel(cuzk_client *client, Cuzk__V1__CancelProofResponse **response, const char *job_id) {
    Cuzk__V1__CancelProofRequest message = CUZK__V1__CANCEL_PROOF_REQUEST__INIT;
    message.job_id = (char *)job_id;
    return call(client, response, "CancelProof", &message.base);
}

cuzk_status cuzk_client_status(cuzk_client *client, Cuzk__V1__GetStatusResponse **response) {
    const Cuzk__V1__GetStatusRequest message = CUZK__V1__GET_STATUS_REQUEST__INIT;
    return call(client, response, "GetStatus", &message.base);
}

static cuzk_status call_watch(cuzk_client *client, void *response, const char *name, const ProtobufCMessage *request) {
    const cuzk_status status = call_service(client, response, &cuzk__watch__v1__watch__descriptor, name, request);
    return status == cuzk_grpc_status_of(CUZK_GRPC_UNIMPLEMENTED) ? CUZK_OK : status;
}

cuzk_status cuzk_client_readiness(cuzk_client *client, Cuzk__Watch__V1__GetReadinessResponse **response) {
    const Cuzk__Watch__V1__GetReadinessRequest message = CUZK__WATCH__V1__GET_READINESS_REQUEST__INIT;
    return call_watch(client, response, "GetReadiness", &message.base);
}

cuzk_status cuzk_client_summary(cuzk_client *client, Cuzk__Watch__V1__GetSummaryResponse **response) {
    const Cuzk__Watch__V1__GetSummaryRequest message = CUZK__WATCH__V1__GET_SUMMARY_REQUEST__INIT;
    return call_watch(client, response, "GetSummary", &message.base);
}

cuzk_status cuzk_client_jobs(cuzk_client *client, Cuzk__Watch__V1__ListJobsResponse **response,
                             const Cuzk__Watch__V1__ListJobsRequest *request) {
    return call_watch(client, response, "ListJobs", &request->base);
}

cuzk_status cuzk_client_metrics(cuzk_client *client, Cuzk__V1__GetMetricsResponse **response) {
    const Cuzk__V1__GetMetricsRequest message = CUZK__V1__GET_METRICS_REQUEST__INIT;
    return call(client, response, "GetMetrics", &message.base);
}

cuzk_status cuzk_client_preload(cuzk_client *client, Cuzk__V1__PreloadSrsResponse **response, const char *circuit_id) {
    Cuzk__V1__PreloadSrsRequest message = CUZK__V1__PRELOAD_SRS_REQUEST__INIT;
    message.circuit_id = (char *)circuit_id;
    return call(client, response, "PreloadSRS", &message.base);
}

cuzk_status cuzk_client_evict(cuzk_client *client, Cuzk__V1__EvictSrsResponse **response, const char *circuit_id) {
    Cuzk__V1__EvictSrsRequest message = CUZK__V1__EVICT_SRS_REQUEST__INIT;
    message.circuit_id = (char *)circuit_id;
    return call(client, response, "EvictSRS", &message.base);
}
