#include "filecoin/claim_private.h"
#include "filecoin/porep/c1.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The chain refuses these, so no proof of them could be used. */
static cuzk_status check_not_zero(const cuzk_porep_statement *statement) {
    if (cuzk_fr_is_zero(statement->comm_r)) return CUZK_FAIL(CUZK_ERR_INPUT, "comm_r is all zero");
    if (cuzk_fr_is_zero(statement->comm_d)) return CUZK_FAIL(CUZK_ERR_INPUT, "comm_d is all zero");
    if (memcmp(statement->seed, (const uint8_t[32]){0}, 32) == 0) return CUZK_FAIL(CUZK_ERR_INPUT, "seed is all zero");
    return CUZK_OK;
}

/* Completes the statement with the request's miner and sector, which the replica id hashes. */
static cuzk_status bind_sector(cuzk_c1 *c1, const cuzk_request *request) {
    c1->statement.miner_id = request->miner_id;
    const cuzk_porep_statement by_envelope = c1->statement;
    c1->statement.sector_number = request->sector_number;
    if (cuzk_fr_equal(cuzk_porep_replica_id(&c1->statement), c1->replica_id)) return CUZK_OK;
    if (cuzk_fr_equal(cuzk_porep_replica_id(&by_envelope), c1->replica_id))
        return CUZK_FAIL(CUZK_ERR_INPUT, "sector_number is %" PRIu64 ", but the C1 output is of sector %" PRIu64,
                         request->sector_number, by_envelope.sector_number);
    return CUZK_FAIL(CUZK_ERR_INPUT,
                     "the C1 output is not of miner_id %" PRIu64 " and sector_number %" PRIu64
                     ": its replica_id does not follow from them with its ticket, comm_d and registered_proof",
                     request->miner_id, request->sector_number);
}

static cuzk_status check_opening(const cuzk_opening *opening, uint32_t node, cuzk_fr root, const char *name,
                                 const char *root_name) {
    const cuzk_status status = cuzk_opening_check(opening, node, root, root_name);
    return status == CUZK_OK ? status : CUZK_FAIL_WITHIN(status, "%s", name);
}

static cuzk_status check_challenge(const cuzk_porep_vanilla *vanilla, const cuzk_porep_challenge *challenge,
                                   const cuzk_porep_nodes *nodes, uint64_t labeled_node, unsigned layers) {
    static const char comm_c[] = "comm_c, the root of the first c_x";
    CUZK_TRY(check_opening(&challenge->data, nodes->node, vanilla->comm_d, "comm_d_proofs", "comm_d"));
    CUZK_TRY(check_opening(&challenge->replica, nodes->node, vanilla->comm_r_last, "comm_r_last_proof",
                           "comm_r_last, the root of the first comm_r_last_proof"));
    CUZK_TRY(check_opening(&challenge->column.opening, nodes->node, vanilla->comm_c, "c_x", comm_c));
    for (unsigned i = 0; i < CUZK_POREP_PARENTS; i++) {
        const cuzk_status status =
            cuzk_opening_check(&challenge->parents[i].opening, nodes->parents[i], vanilla->comm_c, comm_c);
        const bool drg = i < CUZK_POREP_DRG_PARENTS;
        if (status != CUZK_OK)
            return CUZK_FAIL_WITHIN(status, "%s_parents[%u]", drg ? "drg" : "exp",
                                    drg ? i : i - CUZK_POREP_DRG_PARENTS);
    }
    if (labeled_node != nodes->node)
        return CUZK_FAIL(CUZK_ERR_INPUT,
                         "labeling_proofs[0].node is %" PRIu64 ", but the chain challenges node %" PRIu32, labeled_node,
                         nodes->node);
    if (!cuzk_fr_equal(challenge->replica.leaf,
                       cuzk_fr_add(challenge->data.leaf, challenge->column.labels[layers - 1])))
        return CUZK_FAIL(CUZK_ERR_INPUT,
                         "the leaf of comm_r_last_proof is not the leaf of comm_d_proofs plus the last row of c_x");
    return CUZK_OK;
}

static cuzk_status check_openings(cuzk_claim *claim, const cuzk_c1 *c1, cuzk_porep_nodes *nodes) {
    cuzk_porep_vanilla *vanilla = &claim->porep;
    claim->statement = c1->statement;
    vanilla->replica_id = c1->replica_id;
    vanilla->comm_d = c1->statement.comm_d;
    vanilla->comm_r = c1->statement.comm_r;
    vanilla->comm_c = vanilla->challenges[0].column.opening.root;
    vanilla->comm_r_last = vanilla->challenges[0].replica.root;

    CUZK_TRY(cuzk_porep_challenges(nodes, &c1->statement));
    const cuzk_porep_parameters parameters = cuzk_porep_parameters_of(c1->statement.size);
    for (unsigned j = 0; j < cuzk_porep_challenge_count(&c1->statement); j++) {
        const cuzk_status status =
            check_challenge(vanilla, &vanilla->challenges[j], &nodes[j], c1->labeled_nodes[j], parameters.layers);
        if (status != CUZK_OK)
            return CUZK_FAIL_WITHIN(status, "partition %u, challenge %u", j / parameters.challenges,
                                    j % parameters.challenges);
    }
    cuzk_porep_inputs(claim->inputs, &c1->statement, nodes);
    return CUZK_OK;
}

/* The type is the one that the C1 output names, since some clients leave registered_proof 0. */
cuzk_status cuzk_porep_decode(const cuzk_workers *workers, cuzk_claim *claim, const cuzk_request *request) {
    cuzk_c1 c1;
    cuzk_status status = cuzk_c1_read(workers, &c1, claim, request->vanilla_proof);
    if (status == CUZK_OK) status = check_not_zero(&c1.statement);
    if (status == CUZK_OK) {
        CUZK_TRY(bind_sector(&c1, request));
        claim->wants_aggregate = c1.statement.variant == CUZK_SEAL_NON_INTERACTIVE && !request->partition_proofs;
        cuzk_porep_nodes *nodes = calloc(cuzk_porep_challenge_count(&c1.statement), sizeof *nodes);
        status = nodes ? check_openings(claim, &c1, nodes) : CUZK_OUT_OF_MEMORY();
        free(nodes);
    }
    return status == CUZK_ERR_INPUT ? CUZK_FAIL_WITHIN(status, "vanilla_proof") : status;
}
