/* The same call must be read alike whether it comes whole or in small pieces. */
#include "fuzz.h"

#include "base/numbers.h"
#include "lotus/call.h"

typedef struct {
    cuzk_bytes rest;
    size_t step;
} pieces;

static cuzk_status next(void *source, cuzk_bytes *piece) {
    pieces *it = source;
    *piece = (cuzk_bytes){it->rest.data, cuzk_min(it->step, it->rest.length)};
    it->rest = (cuzk_bytes){it->rest.data + piece->length, it->rest.length - piece->length};
    return CUZK_OK;
}

/* The method, or -1 for a refusal. */
static int read_in_steps(cuzk_bytes body, size_t step) {
    cuzk_lotus_call call = {0};
    const bool good = accepted(cuzk_lotus_call_read(&call, body.length, next, &(pieces){body, step}), CUZK_ERR_INPUT);
    if (good && call.method == CUZK_LOTUS_PROVE) decode(&call.owned.request);
    cuzk_owned_request_free(&call.owned);
    return good ? (int)call.method : -1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const cuzk_bytes body = {data, size};
    require(read_in_steps(body, SIZE_MAX) == read_in_steps(body, 1 + size % 7));
    return 0;
}
