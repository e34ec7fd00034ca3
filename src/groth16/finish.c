#include "groth16/proof.h"

#include <errno.h>
#include <string.h>
#include <sys/random.h>

enum { SCALAR_BITS = 255 };

/* The sums give the proof that r = s = 0 would: A = alpha + a, B = beta + b, C = l + h. With t = scale and u = shift,
 * (A/t, t(B + u delta), C + uA) adds e(A, delta)^u to both sides of the check, and is uniform among the valid proofs.
 */
void cuzk_proof_finish_with(const cuzk_vk *vk, uint8_t proof[CUZK_PROOF_BYTES], const cuzk_witness_sums *sums,
                            const blst_p1 *quotient_sum, const cuzk_blinding *blinding) {
    struct {
        cuzk_fr inverse;
        blst_scalar scale, unscale, shift;
        blst_p1 a, c;
        blst_p2 b;
    } secret;
    blst_fr_inverse(&secret.inverse, &blinding->scale);
    blst_scalar_from_fr(&secret.unscale, &secret.inverse);
    blst_scalar_from_fr(&secret.scale, &blinding->scale);
    blst_scalar_from_fr(&secret.shift, &blinding->shift);

    blst_p1_add_or_double_affine(&secret.a, &sums->a, &vk->alpha_g1);
    blst_p1_mult(&secret.c, &secret.a, secret.shift.b, SCALAR_BITS);
    blst_p1_add_or_double(&secret.c, &secret.c, &sums->l);
    blst_p1_add_or_double(&secret.c, &secret.c, quotient_sum);
    blst_p1_mult(&secret.a, &secret.a, secret.unscale.b, SCALAR_BITS);

    blst_p2_from_affine(&secret.b, &vk->delta_g2);
    blst_p2_mult(&secret.b, &secret.b, secret.shift.b, SCALAR_BITS);
    blst_p2_add_or_double(&secret.b, &secret.b, &sums->b);
    blst_p2_add_or_double_affine(&secret.b, &secret.b, &vk->beta_g2);
    blst_p2_mult(&secret.b, &secret.b, secret.scale.b, SCALAR_BITS);

    blst_p1_compress(proof, &secret.a);
    blst_p2_compress(proof + 48, &secret.b);
    blst_p1_compress(proof + 144, &secret.c);
    explicit_bzero(&secret, sizeof secret);
}

/* Not zero, and uniform to within 2^-256: twice as many bits as r has are reduced. */
static cuzk_status random_scalar(cuzk_fr *value) {
    struct {
        _Alignas(cuzk_fr) blst_scalar reduced;
        uint8_t bytes[64];
    } secret;
    ssize_t got;
    do
        got = getrandom(secret.bytes, sizeof secret.bytes, 0);
    while (got < 0 && errno == EINTR);
    if (got < 0) return CUZK_FAIL(CUZK_ERR_IO, "the kernel gives no random bytes: %s", strerror(errno));
    const bool usable =
        got == sizeof secret.bytes && blst_scalar_from_le_bytes(&secret.reduced, secret.bytes, sizeof secret.bytes);
    if (usable) blst_fr_from_scalar(value, &secret.reduced);
    explicit_bzero(&secret, sizeof secret);
    return usable ? CUZK_OK : CUZK_FAIL(CUZK_ERR_IO, "the kernel gives no usable random bytes");
}

cuzk_status cuzk_proof_finish(const cuzk_vk *vk, uint8_t proof[CUZK_PROOF_BYTES], const cuzk_witness_sums *sums,
                              const blst_p1 *quotient_sum) {
    cuzk_blinding blinding;
    cuzk_status status = random_scalar(&blinding.scale);
    if (status == CUZK_OK) status = random_scalar(&blinding.shift);
    if (status == CUZK_OK) cuzk_proof_finish_with(vk, proof, sums, quotient_sum, &blinding);
    explicit_bzero(&blinding, sizeof blinding);
    return status;
}
