#include "seeds.h"

#include "base/numbers.h"
#include "cuzk/v1/proving.pb-c.h"
#include "grpc/wire.h"
#include "grpc_script.h"

#include <string.h>

static void write_step(FILE *file, script_step step, const void *payload, size_t length) {
    step.length = (uint8_t)length;
    fwrite(&step, sizeof step, 1, file);
    fwrite(payload, 1, length, file);
}

/* STEP(file, "payload", the step's fields...) */
#define STEP(file, payload, ...) write_step(file, (script_step){__VA_ARGS__}, payload, sizeof(payload) - 1)

/* The prefix, and an AwaitProofRequest. */
#define MESSAGE "\0\0\0\0\5\n\3job"

static FILE *begin_script(const char *name, const char *variant) {
    FILE *file = begin_seed("grpc", name, variant);
    STEP(file, "", .action = STEP_FRAME, .detail = NGHTTP2_SETTINGS);
    return file;
}

static void end_script(FILE *file) {
    STEP(file, "100% of \xc3\xa9\n", .action = STEP_ANSWER);
    end_seed(file, (cuzk_bytes){(const uint8_t *)"", 0});
}

/* A whole call, a call in pieces that is reset, and one that the server's end overtakes. */
static void seed_method(script_method method) {
    FILE *file = begin_script("method-", (const char[]){(char)('0' + method), 0});
    STEP(file, "30M", STEP_CALL, method, .stream = 1);
    STEP(file, MESSAGE, STEP_FRAME, NGHTTP2_DATA, NGHTTP2_FLAG_END_STREAM, .stream = 1);
    STEP(file, "", STEP_CALL, method, FLAG_CORK, .stream = 3);
    STEP(file, "\0\0\0", STEP_FRAME, NGHTTP2_DATA, .stream = 3);
    STEP(file, "\0\0" MESSAGE, STEP_FRAME, NGHTTP2_DATA, .stream = 3);
    STEP(file, "\0\0\0\x08", STEP_FRAME, NGHTTP2_RST_STREAM, .stream = 3);
    STEP(file, "bad \xff", STEP_ANSWER, .detail = CUZK_GRPC_INTERNAL);
    STEP(file, "", STEP_CALL, method, .stream = 5);
    STEP(file, MESSAGE, STEP_FRAME, NGHTTP2_DATA, NGHTTP2_FLAG_END_STREAM, .stream = 5);
    STEP(file, "", .action = STEP_DRAIN);
    STEP(file, "", .action = STEP_STOP);
    end_script(file);
}

static void seed_upload_past_its_head(void) {
    FILE *file = begin_script("long-upload", "");
    STEP(file, "", STEP_CALL, METHOD_UPLOAD, .stream = 1);
    STEP(file, "\0\0\0\1\x90", STEP_FRAME, NGHTTP2_DATA, .stream = 1);
    static const uint8_t half[0x190 / 2];
    write_step(file, (script_step){STEP_FRAME, NGHTTP2_DATA, .stream = 1}, half, sizeof half);
    write_step(file, (script_step){STEP_FRAME, NGHTTP2_DATA, .stream = 1}, half, sizeof half);
    STEP(file, "trailer\nvalue", STEP_HEADERS, .flags = NGHTTP2_FLAG_END_STREAM, .stream = 1);
    end_script(file);
}

static void seed_odd_client(void) {
    FILE *file = begin_script("odd-client", "");
    STEP(file, "\0\4\0\0\0\2", STEP_FRAME, .detail = NGHTTP2_SETTINGS); /* a window of two bytes */
    STEP(file, ":method\nPOST\n:scheme\nhttp\n:authority\na\n:path\n/fuzz/Stream\ncontent-type\napplication/grpc+proto",
         STEP_HEADERS, .stream = 1);
    STEP(file, MESSAGE MESSAGE, STEP_FRAME, NGHTTP2_DATA, .stream = 1);
    STEP(file, "\0\0\0\5", STEP_FRAME, NGHTTP2_WINDOW_UPDATE, .stream = 1);
    STEP(file, "0n", STEP_CALL, METHOD_HELD, FLAG_CORK, .stream = 3);
    STEP(file, MESSAGE, STEP_FRAME, NGHTTP2_DATA, NGHTTP2_FLAG_END_STREAM, .stream = 3);
    STEP(file, "\0\0\x08\6\0\0\0\0\0a ping..", .action = STEP_BYTES);
    STEP(file, "\0\0\0\0\0\0\0\0", STEP_FRAME, .detail = NGHTTP2_GOAWAY);
    end_script(file);
}

void seed_grpc(void) {
    for (script_method method = 0; method < METHODS; method++)
        seed_method(method);
    seed_upload_past_its_head();
    seed_odd_client();
}

static void seed_message(const char *name, const ProtobufCMessage *message) {
    uint8_t *bytes = malloc(protobuf_c_message_get_packed_size(message));
    require(bytes);
    end_seed(begin_seed("submission", name, ""), (cuzk_bytes){bytes, protobuf_c_message_pack(message, bytes)});
    free(bytes);
}

/* Every field is set, and short, so that mutations fall on tags and lengths. Other targets have the proofs' readers. */
void seed_submissions(void) {
    static uint8_t zeros[200];
    const ProtobufCBinaryData field = {32, zeros};
    ProtobufCBinaryData proofs[] = {{sizeof zeros, zeros}, {8, zeros}};
    Cuzk__V1__SubmitProofRequest submit = CUZK__V1__SUBMIT_PROOF_REQUEST__INIT;
    submit.request_id = "wdpost-1000-0-[1 2 \xc3\xa9]";
    submit.proof_kind = CUZK__V1__PROOF_KIND__WINDOW_POST_PARTITION;
    submit.priority = CUZK__V1__PRIORITY__HIGH;
    submit.registered_proof = submit.partition_index = 10;
    submit.sector_size = submit.sector_number = submit.miner_id = 2048;
    submit.vanilla_proof = submit.randomness = submit.comm_r_old = submit.comm_r_new = submit.comm_d_new = field;
    submit.vanilla_proofs = proofs;
    submit.n_vanilla_proofs = CUZK_COUNT_OF(proofs);
    seed_message("submit", &submit.base);
    Cuzk__V1__ProveRequest prove = CUZK__V1__PROVE_REQUEST__INIT;
    prove.submit = &submit;
    seed_message("prove", &prove.base);
}
