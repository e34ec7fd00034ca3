/* The decoded partition proofs of a SnapDeals update. */
#ifndef CUZK_FILECOIN_SNAP_VANILLA_H
#define CUZK_FILECOIN_SNAP_VANILLA_H

#include "filecoin/opening.h"

enum { CUZK_SNAP_MAX_APEX_LEAVES = 128, CUZK_SNAP_MAX_CHALLENGES = 86, CUZK_SNAP_H_CHOICES = 6 };

/* From the top, a node's index has partition_bits that name its partition, then apex_bits that name its apex leaf. */
typedef struct {
    unsigned partition_bits, apex_bits;
    unsigned challenges;                     /* in one partition */
    unsigned h_choices[CUZK_SNAP_H_CHOICES]; /* the values of h that the circuit allows */
    unsigned h;                              /* the top h bits of an index choose its encoding factor */
    unsigned h_select;                       /* 2^(the first position of h among the choices) */
} cuzk_snap_parameters;

static inline cuzk_snap_parameters cuzk_snap_parameters_of(cuzk_size size) {
    if (size == CUZK_SIZE_2K) return (cuzk_snap_parameters){0, 3, 10, {1, 1, 1, 1, 1, 1}, 1, 1};
    const bool small = size == CUZK_SIZE_8M;
    return (cuzk_snap_parameters){small ? 2 : 4, 7, small ? 10 : 86, {7, 8, 9, 10, 11, 12}, 10, 8};
}

/* All three open the challenged node. */
typedef struct {
    cuzk_opening old_replica;
    cuzk_opening data; /* all the way up to comm_d_new */
    cuzk_opening new_replica;
} cuzk_snap_challenge;

typedef struct {
    cuzk_fr apex_leaves[CUZK_SNAP_MAX_APEX_LEAVES];
    cuzk_snap_challenge challenges[CUZK_SNAP_MAX_CHALLENGES];
} cuzk_snap_partition;

/* Once decoded, every index is the chain's, every stated root is the one here, and a partition's data openings have
 * the same top partition_bits siblings. No Merkle hash, no commitment and no encoding of a leaf has been checked. */
typedef struct {
    cuzk_fr comm_r_old, comm_d_new, comm_r_new;
    cuzk_fr comm_c, comm_r_last_old, comm_r_last_new;
    cuzk_snap_partition *partitions;
} cuzk_snap_vanilla;

#endif
