/* The output of commit phase 1: JSON, in base64, in a JSON envelope. */
#ifndef CUZK_FILECOIN_POREP_C1_H
#define CUZK_FILECOIN_POREP_C1_H

#include "filecoin/claim.h"
#include "filecoin/owned_request.h"
#include "filecoin/porep/statement.h"

/* What the text states besides its openings. */
typedef struct {
    cuzk_porep_statement statement; /* without the miner; the sector number is the envelope's, or 0 */
    cuzk_fr replica_id;
    uint64_t labeled_nodes[CUZK_POREP_MAX_CHALLENGES];
} cuzk_c1;

/* Allocates the claim and reads the openings into it. It checks the text's shape, but compares no values. */
cuzk_status cuzk_c1_read(const cuzk_workers *workers, cuzk_c1 *c1, cuzk_claim *claim, cuzk_bytes envelope);

/* Gives a request its vanilla_proof, spelt as Rust spells it. */
cuzk_status cuzk_c1_write(cuzk_owned_request *owned, const cuzk_porep_statement *statement,
                          const cuzk_porep_challenge *challenges);

/* Gives a request a vanilla_proof around a C1 output, and returns where the caller writes its base64. Null when out of
 * memory. */
uint8_t *cuzk_c1_envelope(cuzk_owned_request *owned, size_t base64_length);

/* The same, and writes that. */
cuzk_status cuzk_c1_enclose(cuzk_owned_request *owned, cuzk_bytes output);

/* The key of an opening, by its number of upper levels. */
#define CUZK_C1_TREE_KEYS ((const char *const[]){"Single", "Sub", "Top"})

#endif
