#include "filecoin/request_file.h"

#include "base/file.h"
#include "filecoin/circuit_id.h"
#include "filecoin/encoding/base64.h"
#include "filecoin/encoding/json.h"
#include "filecoin/porep/c1.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_gen.h>

enum { ENUM_NAMES = 5, MAX_VANILLA_PROOFS = 4096 };

static const char *const kind_names[ENUM_NAMES] = {"PROOF_KIND_UNSPECIFIED", "POREP_SEAL_COMMIT", "SNAP_DEALS_UPDATE",
                                                   "WINDOW_POST_PARTITION", "WINNING_POST"};
static const char *const priority_names[ENUM_NAMES] = {"PRIORITY_UNSPECIFIED", "LOW", "NORMAL", "HIGH", "CRITICAL"};

/* ---- Reading ---- */

typedef struct {
    cuzk_request request;
    cuzk_owned_request *owned;
    uint8_t *spare; /* room for all that is decoded, which is shorter than its text */
    bool is_c1, has_c1_sector;
    uint64_t c1_sector;
    cuzk_json_excerpt other_key; /* the first */
} file_reader;

static cuzk_status need_string(cuzk_json_scalar value) {
    return value.is_string ? CUZK_OK : CUZK_FAIL(CUZK_ERR_INPUT, "found a number where a string belongs");
}

static cuzk_status read_text(void *context, void *target, cuzk_json_scalar value) {
    file_reader *r = context;
    CUZK_TRY(need_string(value));
    if (memchr(value.text.data, 0, value.text.length)) return CUZK_FAIL(CUZK_ERR_INPUT, "has a NUL character");
    *(const char **)target = memcpy(r->spare, value.text.data, value.text.length);
    r->spare += value.text.length + 1;
    return CUZK_OK;
}

static cuzk_status read_bytes(void *context, void *target, cuzk_json_scalar value) {
    file_reader *r = context;
    cuzk_bytes *bytes = target;
    CUZK_TRY(need_string(value));
    CUZK_TRY(cuzk_base64_decode(r->spare, &bytes->length, value.text));
    bytes->data = r->spare;
    r->spare += bytes->length;
    return CUZK_OK;
}

static cuzk_status read_u32(void *context, void *target, cuzk_json_scalar value) {
    (void)context;
    uint64_t number;
    CUZK_TRY(cuzk_json_to_unsigned(&number, value, UINT32_MAX));
    *(uint32_t *)target = (uint32_t)number;
    return CUZK_OK;
}

/* A name, or any int32: proto3 keeps numbers that it has no name for. */
static cuzk_status read_enum(int32_t *number, cuzk_json_scalar value, const char *const names[ENUM_NAMES]) {
    for (*number = 0; *number < ENUM_NAMES; ++*number)
        if (cuzk_json_equals(value.text, names[*number])) return CUZK_OK;
    const bool negative = value.text.length > 0 && value.text.data[0] == '-';
    const cuzk_json_scalar digits = {{value.text.data + negative, value.text.length - negative}, false};
    uint64_t magnitude;
    if (cuzk_json_to_unsigned(&magnitude, digits, (uint64_t)INT32_MAX + negative) != CUZK_OK)
        return CUZK_FAIL(CUZK_ERR_INPUT, "%s is not %s, %s, %s, %s or a number", cuzk_json_quote(value.text).text,
                         names[1], names[2], names[3], names[4]);
    *number = (int32_t)(negative ? -(int64_t)magnitude : (int64_t)magnitude);
    return CUZK_OK;
}

static cuzk_status read_kind(void *context, void *target, cuzk_json_scalar value) {
    (void)context;
    return read_enum(target, value, kind_names);
}

static cuzk_status read_priority(void *context, void *target, cuzk_json_scalar value) {
    (void)context;
    return read_enum(target, value, priority_names);
}

static cuzk_status begin_proofs(void *context, cuzk_json_place *place) {
    file_reader *r = context;
    r->request.vanilla_proofs = place->base = cuzk_owned_request_alloc(r->owned, place->capacity * sizeof(cuzk_bytes));
    return place->base ? CUZK_OK : CUZK_OUT_OF_MEMORY();
}

static cuzk_status end_proofs(void *context, void *target, size_t count) {
    (void)context;
    if (count > MAX_VANILLA_PROOFS)
        return CUZK_FAIL(CUZK_ERR_INPUT, "has %zu proofs, more than any circuit takes", count);
    *(size_t *)target = count;
    return CUZK_OK;
}

static cuzk_status note_c1(void *context, void *target, cuzk_json_scalar value) {
    (void)context;
    *(bool *)target = true;
    return need_string(value);
}

static cuzk_status read_c1_sector(void *context, void *target, cuzk_json_scalar value) {
    ((file_reader *)context)->has_c1_sector = true;
    return cuzk_json_to_unsigned(target, value, UINT64_MAX);
}

static void note_other_key(void *context, cuzk_bytes key) {
    file_reader *r = context;
    if (!r->other_key.text[0]) r->other_key = cuzk_json_quote(key);
}

static const cuzk_json_rule text_rule = {.scalar = read_text};
static const cuzk_json_rule bytes_rule = {.scalar = read_bytes};
static const cuzk_json_rule u32_rule = {.scalar = read_u32};
static const cuzk_json_rule kind_rule = {.scalar = read_kind};
static const cuzk_json_rule priority_rule = {.scalar = read_priority};
static const cuzk_json_rule proofs_rule = {.item = &bytes_rule,
                                           .stride = sizeof(cuzk_bytes),
                                           .capacity = MAX_VANILLA_PROOFS,
                                           .begin = begin_proofs,
                                           .end = end_proofs};
static const cuzk_json_rule c1_rule = {.scalar = note_c1};
static const cuzk_json_rule c1_sector_rule = {.scalar = read_c1_sector};

#define FIELD(json_name, field, rule) {json_name, &(rule), offsetof(file_reader, request.field), #field}

static const cuzk_json_member file_members[] = {
    FIELD("requestId", request_id, text_rule),
    FIELD("proofKind", proof_kind, kind_rule),
    FIELD("sectorSize", sector_size, cuzk_json_u64),
    FIELD("registeredProof", registered_proof, cuzk_json_u64),
    FIELD("priority", priority, priority_rule),
    FIELD("vanillaProof", vanilla_proof, bytes_rule),
    {"vanillaProofs", &proofs_rule, offsetof(file_reader, request.vanilla_proof_count), "vanilla_proofs"},
    FIELD("sectorNumber", sector_number, cuzk_json_u64),
    FIELD("minerId", miner_id, cuzk_json_u64),
    FIELD("randomness", randomness, bytes_rule),
    FIELD("partitionIndex", partition_index, u32_rule),
    FIELD("commROld", comm_r_old, bytes_rule),
    FIELD("commRNew", comm_r_new, bytes_rule),
    FIELD("commDNew", comm_d_new, bytes_rule),
    FIELD("partitionProofs", partition_proofs, cuzk_json_bool),
    {"Phase1Out", &c1_rule, offsetof(file_reader, is_c1), NULL},
    {"SectorNum", &c1_sector_rule, offsetof(file_reader, c1_sector), NULL},
    {0},
};

static const cuzk_json_rule file_rule = {
    .members = file_members, .optional_members = true, .other_key = note_other_key};

/* A c1.json is itself the vanilla proof. Other tools add keys to it, which are left alone. */
static cuzk_status wrap_c1(file_reader *r, cuzk_bytes text, const cuzk_request_overrides *overrides) {
    if (!overrides->has_miner_id) return CUZK_FAIL(CUZK_ERR_INPUT, "a c1.json names no miner: give --miner-id");
    if (!overrides->has_sector_number && !r->has_c1_sector)
        return CUZK_FAIL(CUZK_ERR_INPUT, "SectorNum is missing: give --sector-number");
    text = cuzk_json_without_byte_order_mark(text);
    uint8_t *envelope = cuzk_owned_request_alloc(r->owned, text.length);
    if (!envelope) return CUZK_OUT_OF_MEMORY();
    r->request = (cuzk_request){.request_id = "",
                                .proof_kind = CUZK_KIND_POREP,
                                .vanilla_proof = {memcpy(envelope, text.data, text.length), text.length},
                                .sector_number = r->c1_sector};
    return CUZK_OK;
}

static bool is_margin(uint8_t character) {
    return character && strchr(" \t\r\n\"", character);
}

static cuzk_bytes without_margins(cuzk_bytes text) {
    text = cuzk_json_without_byte_order_mark(text);
    for (; text.length && is_margin(text.data[0]); text.length--)
        text.data++;
    while (text.length && is_margin(text.data[text.length - 1]))
        text.length--;
    return text;
}

/* How `{"` and a letter start in base64. */
static bool is_encoded_object(cuzk_bytes text) {
    return text.length >= 3 && memcmp(text.data, "eyJ", 3) == 0;
}

/* No request has this key. */
static bool is_c1_output(cuzk_bytes text) {
    static const char key[] = "\"replica_id\"";
    return is_encoded_object(without_margins(text)) ||
           (text.length && memmem(text.data, text.length, key, strlen(key)));
}

/* Commit phase 1's own output, as JSON or in base64, with no envelope. */
static cuzk_status wrap_c1_output(file_reader *r, cuzk_bytes text, const cuzk_request_overrides *overrides) {
    if (!overrides->has_miner_id || !overrides->has_sector_number)
        return CUZK_FAIL(CUZK_ERR_INPUT, "a C1 output names no miner or sector: give --miner-id and --sector-number");
    text = without_margins(text);
    if (is_encoded_object(text)) {
        cuzk_bytes decoded = {.data = cuzk_owned_request_alloc(r->owned, text.length)};
        if (!decoded.data) return CUZK_OUT_OF_MEMORY();
        CUZK_TRY(cuzk_base64_decode((uint8_t *)decoded.data, &decoded.length, text));
        text = decoded;
    }
    CUZK_TRY(cuzk_c1_enclose(r->owned, text));
    r->request = (cuzk_request){
        .request_id = "", .proof_kind = CUZK_KIND_POREP, .vanilla_proof = r->owned->request.vanilla_proof};
    return CUZK_OK;
}

static cuzk_status parse(cuzk_owned_request *owned, cuzk_bytes text, const cuzk_request_overrides *overrides) {
    if (text.length > CUZK_REQUEST_FILE_LIMIT)
        return CUZK_FAIL(CUZK_ERR_INPUT, "is longer than the limit of %d MiB", CUZK_REQUEST_FILE_LIMIT >> 20);
    file_reader r = {.request.request_id = "", .owned = owned, .spare = cuzk_owned_request_alloc(owned, text.length)};
    if (!r.spare) return CUZK_OUT_OF_MEMORY();
    const cuzk_status status = cuzk_json_read(&r, &r, &file_rule, text);
    if (status != CUZK_OK && !is_c1_output(text)) return status;
    if (status != CUZK_OK)
        CUZK_TRY(wrap_c1_output(&r, text, overrides));
    else if (r.is_c1)
        CUZK_TRY(wrap_c1(&r, text, overrides));
    else if (r.has_c1_sector)
        return CUZK_FAIL(CUZK_ERR_INPUT, "has the SectorNum of a c1.json, but Phase1Out is missing");
    else if (r.other_key.text[0])
        return CUZK_FAIL(CUZK_ERR_INPUT, "%s is not a field of SubmitProofRequest", r.other_key.text);
    if (overrides->has_miner_id) r.request.miner_id = overrides->miner_id;
    if (overrides->has_sector_number) r.request.sector_number = overrides->sector_number;
    r.request.partition_proofs |= overrides->partition_proofs;
    owned->request = r.request;
    return CUZK_OK;
}

cuzk_status cuzk_request_file_parse(cuzk_owned_request *owned, cuzk_bytes text,
                                    const cuzk_request_overrides *overrides) {
    *owned = (cuzk_owned_request){0};
    const cuzk_status status = parse(owned, text, overrides ? overrides : &(cuzk_request_overrides){0});
    if (status != CUZK_OK) cuzk_owned_request_free(owned);
    return status;
}

cuzk_status cuzk_request_file_read(cuzk_owned_request *owned, const char *path,
                                   const cuzk_request_overrides *overrides) {
    *owned = (cuzk_owned_request){0};
    uint8_t *text;
    size_t length;
    CUZK_TRY(cuzk_file_read(&text, &length, path, CUZK_REQUEST_FILE_LIMIT));
    const cuzk_status status = cuzk_request_file_parse(owned, (cuzk_bytes){text, length}, overrides);
    free(text);
    return status == CUZK_OK ? status : CUZK_FAIL_WITHIN(status, "%s", path);
}

/* ---- Writing: as proto3 JSON has it, a field at its default is left out. ---- */

static void print_to_stream(void *stream, const char *text, size_t length) {
    fwrite(text, 1, length, stream);
}

static void write_text(yajl_gen json, const char *text) {
    yajl_gen_string(json, (const unsigned char *)text, strlen(text));
}

static void write_u64(yajl_gen json, const char *name, uint64_t number) {
    if (number == 0) return;
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, number);
    write_text(json, name);
    write_text(json, digits);
}

/* `names` is null for a plain number. */
static void write_number(yajl_gen json, const char *name, int64_t number, const char *const names[ENUM_NAMES]) {
    if (number == 0) return;
    write_text(json, name);
    if (names && number > 0 && number < ENUM_NAMES)
        write_text(json, names[number]);
    else
        yajl_gen_integer(json, number);
}

/* `name` is null for an item of a list. False when out of memory. */
static bool write_bytes(yajl_gen json, const char *name, cuzk_bytes bytes) {
    if (name && bytes.length == 0) return true;
    uint8_t *text = malloc(cuzk_base64_length(bytes.length) + 1);
    if (!text) return false;
    cuzk_base64_encode(text, bytes);
    if (name) write_text(json, name);
    write_text(json, (const char *)text);
    free(text);
    return true;
}

static bool write_request(yajl_gen json, const cuzk_request *request) {
    yajl_gen_map_open(json);
    if (request->request_id[0]) {
        write_text(json, "requestId");
        write_text(json, request->request_id);
    }
    write_number(json, "proofKind", request->proof_kind, kind_names);
    write_u64(json, "sectorSize", request->sector_size);
    write_u64(json, "registeredProof", request->registered_proof);
    write_number(json, "priority", request->priority, priority_names);
    write_u64(json, "sectorNumber", request->sector_number);
    write_u64(json, "minerId", request->miner_id);
    write_number(json, "partitionIndex", request->partition_index, NULL);
    if (request->partition_proofs) {
        write_text(json, "partitionProofs");
        yajl_gen_bool(json, true);
    }
    bool ok =
        write_bytes(json, "randomness", request->randomness) && write_bytes(json, "commROld", request->comm_r_old) &&
        write_bytes(json, "commRNew", request->comm_r_new) && write_bytes(json, "commDNew", request->comm_d_new) &&
        write_bytes(json, "vanillaProof", request->vanilla_proof);
    if (request->vanilla_proof_count) {
        write_text(json, "vanillaProofs");
        yajl_gen_array_open(json);
        for (size_t i = 0; ok && i < request->vanilla_proof_count; i++)
            ok = write_bytes(json, NULL, request->vanilla_proofs[i]);
        yajl_gen_array_close(json);
    }
    return ok && yajl_gen_map_close(json) == yajl_gen_status_ok;
}

cuzk_status cuzk_request_file_write(const char *path, const cuzk_request *request) {
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    yajl_gen json = stream ? yajl_gen_alloc(NULL) : NULL;
    bool ok = json && yajl_gen_config(json, yajl_gen_print_callback, print_to_stream, stream) &&
              yajl_gen_config(json, yajl_gen_beautify, 1) && yajl_gen_config(json, yajl_gen_indent_string, "  ") &&
              write_request(json, request) && !ferror(stream);
    if (json) yajl_gen_free(json);
    if (stream && fclose(stream) != 0) ok = false;
    const cuzk_status status = ok && text ? cuzk_file_replace(path, text, length) : CUZK_OUT_OF_MEMORY();
    free(text);
    return status;
}
