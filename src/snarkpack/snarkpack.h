/* SnarkPack (Gailly, Maller and Nitulescu, ePrint 2021/529), in Filecoin's version 2: one short proof that many Groth16
 * proofs under one key are valid. Nothing in it is random, so the same proofs and SRS give the same bytes. */
#ifndef CUZK_SNARKPACK_SNARKPACK_H
#define CUZK_SNARKPACK_SNARKPACK_H

#include "base/numbers.h"
#include "groth16/proof.h"
#include "snarkpack/srs.h"

/* The last proof is repeated up to this many. */
static inline size_t cuzk_snarkpack_padded(size_t proofs) {
    return (size_t)1 << cuzk_log2_up(cuzk_max(proofs, 2));
}

/* The length of the aggregate of so many proofs. It is never that of a number of Groth16 proofs. */
static inline size_t cuzk_snarkpack_bytes(size_t proofs) {
    return 2260 + 2976 * (size_t)cuzk_log2_up(cuzk_snarkpack_padded(proofs));
}

/* What an aggregate proves. */
typedef struct {
    const cuzk_vk *vk;
    size_t proofs;         /* from 1 to CUZK_SNARKPACK_MAX_PROOFS */
    const cuzk_fr *inputs; /* of each proof in turn, without the constant 1 */
    size_t input_count;    /* of one proof */
    uint8_t binding[32];   /* must determine the inputs, which the transcript does not hash */
} cuzk_snarkpack_statement;

/* Fills cuzk_snarkpack_bytes(count) bytes. The SRS must be for the padded count or more. Bytes that are no points of
 * the curve are CUZK_ERR_INPUT, but any other bad proof aggregates without complaint: verify what comes out. */
cuzk_status cuzk_snarkpack_prove(const cuzk_workers *workers, uint8_t *aggregate, const cuzk_srs *srs,
                                 const uint8_t binding[32], const uint8_t *proofs, size_t count);

/* Any SRS of the prover's secrets will do, however short. An aggregate that is false or malformed is an answer:
 * CUZK_OK, not `accepted`, and the reason as the thread's error message. */
cuzk_status cuzk_snarkpack_verify(const cuzk_workers *workers, bool *accepted, const cuzk_srs *srs,
                                  const cuzk_snarkpack_statement *statement, const uint8_t *aggregate, size_t length);

#endif
