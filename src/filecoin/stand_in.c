#include "filecoin/stand_in.h"

#include "base/pages.h"
#include "filecoin/claim_private.h"
#include "filecoin/porep/c1.h"
#include "filecoin/sampling/random.h"

#include <stdlib.h>
#include <string.h>

uint64_t cuzk_stand_in_seal_type(cuzk_size size) {
    return (uint64_t)CUZK_SEAL_NON_INTERACTIVE * CUZK_SIZES + size;
}

static void invent_opening(cuzk_opening *opening, uint32_t node, cuzk_fr root, cuzk_sample_random *random) {
    *opening = (cuzk_opening){.leaf = cuzk_sample_random_field(random), .root = root, .index = node};
    /* Squaring is quicker than a draw, and its bytes are as long to spell. */
    for (unsigned i = 0; i < CUZK_MAX_SIBLINGS; i++) {
        const cuzk_fr before = i ? opening->siblings[i - 1] : opening->leaf;
        opening->siblings[i] = cuzk_fr_mul(before, before);
    }
}

static void invent_column(cuzk_porep_column *column, uint32_t node, cuzk_fr root, cuzk_sample_random *random) {
    invent_opening(&column->opening, node, root, random);
    for (unsigned layer = 0; layer < CUZK_POREP_MAX_LAYERS; layer++)
        column->labels[layer] = cuzk_sample_random_field(random);
}

static void invent_challenges(cuzk_porep_challenge *challenges, const cuzk_porep_nodes *nodes,
                              const cuzk_porep_statement *statement, cuzk_sample_random *random) {
    const cuzk_fr comm_c = cuzk_sample_random_field(random), comm_r_last = cuzk_sample_random_field(random);
    const unsigned last_layer = cuzk_porep_parameters_of(statement->size).layers - 1;
    for (unsigned j = 0; j < cuzk_porep_challenge_count(statement); j++) {
        cuzk_porep_challenge *challenge = &challenges[j];
        invent_opening(&challenge->data, nodes[j].node, statement->comm_d, random);
        invent_opening(&challenge->replica, nodes[j].node, comm_r_last, random);
        invent_column(&challenge->column, nodes[j].node, comm_c, random);
        for (unsigned i = 0; i < CUZK_POREP_PARENTS; i++)
            invent_column(&challenge->parents[i], nodes[j].parents[i], comm_c, random);
        challenge->replica.leaf = cuzk_fr_add(challenge->data.leaf, challenge->column.labels[last_layer]);
    }
}

cuzk_status cuzk_stand_in_request(cuzk_owned_request *owned, cuzk_size size, uint64_t seed) {
    cuzk_sample_random random = cuzk_sample_random_new("non-interactive", seed);
    cuzk_porep_statement statement = {.size = size,
                                      .variant = CUZK_SEAL_NON_INTERACTIVE,
                                      .porep_id = cuzk_stand_in_seal_type(size),
                                      .miner_id = 1000,
                                      .sector_number = seed};
    statement.comm_d = cuzk_sample_random_field(&random);
    statement.comm_r = cuzk_sample_random_field(&random);
    cuzk_sample_random_bytes(&random, statement.ticket);
    memset(statement.seed, 1, sizeof statement.seed); /* as the chain has it */
    *owned = (cuzk_owned_request){.request = {.request_id = "",
                                              .proof_kind = CUZK_KIND_POREP,
                                              .registered_proof = statement.porep_id,
                                              .sector_number = statement.sector_number,
                                              .miner_id = statement.miner_id}};

    const size_t count = cuzk_porep_challenge_count(&statement);
    cuzk_porep_nodes *nodes = calloc(count, sizeof *nodes);
    cuzk_porep_challenge *challenges = cuzk_pages_alloc(count * sizeof *challenges);
    cuzk_status status = nodes && challenges ? cuzk_porep_challenges(nodes, &statement) : CUZK_OUT_OF_MEMORY();
    if (status == CUZK_OK) {
        invent_challenges(challenges, nodes, &statement, &random);
        status = cuzk_c1_write(owned, &statement, challenges);
    }
    cuzk_pages_free(challenges, count * sizeof *challenges);
    free(nodes);
    if (status != CUZK_OK) cuzk_owned_request_free(owned);
    return status;
}

static cuzk_status repeat_partitions(cuzk_claim *longer, const cuzk_claim *claim) {
    if (claim->circuit.kind != CUZK_KIND_POREP)
        return CUZK_FAIL(CUZK_ERR_INPUT, "only a PoRep can stand in for a non-interactive one");
    const unsigned partitions = cuzk_porep_partitions(claim->circuit.size, CUZK_SEAL_NON_INTERACTIVE);
    const size_t challenges = cuzk_porep_parameters_of(claim->circuit.size).challenges, inputs = claim->input_count;
    const size_t partition_bytes = challenges * sizeof(cuzk_porep_challenge);
    *longer = (cuzk_claim){.wants_aggregate = true, .statement = claim->statement, .porep = claim->porep};
    CUZK_TRY(cuzk_claim_allocate(longer, claim->circuit, partitions, inputs, partitions * partition_bytes));
    longer->porep.challenges = longer->storage;
    for (size_t k = 0; k < partitions; k++) {
        const size_t source = k % claim->partitions;
        memcpy(longer->porep.challenges + k * challenges, claim->porep.challenges + source * challenges,
               partition_bytes);
        memcpy(longer->inputs + k * inputs, claim->inputs + source * inputs, inputs * sizeof(cuzk_fr));
    }
    return CUZK_OK;
}

cuzk_status cuzk_stand_in_decode(const cuzk_workers *workers, cuzk_claim **claim, const cuzk_request *request) {
    *claim = NULL;
    cuzk_claim *interactive = NULL;
    CUZK_TRY(cuzk_claim_decode(workers, &interactive, request));
    cuzk_claim *longer = calloc(1, sizeof *longer);
    const cuzk_status status = longer ? repeat_partitions(longer, interactive) : CUZK_OUT_OF_MEMORY();
    cuzk_claim_free(interactive);
    if (status == CUZK_OK)
        *claim = longer;
    else
        cuzk_claim_free(longer);
    return status;
}
