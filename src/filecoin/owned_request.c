#include "filecoin/owned_request.h"

#include <stdlib.h>
#include <string.h>

void *cuzk_owned_request_alloc(cuzk_owned_request *owned, size_t bytes) {
    void **blocks = reallocarray(owned->blocks, owned->block_count + 1, sizeof *blocks);
    if (!blocks) return NULL;
    owned->blocks = blocks;
    return blocks[owned->block_count++] = calloc(1, bytes ? bytes : 1);
}

size_t cuzk_request_payload_bytes(const cuzk_request *request) {
    size_t bytes = request->vanilla_proof.length + request->randomness.length + request->comm_r_old.length +
                   request->comm_r_new.length + request->comm_d_new.length;
    for (size_t i = 0; i < request->vanilla_proof_count; i++)
        bytes += request->vanilla_proofs[i].length;
    return bytes;
}

static cuzk_bytes copy_to(uint8_t **place, cuzk_bytes bytes) {
    const cuzk_bytes copy = {*place, bytes.length};
    if (bytes.length) *place = mempcpy(*place, bytes.data, bytes.length);
    return copy;
}

cuzk_status cuzk_owned_request_copy(cuzk_owned_request *owned, const cuzk_request *request) {
    const size_t count = request->vanilla_proof_count, id_bytes = strlen(request->request_id) + 1;
    cuzk_bytes *proofs =
        cuzk_owned_request_alloc(owned, count * sizeof *proofs + id_bytes + cuzk_request_payload_bytes(request));
    if (!proofs) return CUZK_OUT_OF_MEMORY();
    uint8_t *place = (uint8_t *)(proofs + count);
    cuzk_request *copy = &owned->request;
    *copy = *request;
    copy->request_id = (const char *)copy_to(&place, (cuzk_bytes){(const uint8_t *)request->request_id, id_bytes}).data;
    copy->vanilla_proofs = proofs;
    for (size_t i = 0; i < count; i++)
        proofs[i] = copy_to(&place, request->vanilla_proofs[i]);
    cuzk_bytes *others[] = {&copy->vanilla_proof, &copy->randomness, &copy->comm_r_old,
                            &copy->comm_r_new,    &copy->comm_d_new, NULL};
    for (cuzk_bytes **other = others; *other; other++)
        **other = copy_to(&place, **other);
    return CUZK_OK;
}

void cuzk_owned_request_free(cuzk_owned_request *owned) {
    for (size_t i = 0; i < owned->block_count; i++)
        free(owned->blocks[i]);
    free(owned->blocks);
    *owned = (cuzk_owned_request){0};
}
