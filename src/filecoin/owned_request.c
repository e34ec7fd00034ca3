#include "filecoin/owned_request.h"

#include <stdlib.h>

void *cuzk_owned_request_alloc(cuzk_owned_request *owned, size_t bytes) {
    void **blocks = reallocarray(owned->blocks, owned->block_count + 1, sizeof *blocks);
    if (!blocks) return NULL;
    owned->blocks = blocks;
    return blocks[owned->block_count++] = calloc(1, bytes ? bytes : 1);
}

void cuzk_owned_request_free(cuzk_owned_request *owned) {
    for (size_t i = 0; i < owned->block_count; i++)
        free(owned->blocks[i]);
    free(owned->blocks);
    *owned = (cuzk_owned_request){0};
}
