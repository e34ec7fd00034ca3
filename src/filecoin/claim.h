/* A claim is a decoded request: what is to be proved, and the openings that prove it. It is the same to its callers
 * for all four kinds. Read-only once decoded, so threads may share one. */
#ifndef CUZK_FILECOIN_CLAIM_H
#define CUZK_FILECOIN_CLAIM_H

#include "base/pool.h"
#include "filecoin/circuit_id.h"
#include "filecoin/request.h"
#include "r1cs/circuit.h"

typedef struct cuzk_claim cuzk_claim;

/* Checks all that needs no Merkle hashing, and derives the public inputs as the chain does. The claim keeps nothing of
 * the request. A bad request gives CUZK_ERR_INPUT with the field's name. */
cuzk_status cuzk_claim_decode(const cuzk_workers *workers, cuzk_claim **claim, const cuzk_request *request);

/* `claim` may be null. */
void cuzk_claim_free(cuzk_claim *claim);

cuzk_circuit_id cuzk_claim_circuit(const cuzk_claim *claim);

/* Non-interactive PoRep has more than its circuit's other requests. */
unsigned cuzk_claim_partitions(const cuzk_claim *claim);

/* Whether the proof that is asked for is the aggregate of the partitions' proofs, rather than those in a row. */
bool cuzk_claim_wants_aggregate(const cuzk_claim *claim);

/* The host memory that it holds. */
size_t cuzk_claim_bytes(const cuzk_claim *claim);

/* A partition's public inputs, without the constant 1. */
const cuzk_fr *cuzk_claim_inputs(const cuzk_claim *claim, unsigned partition, size_t *count);

/* Fills a partition's witness, and checks the openings with the same hashing. On success every row holds and the
 * witness has the claim's inputs. Else CUZK_ERR_INPUT says what is wrong; for a PoSt, with every bad sector.
 * The witness is then still complete, so cuzk_first_broken_row can read it. */
cuzk_status cuzk_claim_witness(const cuzk_workers *workers, const cuzk_witness *witness, const cuzk_circuit *circuit,
                               const cuzk_claim *claim, unsigned partition);

/* cuzk_claim_witness, and then every row is evaluated. The message of a failure ends with the first broken one. */
cuzk_status cuzk_claim_check(const cuzk_workers *workers, const cuzk_witness *witness, const cuzk_circuit *circuit,
                             const cuzk_claim *claim, unsigned partition);

cuzk_status cuzk_circuit_compile(cuzk_circuit **circuit, cuzk_circuit_id id);

#endif
