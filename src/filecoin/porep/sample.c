/* The replica id hashes the data's root, so the data tree is pooled. Only the challenged nodes get true labels; all
 * other labels are random, and the column and replica trees are sparse. */
#include "base/pages.h"
#include "crypto/poseidon.h"
#include "filecoin/porep/c1.h"
#include "filecoin/sample_private.h"
#include "filecoin/sampling/trees.h"

#include <endian.h>
#include <stdlib.h>

enum { MAX_CHALLENGES = 180, DATA_REGION_BITS = 2, COLUMNS_PER_CHALLENGE = 1 + CUZK_POREP_PARENTS };

typedef struct {
    cuzk_porep_statement statement;
    cuzk_fr replica_id;
    unsigned layers, count;
    cuzk_sample_random labels;
    cuzk_pooled_layout layout;
    cuzk_pooled_tree data;
    cuzk_porep_nodes nodes[MAX_CHALLENGES];
    cuzk_porep_challenge challenges[MAX_CHALLENGES];
    cuzk_opening *list[MAX_CHALLENGES * COLUMNS_PER_CHALLENGE];
} sector;

static cuzk_fr label_of(const sector *s, uint32_t node, unsigned layer) {
    for (unsigned j = 0; j < s->count; j++)
        if (s->nodes[j].node == node) return s->challenges[j].column.labels[layer];
    return cuzk_sample_random_field_at(&s->labels, (uint64_t)layer << 32 | node);
}

/* SHA-256 of the replica id, the layer (from 1) and the node, padded to 64 bytes, and then the parents' labels. */
static cuzk_fr hash_label(cuzk_fr replica_id, const cuzk_porep_challenge *challenge, unsigned layer) {
    struct {
        uint8_t replica_id[32];
        uint32_t position[8];
        uint8_t parents[CUZK_POREP_LABEL_PARENTS][32];
    } message = {.position = {htobe32(layer + 1), 0, htobe32(challenge->data.index)}};
    cuzk_fr_to_bytes(message.replica_id, replica_id);
    for (unsigned i = 0; i < CUZK_POREP_LABEL_PARENTS; i++)
        cuzk_fr_to_bytes(message.parents[i], cuzk_porep_label_parent(challenge, layer, i));
    uint8_t digest[32];
    blst_sha256(digest, (const uint8_t *)&message, sizeof message);
    return cuzk_fr_from_digest(digest);
}

static int by_node(const void *a, const void *b) {
    const uint32_t left = (*(cuzk_porep_challenge *const *)a)->data.index,
                   right = (*(cuzk_porep_challenge *const *)b)->data.index;
    return (left > right) - (left < right);
}

/* One challenged node can be another's parent. DRG parents come earlier in a layer, so go in the order of sealing. */
static void label(sector *s) {
    cuzk_porep_challenge *ascending[MAX_CHALLENGES];
    for (unsigned j = 0; j < s->count; j++)
        ascending[j] = &s->challenges[j];
    qsort(ascending, s->count, sizeof(cuzk_porep_challenge *), by_node);
    for (unsigned layer = 0; layer < s->layers; layer++) {
        for (unsigned j = 0; j < s->count; j++) {
            cuzk_porep_column *parents = ascending[j]->parents;
            for (unsigned i = 0; i < CUZK_POREP_DRG_PARENTS; i++)
                parents[i].labels[layer] = label_of(s, parents[i].opening.index, layer);
            ascending[j]->column.labels[layer] = hash_label(s->replica_id, ascending[j], layer);
        }
        for (unsigned j = 0; j < s->count; j++) {
            cuzk_porep_column *parents = s->challenges[j].parents;
            for (unsigned i = CUZK_POREP_DRG_PARENTS; i < CUZK_POREP_PARENTS; i++)
                parents[i].labels[layer] = label_of(s, parents[i].opening.index, layer);
        }
    }
}

static void commit(sector *s, cuzk_sample_random *random) {
    const cuzk_tree_shape tree = cuzk_replica_tree(s->statement.size);
    size_t columns = 0;
    for (unsigned j = 0; j < s->count; j++) {
        for (unsigned i = 0; i < COLUMNS_PER_CHALLENGE; i++) {
            cuzk_porep_column *column = i == 0 ? &s->challenges[j].column : &s->challenges[j].parents[i - 1];
            column->opening.leaf = cuzk_poseidon_hash(cuzk_poseidon_merkle(s->layers), column->labels);
            s->list[columns++] = &column->opening;
        }
    }
    const cuzk_fr comm_c = cuzk_sparse_tree(s->list, columns, tree, random);
    for (unsigned j = 0; j < s->count; j++) {
        cuzk_porep_challenge *challenge = &s->challenges[j];
        challenge->replica.leaf = cuzk_fr_add(challenge->data.leaf, challenge->column.labels[s->layers - 1]);
        s->list[j] = &challenge->replica;
    }
    const cuzk_fr comm_r_last = cuzk_sparse_tree(s->list, s->count, tree, random);
    s->statement.comm_r = cuzk_poseidon_hash2(CUZK_POSEIDON_2, comm_c, comm_r_last);
}

static cuzk_status seal(cuzk_sampler *sampler, sector *s) {
    cuzk_request *request = &sampler->owned->request;
    const cuzk_size size = sampler->circuit.size;
    const cuzk_porep_parameters parameters = cuzk_porep_parameters_of(size);
    s->layers = parameters.layers;
    s->count = parameters.partitions * parameters.challenges;
    s->labels = cuzk_sample_random_fork(&sampler->random, 0);
    cuzk_pooled_layout_draw(&s->layout, size, DATA_REGION_BITS, &sampler->random);
    s->data.layout = &s->layout;
    s->data.shape = cuzk_data_tree(size);
    CUZK_TRY(sampler->empty
                 ? cuzk_pooled_tree_hash(sampler->workers, &s->data) /* its leaves start as zeros */
                 : cuzk_pooled_tree_draw(sampler->workers, &s->data, &s->layout, s->data.shape, &sampler->random));

    request->registered_proof = CUZK_SEAL_V1_1 * CUZK_SIZES + size;
    s->statement = (cuzk_porep_statement){.size = size,
                                          .variant = CUZK_SEAL_V1_1,
                                          .porep_id = request->registered_proof,
                                          .miner_id = request->miner_id,
                                          .sector_number = request->sector_number,
                                          .comm_d = cuzk_pooled_root(&s->data)};
    cuzk_sample_random_bytes(&sampler->random, s->statement.ticket);
    cuzk_sample_random_bytes(&sampler->random, s->statement.seed);
    s->replica_id = cuzk_porep_replica_id(&s->statement);
    CUZK_TRY(cuzk_porep_challenges(s->nodes, &s->statement));
    for (unsigned j = 0; j < s->count; j++) {
        cuzk_porep_challenge *challenge = &s->challenges[j];
        cuzk_pooled_open(&s->data, &challenge->data, s->nodes[j].node);
        challenge->replica.index = challenge->column.opening.index = s->nodes[j].node;
        for (unsigned i = 0; i < CUZK_POREP_PARENTS; i++)
            challenge->parents[i].opening.index = s->nodes[j].parents[i];
    }
    label(s);
    commit(s, &sampler->random);
    return cuzk_c1_write(sampler->owned, &s->statement, s->challenges);
}

cuzk_status cuzk_porep_sample(cuzk_sampler *sampler) {
    sector *s = cuzk_pages_alloc(sizeof *s);
    const cuzk_status status = s ? seal(sampler, s) : CUZK_OUT_OF_MEMORY();
    cuzk_pages_free(s, sizeof *s);
    return status;
}
