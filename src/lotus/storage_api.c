/* The miner's index of storage, and the nodes that it names. */
#include "lotus/rpc_private.h"

#include "base/clock.h"
#include "base/numbers.h"

#include <stdlib.h>

/* Lotus's types of sector file, as bits. */
enum { SEALED_AND_CACHE = 2 | 4, UPDATE_AND_CACHE = 8 | 16 };

/* A WinningPoSt's is the longest, at 170 KiB. */
enum { MAX_VANILLA_BYTES = 256 << 10 };

typedef struct {
    cuzk_sector_copies *copies;
    unsigned named; /* the copies before this one have their store's id */
    cuzk_lotus_word id;
    bool can_store;
} store_reader;

static cuzk_status add_url(void *context, void *target, cuzk_json_scalar value) {
    (void)context;
    cuzk_sector_copies *copies = ((store_reader *)target)->copies;
    if (copies->count == CUZK_MAX_COPIES) return CUZK_OK;
    cuzk_sector_copy *copy = &copies->at[copies->count++];
    snprintf(copy->url, sizeof copy->url, "%.*s", (int)cuzk_min(value.text.length, sizeof copy->url),
             (const char *)value.text.data);
    return CUZK_OK;
}

static cuzk_status end_store(void *context, void *target, size_t count) {
    (void)context, (void)count;
    store_reader *reader = target;
    while (reader->named < reader->copies->count)
        reader->copies->at[reader->named++].store = reader->id;
    return CUZK_OK;
}

static const cuzk_json_rule url_rule = {.scalar = add_url};
static const cuzk_json_rule urls_rule = {.item = &url_rule, .capacity = SIZE_MAX, .end = cuzk_json_any_count};

#define STORE_RULE(urls)                                                                                               \
    {.members = (const cuzk_json_member[]){{"ID", &cuzk_rpc_word, offsetof(store_reader, id), NULL},                   \
                                           {"CanStore", &cuzk_json_bool, offsetof(store_reader, can_store), NULL},     \
                                           {urls, &urls_rule, 0, NULL},                                                \
                                           {0}},                                                                       \
     .optional_members = true,                                                                                         \
     .end = end_store}

static const cuzk_json_rule store_rule = STORE_RULE("URLs"), holder_rule = STORE_RULE("BaseURLs");
static const cuzk_json_rule holders_rule = {.item = &holder_rule, .capacity = SIZE_MAX, .end = cuzk_json_any_count};

cuzk_status cuzk_miner_find_sector(cuzk_miner_client *client, cuzk_sector_copies *copies, uint64_t miner_id,
                                   const cuzk_lotus_sector *sector) {
    cuzk_json_writer writer;
    CUZK_TRY(cuzk_rpc_begin(&writer, "StorageFindSector"));
    cuzk_lotus_write_sector_id(writer.json, NULL, miner_id, sector->challenged.number);
    cuzk_json_count(writer.json, NULL, sector->is_updated ? UPDATE_AND_CACHE : SEALED_AND_CACHE);
    cuzk_json_count(writer.json, NULL, 0);    /* the size matters only with the next */
    cuzk_json_flag(writer.json, NULL, false); /* no paths that it could be fetched to */
    copies->count = 0;
    return cuzk_rpc_finish(client, &writer, &holders_rule, &(store_reader){.copies = copies});
}

static cuzk_status post_to_storage(cuzk_miner_client *client, cuzk_http_response *response, const char *url,
                                   const char *body, double deadline) {
    cuzk_url base;
    CUZK_TRY(cuzk_url_parse(&base, url));
    const cuzk_http_post post = {.base = &base,
                                 .path = "/vanilla/single",
                                 .token = client->info->token,
                                 .body = body,
                                 .max_response_bytes = MAX_VANILLA_BYTES,
                                 .patience = {deadline, client->abort_fd}};
    return cuzk_http_client_post(&client->storage, response, &post);
}

cuzk_status cuzk_storage_read_vanilla(cuzk_miner_client *client, cuzk_bytes *proof, const char *url,
                                      const cuzk_lotus_call *call, const cuzk_lotus_sector *sector, double deadline) {
    cuzk_json_writer writer;
    char *body = NULL;
    CUZK_TRY(cuzk_json_writer_open(&writer, CUZK_JSON_COMPACT));
    cuzk_json_unsigned(writer.json, "Miner", call->owned.request.miner_id);
    cuzk_lotus_write_sector(writer.json, "Sector", sector);
    cuzk_json_unsigned(writer.json, "ProofType", call->owned.request.registered_proof);
    CUZK_TRY(cuzk_json_writer_finish(&writer, &body, CUZK_OK));
    cuzk_http_response response = {0};
    cuzk_status status = post_to_storage(client, &response, url, body, deadline);
    free(body);
    if (status == CUZK_OK && response.code != 200) status = cuzk_rpc_fail_with_status(client, &response);
    if (status == CUZK_OK)
        *proof = (cuzk_bytes){(const uint8_t *)response.body, response.length};
    else
        free(response.body);
    return status;
}

/* A request without a body reads no sector. Lotus answers it with status 500, once it has taken the token. */
cuzk_status cuzk_storage_greet(cuzk_miner_client *client, const char *url) {
    cuzk_http_response response = {0};
    cuzk_status status = post_to_storage(client, &response, url, "", cuzk_now() + client->seconds);
    if (status == CUZK_OK && response.code != 500) status = cuzk_rpc_fail_with_status(client, &response);
    free(response.body);
    return status;
}

typedef struct {
    cuzk_lotus_word *ids;
    size_t count;
    bool ran_out;
} store_list;

static void add_store(void *context, cuzk_bytes id) {
    store_list *list = ((cuzk_rpc_reply *)context)->target;
    cuzk_lotus_word *ids = reallocarray(list->ids, list->count + 1, sizeof *ids);
    list->ran_out |= !ids;
    if (!ids) return;
    list->ids = ids;
    snprintf(ids[list->count++].text, sizeof ids->text, "%.*s", (int)id.length, (const char *)id.data);
}

cuzk_status cuzk_miner_visit_stores(cuzk_miner_client *client,
                                    void (*visit)(void *context, const cuzk_sector_copies *nodes), void *context) {
    const cuzk_json_rule list_rule = {.members = (const cuzk_json_member[]){{0}}, .other_key = add_store};
    store_list list = {0};
    cuzk_status status = cuzk_rpc_call(client, "StorageList", NULL, &list_rule, &list);
    if (list.ran_out) status = CUZK_OUT_OF_MEMORY();
    for (size_t i = 0; i < list.count && status == CUZK_OK; i++) {
        cuzk_sector_copies nodes = {0};
        store_reader reader = {.copies = &nodes};
        status = cuzk_rpc_call(client, "StorageInfo", list.ids[i].text, &store_rule, &reader);
        if (status == CUZK_OK && reader.can_store) visit(context, &nodes);
    }
    free(list.ids);
    return status;
}
