/* The 20 production circuits. */
#ifndef CUZK_FILECOIN_CIRCUIT_ID_H
#define CUZK_FILECOIN_CIRCUIT_ID_H

#include "base/status.h"

#include <stdbool.h>
#include <stdint.h>

/* The numbers of the protocol's ProofKind. */
typedef enum { CUZK_KIND_POREP = 1, CUZK_KIND_SNAP, CUZK_KIND_WINDOW_POST, CUZK_KIND_WINNING_POST } cuzk_kind;
typedef enum { CUZK_SIZE_2K, CUZK_SIZE_8M, CUZK_SIZE_512M, CUZK_SIZE_32G, CUZK_SIZE_64G } cuzk_size;
enum { CUZK_KINDS = 4, CUZK_SIZES = 5, CUZK_CIRCUITS = CUZK_KINDS * CUZK_SIZES, CUZK_MAX_PARTITIONS = 16 };

/* Non-interactive PoRep uses the circuits of PoRep, for more partitions than any other request has. */
enum { CUZK_MAX_CLAIM_PARTITIONS = 126 };

typedef struct {
    cuzk_kind kind;
    cuzk_size size;
} cuzk_circuit_id;

/* A dense numbering, below CUZK_CIRCUITS. */
static inline unsigned cuzk_circuit_index(cuzk_circuit_id id) {
    return (id.kind - CUZK_KIND_POREP) * CUZK_SIZES + id.size;
}

static inline cuzk_circuit_id cuzk_circuit_at(unsigned index) {
    return (cuzk_circuit_id){(cuzk_kind)(CUZK_KIND_POREP + index / CUZK_SIZES), (cuzk_size)(index % CUZK_SIZES)};
}

typedef struct {
    const char *digest;     /* the first 32 hex digits of the file's BLAKE2b-512 */
    const char *content_id; /* on IPFS */
} cuzk_published_file;

typedef struct {
    const char *name;     /* "porep-32g" */
    const char *key_stem; /* the keys are <stem>.params and <stem>.vk */
    cuzk_published_file params, vk;
    uint64_t sector_bytes;
    unsigned partitions; /* in one request, unless that is non-interactive: ask its claim */
} cuzk_circuit_info;

const cuzk_circuit_info *cuzk_circuit_describe(cuzk_circuit_id id);
cuzk_status cuzk_circuit_parse(cuzk_circuit_id *id, const char *name);

/* Whether its sectors have a size as people type it: "32g", "32GiB" or "2048". */
bool cuzk_circuit_has_size(cuzk_circuit_id id, const char *size);

/* As in the names of proof types: "32GiB". */
const char *cuzk_size_name(cuzk_size size);

#endif
