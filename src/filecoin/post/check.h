/* Judges one sector's vanilla proof by itself, for a caller that can get another copy of it or do without the sector.
 */
#ifndef CUZK_FILECOIN_POST_CHECK_H
#define CUZK_FILECOIN_POST_CHECK_H

#include "filecoin/post/statement.h"
#include "filecoin/request.h"

typedef struct {
    uint64_t number;
    uint8_t comm_r[32];
    uint64_t nodes[CUZK_POST_MAX_CHALLENGES];
} cuzk_post_challenged_sector;

/* Hashing the paths takes milliseconds, and is the only way to see a damaged leaf or sibling. */
typedef enum { CUZK_POST_CHECK_STATEMENTS, CUZK_POST_CHECK_HASHES } cuzk_post_check_depth;

cuzk_status cuzk_post_check_sector(cuzk_circuit_id circuit, const cuzk_post_challenged_sector *expected,
                                   cuzk_bytes proof, cuzk_post_check_depth depth);

/* Fills a sector that has room for its openings. */
cuzk_status cuzk_post_read_sector(cuzk_post_sector *sector, cuzk_bytes proof, cuzk_circuit_id circuit);

#endif
