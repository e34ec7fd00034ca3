/* JSON-RPC towards the miner, for miner_api.c and storage_api.c. */
#ifndef CUZK_LOTUS_RPC_PRIVATE_H
#define CUZK_LOTUS_RPC_PRIVATE_H

#include "filecoin/encoding/json.h"
#include "lotus/miner_api.h"
#include "net/json.h"

/* Hooks get this as their context. */
typedef struct {
    const cuzk_json_rule *rule; /* null to skip the result. A result of null leaves the target alone */
    void *target;
    char *error;
} cuzk_rpc_reply;

/* The caller then writes the parameters. */
cuzk_status cuzk_rpc_begin(cuzk_json_writer *writer, const char *method);
cuzk_status cuzk_rpc_finish(cuzk_miner_client *client, cuzk_json_writer *writer, const cuzk_json_rule *rule,
                            void *target);

/* Both steps, for a call with one string or, if that is null, no parameter. */
cuzk_status cuzk_rpc_call(cuzk_miner_client *client, const char *method, const char *parameter,
                          const cuzk_json_rule *rule, void *target);

/* Fails, quoting the start of the body. */
cuzk_status cuzk_rpc_fail_with_status(const cuzk_miner_client *client, const cuzk_http_response *response);

extern const cuzk_json_rule cuzk_rpc_word; /* to a cuzk_lotus_word */

#endif
