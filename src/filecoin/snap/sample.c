/* The challenges follow from the new commitment, so all three trees are pooled. They share one layout, with a region
 * for each encoding factor: then every new leaf is the encoding of the old leaf and the data at its place. */
#include "base/pages.h"
#include "crypto/poseidon.h"
#include "filecoin/encoding/bincode.h"
#include "filecoin/sample_private.h"
#include "filecoin/sampling/trees.h"
#include "filecoin/snap/statement.h"

typedef struct {
    cuzk_size size;
    cuzk_pooled_layout layout;
    cuzk_pooled_tree old_replica, data, new_replica;
    cuzk_fr comm_c, comm_r_old, comm_r_new;
} update;

static cuzk_fr commit(const update *u, const cuzk_pooled_tree *replica) {
    return cuzk_poseidon_hash2(CUZK_POSEIDON_2, u->comm_c, cuzk_pooled_root(replica));
}

/* new = old + data * rho, where rho = P(phi, region) and phi = P(comm_d_new, comm_r_old). */
static cuzk_status encode(const cuzk_workers *workers, update *u) {
    const cuzk_fr phi = cuzk_poseidon_hash2(CUZK_POSEIDON_CUSTOM_2, cuzk_pooled_root(&u->data), u->comm_r_old);
    for (size_t region = 0; region < (size_t)1 << u->layout.region_bits; region++) {
        const cuzk_fr rho = cuzk_poseidon_hash2(CUZK_POSEIDON_CUSTOM_2, phi, cuzk_fr_from_u64(region));
        for (size_t place = region << CUZK_POOL_BITS; place >> CUZK_POOL_BITS == region; place++)
            u->new_replica.nodes[0][place] =
                cuzk_fr_add(u->old_replica.nodes[0][place], cuzk_fr_mul(u->data.nodes[0][place], rho));
    }
    u->new_replica.layout = &u->layout;
    u->new_replica.shape = u->old_replica.shape;
    return cuzk_pooled_tree_hash(workers, &u->new_replica);
}

static uint8_t *write_opening(uint8_t *out, const cuzk_pooled_tree *tree, uint32_t node) {
    cuzk_opening opening;
    cuzk_pooled_open(tree, &opening, node);
    return cuzk_bincode_write_opening(out, &opening, tree->shape);
}

static uint8_t *write_partition(uint8_t *out, const update *u, unsigned partition) {
    const cuzk_snap_parameters parameters = cuzk_snap_parameters_of(u->size);
    const unsigned apex_level = cuzk_log_nodes(u->size) - parameters.partition_bits - parameters.apex_bits;
    out = cuzk_bincode_write_u64(cuzk_bincode_write_field(out, u->comm_c), 1U << parameters.apex_bits);
    for (unsigned i = 0; i < 1U << parameters.apex_bits; i++)
        out = cuzk_bincode_write_field(out,
                                       cuzk_pooled_node(&u->data, apex_level, partition << parameters.apex_bits | i));

    uint32_t nodes[CUZK_SNAP_MAX_CHALLENGES];
    cuzk_snap_challenges(nodes, u->size, u->comm_r_new, partition);
    out = cuzk_bincode_write_u64(out, parameters.challenges);
    for (unsigned j = 0; j < parameters.challenges; j++) {
        out = write_opening(out, &u->old_replica, nodes[j]);
        out = write_opening(out, &u->data, nodes[j]);
        out = write_opening(out, &u->new_replica, nodes[j]);
    }
    return out;
}

static cuzk_status sample_update(cuzk_sampler *sampler, update *u) {
    u->size = sampler->circuit.size;
    cuzk_pooled_layout_draw(&u->layout, u->size, cuzk_snap_parameters_of(u->size).h, &sampler->random);
    CUZK_TRY(cuzk_pooled_tree_draw(sampler->workers, &u->old_replica, &u->layout, cuzk_replica_tree(u->size),
                                   &sampler->random));
    CUZK_TRY(cuzk_pooled_tree_draw(sampler->workers, &u->data, &u->layout, cuzk_data_tree(u->size), &sampler->random));
    u->comm_c = cuzk_sample_random_field(&sampler->random);
    u->comm_r_old = commit(u, &u->old_replica);
    CUZK_TRY(encode(sampler->workers, u));
    u->comm_r_new = commit(u, &u->new_replica);

    cuzk_request *request = &sampler->owned->request;
    request->registered_proof = u->size;
    CUZK_TRY(cuzk_sampler_set_field(sampler, &request->comm_r_old, u->comm_r_old));
    CUZK_TRY(cuzk_sampler_set_field(sampler, &request->comm_r_new, u->comm_r_new));
    CUZK_TRY(cuzk_sampler_set_field(sampler, &request->comm_d_new, cuzk_pooled_root(&u->data)));
    const unsigned partitions = cuzk_circuit_describe(sampler->circuit)->partitions;
    uint8_t *out = cuzk_sampler_add_proofs(sampler, partitions, cuzk_snap_proof_bytes(sampler->circuit));
    if (!out) return CUZK_OUT_OF_MEMORY();
    for (unsigned partition = 0; partition < partitions; partition++)
        out = write_partition(out, u, partition);
    return CUZK_OK;
}

cuzk_status cuzk_snap_sample(cuzk_sampler *sampler) {
    update *u = cuzk_pages_alloc(sizeof *u);
    const cuzk_status status = u ? sample_update(sampler, u) : CUZK_OUT_OF_MEMORY();
    cuzk_pages_free(u, sizeof *u);
    return status;
}
