#include "fuzz.h"

#include "filecoin/request_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const cuzk_request_overrides overrides = {
        .has_miner_id = size % 2, .has_sector_number = size % 3 == 0, .miner_id = 1000};
    cuzk_owned_request owned;
    if (!accepted(cuzk_request_file_parse(&owned, (cuzk_bytes){data, size}, &overrides), CUZK_ERR_INPUT)) return 0;
    decode(&owned.request);
    cuzk_owned_request_free(&owned);
    return 0;
}
