/* The lists of points that make up a proving key. */
#ifndef CUZK_DEVICE_LISTS_H
#define CUZK_DEVICE_LISTS_H

#include "r1cs/circuit.h"

/* Points are blst_p1_affine in G1 and blst_p2_affine in G2, all zero for the identity; sums are blst_p1 or blst_p2. */
typedef enum { CUZK_G1, CUZK_G2 } cuzk_group;

static inline size_t cuzk_point_bytes(cuzk_group group) {
    return group == CUZK_G1 ? sizeof(blst_p1_affine) : sizeof(blst_p2_affine);
}

/* A key's lists. Each query is split by kind of slot, and has the points of circuit.density in slot order. H has
 * 2^log_domain - 1 points, from degree 0, or in a derived key one for each row. B is in G2: a proof needs no B in G1.
 */
typedef enum {
    CUZK_LIST_L_BITS,
    CUZK_LIST_L_WIDES,
    CUZK_LIST_A_BITS,
    CUZK_LIST_A_WIDES,
    CUZK_LIST_B_BITS,
    CUZK_LIST_B_WIDES,
    CUZK_LIST_H,
    CUZK_LISTS
} cuzk_list;

static inline cuzk_list cuzk_list_of(cuzk_query query, cuzk_slot_kind kind) {
    return (cuzk_list)((unsigned)query * (unsigned)CUZK_SLOT_KINDS + (unsigned)kind);
}

static inline cuzk_group cuzk_list_group(cuzk_list list) {
    return list == CUZK_LIST_B_BITS || list == CUZK_LIST_B_WIDES ? CUZK_G2 : CUZK_G1;
}

static inline size_t cuzk_list_length(const cuzk_circuit *circuit, cuzk_list list) {
    if (list == CUZK_LIST_H) return circuit->offsets ? circuit->rows : ((size_t)1 << circuit->log_domain) - 1;
    return circuit->density[(unsigned)list / CUZK_SLOT_KINDS][(unsigned)list % CUZK_SLOT_KINDS].count;
}

static inline size_t cuzk_list_point_bytes(cuzk_list list) {
    return cuzk_point_bytes(cuzk_list_group(list));
}

/* A number of bytes for each list. As a size or a place it is rounded down to a point, and cut at the list's end. */
typedef struct {
    uint64_t of[CUZK_LISTS];
} cuzk_list_bytes;

#endif
