/* The chain's check of a whole proof. */
#ifndef CUZK_FILECOIN_VERIFY_H
#define CUZK_FILECOIN_VERIFY_H

#include "filecoin/claim.h"
#include "groth16/vk.h"

/* Checks every partition. A proof that is not `accepted` leaves the reason as the thread's error message. */
cuzk_status cuzk_claim_verify(const cuzk_workers *workers, bool *accepted, const cuzk_claim *claim, const cuzk_vk *vk,
                              cuzk_bytes proof);

#endif
