/* How the chain challenges a sector in a PoSt, and how long the answer is. */
#ifndef CUZK_FILECOIN_POST_STATEMENT_H
#define CUZK_FILECOIN_POST_STATEMENT_H

#include "filecoin/post/vanilla.h"

/* A PoSt type's number is its variant * CUZK_SIZES + its size. In the first WindowPoSt, a sector's challenges also
 * depend on its position in the deadline. */
typedef enum {
    CUZK_POST_WINNING,
    CUZK_POST_WINDOW_BY_POSITION,
    CUZK_POST_WINDOW,
    CUZK_POST_VARIANTS
} cuzk_post_variant;

enum { CUZK_POST_MAX_CHALLENGES = 66 };

uint32_t cuzk_post_challenge(cuzk_size size, const uint8_t randomness[32], uint64_t sector_number, uint64_t index);

/* The bincode of one sector's vanilla proof. */
size_t cuzk_post_proof_bytes(cuzk_circuit_id circuit);

#endif
