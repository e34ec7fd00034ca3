#include "lotus/rpc_private.h"

#include "base/clock.h"
#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

/* The longest answer lists every sector of the miner. */
enum { MAX_ANSWER_MIB = 256 };

static cuzk_status read_word(void *context, void *target, cuzk_json_scalar value) {
    (void)context;
    cuzk_lotus_word *word = target;
    if (value.text.length >= sizeof word->text) return CUZK_FAIL(CUZK_ERR_INPUT, "is too long");
    snprintf(word->text, sizeof word->text, "%.*s", (int)value.text.length, (const char *)value.text.data);
    return CUZK_OK;
}

const cuzk_json_rule cuzk_rpc_word = {.scalar = read_word};

static const cuzk_json_rule *choose_result(void *context, void **target, size_t index) {
    (void)index;
    const cuzk_rpc_reply *reply = context;
    *target = reply->target;
    return reply->rule;
}

static cuzk_status read_error(void *context, void *target, cuzk_json_scalar value) {
    (void)target;
    cuzk_rpc_reply *reply = context;
    reply->error = strndup((const char *)value.text.data, value.text.length);
    return reply->error ? CUZK_OK : CUZK_OUT_OF_MEMORY();
}

static const cuzk_json_rule result_rule = {.choose = choose_result}, message_rule = {.scalar = read_error};
static const cuzk_json_rule error_rule = {.members =
                                              (const cuzk_json_member[]){{"message", &message_rule, 0, NULL}, {0}}};
static const cuzk_json_rule reply_rule = {
    .members = (const cuzk_json_member[]){{"result", &result_rule, 0, NULL}, {"error", &error_rule, 0, NULL}, {0}},
    .optional_members = true};

cuzk_status cuzk_rpc_fail_with_status(const cuzk_miner_client *client, const cuzk_http_response *response) {
    if (response->code == 401) return CUZK_FAIL(CUZK_ERR_INPUT, "it refuses the token");
    cuzk_token_blot_out(response->body, client->info->token);
    return CUZK_FAIL(CUZK_ERR_INPUT, "HTTP status %u: %.*s", response->code,
                     (int)cuzk_min(strcspn(response->body, "\r\n"), 200), response->body);
}

static cuzk_status read_reply(const cuzk_miner_client *client, cuzk_rpc_reply *reply,
                              const cuzk_http_response *response) {
    const cuzk_status status =
        cuzk_json_read(reply, reply, &reply_rule, (cuzk_bytes){(const uint8_t *)response->body, response->length});
    if (reply->error) {
        cuzk_token_blot_out(reply->error, client->info->token);
        return CUZK_FAIL(CUZK_ERR_INPUT, "%.1000s", reply->error);
    }
    if (response->code != 200) return cuzk_rpc_fail_with_status(client, response);
    return status == CUZK_OK ? CUZK_OK : CUZK_FAIL(status, "the answer is not a miner's");
}

cuzk_status cuzk_rpc_begin(cuzk_json_writer *writer, const char *method) {
    char name[64];
    snprintf(name, sizeof name, "Filecoin.%s", method);
    CUZK_TRY(cuzk_json_writer_open(writer, CUZK_JSON_COMPACT));
    cuzk_json_text(writer->json, "jsonrpc", "2.0");
    cuzk_json_count(writer->json, "id", 1);
    cuzk_json_text(writer->json, "method", name);
    cuzk_json_list(writer->json, "params");
    return CUZK_OK;
}

cuzk_status cuzk_rpc_finish(cuzk_miner_client *client, cuzk_json_writer *writer, const cuzk_json_rule *rule,
                            void *target) {
    char *body = NULL;
    yajl_gen_array_close(writer->json);
    CUZK_TRY(cuzk_json_writer_finish(writer, &body, CUZK_OK));
    const cuzk_http_post post = {.base = &client->info->url,
                                 .path = "/rpc/v0",
                                 .token = client->info->token,
                                 .body = body,
                                 .max_response_bytes = MAX_ANSWER_MIB * CUZK_MIB,
                                 .patience = {cuzk_now() + client->seconds, client->abort_fd}};
    cuzk_http_response response;
    cuzk_rpc_reply reply = {rule, target, NULL};
    cuzk_status status = cuzk_http_client_post(&client->miner, &response, &post);
    if (status == CUZK_OK) status = read_reply(client, &reply, &response);
    free(reply.error);
    free(response.body);
    free(body);
    return status;
}

cuzk_status cuzk_rpc_call(cuzk_miner_client *client, const char *method, const char *parameter,
                          const cuzk_json_rule *rule, void *target) {
    cuzk_json_writer writer;
    CUZK_TRY(cuzk_rpc_begin(&writer, method));
    if (parameter) cuzk_json_text(writer.json, NULL, parameter);
    return cuzk_rpc_finish(client, &writer, rule, target);
}

void cuzk_miner_client_close(cuzk_miner_client *client) {
    cuzk_http_client_close(&client->miner);
    cuzk_http_client_close(&client->storage);
}
