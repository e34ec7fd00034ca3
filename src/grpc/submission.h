/* From the bytes of a SubmitProofRequest or a ProveRequest to the engine's request, in bounded memory. */
#ifndef CUZK_GRPC_SUBMISSION_H
#define CUZK_GRPC_SUBMISSION_H

#include "base/status.h"
#include "filecoin/request.h"

#include <stdbool.h>

/* The proof kind in the first bytes of a message, or 0 if it is not there. `in_prove` says that it is a ProveRequest.
 */
int32_t cuzk_submission_peek_kind(const uint8_t *head, size_t length, bool in_prove);

/* The request is a copy, little larger than the message, and its id is valid UTF-8. */
cuzk_status cuzk_submission_decode(cuzk_request **request, const uint8_t *message, size_t length, bool in_prove);

/* Takes a cuzk_request, or null. */
void cuzk_submission_free(void *request);

#endif
