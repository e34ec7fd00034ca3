#include "lotus/rpc_private.h"

#include <inttypes.h>
#include <string.h>

enum { API_MAJOR = 1, API_MINOR = 5 };

cuzk_status cuzk_miner_session(cuzk_miner_client *client, cuzk_lotus_word *session) {
    *session = (cuzk_lotus_word){0};
    CUZK_TRY(cuzk_rpc_call(client, "Session", NULL, &cuzk_rpc_word, session));
    return *session->text ? CUZK_OK : CUZK_FAIL(CUZK_ERR_INPUT, "the answer is not a miner's: it has no session");
}

static cuzk_status read_permission(void *context, void *is_admin, cuzk_json_scalar value) {
    (void)context;
    *(bool *)is_admin |= cuzk_json_equals(value.text, "admin");
    return CUZK_OK;
}

cuzk_status cuzk_miner_vouch(cuzk_miner_client *client, const char *token) {
    static const cuzk_json_rule permission = {.scalar = read_permission};
    static const cuzk_json_rule permissions = {.item = &permission, .capacity = SIZE_MAX, .end = cuzk_json_any_count};
    bool is_admin = false;
    const cuzk_status status = cuzk_rpc_call(client, "AuthVerify", token, &permissions, &is_admin);
    if (status == CUZK_ERR_INPUT) return CUZK_FAIL(status, "the miner refuses the token"); /* its words may quote it */
    CUZK_TRY(status);
    return is_admin ? CUZK_OK : CUZK_FAIL(CUZK_ERR_INPUT, "the token lacks the admin permission");
}

cuzk_status cuzk_miner_version(cuzk_miner_client *client, cuzk_lotus_word *release) {
    struct version {
        cuzk_lotus_word release;
        uint64_t api;
    } version = {0};
    static const cuzk_json_member members[] = {{"Version", &cuzk_rpc_word, offsetof(struct version, release), NULL},
                                               {"APIVersion", &cuzk_json_u64, offsetof(struct version, api), NULL},
                                               {0}};
    CUZK_TRY(cuzk_rpc_call(client, "Version", NULL, &(const cuzk_json_rule){.members = members}, &version));
    *release = version.release;
    if (version.api >> 8 == (API_MAJOR << 8 | API_MINOR)) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_INPUT, "its API is version %" PRIu64 ".%" PRIu64 ", and cuzk speaks %d.%d",
                     version.api >> 16, version.api >> 8 & 255, API_MAJOR, API_MINOR);
}

cuzk_status cuzk_miner_identity(cuzk_miner_client *client, cuzk_lotus_word *actor, cuzk_size *size) {
    uint64_t bytes = 0;
    *actor = (cuzk_lotus_word){0};
    cuzk_status status = cuzk_rpc_call(client, "ActorAddress", NULL, &cuzk_rpc_word, actor);
    if (status != CUZK_OK) return CUZK_FAIL_WITHIN(status, "it gives no address, so it may be a chain node");
    status = cuzk_rpc_call(client, "ActorSectorSize", actor->text, &cuzk_json_u64, &bytes);
    if (status != CUZK_OK) return CUZK_FAIL_WITHIN(status, "it gives no sector size");
    for (*size = CUZK_SIZE_2K; *size <= CUZK_SIZE_64G; ++*size)
        if (cuzk_circuit_describe((cuzk_circuit_id){CUZK_KIND_POREP, *size})->sector_bytes == bytes) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_INPUT, "its sectors have %" PRIu64 " bytes, and no circuit is of that size", bytes);
}

cuzk_status cuzk_miner_connect_worker(cuzk_miner_client *client, cuzk_worker_url *url, cuzk_address address,
                                      const char *path) {
    if (client->miner.stream && (strcmp(address.host, "0.0.0.0") == 0 || strcmp(address.host, "::") == 0))
        memcpy(address.host, cuzk_http_client_own_address(&client->miner).host, sizeof address.host);
    snprintf(url->text, sizeof url->text, "http://%s%s", cuzk_address_format(&address).text, path);
    return cuzk_rpc_call(client, "WorkerConnect", url->text, NULL, NULL);
}

cuzk_status cuzk_miner_return(cuzk_miner_client *client, const cuzk_lotus_return *result) {
    cuzk_json_writer writer;
    CUZK_TRY(cuzk_rpc_begin(&writer, result->is_snap ? "ReturnProveReplicaUpdate2" : "ReturnSealCommit2"));
    cuzk_lotus_write_call_id(writer.json, NULL, &result->call);
    cuzk_json_text(writer.json, NULL, result->proof);
    if (result->proof) {
        cuzk_json_text(writer.json, NULL, NULL);
    } else {
        cuzk_json_object(writer.json, NULL);
        cuzk_json_unsigned(writer.json, "Code", result->error_code);
        cuzk_json_text(writer.json, "Message", result->error);
        yajl_gen_map_close(writer.json);
    }
    const cuzk_status status = cuzk_rpc_finish(client, &writer, NULL, NULL);
    const char *message = cuzk_error_message();
    const bool has_it = strstr(message, "already reported") || strstr(message, "already has a response");
    return status == CUZK_ERR_INPUT && has_it ? CUZK_OK : status;
}
