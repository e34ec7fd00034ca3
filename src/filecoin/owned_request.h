/* A request that owns its bytes, as files and samples give. */
#ifndef CUZK_FILECOIN_OWNED_REQUEST_H
#define CUZK_FILECOIN_OWNED_REQUEST_H

#include "base/status.h"
#include "filecoin/request.h"

/* All zero is an empty one. It may be moved, and a caller may point the request's fields elsewhere. */
typedef struct {
    cuzk_request request;
    void **blocks; /* all that it must free */
    size_t block_count;
} cuzk_owned_request;

/* Zeroed memory that lives until the request is freed. Null when out of memory. */
void *cuzk_owned_request_alloc(cuzk_owned_request *owned, size_t bytes);

/* The bytes of a request's proofs and commitments. */
size_t cuzk_request_payload_bytes(const cuzk_request *request);

/* `owned` must be empty. Free it whatever the outcome. */
cuzk_status cuzk_owned_request_copy(cuzk_owned_request *owned, const cuzk_request *request);

/* Leaves it empty. */
void cuzk_owned_request_free(cuzk_owned_request *owned);

#endif
