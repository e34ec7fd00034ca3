#include "api/request.h"

#include "filecoin/request_file.h"
#include "grpc/submission.h"

cuzk_status cuzk_parse_request(cuzk_parsed_request *out, cuzk_request_format format, const void *bytes, size_t length) {
    if (format != CUZK_REQUEST_PROTOBUF && format != CUZK_REQUEST_JSON)
        return CUZK_FAIL(CUZK_ERR_INPUT, "%d is no format of a request", (int)format);
    if (length > CUZK_REQUEST_FILE_LIMIT)
        return CUZK_FAIL(CUZK_ERR_INPUT, "the request has %zu bytes, and the limit is %d", length,
                         CUZK_REQUEST_FILE_LIMIT);
    if (format == CUZK_REQUEST_JSON) {
        out->request = &out->from_json.request;
        return cuzk_request_file_parse(&out->from_json, (cuzk_bytes){bytes, length}, NULL);
    }
    CUZK_TRY(cuzk_submission_decode(&out->from_protobuf, bytes, length, false));
    out->request = out->from_protobuf;
    return CUZK_OK;
}

void cuzk_parsed_request_free(cuzk_parsed_request *request) {
    cuzk_submission_free(request->from_protobuf);
    cuzk_owned_request_free(&request->from_json);
}

cuzk_status cuzk_parse_claim(const cuzk_workers *workers, cuzk_claim **claim, cuzk_request_format format,
                             const void *bytes, size_t length) {
    cuzk_parsed_request parsed = {0};
    cuzk_status status = cuzk_parse_request(&parsed, format, bytes, length);
    if (status == CUZK_OK) status = cuzk_claim_decode(workers, claim, parsed.request);
    cuzk_parsed_request_free(&parsed);
    return status;
}
