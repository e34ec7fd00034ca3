/* Verifying keys. One is read-only once made, so threads may share it. */
#ifndef CUZK_GROTH16_VK_H
#define CUZK_GROTH16_VK_H

#include "crypto/field.h"
#include "groth16/digest.h"

enum { CUZK_MAX_INPUTS = 1 << 20 };

typedef struct {
    blst_p1_affine alpha_g1, beta_g1, delta_g1;
    blst_p2_affine beta_g2, gamma_g2, delta_g2;
    blst_fp12 alpha_beta; /* the pairing e(alpha, beta) */
    cuzk_digest digest;   /* of its .vk file: compare it with the published one */
    uint32_t inputs;      /* the constant 1 included */
    blst_p1_affine input_points[];
} cuzk_vk;

/* Both check that every point is on its curve, in its subgroup and not the identity, and that nothing follows the
 * last. Any fault, a missing file included, is CUZK_ERR_KEY. */
cuzk_status cuzk_vk_read(const cuzk_workers *workers, cuzk_vk **vk, const char *path);
cuzk_status cuzk_vk_decode(const cuzk_workers *workers, cuzk_vk **vk, const uint8_t *bytes, size_t length);

/* The length of a .vk file. A cuzk_vk takes about as much memory. */
static inline size_t cuzk_vk_file_bytes(uint32_t inputs) {
    return 3 * 96 + 3 * 192 + 4 + (size_t)inputs * 96;
}

/* Fills cuzk_vk_file_bytes(vk->inputs) bytes. */
void cuzk_vk_encode(uint8_t *bytes, const cuzk_vk *vk);

/* Never replaces a file. */
cuzk_status cuzk_vk_write(const cuzk_vk *vk, const char *path);

/* For those who make keys: a zeroed key, and the step that derives `alpha_beta` and `digest` once its points are set.
 */
cuzk_status cuzk_vk_new(cuzk_vk **vk, uint32_t inputs);
cuzk_status cuzk_vk_prepare(cuzk_vk *vk);

/* `vk` may be null. */
void cuzk_vk_free(cuzk_vk *vk);

#endif
