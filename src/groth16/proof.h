/* The last steps of a proof: from a device's sums to 192 bytes, and the check of those bytes. */
#ifndef CUZK_GROTH16_PROOF_H
#define CUZK_GROTH16_PROOF_H

#include "device/device.h"
#include "groth16/vk.h"

enum { CUZK_PROOF_BYTES = 192 };

/* Blinds the sums of one witness with fresh scalars from the kernel. It checks nothing: verify what comes out. */
cuzk_status cuzk_proof_finish(const cuzk_vk *vk, uint8_t proof[CUZK_PROOF_BYTES], const cuzk_witness_sums *sums,
                              const blst_p1 *quotient_sum);

typedef struct {
    cuzk_fr scale; /* not zero */
    cuzk_fr shift;
} cuzk_blinding;

/* For tests: the same sums and blinding give the same bytes. */
void cuzk_proof_finish_with(const cuzk_vk *vk, uint8_t proof[CUZK_PROOF_BYTES], const cuzk_witness_sums *sums,
                            const blst_p1 *quotient_sum, const cuzk_blinding *blinding);

/* CUZK_ERR_KEY unless the key takes so many inputs, besides the constant 1. */
cuzk_status cuzk_vk_check_input_count(const cuzk_vk *vk, size_t input_count);

/* `inputs` leaves out the constant 1. A proof that is false, or is not three finite points of the right subgroups, is
 * an answer: CUZK_OK, and not `accepted`. A key for another number of inputs is CUZK_ERR_KEY. */
cuzk_status cuzk_proof_verify(const cuzk_workers *workers, const cuzk_vk *vk, bool *accepted,
                              const uint8_t proof[CUZK_PROOF_BYTES], const cuzk_fr *inputs, size_t input_count);

#endif
