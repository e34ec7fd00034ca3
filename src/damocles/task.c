#include "damocles/task.h"

#include "filecoin/encoding/json.h"
#include "filecoin/porep/c1.h"
#include "net/json.h"

typedef struct {
    cuzk_damocles_task *task;
    cuzk_bytes *proofs;
    uint8_t *next_byte; /* in one block for all the proofs */
    size_t bytes_left;
} reader;

#define FIELD(name, rule, field) {name, &(rule), offsetof(cuzk_request, field), NULL}

/* c2. Its prover_id only spells miner_id in another way. */

static cuzk_status read_c1(void *context, void *target, cuzk_json_scalar value) {
    (void)target;
    return cuzk_c1_enclose(&((reader *)context)->task->owned, value.text);
}

static const cuzk_json_rule c1_rule = {.scalar = read_c1, .takes_objects = true};
static const cuzk_json_rule c2_rule = {.members = (const cuzk_json_member[]){
                                           FIELD("c1out", c1_rule, vanilla_proof),
                                           FIELD("sector_id", cuzk_json_u64, sector_number),
                                           FIELD("miner_id", cuzk_json_u64, miner_id),
                                           {0},
                                       }};

/* snap_prove. */

static cuzk_status read_update_type(void *context, void *target, cuzk_json_scalar value) {
    (void)context;
    for (cuzk_size size = CUZK_SIZE_2K; size <= CUZK_SIZE_64G; size++) {
        *(uint64_t *)target = size;
        if (cuzk_json_equals(value.text, cuzk_seal_type_name(size, CUZK_SEAL_V1).text)) return CUZK_OK;
    }
    return CUZK_FAIL(CUZK_ERR_INPUT, "%s is not the name of an update type", cuzk_json_quote(value.text).text);
}

static cuzk_status begin_bytes(void *context, cuzk_json_place *place) {
    const reader *r = context;
    place->base = r->next_byte;
    place->capacity = r->bytes_left;
    return CUZK_OK;
}

static cuzk_status end_bytes(void *context, void *target, size_t count) {
    reader *r = context;
    *(cuzk_bytes *)target = (cuzk_bytes){r->next_byte, count};
    r->next_byte += count;
    r->bytes_left -= count;
    return CUZK_OK;
}

static cuzk_status begin_proofs(void *context, cuzk_json_place *place) {
    place->base = ((reader *)context)->proofs;
    return CUZK_OK;
}

static cuzk_status end_proofs(void *context, void *target, size_t count) {
    cuzk_request *request = target;
    if (count > CUZK_MAX_PARTITIONS)
        return CUZK_FAIL(CUZK_ERR_INPUT, "has %zu partitions, and no type has over %d", count, CUZK_MAX_PARTITIONS);
    request->vanilla_proofs = ((reader *)context)->proofs;
    request->vanilla_proof_count = count;
    return CUZK_OK;
}

static const cuzk_json_rule update_type_rule = {.scalar = read_update_type};
static const cuzk_json_rule bytes_rule = {.item = &cuzk_json_byte, .stride = 1, .begin = begin_bytes, .end = end_bytes};
static const cuzk_json_rule proofs_rule = {.item = &bytes_rule,
                                           .stride = sizeof(cuzk_bytes),
                                           .capacity = CUZK_MAX_PARTITIONS,
                                           .begin = begin_proofs,
                                           .end = end_proofs};
static const cuzk_json_rule snap_rule = {.members = (const cuzk_json_member[]){
                                             FIELD("registered_proof", update_type_rule, registered_proof),
                                             {"vannilla_proofs", &proofs_rule, 0, "vanilla_proofs"},
                                             FIELD("comm_r_old", bytes_rule, comm_r_old),
                                             FIELD("comm_r_new", bytes_rule, comm_r_new),
                                             FIELD("comm_d_new", bytes_rule, comm_d_new),
                                             {0},
                                         }};

/* The line. */

static cuzk_status read_id(void *context, void *target, cuzk_json_scalar value) {
    (void)target;
    cuzk_damocles_task *task = ((reader *)context)->task;
    uint64_t id;
    CUZK_TRY(cuzk_json_to_unsigned(&id, value, UINT64_MAX));
    task->id = id;
    task->has_id = true;
    return CUZK_OK;
}

static const cuzk_json_rule *choose_stage(void *context, void **target, size_t index) {
    (void)target, (void)index;
    return ((reader *)context)->task->kind == CUZK_KIND_POREP ? &c2_rule : &snap_rule;
}

static const cuzk_json_rule id_rule = {.scalar = read_id};
static const cuzk_json_rule stage_rule = {.choose = choose_stage};
static const cuzk_json_rule line_rule = {
    .members = (const cuzk_json_member[]){{"id", &id_rule, 0, NULL}, {"task", &stage_rule, 0, NULL}, {0}}};
static const cuzk_json_rule only_id_rule = {.members = (const cuzk_json_member[]){{"id", &id_rule, 0, NULL}, {0}}};

static cuzk_status read_line(reader *r, cuzk_bytes line) {
    cuzk_owned_request *owned = &r->task->owned;
    if (r->task->kind == CUZK_KIND_SNAP) {
        r->bytes_left = line.length / 2; /* a byte takes a digit and a comma at least */
        r->next_byte = cuzk_owned_request_alloc(owned, r->bytes_left);
        r->proofs = cuzk_owned_request_alloc(owned, CUZK_MAX_PARTITIONS * sizeof(cuzk_bytes));
        if (!r->next_byte || !r->proofs) return CUZK_OUT_OF_MEMORY();
    }
    owned->request.proof_kind = (int32_t)r->task->kind;
    return cuzk_json_read(r, &owned->request, &line_rule, line);
}

cuzk_status cuzk_damocles_task_read(cuzk_damocles_task *task, cuzk_bytes line) {
    reader r = {.task = task};
    const cuzk_status status = read_line(&r, line);
    if (status == CUZK_OK || task->has_id) return status;
    char *message = cuzk_error_set_aside();
    cuzk_json_read(&r, task, &only_id_rule, line); /* it may follow the fault */
    cuzk_error_restore(message);
    return status;
}

cuzk_status cuzk_damocles_answer(char **line, const cuzk_damocles_task *task, cuzk_bytes proof, const char *error) {
    cuzk_json_writer writer;
    CUZK_TRY(cuzk_json_writer_open(&writer, CUZK_JSON_COMPACT));
    cuzk_json_unsigned(writer.json, "id", task->id);
    cuzk_json_text(writer.json, "err_msg", error);
    if (error) {
        cuzk_json_text(writer.json, "output", NULL);
        return cuzk_json_writer_finish(&writer, line, CUZK_OK);
    }
    const bool in_object = task->kind == CUZK_KIND_POREP;
    if (in_object) cuzk_json_object(writer.json, "output");
    cuzk_json_list(writer.json, in_object ? "proof" : "output");
    for (size_t i = 0; i < proof.length; i++)
        cuzk_json_count(writer.json, NULL, proof.data[i]);
    yajl_gen_array_close(writer.json);
    if (in_object) yajl_gen_map_close(writer.json);
    return cuzk_json_writer_finish(&writer, line, CUZK_OK);
}
