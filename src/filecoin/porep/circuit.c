/* A PoRep partition: a head with the commitments, then a placement for each challenge. */
#include "filecoin/circuits.h"
#include "r1cs/gadgets/merkle.h"
#include "r1cs/gadgets/poseidon.h"
#include "r1cs/gadgets/sha256.h"

#include <stdio.h>

#define SECTOR(member) CUZK_ADDRESS(CUZK_RECORD_SECTOR, cuzk_porep_vanilla, member)
#define CHALLENGE(member) CUZK_ADDRESS(CUZK_RECORD_PART, cuzk_porep_challenge, member)
#define COLUMN(column, member) ((column) + CUZK_ADDRESS(0, cuzk_porep_column, member))

/* What a challenge reads of the head. */
enum { COMM_D, COMM_C, COMM_R_LAST, REPLICA_ID_BITS, SHARED = REPLICA_ID_BITS + CUZK_FIELD_BITS };

enum { NODE_BITS = 64 };

static void place_head(cuzk_builder *builder, cuzk_ref shared[SHARED]) {
    cuzk_begin_template(builder);
    cuzk_half_block replica_id;
    cuzk_half_block_of(builder, &replica_id, cuzk_public_advice(builder, SECTOR(replica_id)));
    for (unsigned i = 0; i < CUZK_FIELD_BITS; i++)
        shared[REPLICA_ID_BITS + i] = replica_id.bits[i].variable;
    shared[COMM_D] = cuzk_public_advice(builder, SECTOR(comm_d));
    const cuzk_ref comm_r = cuzk_public_advice(builder, SECTOR(comm_r));
    shared[COMM_R_LAST] = cuzk_wides_of_advice(builder, SECTOR(comm_r_last), 1);
    shared[COMM_C] = cuzk_wides_of_advice(builder, SECTOR(comm_c), 1);
    const cuzk_ref hash = cuzk_poseidon_pair(builder, CUZK_POSEIDON_2, shared[COMM_C], shared[COMM_R_LAST]);
    cuzk_require_equal(builder, comm_r, hash, cuzk_new_label(builder, CUZK_WRONG_COMM_R));

    const uint32_t head = cuzk_place(builder, cuzk_end_template(builder), NULL);
    for (unsigned i = 0; i < SHARED; i++)
        shared[i] = cuzk_placed(builder, head, shared[i]);
}

typedef struct {
    cuzk_builder *builder;
    unsigned layers, log_nodes;
    cuzk_ref parents[CUZK_POREP_PARENTS]; /* the label of each in the first layer; the other layers follow it */
    cuzk_bit node[NODE_BITS];
} challenge;

static void open_leaf(const challenge *c, cuzk_ref leaf, cuzk_advice_address opening, unsigned root, cuzk_label fault) {
    const cuzk_merkle_tree tree = {root == COMM_D ? CUZK_MERKLE_SHA256 : CUZK_MERKLE_POSEIDON, c->log_nodes};
    const cuzk_ref reached =
        cuzk_merkle_root_public(c->builder, tree, leaf, CUZK_OPENING(opening, index), CUZK_OPENING(opening, siblings));
    cuzk_require_equal(c->builder, reached, cuzk_outside(c->builder, root), fault);
}

static void open_column(const challenge *c, const cuzk_ref *labels, cuzk_advice_address column, const char *name) {
    cuzk_builder *builder = c->builder;
    const cuzk_ref leaf = cuzk_poseidon_gadget(builder, cuzk_poseidon_merkle(c->layers), labels);
    cuzk_expect_advice(builder, leaf, COLUMN(column, opening.leaf),
                       cuzk_new_label(builder, "the column of %s does not hash to the leaf of its opening", name));
    open_leaf(c, leaf, COLUMN(column, opening), COMM_C,
              cuzk_new_label(builder, "the column of %s does not open to comm_c", name));
}

static void open_parent(challenge *c, unsigned parent) {
    const cuzk_advice_address column = CHALLENGE(parents) + parent * (cuzk_advice_address)sizeof(cuzk_porep_column);
    c->parents[parent] = cuzk_wides_of_advice(c->builder, COLUMN(column, labels), c->layers);
    cuzk_ref labels[CUZK_POREP_MAX_LAYERS];
    for (unsigned layer = 0; layer < c->layers; layer++)
        labels[layer] = c->parents[parent] + layer;
    const bool drg = parent < CUZK_POREP_DRG_PARENTS;
    char name[32];
    snprintf(name, sizeof name, "%s parent %u", drg ? "DRG" : "expander",
             drg ? parent : parent - CUZK_POREP_DRG_PARENTS);
    open_column(c, labels, column, name);
}

/* A label hashes the replica id; the layer, from 1, and the node as big-endian integers of 4 and 8 bytes; and then
 * the DRG parents in its own layer and the expander parents in the one before, over and over. */
static cuzk_ref compute_label(const challenge *c, unsigned layer) {
    cuzk_half_block replica_id, position, parents[CUZK_POREP_PARENTS];
    for (unsigned i = 0; i < 256; i++)
        replica_id.bits[i] = position.bits[i] = cuzk_bit_constant(false);
    for (unsigned i = 0; i < CUZK_FIELD_BITS; i++)
        replica_id.bits[i] = cuzk_bit_of(cuzk_outside(c->builder, REPLICA_ID_BITS + i));
    for (unsigned i = 0; i < 8; i++)
        position.bits[8 * 3 + i] = cuzk_bit_constant((layer + 1) >> i & 1);
    for (unsigned i = 0; i < NODE_BITS; i++)
        position.bits[8 * (11 - i / 8) + i % 8] = c->node[i];

    const unsigned count = layer ? CUZK_POREP_PARENTS : CUZK_POREP_DRG_PARENTS;
    for (unsigned i = 0; i < count; i++)
        cuzk_half_block_of(c->builder, &parents[i], c->parents[i] + layer - (i >= CUZK_POREP_DRG_PARENTS));
    const cuzk_half_block *message[2 + CUZK_POREP_LABEL_PARENTS] = {&replica_id, &position};
    for (unsigned i = 0; i < CUZK_POREP_LABEL_PARENTS; i++)
        message[2 + i] = &parents[i % count];
    return cuzk_sha256_gadget(c->builder, message, CUZK_COUNT_OF(message));
}

static uint32_t challenge_template(cuzk_builder *builder, cuzk_size size) {
    cuzk_begin_template(builder);
    challenge c = {
        .builder = builder, .layers = cuzk_porep_parameters_of(size).layers, .log_nodes = cuzk_log_nodes(size)};
    const cuzk_ref data = cuzk_wides_of_advice(builder, CHALLENGE(data.leaf), 1);
    open_leaf(&c, data, CHALLENGE(data), COMM_D, cuzk_new_label(builder, "the data leaf does not open to comm_d"));
    for (unsigned parent = 0; parent < CUZK_POREP_PARENTS; parent++)
        open_parent(&c, parent);
    cuzk_bits_of_advice(builder, c.node, CHALLENGE(data.index), 0, NODE_BITS);
    cuzk_pack_input(builder, c.node, NODE_BITS);

    cuzk_ref labels[CUZK_POREP_MAX_LAYERS];
    for (unsigned layer = 0; layer < c.layers; layer++) {
        labels[layer] = compute_label(&c, layer);
        cuzk_expect_advice(builder, labels[layer],
                           CHALLENGE(column.labels) + layer * (cuzk_advice_address)sizeof(cuzk_fr),
                           cuzk_new_label(builder, "the label in layer %u is not the hash of its parents", layer + 1));
    }
    const cuzk_ref replica = cuzk_sum(builder, (const cuzk_ref[]){labels[c.layers - 1], data}, 2);
    cuzk_expect_advice(builder, replica, CHALLENGE(replica.leaf),
                       cuzk_new_label(builder, "the replica leaf is not the data leaf plus the last label"));
    open_leaf(&c, replica, CHALLENGE(replica), COMM_R_LAST,
              cuzk_new_label(builder, "the replica leaf does not open to comm_r_last"));
    open_column(&c, labels, CHALLENGE(column), "the challenged node");
    return cuzk_end_template(builder);
}

void cuzk_porep_build(cuzk_builder *builder, cuzk_circuit_id id) {
    cuzk_ref shared[SHARED];
    place_head(builder, shared);
    const uint32_t template = challenge_template(builder, id.size);
    for (unsigned i = 0; i < cuzk_porep_parameters_of(id.size).challenges; i++)
        cuzk_place(builder, template, shared);
}

cuzk_status cuzk_porep_fill(const cuzk_filling *filling) {
    const cuzk_porep_vanilla *porep = &filling->claim->porep;
    const unsigned count = cuzk_porep_parameters_of(filling->claim->circuit.size).challenges;
    filling->steps[0].advice = (cuzk_advice){{porep}};
    for (unsigned i = 0; i < count; i++)
        filling->steps[1 + i].advice = (cuzk_advice){{porep, &porep->challenges[filling->partition * count + i]}};
    return cuzk_fill_challenges(filling, count);
}
