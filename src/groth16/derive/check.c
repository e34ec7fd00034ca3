#include "groth16/derive.h"
#include "groth16/proof.h"

static cuzk_status prove(const cuzk_run *run, cuzk_device_key *key, bool *accepted, const cuzk_derivation *derivation) {
    const cuzk_vk *vk = derivation->vk;
    blst_p1 quotient;
    cuzk_witness_sums sums;
    uint8_t proof[CUZK_PROOF_BYTES];
    CUZK_TRY(key->device->ops->all_sums(key, run, &quotient, &sums, derivation->sample, 1));
    CUZK_TRY(cuzk_proof_finish(vk, proof, &sums, &quotient));
    return cuzk_proof_verify(&run->workers, vk, accepted, proof, derivation->sample->wides + 1, vk->inputs - 1);
}

/* The key gets no room, so the proof reads, and checks, every point from the files. */
cuzk_status cuzk_derive_check(const cuzk_run *run, cuzk_device *device, const cuzk_derivation *derivation,
                              const char *path) {
    cuzk_derived *file = NULL;
    cuzk_image *image = NULL;
    cuzk_device_key *key = NULL;
    bool accepted = false;
    cuzk_status status = cuzk_derived_open(&file, path, derivation->vk);
    if (status == CUZK_OK) status = cuzk_derived_image(&image, file, derivation->params, device, derivation->derived);
    if (status == CUZK_OK) status = device->ops->key_new(device, &key, image, CUZK_LANE_MAIN);
    if (status == CUZK_OK) status = prove(run, key, &accepted, derivation);
    device->ops->key_free(key);
    cuzk_image_release(image);
    cuzk_derived_close(file);
    if (status != CUZK_OK || accepted) return status;
    return CUZK_FAIL(CUZK_ERR_KEY, "%s: a sample's proof with it did not verify", path);
}
