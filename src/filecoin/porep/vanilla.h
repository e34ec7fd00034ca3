/* A decoded PoRep commit phase 1 output. */
#ifndef CUZK_FILECOIN_POREP_VANILLA_H
#define CUZK_FILECOIN_POREP_VANILLA_H

#include "filecoin/opening.h"

enum {
    CUZK_POREP_MAX_LAYERS = 11,
    CUZK_POREP_DRG_PARENTS = 6,
    CUZK_POREP_EXPANDER_PARENTS = 8,
    CUZK_POREP_PARENTS = CUZK_POREP_DRG_PARENTS + CUZK_POREP_EXPANDER_PARENTS,
    CUZK_POREP_LABEL_PARENTS = 37, /* a label hashes its parents over and over, up to this many */
};

typedef struct {
    unsigned layers;
    unsigned partitions; /* unless it is non-interactive */
    unsigned challenges; /* in one partition */
} cuzk_porep_parameters;

static inline cuzk_porep_parameters cuzk_porep_parameters_of(cuzk_size size) {
    return size >= CUZK_SIZE_32G ? (cuzk_porep_parameters){11, 10, 18} : (cuzk_porep_parameters){2, 1, 2};
}

/* A node's label in every layer, and the opening of their hash under comm_c. */
typedef struct {
    cuzk_fr labels[CUZK_POREP_MAX_LAYERS];
    cuzk_opening opening;
} cuzk_porep_column;

/* The challenged node is data.index. */
typedef struct {
    cuzk_opening data;    /* under comm_d */
    cuzk_opening replica; /* under comm_r_last */
    cuzk_porep_column column;
    cuzk_porep_column parents[CUZK_POREP_PARENTS]; /* the DRG parents, then the expander parents */
} cuzk_porep_challenge;

/* Once decoded, every index is the chain's, every stated root is the commitment here, and each replica leaf is the
 * data leaf plus the stated last label. No hash but the replica id has been checked. */
typedef struct {
    cuzk_fr replica_id, comm_d, comm_r, comm_c, comm_r_last;
    cuzk_porep_challenge *challenges; /* of partition 0, then of partition 1, and so on */
} cuzk_porep_vanilla;

#endif
