#include "filecoin/porep/graph.h"

#include "base/numbers.h"

#include <endian.h>
#include <openssl/evp.h>
#include <string.h>

enum { SAMPLED_PARENTS = CUZK_POREP_DRG_PARENTS - 1, LOG_EXPANDER_PARENTS = 3, FEISTEL_ROUNDS = 3 };

static void derive_key(uint8_t key[32], const char *purpose, const uint8_t porep_id[32]) {
    uint8_t message[64];
    const uint8_t *end = mempcpy(mempcpy(message, purpose, strlen(purpose)), porep_id, 32);
    blst_sha256(key, message, (size_t)(end - message));
}

static cuzk_status fail_blake2b(void) {
    return CUZK_FAIL(CUZK_ERR_INTERNAL, "OpenSSL could not compute BLAKE2b");
}

cuzk_status cuzk_porep_graph_open(cuzk_porep_graph *graph, cuzk_size size, const uint8_t porep_id[32],
                                  bool first_version) {
    *graph = (cuzk_porep_graph){.log_nodes = cuzk_log_nodes(size), .first_version = first_version};
    derive_key(graph->drg_seed, "Filecoin_DRSample", porep_id);
    derive_key(graph->feistel_keys, "Filecoin_Feistel", porep_id);
    graph->blake2b = EVP_MD_CTX_new();
    if (!graph->blake2b) return CUZK_OUT_OF_MEMORY();
    return EVP_DigestInit_ex2(graph->blake2b, EVP_blake2b512(), NULL) ? CUZK_OK : fail_blake2b();
}

void cuzk_porep_graph_close(cuzk_porep_graph *graph) {
    EVP_MD_CTX_free(graph->blake2b);
}

static void quarter_round(uint32_t x[16], unsigned a, unsigned b, unsigned c, unsigned d) {
    static const unsigned rotations[4] = {16, 12, 8, 7};
    for (unsigned step = 0; step < 4; step++) {
        const uint32_t sum = step % 2 ? (x[c] += x[d]) : (x[a] += x[b]);
        uint32_t *word = &x[step % 2 ? b : d];
        *word ^= sum;
        *word = *word << rotations[step] | *word >> (32 - rotations[step]);
    }
}

/* A block of ChaCha with 8 rounds, which OpenSSL lacks. The key is 28 bytes of the seed and the node; the nonce is 0.
 */
static void chacha8_block(uint64_t out[8], const uint8_t seed[28], uint32_t node, uint32_t counter) {
    uint32_t start[16] = {[11] = node, [12] = counter}, x[16];
    memcpy(mempcpy(start, "expand 32-byte k", 16), seed, 28);
    for (unsigned i = 0; i < 11; i++)
        start[i] = le32toh(start[i]);
    memcpy(x, start, sizeof x);
    for (unsigned round = 0; round < 8; round++)
        for (unsigned i = 0, slant = round % 2; i < 4; i++)
            quarter_round(x, i, 4 + (i + slant) % 4, 8 + (i + 2 * slant) % 4, 12 + (i + 3 * slant) % 4);
    for (unsigned i = 0; i < 8; i++)
        out[i] = (uint64_t)(x[2 * i + 1] + start[2 * i + 1]) << 32 | (x[2 * i] + start[2 * i]);
}

/* Bucket sampling, in a graph where each node is split in five: one draw picks the distance's power of two, and the
 * next picks a distance within it. The remaining parent is the node before. */
static void drg_parents(const cuzk_porep_graph *graph, uint32_t parents[CUZK_POREP_DRG_PARENTS], uint32_t node) {
    if (node < 2) {
        memset(parents, 0, CUZK_POREP_DRG_PARENTS * sizeof *parents);
        return;
    }
    uint64_t draws[16];
    chacha8_block(draws, graph->drg_seed, node, 0);
    chacha8_block(draws + 8, graph->drg_seed, node, 1);
    const uint64_t position = (uint64_t)node * SAMPLED_PARENTS;
    const uint64_t buckets = cuzk_max(1, cuzk_log2_up(position));
    uint32_t *sampled = graph->first_version ? parents : parents + 1;
    for (unsigned i = 0; i < SAMPLED_PARENTS; i++) {
        const uint64_t farthest = cuzk_min(position, (uint64_t)2 << draws[2 * i] % buckets);
        const uint64_t nearest = cuzk_max(2, farthest / 2);
        const uint64_t distance = nearest + draws[2 * i + 1] % (farthest - nearest + 1);
        sampled[i] = (uint32_t)((position - distance) / SAMPLED_PARENTS);
    }
    parents[graph->first_version ? SAMPLED_PARENTS : 0] = node - 1;
}

/* Permutes the numbers of 2 * half_bits bits. Round i mixes in BLAKE2b(half, key i), all big-endian. */
static cuzk_status feistel(cuzk_porep_graph *graph, uint64_t *value, unsigned half_bits) {
    const uint64_t mask = ((uint64_t)1 << half_bits) - 1;
    for (unsigned round = 0; round < FEISTEL_ROUNDS; round++) {
        const uint64_t low = *value & mask;
        uint64_t key, digest[8];
        memcpy(&key, graph->feistel_keys + round * sizeof key, sizeof key);
        const uint64_t message[2] = {htobe64(low), htobe64(le64toh(key))};
        if (!EVP_DigestInit_ex2(graph->blake2b, NULL, NULL) ||
            !EVP_DigestUpdate(graph->blake2b, message, sizeof message) ||
            !EVP_DigestFinal_ex(graph->blake2b, (uint8_t *)digest, NULL))
            return fail_blake2b();
        *value = low << half_bits | (*value >> half_bits ^ (be64toh(digest[0]) & mask));
    }
    return CUZK_OK;
}

/* The expander pairs edges by a permutation. With an odd number of bits, it walks on until it is back in range. */
cuzk_status cuzk_porep_graph_parents(cuzk_porep_graph *graph, uint32_t parents[CUZK_POREP_PARENTS], uint32_t node) {
    drg_parents(graph, parents, node);
    const unsigned edge_bits = graph->log_nodes + LOG_EXPANDER_PARENTS;
    for (unsigned i = 0; i < CUZK_POREP_EXPANDER_PARENTS; i++) {
        uint64_t edge = (uint64_t)node << LOG_EXPANDER_PARENTS | i;
        do {
            CUZK_TRY(feistel(graph, &edge, (edge_bits + 1) / 2));
        } while (edge >> edge_bits);
        if (graph->first_version) edge &= UINT32_MAX;
        parents[CUZK_POREP_DRG_PARENTS + i] = (uint32_t)(edge >> LOG_EXPANDER_PARENTS);
    }
    return CUZK_OK;
}
