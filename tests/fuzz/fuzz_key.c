/* Reads the input as a .vk file and as a .params file. */
#include "fuzz.h"

#include "groth16/params.h"

#include <string.h>

static const cuzk_workers alone;

/* A key has one encoding, so one that is accepted must be written back as it came. */
static void read_vk(const uint8_t *data, size_t size) {
    cuzk_vk *vk = NULL;
    if (!accepted(cuzk_vk_decode(&alone, &vk, data, size), CUZK_ERR_KEY)) return;
    uint8_t *encoded = malloc(size);
    if (!encoded) abort();
    cuzk_vk_encode(encoded, vk);
    if (memcmp(encoded, data, size) != 0) abort();
    free(encoded);
    cuzk_vk_free(vk);
}

static void read_params(const char *path) {
    cuzk_params *params = NULL;
    if (!accepted(cuzk_params_open(&params, path), CUZK_ERR_KEY)) return;
    accepted(cuzk_params_scan(&alone, params), CUZK_ERR_KEY);
    cuzk_vk *vk = NULL;
    if (accepted(cuzk_params_vk(&alone, &vk, params), CUZK_ERR_KEY) && cuzk_params_match(params, NULL, vk) != CUZK_OK)
        abort();
    cuzk_vk_free(vk);
    cuzk_params_close(params);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_vk(data, size);
    as_file(data, size, read_params);
    return 0;
}
