/* Every hook's context is the call. */
#include "lotus/call.h"

#include "base/numbers.h"
#include "base/pages.h"
#include "filecoin/encoding/base64.h"
#include "filecoin/porep/c1.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MEMBERS(...)                                                                                                   \
    .members = (const cuzk_json_member[]) {                                                                            \
        __VA_ARGS__, {0}                                                                                               \
    }
#define IN_CALL(field) offsetof(cuzk_lotus_call, field)
#define IN_REQUEST(field) IN_CALL(owned.request.field)
#define IN_SECTOR(field) offsetof(cuzk_lotus_sector, field)

enum { MAX_SECTORS = 2349 };

/* Values. */

/* After the letter b comes base32, whose last 32 bytes are the commitment. */
static cuzk_status read_cid(void *context, void *target, cuzk_json_scalar value) {
    static const char alphabet[] = "abcdefghijklmnopqrstuvwxyz234567";
    (void)context;
    cuzk_lotus_cid *cid = target;
    uint8_t bytes[sizeof cid->text];
    size_t count = 0;
    bool valid = value.text.length > 0 && value.text.length < sizeof cid->text && value.text.data[0] == 'b';
    for (unsigned i = 1, bits = 0, pending = 0; valid && i < value.text.length; i++) {
        const char *digit = value.text.data[i] ? strchr(alphabet, value.text.data[i]) : NULL;
        if (!(valid = digit != NULL)) break;
        pending = (pending << 5 | (unsigned)(digit - alphabet)) & 0xffff;
        bits += 5;
        if (bits < 8) continue;
        bits -= 8;
        bytes[count++] = (uint8_t)(pending >> bits);
    }
    if (!valid || count <= 32 || bytes[count - 33] != 32)
        return CUZK_FAIL(CUZK_ERR_INPUT, "%s is not the CID of a commitment", cuzk_json_quote(value.text).text);
    memcpy(cid->commitment, bytes + count - 32, 32);
    memcpy(cid->text, value.text.data, value.text.length);
    return CUZK_OK;
}

static cuzk_status read_bytes(void *context, void *target, cuzk_json_scalar value) {
    cuzk_bytes *bytes = target;
    uint8_t *data = cuzk_owned_request_alloc(&((cuzk_lotus_call *)context)->owned, value.text.length / 4 * 3 + 2);
    if (!data) return CUZK_OUT_OF_MEMORY();
    bytes->data = data;
    return cuzk_base64_decode(data, &bytes->length, value.text);
}

static const cuzk_json_rule cid_text_rule = {.scalar = read_cid}, bytes_rule = {.scalar = read_bytes};
static const cuzk_json_rule cid_rule = {MEMBERS({"/", &cid_text_rule, 0, NULL})};

/* Sealing. */

/* The engine takes the same base64, inside an object. */
static cuzk_status read_c1(void *context, void *target, cuzk_json_scalar value) {
    (void)target;
    if (memchr(value.text.data, '"', value.text.length) || memchr(value.text.data, '\\', value.text.length))
        return CUZK_FAIL(CUZK_ERR_INPUT, "is not base64");
    uint8_t *text = cuzk_c1_envelope(&((cuzk_lotus_call *)context)->owned, value.text.length);
    if (!text) return CUZK_OUT_OF_MEMORY();
    memcpy(text, value.text.data, value.text.length);
    return CUZK_OK;
}

static cuzk_status begin_partitions(void *context, cuzk_json_place *place) {
    cuzk_owned_request *owned = &((cuzk_lotus_call *)context)->owned;
    owned->request.vanilla_proofs = place->base = cuzk_owned_request_alloc(owned, place->capacity * sizeof(cuzk_bytes));
    return place->base ? CUZK_OK : CUZK_OUT_OF_MEMORY();
}

static cuzk_status take_count(size_t *field, size_t count, size_t most) {
    if (count > most) return CUZK_FAIL(CUZK_ERR_INPUT, "has %zu items, and no proof type has over %zu", count, most);
    *field = count;
    return CUZK_OK;
}

static cuzk_status end_partitions(void *context, void *target, size_t count) {
    (void)context;
    return take_count(target, count, CUZK_MAX_PARTITIONS);
}

static const cuzk_json_rule c1_rule = {.scalar = read_c1};
static const cuzk_json_rule partitions_rule = {.item = &bytes_rule,
                                               .stride = sizeof(cuzk_bytes),
                                               .capacity = CUZK_MAX_PARTITIONS,
                                               .begin = begin_partitions,
                                               .end = end_partitions};
static const cuzk_json_rule sector_id_rule = {MEMBERS({"Miner", &cuzk_json_u64, IN_REQUEST(miner_id), NULL},
                                                      {"Number", &cuzk_json_u64, IN_REQUEST(sector_number), NULL})};
static const cuzk_json_rule sector_ref_rule = {
    MEMBERS({"ID", &sector_id_rule, 0, NULL}, {"ProofType", &cuzk_json_u64, IN_REQUEST(registered_proof), NULL})};

/* PoSt. */

static cuzk_status begin_challenges(void *context, cuzk_json_place *place) {
    (void)context;
    place->base = ((cuzk_lotus_sector *)place->base)->challenged.nodes;
    return CUZK_OK;
}

static cuzk_status end_challenges(void *context, void *target, size_t count) {
    (void)context;
    return take_count(&((cuzk_lotus_sector *)target)->challenge_count, count, CUZK_POST_MAX_CHALLENGES);
}

static cuzk_status begin_sectors(void *context, cuzk_json_place *place) {
    cuzk_lotus_call *call = context;
    call->sectors = place->base = cuzk_owned_request_alloc(&call->owned, place->capacity * sizeof *call->sectors);
    return place->base ? CUZK_OK : CUZK_OUT_OF_MEMORY();
}

static cuzk_status end_sectors(void *context, void *target, size_t count) {
    (void)context;
    return take_count(target, count, MAX_SECTORS);
}

static cuzk_status read_partition_index(void *context, void *target, cuzk_json_scalar value) {
    (void)context;
    uint64_t index;
    CUZK_TRY(cuzk_json_to_unsigned(&index, value, UINT32_MAX));
    *(uint32_t *)target = (uint32_t)index;
    return CUZK_OK;
}

static const cuzk_json_rule partition_index_rule = {.scalar = read_partition_index};
static const cuzk_json_rule challenges_rule = {.item = &cuzk_json_u64,
                                               .stride = sizeof(uint64_t),
                                               .capacity = CUZK_POST_MAX_CHALLENGES,
                                               .begin = begin_challenges,
                                               .end = end_challenges};
static const cuzk_json_rule sector_rule = {MEMBERS({"SealProof", &cuzk_json_u64, IN_SECTOR(seal_type), NULL},
                                                   {"SectorNumber", &cuzk_json_u64, IN_SECTOR(challenged.number), NULL},
                                                   {"SealedCID", &cid_rule, IN_SECTOR(sealed), NULL},
                                                   {"Challenge", &challenges_rule, 0, NULL},
                                                   {"Update", &cuzk_json_bool, IN_SECTOR(is_updated), NULL})};
static const cuzk_json_rule sectors_rule = {.item = &sector_rule,
                                            .stride = sizeof(cuzk_lotus_sector),
                                            .capacity = MAX_SECTORS,
                                            .begin = begin_sectors,
                                            .end = end_sectors};

/* Methods. */

typedef struct {
    const cuzk_json_rule *rule;
    size_t offset;
} parameter;

#define POST_PARAMETERS                                                                                                \
    {&cuzk_json_u64, IN_REQUEST(registered_proof)}, {&cuzk_json_u64, IN_REQUEST(miner_id)}, {                          \
        &sectors_rule, IN_CALL(sector_count)                                                                           \
    }

static const struct proving_method {
    const char *name;
    size_t count;
    parameter parameters[5];
} proving_methods[CUZK_KINDS + 1] = {
    [CUZK_KIND_POREP] = {"Filecoin.SealCommit2", 2, {{&sector_ref_rule, 0}, {&c1_rule, 0}}},
    [CUZK_KIND_SNAP] = {"Filecoin.ProveReplicaUpdate2",
                        5,
                        {{&sector_ref_rule, 0},
                         {&cid_rule, IN_CALL(commitments[0])},
                         {&cid_rule, IN_CALL(commitments[1])},
                         {&cid_rule, IN_CALL(commitments[2])},
                         {&partitions_rule, IN_REQUEST(vanilla_proof_count)}}},
    [CUZK_KIND_WINDOW_POST] = {"Filecoin.GenerateWindowPoSt",
                               5,
                               {POST_PARAMETERS,
                                {&partition_index_rule, IN_REQUEST(partition_index)},
                                {&bytes_rule, IN_REQUEST(randomness)}}},
    [CUZK_KIND_WINNING_POST] = {"Filecoin.GenerateWinningPoSt",
                                4,
                                {POST_PARAMETERS, {&bytes_rule, IN_REQUEST(randomness)}}},
};

static const char *const other_methods[CUZK_LOTUS_PROVE] = {
    [CUZK_LOTUS_VERSION] = "Filecoin.Version",
    [CUZK_LOTUS_SESSION] = "Filecoin.Session",
    [CUZK_LOTUS_INFO] = "Filecoin.Info",
    [CUZK_LOTUS_PATHS] = "Filecoin.Paths",
    [CUZK_LOTUS_TASK_TYPES] = "Filecoin.TaskTypes",
};

static cuzk_status read_method(void *context, void *target, cuzk_json_scalar value) {
    (void)target;
    cuzk_lotus_call *call = context;
    call->method_name = cuzk_json_quote(value.text);
    for (cuzk_lotus_method method = CUZK_LOTUS_VERSION; method < CUZK_LOTUS_PROVE; method++)
        if (cuzk_json_equals(value.text, other_methods[method])) call->method = method;
    for (int32_t kind = CUZK_KIND_POREP; kind <= CUZK_KINDS; kind++) {
        if (!cuzk_json_equals(value.text, proving_methods[kind].name)) continue;
        call->method = CUZK_LOTUS_PROVE;
        call->owned.request.proof_kind = kind;
    }
    return CUZK_OK;
}

static cuzk_status read_id(void *context, void *target, cuzk_json_scalar value) {
    (void)target;
    cuzk_lotus_call *call = context;
    if (value.text.length >= sizeof call->id) return CUZK_FAIL(CUZK_ERR_INPUT, "is too long");
    snprintf(call->id, sizeof call->id, "%.*s", (int)value.text.length, (const char *)value.text.data);
    call->id_is_text = value.is_string;
    return CUZK_OK;
}

static const struct proving_method *method_of(const cuzk_lotus_call *call) {
    return &proving_methods[call->owned.request.proof_kind];
}

static const cuzk_json_rule *choose_parameter(void *call, void **target, size_t index) {
    if (index >= method_of(call)->count) return NULL;
    *target = (char *)call + method_of(call)->parameters[index].offset;
    return method_of(call)->parameters[index].rule;
}

static cuzk_status end_parameters(void *context, void *target, size_t count) {
    (void)target;
    cuzk_lotus_call *call = context;
    call->has_parameters = count == method_of(call)->count;
    return call->has_parameters ? CUZK_OK
                                : CUZK_FAIL(CUZK_ERR_INPUT, "has %zu items, not %zu", count, method_of(call)->count);
}

static const cuzk_json_rule parameter_rule = {.choose = choose_parameter};
static const cuzk_json_rule parameters_rule = {.item = &parameter_rule, .capacity = SIZE_MAX, .end = end_parameters};

static const cuzk_json_rule *choose_parameters(void *context, void **target, size_t index) {
    (void)target, (void)index;
    return ((const cuzk_lotus_call *)context)->method == CUZK_LOTUS_PROVE ? &parameters_rule : NULL;
}

static const cuzk_json_rule id_rule = {.scalar = read_id}, method_rule = {.scalar = read_method};
static const cuzk_json_rule any_parameters_rule = {.choose = choose_parameters};
static const cuzk_json_rule call_rule = {
    MEMBERS({"id", &id_rule, 0, NULL}, {"method", &method_rule, 0, NULL}, {"params", &any_parameters_rule, 0, NULL}),
    .optional_members = true};

/* The body. */

typedef struct {
    cuzk_json_source next;
    void *source;
    uint8_t *text;
    size_t length, received, given;
} body;

/* The parser would scan a long string again with each piece of it, and it copies the first token of every piece.
 * Base64 has no comma, so pieces begin with one. */
static cuzk_status next_piece(void *context, cuzk_bytes *piece) {
    body *it = context;
    const uint8_t *comma = NULL;
    cuzk_bytes fresh;
    do {
        CUZK_TRY(it->next(it->source, &fresh));
        if (fresh.length > it->length - it->received) return CUZK_FAIL(CUZK_ERR_INPUT, "is longer than it claims");
        comma = memrchr(memcpy(it->text + it->received, fresh.data, fresh.length), ',', fresh.length);
        it->received += fresh.length;
    } while (fresh.length && (!comma || comma == it->text));
    const size_t end = comma ? (size_t)(comma - it->text) : it->received;
    *piece = (cuzk_bytes){it->text + it->given, end - it->given};
    it->given = end;
    return CUZK_OK;
}

static cuzk_status complete_post(cuzk_lotus_call *call) {
    const cuzk_request *request = &call->owned.request;
    const uint64_t variant = request->registered_proof / CUZK_SIZES;
    if (variant >= CUZK_POST_VARIANTS ||
        (variant == CUZK_POST_WINNING) != (request->proof_kind == CUZK_KIND_WINNING_POST))
        return CUZK_FAIL(CUZK_ERR_INPUT, "%" PRIu64 " is not a type of this PoSt", request->registered_proof);
    const cuzk_post_parameters parameters = cuzk_post_parameters_of(cuzk_lotus_call_circuit(call));
    if (call->sector_count < 1 || call->sector_count > parameters.sectors)
        return CUZK_FAIL(CUZK_ERR_INPUT, "there are %zu sectors, and this type takes from 1 to %u", call->sector_count,
                         parameters.sectors);
    for (cuzk_lotus_sector *sector = call->sectors; sector < call->sectors + call->sector_count; sector++) {
        if (sector->challenge_count != parameters.challenges)
            return CUZK_FAIL(CUZK_ERR_INPUT, "sector %" PRIu64 " has %zu challenges, not %u", sector->challenged.number,
                             sector->challenge_count, parameters.challenges);
        memcpy(sector->challenged.comm_r, sector->sealed.commitment, 32);
    }
    return CUZK_OK;
}

static cuzk_status complete_request(cuzk_lotus_call *call) {
    cuzk_request *request = &call->owned.request;
    if (!call->has_parameters) return CUZK_FAIL(CUZK_ERR_INPUT, "params is missing");
    request->sector_size = cuzk_circuit_describe(cuzk_lotus_call_circuit(call))->sector_bytes;
    if (request->proof_kind >= CUZK_KIND_WINDOW_POST) return complete_post(call);
    if (request->proof_kind == CUZK_KIND_POREP) return CUZK_OK;
    request->registered_proof %= CUZK_SIZES; /* from the sector's seal type to its update type */
    request->comm_r_old = (cuzk_bytes){call->commitments[0].commitment, 32};
    request->comm_r_new = (cuzk_bytes){call->commitments[1].commitment, 32};
    request->comm_d_new = (cuzk_bytes){call->commitments[2].commitment, 32};
    return CUZK_OK;
}

cuzk_status cuzk_lotus_call_read(cuzk_lotus_call *call, size_t length, cuzk_json_source next, void *source) {
    body it = {next, source, cuzk_pages_alloc(length + 1), length, 0, 0};
    if (!it.text) return CUZK_OUT_OF_MEMORY();
    cuzk_status status = cuzk_json_read_pieces(call, call, &call_rule, next_piece, &it);
    const bool proves = call->method == CUZK_LOTUS_PROVE;
    if (status == CUZK_OK && proves && !call->has_parameters) /* they may have come before the method */
        status = cuzk_json_read(call, call, &call_rule, (cuzk_bytes){it.text, it.received});
    cuzk_pages_free(it.text, length + 1);
    return status == CUZK_OK && proves ? complete_request(call) : status;
}
