/* A SnapDeals partition: a head with the commitments; a placement for each hash of the apex tree; a trunk that leads
 * from that tree to comm_d_new and draws the challenges; and a placement for each challenge. */
#include "filecoin/circuits.h"
#include "r1cs/gadgets/merkle.h"
#include "r1cs/gadgets/poseidon.h"
#include "r1cs/gadgets/sha256.h"

#include <string.h>

#define SECTOR(member) CUZK_ADDRESS(CUZK_RECORD_SECTOR, cuzk_snap_vanilla, member)
#define PARTITION(member) CUZK_ADDRESS(CUZK_RECORD_PART, cuzk_snap_partition, member)
#define CHALLENGE(member) CUZK_ADDRESS(CUZK_RECORD_PART, cuzk_snap_challenge, member)

enum { MAX_PARTITION_BITS = 4 };

/* The variables that placements pass on, as indices into one table that serves as every later one's outside. */
enum {
    PARTITION_NUMBER,
    COMM_D_NEW,
    COMM_R_NEW,
    PHI, /* the seed of the encoding factors */
    ROOT_OLD,
    ROOT_NEW,
    APEX_ROOT,
    PARTITION_BITS,
    PARTITION_SIBLINGS = PARTITION_BITS + MAX_PARTITION_BITS,
    H_SELECT_BITS = PARTITION_SIBLINGS + MAX_PARTITION_BITS,
    DRAWN_BITS = H_SELECT_BITS + CUZK_SNAP_H_CHOICES, /* a challenge's index, below the partition's bits */
    APEX_LEAVES = DRAWN_BITS + CUZK_MAX_LEVELS,
    SHARED = APEX_LEAVES + CUZK_SNAP_MAX_APEX_LEAVES,
};

typedef struct {
    cuzk_builder *builder;
    cuzk_snap_parameters parameters;
    unsigned log_nodes, drawn_bits, apex_leaves;
    cuzk_ref shared[SHARED];
    cuzk_ref draws[CUZK_SNAP_MAX_CHALLENGES]; /* the first of each challenge's drawn bits */
} snap;

static void outside_bits(cuzk_builder *builder, cuzk_bit *bits, unsigned first, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        bits[i] = cuzk_bit_of(cuzk_outside(builder, first + i));
}

static void share_advice(snap *s, unsigned first, cuzk_advice_address address, unsigned count) {
    const cuzk_ref wides = cuzk_wides_of_advice(s->builder, address, count);
    for (unsigned i = 0; i < count; i++)
        s->shared[first + i] = wides + i;
}

/* The first input is the partition's number with h_select above it. */
static void split_first_input(snap *s) {
    const unsigned partition_bits = s->parameters.partition_bits;
    cuzk_bit bits[MAX_PARTITION_BITS + CUZK_SNAP_H_CHOICES];
    const cuzk_ref input = cuzk_public_advice(s->builder, CUZK_RECORD_START(CUZK_RECORD_INPUTS));
    cuzk_unpack(s->builder, bits, input, partition_bits + CUZK_SNAP_H_CHOICES);
    for (unsigned i = 0; i < partition_bits; i++)
        s->shared[PARTITION_BITS + i] = bits[i].variable;
    for (unsigned i = 0; i < CUZK_SNAP_H_CHOICES; i++)
        s->shared[H_SELECT_BITS + i] = bits[partition_bits + i].variable;
    s->shared[PARTITION_NUMBER] = cuzk_pack(s->builder, bits, partition_bits);
}

static void place_head(snap *s) {
    cuzk_builder *builder = s->builder;
    cuzk_ref *shared = s->shared;
    cuzk_begin_template(builder);
    split_first_input(s);
    const cuzk_ref comm_r_old = cuzk_public_advice(builder, SECTOR(comm_r_old));
    shared[COMM_D_NEW] = cuzk_public_advice(builder, SECTOR(comm_d_new));
    shared[COMM_R_NEW] = cuzk_public_advice(builder, SECTOR(comm_r_new));
    shared[PHI] = cuzk_poseidon_pair(builder, CUZK_POSEIDON_CUSTOM_2, shared[COMM_D_NEW], comm_r_old);
    const cuzk_ref comm_c = cuzk_wides_of_advice(builder, SECTOR(comm_c), 1);
    share_advice(s, ROOT_OLD, SECTOR(comm_r_last_old), 1);
    share_advice(s, ROOT_NEW, SECTOR(comm_r_last_new), 1);
    share_advice(s, APEX_LEAVES, PARTITION(apex_leaves), s->apex_leaves);
    share_advice(s, PARTITION_SIBLINGS,
                 PARTITION(challenges[0].data.siblings) + s->drawn_bits * (cuzk_advice_address)sizeof(cuzk_fr),
                 s->parameters.partition_bits);
    cuzk_require_equal(builder, cuzk_poseidon_pair(builder, CUZK_POSEIDON_2, comm_c, shared[ROOT_OLD]), comm_r_old,
                       cuzk_new_label(builder, "comm_r_old is not the hash of comm_c and the old replica's root"));
    cuzk_require_equal(builder, cuzk_poseidon_pair(builder, CUZK_POSEIDON_2, comm_c, shared[ROOT_NEW]),
                       shared[COMM_R_NEW],
                       cuzk_new_label(builder, "comm_r_new is not the hash of comm_c and the new replica's root"));

    /* Entries that this size leaves unused only need to name some variable. */
    const uint32_t head = cuzk_place(builder, cuzk_end_template(builder), NULL);
    for (unsigned i = 0; i < SHARED; i++)
        shared[i] = cuzk_placed(builder, head, shared[i] == CUZK_ONE ? comm_c : shared[i]);
}

static void place_apex_tree(snap *s) {
    cuzk_builder *builder = s->builder;
    cuzk_begin_template(builder);
    const cuzk_ref parent = cuzk_sha256_pair(builder, cuzk_outside(builder, 0), cuzk_outside(builder, 1));
    const uint32_t template = cuzk_end_template(builder);
    cuzk_ref nodes[CUZK_SNAP_MAX_APEX_LEAVES];
    memcpy(nodes, s->shared + APEX_LEAVES, sizeof nodes);
    for (size_t count = s->apex_leaves / 2; count; count /= 2)
        for (size_t i = 0; i < count; i++)
            nodes[i] = cuzk_placed(builder, cuzk_place(builder, template, nodes + 2 * i), parent);
    s->shared[APEX_ROOT] = nodes[0];
}

/* Digest j of partition k hashes comm_r_new with k digests + j, and is cut into as many challenges as fit. */
static void draw_challenges(snap *s) {
    cuzk_builder *builder = s->builder;
    const unsigned per_digest = (CUZK_FIELD_BITS - 1) / s->drawn_bits, challenges = s->parameters.challenges;
    const uint64_t digests = cuzk_div_up(challenges, per_digest);
    for (unsigned j = 0; j < digests; j++) {
        cuzk_add_scaled(builder, CUZK_MATRIX_A, cuzk_outside(builder, PARTITION_NUMBER), cuzk_fr_from_u64(digests));
        cuzk_add_scaled(builder, CUZK_MATRIX_A, CUZK_ONE, cuzk_fr_from_u64(j));
        const cuzk_ref number = cuzk_define(builder, CUZK_ONE);
        const cuzk_ref digest =
            cuzk_poseidon_pair(builder, CUZK_POSEIDON_CUSTOM_2, cuzk_outside(builder, COMM_R_NEW), number);
        cuzk_bit bits[CUZK_FIELD_BITS];
        cuzk_unpack(builder, bits, digest, CUZK_FIELD_BITS);
        for (unsigned i = 0; i < per_digest && j * per_digest + i < challenges; i++)
            s->draws[j * per_digest + i] = bits[i * s->drawn_bits].variable;
    }
}

static void place_trunk(snap *s) {
    cuzk_builder *builder = s->builder;
    cuzk_begin_template(builder);
    const cuzk_merkle_tree tree = {CUZK_MERKLE_SHA256, s->parameters.partition_bits};
    cuzk_bit partition[MAX_PARTITION_BITS];
    outside_bits(builder, partition, PARTITION_BITS, MAX_PARTITION_BITS);
    const cuzk_ref siblings = cuzk_outside_run(builder, PARTITION_SIBLINGS, MAX_PARTITION_BITS);
    const cuzk_ref root = cuzk_merkle_root(builder, tree, cuzk_outside(builder, APEX_ROOT), partition, siblings);
    cuzk_require_equal(builder, root, cuzk_outside(builder, COMM_D_NEW),
                       cuzk_new_label(builder, "the apex leaves do not open to comm_d_new"));
    draw_challenges(s);
    const uint32_t trunk = cuzk_place(builder, cuzk_end_template(builder), s->shared);
    for (unsigned i = 0; i < s->parameters.challenges; i++)
        s->draws[i] = cuzk_placed(builder, trunk, s->draws[i]);
}

/* The hash of phi and the index's top h bits, for the h whose bit is set in h_select. */
static cuzk_ref encoding_factor(const snap *s, const cuzk_bit *index) {
    cuzk_builder *builder = s->builder;
    cuzk_ref choices[CUZK_SNAP_H_CHOICES];
    for (unsigned i = 0; i < CUZK_SNAP_H_CHOICES; i++) {
        const unsigned h = s->parameters.h_choices[i];
        const cuzk_ref top = cuzk_pack(builder, index + s->log_nodes - h, h);
        choices[i] = cuzk_product(builder, top, cuzk_outside(builder, H_SELECT_BITS + i));
    }
    const cuzk_ref chosen = cuzk_sum(builder, choices, CUZK_SNAP_H_CHOICES);
    return cuzk_poseidon_pair(builder, CUZK_POSEIDON_CUSTOM_2, cuzk_outside(builder, PHI), chosen);
}

static void open_replica(const snap *s, cuzk_ref leaf, const cuzk_bit *index, cuzk_advice_address opening,
                         unsigned root) {
    const cuzk_merkle_tree tree = {CUZK_MERKLE_POSEIDON, s->log_nodes};
    const cuzk_ref reached = cuzk_merkle_root_at(s->builder, tree, leaf, index, CUZK_OPENING(opening, siblings));
    cuzk_require_equal(s->builder, reached, cuzk_outside(s->builder, root),
                       cuzk_new_label(s->builder, "the %s replica's leaf does not open to its root",
                                      root == ROOT_OLD ? "old" : "new"));
}

static void open_data(const snap *s, cuzk_ref leaf, const cuzk_bit *index) {
    cuzk_builder *builder = s->builder;
    const cuzk_merkle_tree tree = {CUZK_MERKLE_SHA256, s->drawn_bits - s->parameters.apex_bits};
    cuzk_ref apex_leaves[CUZK_SNAP_MAX_APEX_LEAVES];
    for (unsigned i = 0; i < s->apex_leaves; i++)
        apex_leaves[i] = cuzk_outside(builder, APEX_LEAVES + i);
    const cuzk_ref apex_leaf =
        cuzk_select_among(builder, apex_leaves, index + tree.index_bits, s->parameters.apex_bits);
    const cuzk_ref reached = cuzk_merkle_root_at(builder, tree, leaf, index, CHALLENGE(data.siblings));
    cuzk_require_equal(builder, reached, apex_leaf,
                       cuzk_new_label(builder, "the data leaf does not open to its apex leaf"));
}

static uint32_t challenge_template(const snap *s) {
    cuzk_builder *builder = s->builder;
    cuzk_begin_template(builder);
    cuzk_bit index[CUZK_MAX_LEVELS];
    outside_bits(builder, index, DRAWN_BITS, s->drawn_bits);
    outside_bits(builder, index + s->drawn_bits, PARTITION_BITS, s->parameters.partition_bits);
    const cuzk_ref factor = encoding_factor(s, index);
    const cuzk_ref old_leaf = cuzk_wides_of_advice(builder, CHALLENGE(old_replica.leaf), 1);
    const cuzk_ref data = cuzk_wides_of_advice(builder, CHALLENGE(data.leaf), 1);
    const cuzk_ref new_leaf = cuzk_sum(builder, (const cuzk_ref[]){old_leaf, cuzk_product(builder, data, factor)}, 2);
    open_replica(s, old_leaf, index, CHALLENGE(old_replica), ROOT_OLD);
    cuzk_expect_advice(
        builder, new_leaf, CHALLENGE(new_replica.leaf),
        cuzk_new_label(builder, "the new replica's leaf is not the old one's plus the encoded data leaf"));
    open_replica(s, new_leaf, index, CHALLENGE(new_replica), ROOT_NEW);
    open_data(s, data, index);
    return cuzk_end_template(builder);
}

void cuzk_snap_build(cuzk_builder *builder, cuzk_circuit_id id) {
    snap s = {.builder = builder, .parameters = cuzk_snap_parameters_of(id.size), .log_nodes = cuzk_log_nodes(id.size)};
    s.drawn_bits = s.log_nodes - s.parameters.partition_bits;
    s.apex_leaves = 1u << s.parameters.apex_bits;
    place_head(&s);
    place_apex_tree(&s);
    place_trunk(&s);
    const uint32_t template = challenge_template(&s);
    for (unsigned c = 0; c < s.parameters.challenges; c++) {
        for (unsigned i = 0; i < s.drawn_bits; i++)
            s.shared[DRAWN_BITS + i] = s.draws[c] + i;
        cuzk_place(builder, template, s.shared);
    }
}

cuzk_status cuzk_snap_fill(const cuzk_filling *filling) {
    const cuzk_snap_vanilla *vanilla = &filling->claim->snap;
    const cuzk_snap_partition *partition = &vanilla->partitions[filling->partition];
    size_t input_count;
    filling->steps[0].advice =
        (cuzk_advice){{vanilla, partition, cuzk_claim_inputs(filling->claim, filling->partition, &input_count)}};
    const unsigned count = cuzk_snap_parameters_of(filling->claim->circuit.size).challenges;
    cuzk_replay_step *steps = filling->steps + filling->circuit->placement_count - count;
    for (unsigned i = 0; i < count; i++)
        steps[i].advice = (cuzk_advice){{vanilla, &partition->challenges[i]}};
    return cuzk_fill_challenges(filling, count);
}
