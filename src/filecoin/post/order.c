#include "filecoin/post/order.h"

#include "filecoin/encoding/bincode.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A proof starts with all that the chain knows of its sector: the number and comm_r. */
enum { STATEMENT_BYTES = CUZK_BINCODE_U64 + CUZK_BINCODE_FIELD };

static int compare_copies(const void *left, const void *right) {
    const cuzk_post_copy *a = left, *b = right;
    if (a->number != b->number) return a->number < b->number ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

/* A proof too short to have a number stays behind the one before it, so that the others keep their positions and are
 * not blamed with it. */
static void sort_copies(cuzk_post_copy *copies, const cuzk_request *request) {
    uint64_t number = 0;
    for (size_t i = 0; i < request->vanilla_proof_count; i++) {
        cuzk_bytes rest = request->vanilla_proofs[i];
        const bool has_number = cuzk_bincode_read_u64(&rest, &number, "the sector number") == CUZK_OK;
        copies[i] = (cuzk_post_copy){i, number, has_number};
    }
    qsort(copies, request->vanilla_proof_count, sizeof *copies, compare_copies);
}

static bool same_sector(const cuzk_post_copy *a, const cuzk_post_copy *b) {
    return a->has_number && b->has_number && a->number == b->number;
}

static bool same_statement(cuzk_bytes a, cuzk_bytes b) {
    return a.length >= STATEMENT_BYTES && b.length >= STATEMENT_BYTES && memcmp(a.data, b.data, STATEMENT_BYTES) == 0;
}

cuzk_status cuzk_post_order_make(cuzk_post_order *order, const cuzk_request *request) {
    const size_t count = request->vanilla_proof_count;
    *order = (cuzk_post_order){calloc(count, sizeof *order->copies), calloc(count + 1, sizeof *order->starts), 0};
    if (!order->copies || !order->starts) return CUZK_OUT_OF_MEMORY();
    sort_copies(order->copies, request);
    for (size_t i = 0; i < count; i++) {
        const cuzk_post_copy *copy = &order->copies[i];
        if (i == 0 || !same_sector(copy - 1, copy))
            order->starts[order->sector_count++] = i;
        else if (!same_statement(request->vanilla_proofs[copy[-1].index], request->vanilla_proofs[copy->index]))
            return CUZK_FAIL(CUZK_ERR_INPUT,
                             "vanilla_proofs[%zu] and vanilla_proofs[%zu] are both of sector %" PRIu64
                             " but differ in comm_r, and " CUZK_POST_ORDER_RULE,
                             copy[-1].index, copy->index, copy->number);
    }
    order->starts[order->sector_count] = count;
    return CUZK_OK;
}

void cuzk_post_order_free(cuzk_post_order *order) {
    free(order->copies);
    free(order->starts);
}
