/* The tag around the proofs names the sector size before any proof starts, whatever the order of keys. So the circuit
 * gives every array its length, and values go straight to their place in the claim. */
#include "filecoin/porep/c1.h"

#include "base/numbers.h"
#include "filecoin/claim_private.h"
#include "filecoin/encoding/base64.h"
#include "filecoin/encoding/json.h"

#include <stddef.h>
#include <stdio.h>

enum { PIECE_CHARACTERS = 32768 };

typedef struct {
    const cuzk_workers *workers;
    cuzk_c1 *c1;
    cuzk_claim *claim;
    cuzk_porep_parameters parameters;
    bool knows_type;
    size_t partition_count; /* as found */
    cuzk_porep_challenge *challenge;

    /* The opening being read. */
    cuzk_opening *opening;
    cuzk_tree_shape tree;
    unsigned level; /* the next one */
    uint64_t slot;

    uint8_t bytes[32];
    uint64_t labeled_nodes[CUZK_POREP_MAX_LAYERS];

    cuzk_bytes base64; /* what is left of Phase1Out */
    uint8_t piece[PIECE_CHARACTERS / 4 * 3];
} c1_reader;

#define MEMBERS(...)                                                                                                   \
    .members = (const cuzk_json_member[]) {                                                                            \
        __VA_ARGS__, {0}                                                                                               \
    }
#define MEMBER(key, value_rule, at) {.name = (key), .rule = &(value_rule), .offset = (at)}

/* ---- Field elements ---- */

static cuzk_status begin_bytes(void *context, cuzk_json_place *place) {
    place->base = ((c1_reader *)context)->bytes;
    return CUZK_OK;
}

static cuzk_status end_field(void *context, void *target, size_t count) {
    const c1_reader *r = context;
    if (count != 32) return CUZK_FAIL(CUZK_ERR_INPUT, "has %zu items, not 32", count);
    return cuzk_fr_from_bytes(target, r->bytes) ? CUZK_OK : CUZK_FAIL(CUZK_ERR_INPUT, "is not a field element");
}

static const cuzk_json_rule field_rule = {
    .item = &cuzk_json_byte, .stride = 1, .capacity = 32, .begin = begin_bytes, .end = end_field};

/* ---- Openings ---- */

static cuzk_status begin_siblings(void *context, cuzk_json_place *place) {
    const c1_reader *r = context;
    place->base = r->opening->siblings + cuzk_tree_siblings_below(r->tree, r->level);
    place->capacity = cuzk_tree_arity(r->tree, r->level) - 1;
    return CUZK_OK;
}

static cuzk_status read_slot(void *context, void *target, cuzk_json_scalar value) {
    c1_reader *r = context;
    (void)target;
    return cuzk_json_to_unsigned(&r->slot, value, cuzk_tree_arity(r->tree, r->level) - 1);
}

static cuzk_status end_level(void *context, void *target, size_t count) {
    c1_reader *r = context;
    (void)target, (void)count;
    r->opening->index |= (uint32_t)r->slot << cuzk_tree_bits_below(r->tree, r->level++);
    return CUZK_OK;
}

static const cuzk_json_rule siblings_rule = {.item = &field_rule, .stride = sizeof(cuzk_fr), .begin = begin_siblings};
static const cuzk_json_rule slot_rule = {.scalar = read_slot};
static const cuzk_json_rule level_rule = {MEMBERS(MEMBER("hashes", siblings_rule, 0), MEMBER("index", slot_rule, 0)),
                                          .end = end_level};

static cuzk_status begin_levels(void *context, cuzk_json_place *place) {
    const c1_reader *r = context;
    place->capacity = cuzk_tree_path_from(r->tree, r->level);
    return CUZK_OK;
}

/* A tree's rule lists its paths first: the base, the sub and the top. */
static cuzk_status begin_path(void *context, cuzk_json_place *place) {
    c1_reader *r = context;
    r->level = place->position == 0 ? 0 : cuzk_tree_path_from(r->tree, 0) + (unsigned)place->position - 1;
    return CUZK_OK;
}

static const cuzk_json_rule levels_rule = {.item = &level_rule, .begin = begin_levels};
static const cuzk_json_rule path_rule = {MEMBERS(MEMBER("path", levels_rule, 0)), .begin = begin_path};

static cuzk_status begin_tree(void *context, cuzk_json_place *place) {
    const c1_reader *r = context;
    if (place->position != r->tree.upper_levels)
        return CUZK_FAIL(CUZK_ERR_INPUT, "this tree of a %s sector is %s", cuzk_size_name(r->claim->circuit.size),
                         CUZK_C1_TREE_KEYS[r->tree.upper_levels]);
    return CUZK_OK;
}

#define ROOT_AND_LEAF                                                                                                  \
    MEMBER("root", field_rule, offsetof(cuzk_opening, root)), MEMBER("leaf", field_rule, offsetof(cuzk_opening, leaf))

static const cuzk_json_rule single_rule = {MEMBERS(MEMBER("path", path_rule, 0), ROOT_AND_LEAF), .begin = begin_tree};
static const cuzk_json_rule sub_rule = {
    MEMBERS(MEMBER("base_proof", path_rule, 0), MEMBER("sub_proof", path_rule, 0), ROOT_AND_LEAF), .begin = begin_tree};
static const cuzk_json_rule top_rule = {MEMBERS(MEMBER("base_proof", path_rule, 0), MEMBER("sub_proof", path_rule, 0),
                                                MEMBER("top_proof", path_rule, 0), ROOT_AND_LEAF),
                                        .begin = begin_tree};

static cuzk_status end_trees(void *context, void *target, size_t count) {
    const c1_reader *r = context;
    (void)target;
    return count == 1 ? CUZK_OK : CUZK_FAIL(CUZK_ERR_INPUT, "%s is missing", CUZK_C1_TREE_KEYS[r->tree.upper_levels]);
}

static const cuzk_json_rule trees_rule = {
    MEMBERS(MEMBER("Single", single_rule, 0), MEMBER("Sub", sub_rule, 0), MEMBER("Top", top_rule, 0)),
    .optional_members = true, .end = end_trees};

static cuzk_status begin_opening(void *context, cuzk_json_place *place) {
    c1_reader *r = context;
    const cuzk_size size = r->claim->circuit.size;
    r->opening = place->base;
    r->tree = r->opening == &r->challenge->data ? cuzk_data_tree(size) : cuzk_replica_tree(size);
    return CUZK_OK;
}

static const cuzk_json_rule opening_rule = {MEMBERS(MEMBER("data", trees_rule, 0)), .begin = begin_opening};

/* ---- Challenges ---- */

static cuzk_status begin_rows(void *context, cuzk_json_place *place) {
    place->capacity = ((const c1_reader *)context)->parameters.layers;
    return CUZK_OK;
}

static const cuzk_json_rule rows_rule = {.item = &field_rule, .stride = sizeof(cuzk_fr), .begin = begin_rows};
static const cuzk_json_rule labels_rule = {MEMBERS(MEMBER("rows", rows_rule, 0))};
static const cuzk_json_rule column_rule = {
    MEMBERS(MEMBER("column", labels_rule, offsetof(cuzk_porep_column, labels)),
            MEMBER("inclusion_proof", opening_rule, offsetof(cuzk_porep_column, opening)))};
static const cuzk_json_rule drg_rule = {
    .item = &column_rule, .stride = sizeof(cuzk_porep_column), .capacity = CUZK_POREP_DRG_PARENTS};
static const cuzk_json_rule expander_rule = {
    .item = &column_rule, .stride = sizeof(cuzk_porep_column), .capacity = CUZK_POREP_EXPANDER_PARENTS};
static const cuzk_json_rule columns_rule = {
    MEMBERS(MEMBER("c_x", column_rule, offsetof(cuzk_porep_challenge, column)),
            MEMBER("drg_parents", drg_rule, offsetof(cuzk_porep_challenge, parents)),
            MEMBER("exp_parents", expander_rule, offsetof(cuzk_porep_challenge, parents[CUZK_POREP_DRG_PARENTS])))};

/* The circuit computes the labels from the columns. Of the labeling and encoding proofs it takes one node number, so
 * the rest of them is skipped. */
static cuzk_status begin_labelings(void *context, cuzk_json_place *place) {
    c1_reader *r = context;
    place->base = r->labeled_nodes;
    place->capacity = r->parameters.layers;
    return CUZK_OK;
}

static const cuzk_json_rule labeling_rule = {MEMBERS(MEMBER("node", cuzk_json_u64, 0))};
static const cuzk_json_rule labelings_rule = {
    .item = &labeling_rule, .stride = sizeof(uint64_t), .begin = begin_labelings};

static cuzk_status begin_challenge(void *context, cuzk_json_place *place) {
    ((c1_reader *)context)->challenge = place->base;
    return CUZK_OK;
}

static cuzk_status end_challenge(void *context, void *target, size_t count) {
    c1_reader *r = context;
    (void)target, (void)count;
    r->c1->labeled_nodes[r->challenge - r->claim->porep.challenges] = r->labeled_nodes[0];
    return CUZK_OK;
}

static const cuzk_json_rule challenge_rule = {
    MEMBERS(MEMBER("comm_d_proofs", opening_rule, offsetof(cuzk_porep_challenge, data)),
            MEMBER("comm_r_last_proof", opening_rule, offsetof(cuzk_porep_challenge, replica)),
            MEMBER("replica_column_proofs", columns_rule, 0), MEMBER("labeling_proofs", labelings_rule, 0)),
    .begin = begin_challenge, .end = end_challenge};

/* ---- Partitions ---- */

static cuzk_status begin_partition(void *context, cuzk_json_place *place) {
    const c1_reader *r = context;
    const size_t first = place->position * r->parameters.challenges;
    place->base = r->claim->porep.challenges + first;
    place->capacity = r->parameters.challenges;
    return CUZK_OK;
}

static const cuzk_json_rule partition_rule = {
    .item = &challenge_rule, .stride = sizeof(cuzk_porep_challenge), .begin = begin_partition};

static cuzk_status begin_partitions(void *context, cuzk_json_place *place) {
    c1_reader *r = context;
    if (r->claim->storage) return CUZK_FAIL(CUZK_ERR_INPUT, "follows the proofs of another sector size");
    const cuzk_circuit_id circuit = {CUZK_KIND_POREP, (cuzk_size)place->position};
    r->parameters = cuzk_porep_parameters_of(circuit.size);
    /* Rust and Go name the type first. Otherwise the most room is taken, of which only the pages in use cost memory. */
    const cuzk_seal_variant variant = r->knows_type ? r->c1->statement.variant : CUZK_SEAL_NON_INTERACTIVE;
    const unsigned partitions = cuzk_porep_partitions(circuit.size, variant);
    const size_t bytes = sizeof(cuzk_porep_challenge) * partitions * r->parameters.challenges;
    CUZK_TRY(cuzk_claim_allocate(r->claim, circuit, partitions, cuzk_porep_input_count(circuit.size), bytes));
    r->claim->porep.challenges = r->claim->storage;
    place->capacity = partitions;
    return CUZK_OK;
}

/* The count is judged last, since the name of the type may come after the proofs. */
static cuzk_status end_partitions(void *context, void *target, size_t count) {
    (void)target;
    ((c1_reader *)context)->partition_count = count;
    return CUZK_OK;
}

static const cuzk_json_rule partitions_rule = {
    .item = &partition_rule, .begin = begin_partitions, .end = end_partitions};
/* In the order of cuzk_size. */
static const cuzk_json_rule sizes_rule = {
    MEMBERS(MEMBER("StackedDrg2KiBV1", partitions_rule, 0), MEMBER("StackedDrg8MiBV1", partitions_rule, 0),
            MEMBER("StackedDrg512MiBV1", partitions_rule, 0), MEMBER("StackedDrg32GiBV1", partitions_rule, 0),
            MEMBER("StackedDrg64GiBV1", partitions_rule, 0)),
    .optional_members = true};

/* ---- The output and its envelope ---- */

static bool names_type(cuzk_bytes text, cuzk_size size, cuzk_seal_variant variant) {
    char in_go[sizeof(cuzk_seal_name)];
    snprintf(in_go, sizeof in_go, "StackedDrg%sV1_2_Feat_NiPoRep", cuzk_size_name(size));
    return cuzk_json_equals(text, cuzk_seal_type_name(size, variant).text) ||
           (variant == CUZK_SEAL_NON_INTERACTIVE && cuzk_json_equals(text, in_go));
}

static cuzk_status read_seal_type(void *context, void *target, cuzk_json_scalar value) {
    cuzk_porep_statement *statement = target;
    ((c1_reader *)context)->knows_type = true;
    for (unsigned type = 0; type < CUZK_SEAL_VARIANTS * CUZK_SIZES; type++) {
        statement->porep_id = type;
        statement->size = (cuzk_size)(type % CUZK_SIZES);
        statement->variant = (cuzk_seal_variant)(type / CUZK_SIZES);
        if (names_type(value.text, statement->size, statement->variant)) return CUZK_OK;
    }
    return CUZK_FAIL(CUZK_ERR_INPUT, "%s is not the name of a seal type", cuzk_json_quote(value.text).text);
}

static cuzk_status end_output(void *context, void *target, size_t count) {
    const c1_reader *r = context;
    const cuzk_porep_statement *statement = &r->c1->statement;
    (void)target, (void)count;
    if (!r->claim->storage || r->claim->circuit.size != statement->size)
        return CUZK_FAIL(CUZK_ERR_INPUT,
                         "vanilla_proofs: has no proofs under %s, the tag for the sector size of registered_proof",
                         cuzk_seal_type_name(statement->size, CUZK_SEAL_V1).text);
    r->claim->partitions = cuzk_porep_partitions(statement->size, statement->variant);
    if (r->partition_count != r->claim->partitions)
        return CUZK_FAIL(CUZK_ERR_INPUT, "vanilla_proofs: has %zu partitions, not %u", r->partition_count,
                         r->claim->partitions);
    return CUZK_OK;
}

static const cuzk_json_rule seal_type_rule = {.scalar = read_seal_type};
static const cuzk_json_rule output_rule = {
    MEMBERS(MEMBER("registered_proof", seal_type_rule, offsetof(cuzk_c1, statement)),
            MEMBER("vanilla_proofs", sizes_rule, 0), MEMBER("comm_r", field_rule, offsetof(cuzk_c1, statement.comm_r)),
            MEMBER("comm_d", field_rule, offsetof(cuzk_c1, statement.comm_d)),
            MEMBER("replica_id", field_rule, offsetof(cuzk_c1, replica_id)),
            MEMBER("seed", cuzk_json_bytes32, offsetof(cuzk_c1, statement.seed)),
            MEMBER("ticket", cuzk_json_bytes32, offsetof(cuzk_c1, statement.ticket))),
    .end = end_output};

static cuzk_status next_piece(void *source, cuzk_bytes *piece) {
    c1_reader *r = source;
    if (r->workers->cancelled && r->workers->cancelled(r->workers->context))
        return CUZK_FAIL(CUZK_ERR_CANCELLED, "cancelled");
    const cuzk_bytes text = {r->base64.data, cuzk_min(r->base64.length, PIECE_CHARACTERS)};
    r->base64 = (cuzk_bytes){text.data + text.length, r->base64.length - text.length};
    piece->data = r->piece;
    return cuzk_base64_decode(r->piece, &piece->length, text);
}

static cuzk_status read_output(void *context, void *target, cuzk_json_scalar value) {
    c1_reader *r = context;
    r->base64 = value.text;
    return cuzk_json_read_pieces(r, target, &output_rule, next_piece, r);
}

/* Only a hint for messages, so any value will do: lotus-bench can write a wrong one. */
static cuzk_status read_sector_hint(void *context, void *target, cuzk_json_scalar value) {
    (void)context;
    if (cuzk_json_to_unsigned(target, value, UINT64_MAX) != CUZK_OK) *(uint64_t *)target = 0;
    return CUZK_OK;
}

static cuzk_status end_envelope(void *context, void *target, size_t count) {
    (void)target, (void)count;
    return ((const c1_reader *)context)->claim->storage ? CUZK_OK : CUZK_FAIL(CUZK_ERR_INPUT, "Phase1Out is missing");
}

static const cuzk_json_rule base64_output_rule = {.scalar = read_output};
static const cuzk_json_rule sector_hint_rule = {.scalar = read_sector_hint};
static const cuzk_json_rule envelope_rule = {
    MEMBERS(MEMBER("Phase1Out", base64_output_rule, 0),
            MEMBER("SectorNum", sector_hint_rule, offsetof(cuzk_c1, statement.sector_number))),
    .optional_members = true, .end = end_envelope};

cuzk_status cuzk_c1_read(const cuzk_workers *workers, cuzk_c1 *c1, cuzk_claim *claim, cuzk_bytes envelope) {
    *c1 = (cuzk_c1){0};
    c1_reader r = {.workers = workers, .c1 = c1, .claim = claim};
    return cuzk_json_read(&r, c1, &envelope_rule, envelope);
}
