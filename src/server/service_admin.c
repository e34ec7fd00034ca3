#include "server/service.h"

#include "base/numbers.h"
#include "cuzk/v1/proving.pb-c.h"
#include "server/documents.h"

#include <stdlib.h>
#include <string.h>

/* protobuf-c wants each list as an array of pointers. */
typedef struct {
    Cuzk__V1__GPUStatus gpus[CUZK_MAX_DEVICES], *gpu_list[CUZK_MAX_DEVICES];
    Cuzk__V1__SRSStatus keys[CUZK_CIRCUITS], *key_list[CUZK_CIRCUITS];
    Cuzk__V1__QueueStatus queues[CUZK_KINDS], *queue_list[CUZK_KINDS];
} status_lists;

static void describe_gpu(Cuzk__V1__GPUStatus *gpu, cuzk_device_view *device) {
    cuzk__v1__gpustatus__init(gpu);
    gpu->ordinal = (uint32_t)device->ordinal;
    gpu->name = device->name;
    gpu->vram_total_bytes = device->vram_total_bytes;
    gpu->vram_free_bytes = device->vram_free_bytes;
    if (!device->proving) return;
    gpu->current_job_id = device->job_id;
    gpu->current_proof_kind = (char *)cuzk_engine_kind_name(device->kind);
}

static void describe_key(Cuzk__V1__SRSStatus *srs, const cuzk_key_view *key) {
    cuzk__v1__srsstatus__init(srs);
    srs->circuit_id = (char *)key->circuit;
    srs->tier = (Cuzk__V1__SRSStatus__Tier)key->tier;
    srs->size_bytes = key->tier == CUZK_TIER_COLD ? key->file_bytes : key->vram_bytes + key->host_bytes;
    srs->ref_count = key->users;
}

static void describe_queue(Cuzk__V1__QueueStatus *queue, const cuzk_snapshot *snapshot, cuzk_kind kind) {
    cuzk__v1__queue_status__init(queue);
    queue->proof_kind = (char *)cuzk_engine_kind_name(kind);
    queue->pending = snapshot->kinds[cuzk_kind_index(kind)].pending;
    queue->in_progress = snapshot->kinds[cuzk_kind_index(kind)].in_progress;
}

static void get_status(void *context, cuzk_call *call, ProtobufCMessage *request) {
    (void)request;
    cuzk_snapshot *snapshot;
    const cuzk_status status = cuzk_engine_snapshot(((cuzk_services *)context)->engine, &snapshot);
    if (status != CUZK_OK) {
        cuzk_call_fail(call, status);
        return;
    }
    status_lists lists;
    for (unsigned i = 0; i < snapshot->device_count; i++)
        describe_gpu(lists.gpu_list[i] = &lists.gpus[i], &snapshot->devices[i]);
    for (unsigned i = 0; i < snapshot->key_count; i++)
        describe_key(lists.key_list[i] = &lists.keys[i], &snapshot->keys[i]);
    for (unsigned i = 0; i < CUZK_KINDS; i++)
        describe_queue(lists.queue_list[i] = &lists.queues[i], snapshot, CUZK_KIND_POREP + i);
    Cuzk__V1__GetStatusResponse response = CUZK__V1__GET_STATUS_RESPONSE__INIT;
    response.gpus = lists.gpu_list;
    response.n_gpus = snapshot->device_count;
    response.loaded_srs = lists.key_list;
    response.n_loaded_srs = snapshot->key_count;
    response.queues = lists.queue_list;
    response.n_queues = CUZK_KINDS;
    response.total_proofs_completed = snapshot->total_completed;
    response.total_proofs_failed = snapshot->total_failed;
    response.uptime_seconds = (uint64_t)snapshot->uptime_seconds;
    response.pinned_memory_bytes = snapshot->memory.pinned_bytes;
    response.pinned_memory_limit_bytes = snapshot->memory.total_bytes;
    cuzk_call_reply(call, &response.base);
    free(snapshot);
}

static void reply_with_metrics(cuzk_call *call, char *text) {
    Cuzk__V1__GetMetricsResponse response = CUZK__V1__GET_METRICS_RESPONSE__INIT;
    response.prometheus_text = text;
    cuzk_call_reply(call, &response.base);
}

static void get_metrics(void *services, cuzk_call *call, ProtobufCMessage *request) {
    (void)request;
    cuzk_answer_with_document(services, call, cuzk_document_metrics, NULL, reply_with_metrics);
}

/* A preload or an eviction. It goes on if its caller leaves. */
typedef struct {
    cuzk_services *services;
    cuzk_call *call; /* null once it has ended */
    bool evicts;
    cuzk_letter letter;
    cuzk_key_outcome outcome;
    char *message;
} key_errand;

static void reply_to_preload(cuzk_call *call, const cuzk_key_outcome *outcome) {
    Cuzk__V1__PreloadSrsResponse response = CUZK__V1__PRELOAD_SRS_RESPONSE__INIT;
    response.already_loaded = outcome->was_loaded;
    response.load_time_ms = cuzk_milliseconds(outcome->seconds);
    cuzk_call_reply(call, &response.base);
}

static void reply_to_evict(cuzk_call *call, const cuzk_key_outcome *outcome) {
    Cuzk__V1__EvictSrsResponse response = CUZK__V1__EVICT_SRS_RESPONSE__INIT;
    response.was_loaded = outcome->was_loaded;
    response.freed_bytes = outcome->freed_bytes;
    cuzk_call_reply(call, &response.base);
}

static cuzk_grpc_code key_error_code(cuzk_status status, bool evicts) {
    if (evicts) return status == CUZK_ERR_BUSY ? CUZK_GRPC_FAILED_PRECONDITION : cuzk_grpc_code_of(status);
    /* The Rust daemon's clients know INTERNAL for an unknown circuit or a missing file. */
    return status == CUZK_ERR_INPUT || status == CUZK_ERR_NOT_FOUND ? CUZK_GRPC_INTERNAL : cuzk_grpc_code_of(status);
}

static void answer_key_errand(void *context) {
    key_errand *errand = context;
    if (errand->call && errand->outcome.status == CUZK_OK)
        (errand->evicts ? reply_to_evict : reply_to_preload)(errand->call, &errand->outcome);
    else if (errand->call)
        cuzk_call_finish(errand->call, key_error_code(errand->outcome.status, errand->evicts), errand->message);
    free(errand->message);
    free(errand);
}

/* On any thread. */
static void on_key_outcome(void *context, const cuzk_key_outcome *outcome) {
    key_errand *errand = context;
    errand->outcome = *outcome;
    errand->message = strdup(outcome->message);
    cuzk_mailbox_post(errand->services->loop, &errand->letter, answer_key_errand, errand);
}

static void start_key_errand(cuzk_services *services, cuzk_call *call, const char *circuit_name, bool evicts) {
    key_errand *errand = malloc(sizeof *errand);
    cuzk_circuit_id circuit;
    cuzk_status status = errand ? cuzk_circuit_parse(&circuit, circuit_name) : CUZK_OUT_OF_MEMORY();
    if (status == CUZK_OK) {
        *errand = (key_errand){.services = services, .call = call, .evicts = evicts};
        cuzk_call_hold(call, cuzk_forget_call, &errand->call);
        status = (evicts ? cuzk_engine_evict : cuzk_engine_preload)(services->engine, circuit, on_key_outcome, errand);
    }
    if (status == CUZK_OK) return;
    cuzk_call_finish(call, key_error_code(status, evicts), cuzk_error_message());
    free(errand);
}

static void preload(void *services, cuzk_call *call, ProtobufCMessage *request) {
    start_key_errand(services, call, ((Cuzk__V1__PreloadSrsRequest *)request)->circuit_id, false);
}

static void evict(void *services, cuzk_call *call, ProtobufCMessage *request) {
    start_key_errand(services, call, ((Cuzk__V1__EvictSrsRequest *)request)->circuit_id, true);
}

cuzk_status cuzk_serve_admin(cuzk_grpc_server *server, cuzk_services *services) {
    static const cuzk_grpc_method methods[] = {
        {CUZK_PROVING_METHOD("GetStatus"), .request_type = &cuzk__v1__get_status_request__descriptor,
         .handle = get_status},
        {CUZK_PROVING_METHOD("GetMetrics"), .request_type = &cuzk__v1__get_metrics_request__descriptor,
         .handle = get_metrics},
        {CUZK_PROVING_METHOD("PreloadSRS"), .request_type = &cuzk__v1__preload_srs_request__descriptor,
         .handle = preload, .lasts = true},
        {CUZK_PROVING_METHOD("EvictSRS"), .request_type = &cuzk__v1__evict_srs_request__descriptor, .handle = evict,
         .lasts = true},
    };
    return cuzk_grpc_server_add(server, methods, CUZK_COUNT_OF(methods), services);
}
