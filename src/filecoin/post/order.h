/* The chain orders a PoSt's sectors by number and counts each once, whatever the order of the request's proofs. */
#ifndef CUZK_FILECOIN_POST_ORDER_H
#define CUZK_FILECOIN_POST_ORDER_H

#include "base/status.h"
#include "filecoin/request.h"

#include <stdbool.h>

#define CUZK_POST_ORDER_RULE "the chain orders sectors by number and counts each once"

typedef struct {
    size_t index; /* in vanilla_proofs */
    uint64_t number;
    bool has_number;
} cuzk_post_copy;

/* The proofs of the sector at position p are copies[starts[p]] and on, up to but without copies[starts[p + 1]]. */
typedef struct {
    cuzk_post_copy *copies;
    size_t *starts;
    size_t sector_count;
} cuzk_post_order;

/* Takes a request with at least one proof, and refuses it if it gives one sector two commitments. Free the order
 * whatever the outcome. */
cuzk_status cuzk_post_order_make(cuzk_post_order *order, const cuzk_request *request);
void cuzk_post_order_free(cuzk_post_order *order);

#endif
