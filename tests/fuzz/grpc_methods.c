#include "grpc_methods.h"

#include "base/numbers.h"
#include "base/pages.h"
#include "cuzk/v1/proving.pb-c.h"
#include "fuzz.h"

static cuzk_call *held[8];
static size_t admitted_bytes;

static void on_abandoned(void *place) {
    require(*(cuzk_call **)place);
    *(cuzk_call **)place = NULL;
}

static void hold(cuzk_call *call) {
    for (size_t i = 0; i < CUZK_COUNT_OF(held); i++) {
        require(held[i] != call);
        if (held[i]) continue;
        held[i] = call;
        cuzk_call_hold(call, on_abandoned, &held[i]);
        return;
    }
    cuzk_call_fail(call, CUZK_FAIL(CUZK_ERR_MEMORY, "too many calls are held"));
}

static void handle_unary(void *context, cuzk_call *call, ProtobufCMessage *request) {
    (void)context;
    cuzk_call_reply(call, request);
}

static void handle_held(void *context, cuzk_call *call, ProtobufCMessage *request) {
    (void)context, (void)request;
    hold(call);
}

static void handle_stream(void *context, cuzk_call *call, ProtobufCMessage *request) {
    (void)context;
    cuzk_call_send(call, request);
}

/* The first byte chooses an urgency, or else parking. */
static cuzk_status admit(void *context, cuzk_call *call, size_t length, const uint8_t *head, size_t head_length) {
    (void)context;
    require(length <= CUZK_GRPC_MAX_MESSAGE_BYTES && head_length == cuzk_min(length, CUZK_GRPC_HEAD_BYTES));
    const unsigned choice = head_length ? head[0] % (CUZK_CRITICAL + 2) : CUZK_ROUTINE;
    if (choice > CUZK_CRITICAL) {
        cuzk_call_park(call);
        return CUZK_OK;
    }
    CUZK_TRY(cuzk_call_set_urgency(call, (cuzk_urgency)choice));
    while (admitted_bytes + length > CUZK_MIB)
        if (!cuzk_call_displace_upload(call)) return CUZK_FAIL(CUZK_ERR_MEMORY, "the queue is full");
    admitted_bytes += length;
    return CUZK_OK;
}

static void forget(void *context, size_t length) {
    (void)context;
    require(length <= admitted_bytes);
    admitted_bytes -= length;
}

static void receive(void *context, cuzk_call *call, cuzk_upload upload) {
    forget(context, upload.length);
    cuzk_pages_free(upload.bytes, upload.length + 1);
    hold(call);
}

#define REQUEST_TYPE &cuzk__v1__await_proof_request__descriptor

static const cuzk_grpc_method methods[] = {
    [METHOD_UNARY] = {"/fuzz/Unary", .request_type = REQUEST_TYPE, .handle = handle_unary},
    [METHOD_HELD] = {"/fuzz/Held", .request_type = REQUEST_TYPE, .handle = handle_held, .lasts = true},
    [METHOD_STREAM] = {"/fuzz/Stream", .request_type = REQUEST_TYPE, .handle = handle_stream, .streams_requests = true},
    [METHOD_UPLOAD] = {"/fuzz/Upload", .admit = admit, .receive = receive, .forget = forget},
};

const char *method_path(script_method method) {
    return method == METHOD_UNKNOWN ? "/fuzz/Unknown" : methods[method].path;
}

void methods_add(cuzk_grpc_server *server) {
    must(cuzk_grpc_server_add(server, methods, CUZK_COUNT_OF(methods), NULL));
}

void methods_answer_held(cuzk_grpc_code code, char *text) {
    Cuzk__V1__SubmitProofResponse response = CUZK__V1__SUBMIT_PROOF_RESPONSE__INIT;
    response.job_id = text;
    for (size_t i = 0; i < CUZK_COUNT_OF(held); i++) {
        if (!held[i]) continue;
        if (code == CUZK_GRPC_OK)
            cuzk_call_reply(held[i], &response.base);
        else
            cuzk_call_finish(held[i], code, text);
        held[i] = NULL;
    }
}

void methods_require_idle(void) {
    require(admitted_bytes == 0);
    for (size_t i = 0; i < CUZK_COUNT_OF(held); i++)
        require(!held[i]);
}
