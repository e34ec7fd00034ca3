/* Verifying keys whose logarithms are small numbers, so that any statement can be proved, and at once. */
#ifndef CUZK_TESTS_FORGERY_H
#define CUZK_TESTS_FORGERY_H

#include "filecoin/claim.h"
#include "groth16/proof.h"

/* `inputs` counts the constant 1. */
cuzk_vk *forgeable_key(uint32_t inputs);

/* With a null blinding, a fresh one. */
void forge(uint8_t *proof, const cuzk_vk *vk, const cuzk_fr *inputs, const cuzk_blinding *blinding);

/* Every partition's proof. If `*vk` is null, it gets a forgeable key for the claim. */
void forge_claim(uint8_t *proofs, cuzk_vk **vk, const cuzk_claim *claim);

#endif
