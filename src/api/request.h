/* A caller's request, in either form. */
#ifndef CUZK_API_REQUEST_H
#define CUZK_API_REQUEST_H

#include "cuzk.h"
#include "filecoin/claim.h"
#include "filecoin/owned_request.h"

typedef struct {
    const cuzk_request *request;
    cuzk_request *from_protobuf;
    cuzk_owned_request from_json;
} cuzk_parsed_request;

/* `out` is all zero. Free it even if this fails. */
cuzk_status cuzk_parse_request(cuzk_parsed_request *out, cuzk_request_format format, const void *bytes, size_t length);
void cuzk_parsed_request_free(cuzk_parsed_request *request);

/* Parses and decodes. */
cuzk_status cuzk_parse_claim(const cuzk_workers *workers, cuzk_claim **claim, cuzk_request_format format,
                             const void *bytes, size_t length);

#endif
