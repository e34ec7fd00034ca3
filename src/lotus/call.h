/* A miner's call to a worker, as JSON-RPC has it, and the values that both sides write. */
#ifndef CUZK_LOTUS_CALL_H
#define CUZK_LOTUS_CALL_H

#include "base/uuid.h"
#include "filecoin/encoding/json.h"
#include "filecoin/owned_request.h"
#include "filecoin/post/check.h"

#include <yajl/yajl_gen.h>

typedef enum {
    CUZK_LOTUS_UNKNOWN,
    CUZK_LOTUS_VERSION,
    CUZK_LOTUS_SESSION,
    CUZK_LOTUS_INFO,
    CUZK_LOTUS_TASK_TYPES,
    CUZK_LOTUS_PATHS,
    CUZK_LOTUS_PROVE, /* one of four, by the request's kind */
} cuzk_lotus_method;

typedef struct {
    char text[96];
    uint8_t commitment[32];
} cuzk_lotus_cid;

typedef struct {
    cuzk_post_challenged_sector challenged;
    size_t challenge_count;
    uint64_t seal_type;
    cuzk_lotus_cid sealed;
    bool is_updated;
} cuzk_lotus_sector;

/* All zero is an empty one. It points into itself, so it must stay in place. */
typedef struct {
    cuzk_lotus_method method;
    cuzk_json_excerpt method_name;
    char id[128]; /* empty if there is none */
    bool id_is_text, has_parameters;

    cuzk_owned_request owned; /* a PoSt's lacks its vanilla proofs */
    cuzk_lotus_cid commitments[3];
    cuzk_lotus_sector *sectors;
    size_t sector_count;
} cuzk_lotus_call;

/* Parses a body of `length` bytes while it arrives. Even a failure may give the id. Free `owned` either way. */
cuzk_status cuzk_lotus_call_read(cuzk_lotus_call *call, size_t length, cuzk_json_source next, void *source);

/* That of a call to prove, which has been read. */
static inline cuzk_circuit_id cuzk_lotus_call_circuit(const cuzk_lotus_call *call) {
    const cuzk_request *request = &call->owned.request;
    return (cuzk_circuit_id){(cuzk_kind)request->proof_kind, (cuzk_size)(request->registered_proof % CUZK_SIZES)};
}

/* Names a sealing call until its result is returned. */
typedef struct {
    uint64_t miner_id, sector_number;
    char uuid[CUZK_UUID_BYTES];
} cuzk_lotus_call_id;

void cuzk_lotus_write_sector_id(yajl_gen json, const char *key, uint64_t miner_id, uint64_t number);
void cuzk_lotus_write_call_id(yajl_gen json, const char *key, const cuzk_lotus_call_id *id);
void cuzk_lotus_write_sector(yajl_gen json, const char *key, const cuzk_lotus_sector *sector);

#endif
