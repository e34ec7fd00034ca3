/* What the chain knows of a sealed sector, and the public inputs that it derives from that. */
#ifndef CUZK_FILECOIN_POREP_STATEMENT_H
#define CUZK_FILECOIN_POREP_STATEMENT_H

#include "filecoin/porep/vanilla.h"

#include <stddef.h>

/* A seal type's number is its variant * CUZK_SIZES + its size. */
typedef enum {
    CUZK_SEAL_V1,
    CUZK_SEAL_V1_1,
    CUZK_SEAL_SYNTHETIC,
    CUZK_SEAL_NON_INTERACTIVE,
    CUZK_SEAL_VARIANTS
} cuzk_seal_variant;

enum { CUZK_POREP_MAX_CHALLENGES = 18 * CUZK_MAX_CLAIM_PARTITIONS };

static inline unsigned cuzk_porep_partitions(cuzk_size size, cuzk_seal_variant variant) {
    if (variant != CUZK_SEAL_NON_INTERACTIVE) return cuzk_porep_parameters_of(size).partitions;
    return size >= CUZK_SIZE_32G ? CUZK_MAX_CLAIM_PARTITIONS : 13;
}

typedef struct {
    cuzk_size size;
    cuzk_seal_variant variant;
    uint64_t porep_id; /* the seal type's number */
    uint64_t miner_id, sector_number;
    uint8_t ticket[32], seed[32];
    cuzk_fr comm_d, comm_r;
} cuzk_porep_statement;

typedef struct {
    uint32_t node;
    uint32_t parents[CUZK_POREP_PARENTS];
} cuzk_porep_nodes;

typedef struct {
    char text[64];
} cuzk_seal_name;

/* As Rust spells it: StackedDrg32GiBV1_1. */
cuzk_seal_name cuzk_seal_type_name(cuzk_size size, cuzk_seal_variant variant);

cuzk_fr cuzk_porep_replica_id(const cuzk_porep_statement *statement);

static inline unsigned cuzk_porep_challenge_count(const cuzk_porep_statement *statement) {
    return cuzk_porep_partitions(statement->size, statement->variant) *
           cuzk_porep_parameters_of(statement->size).challenges;
}

/* The challenges of all partitions. The synthetic and the non-interactive variants' depend on comm_r. */
cuzk_status cuzk_porep_challenges(cuzk_porep_nodes *challenges, const cuzk_porep_statement *statement);

/* The i-th of the parents' labels that a challenged node's label hashes. Layers count from 0 here. The DRG parents give
 * theirs in the same layer, and the expander parents theirs in the layer before, if there is one. */
static inline cuzk_fr cuzk_porep_label_parent(const cuzk_porep_challenge *challenge, unsigned layer, unsigned i) {
    const unsigned parent = i % (layer == 0 ? CUZK_POREP_DRG_PARENTS : CUZK_POREP_PARENTS);
    return challenge->parents[parent].labels[parent < CUZK_POREP_DRG_PARENTS ? layer : layer - 1];
}

/* In one partition. */
size_t cuzk_porep_input_count(cuzk_size size);

/* The inputs of all partitions. */
void cuzk_porep_inputs(cuzk_fr *inputs, const cuzk_porep_statement *statement, const cuzk_porep_nodes *challenges);

#endif
