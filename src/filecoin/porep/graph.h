/* The graph that a sector is sealed over: each node has DRG parents in its own layer, and expander parents in the one
 * before. */
#ifndef CUZK_FILECOIN_POREP_GRAPH_H
#define CUZK_FILECOIN_POREP_GRAPH_H

#include "filecoin/porep/vanilla.h"

#include <openssl/types.h>

/* For one thread at a time. */
typedef struct {
    unsigned log_nodes;
    bool first_version;
    uint8_t drg_seed[32], feistel_keys[32];
    EVP_MD_CTX *blake2b;
} cuzk_porep_graph;

/* Seal types 0 to 4 have the first version. Close the graph whatever the outcome. */
cuzk_status cuzk_porep_graph_open(cuzk_porep_graph *graph, cuzk_size size, const uint8_t porep_id[32],
                                  bool first_version);
void cuzk_porep_graph_close(cuzk_porep_graph *graph);

cuzk_status cuzk_porep_graph_parents(cuzk_porep_graph *graph, uint32_t parents[CUZK_POREP_PARENTS], uint32_t node);

#endif
