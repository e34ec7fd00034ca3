#include "filecoin/claim_private.h"
#include "filecoin/encoding/bincode.h"
#include "filecoin/snap/statement.h"

#include <inttypes.h>

enum { INPUTS = 4 };

static const char old_name[] = "old replica", data_name[] = "new data", new_name[] = "new replica";

typedef struct {
    const cuzk_request *request;
    cuzk_claim *claim;
    cuzk_fr comm_c[CUZK_MAX_PARTITIONS];
} snap_decoder;

static cuzk_status in_opening(cuzk_status status, unsigned challenge, const char *name) {
    return status == CUZK_OK ? status : CUZK_FAIL_WITHIN(status, "challenge %u, %s", challenge, name);
}

static cuzk_status in_proof(cuzk_status status, size_t partition) {
    return status == CUZK_OK ? status : CUZK_FAIL_WITHIN(status, "vanilla_proofs[%zu]", partition);
}

static cuzk_status read_partition(cuzk_snap_partition *partition, cuzk_fr *comm_c, cuzk_bytes rest,
                                  cuzk_circuit_id circuit) {
    const cuzk_snap_parameters parameters = cuzk_snap_parameters_of(circuit.size);
    const cuzk_tree_shape replica = cuzk_replica_tree(circuit.size), data = cuzk_data_tree(circuit.size);
    CUZK_TRY(cuzk_bincode_check_sector_size(rest, circuit, cuzk_snap_proof_bytes));
    CUZK_TRY(cuzk_bincode_read_field(&rest, comm_c, "comm_c"));
    CUZK_TRY(cuzk_bincode_read_count(&rest, 1U << parameters.apex_bits, "the number of apex leaves"));
    for (unsigned i = 0; i < 1U << parameters.apex_bits; i++)
        CUZK_TRY(cuzk_bincode_read_field(&rest, &partition->apex_leaves[i], "an apex leaf"));
    CUZK_TRY(cuzk_bincode_read_count(&rest, parameters.challenges, "the number of challenges"));
    for (unsigned j = 0; j < parameters.challenges; j++) {
        cuzk_snap_challenge *challenge = &partition->challenges[j];
        CUZK_TRY(in_opening(cuzk_bincode_read_opening(&rest, &challenge->old_replica, replica), j, old_name));
        CUZK_TRY(in_opening(cuzk_bincode_read_opening(&rest, &challenge->data, data), j, data_name));
        CUZK_TRY(in_opening(cuzk_bincode_read_opening(&rest, &challenge->new_replica, replica), j, new_name));
    }
    return cuzk_bincode_read_end(rest);
}

static cuzk_status read_task(void *context, size_t k) {
    snap_decoder *decoder = context;
    const cuzk_claim *claim = decoder->claim;
    return in_proof(read_partition(&claim->snap.partitions[k], &decoder->comm_c[k], decoder->request->vanilla_proofs[k],
                                   claim->circuit),
                    k);
}

static cuzk_status check_partition_path(const cuzk_opening *data, const cuzk_opening *first, cuzk_size size) {
    const unsigned levels = cuzk_log_nodes(size);
    for (unsigned level = levels - cuzk_snap_parameters_of(size).partition_bits; level < levels; level++)
        if (!cuzk_fr_equal(data->siblings[level], first->siblings[level]))
            return CUZK_FAIL(CUZK_ERR_INPUT, "level %u differs from that of challenge 0", level);
    return CUZK_OK;
}

static cuzk_status check_partition(const snap_decoder *decoder, unsigned k) {
    const cuzk_snap_vanilla *snap = &decoder->claim->snap;
    const cuzk_size size = decoder->claim->circuit.size;
    if (!cuzk_fr_equal(decoder->comm_c[k], snap->comm_c))
        return CUZK_FAIL(CUZK_ERR_INPUT, "comm_c is not that of the first proof");
    uint32_t nodes[CUZK_SNAP_MAX_CHALLENGES];
    cuzk_snap_challenges(nodes, size, snap->comm_r_new, k);
    const cuzk_snap_challenge *challenges = snap->partitions[k].challenges;
    const unsigned count = cuzk_snap_parameters_of(size).challenges;
    unsigned opened = 0;
    for (unsigned j = 0; j < count; j++)
        opened += challenges[j].data.index == nodes[j];
    if (opened <= count / 2)
        return CUZK_FAIL(CUZK_ERR_INPUT, "does not open the nodes that comm_r_new challenges in partition %u", k);
    static const char first_root[] = "that of the first proof's challenge 0";
    for (unsigned j = 0; j < count; j++) {
        const cuzk_snap_challenge *challenge = &challenges[j];
        CUZK_TRY(in_opening(cuzk_opening_check(&challenge->old_replica, nodes[j], snap->comm_r_last_old, first_root), j,
                            old_name));
        CUZK_TRY(
            in_opening(cuzk_opening_check(&challenge->data, nodes[j], snap->comm_d_new, "comm_d_new"), j, data_name));
        CUZK_TRY(in_opening(check_partition_path(&challenge->data, &challenges[0].data, size), j, data_name));
        CUZK_TRY(in_opening(cuzk_opening_check(&challenge->new_replica, nodes[j], snap->comm_r_last_new, first_root), j,
                            new_name));
    }
    return CUZK_OK;
}

cuzk_status cuzk_snap_decode(const cuzk_workers *workers, cuzk_claim *claim, const cuzk_request *request) {
    if (request->registered_proof >= CUZK_SIZES)
        return CUZK_FAIL(CUZK_ERR_INPUT, "registered_proof is %" PRIu64 ", but the update types are 0 to 4",
                         request->registered_proof);
    const cuzk_circuit_id circuit = {CUZK_KIND_SNAP, (cuzk_size)request->registered_proof};
    const cuzk_circuit_info *info = cuzk_circuit_describe(circuit);
    cuzk_snap_vanilla *snap = &claim->snap;
    CUZK_TRY(cuzk_claim_read_field(&snap->comm_r_old, request->comm_r_old, "comm_r_old"));
    CUZK_TRY(cuzk_claim_read_field(&snap->comm_r_new, request->comm_r_new, "comm_r_new"));
    CUZK_TRY(cuzk_claim_read_field(&snap->comm_d_new, request->comm_d_new, "comm_d_new"));
    if (request->vanilla_proof_count != info->partitions)
        return CUZK_FAIL(CUZK_ERR_INPUT, "vanilla_proofs has %zu proofs, but %s takes exactly %u",
                         request->vanilla_proof_count, info->name, info->partitions);

    CUZK_TRY(
        cuzk_claim_allocate(claim, circuit, info->partitions, INPUTS, info->partitions * sizeof(cuzk_snap_partition)));
    snap->partitions = claim->storage;
    snap_decoder decoder = {.request = request, .claim = claim};
    CUZK_TRY(cuzk_parallel(workers, info->partitions, read_task, &decoder));
    snap->comm_c = decoder.comm_c[0];
    snap->comm_r_last_old = snap->partitions[0].challenges[0].old_replica.root;
    snap->comm_r_last_new = snap->partitions[0].challenges[0].new_replica.root;

    for (unsigned k = 0; k < info->partitions; k++) {
        CUZK_TRY(in_proof(check_partition(&decoder, k), k));
        cuzk_fr *inputs = claim->inputs + k * INPUTS;
        inputs[0] = cuzk_fr_from_u64(k + cuzk_snap_parameters_of(circuit.size).h_select * info->partitions);
        inputs[1] = snap->comm_r_old;
        inputs[2] = snap->comm_d_new;
        inputs[3] = snap->comm_r_new;
    }
    return CUZK_OK;
}
