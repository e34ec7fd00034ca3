/* Poseidon as rows. Its variables are the trace of crypto/poseidon.h. */
#ifndef CUZK_R1CS_GADGETS_POSEIDON_H
#define CUZK_R1CS_GADGETS_POSEIDON_H

#include "crypto/poseidon.h"
#include "r1cs/builder.h"

/* Hashes as many wide variables as the kind's arity. */
cuzk_ref cuzk_poseidon_gadget(cuzk_builder *builder, cuzk_poseidon_kind kind, const cuzk_ref *inputs);

static inline cuzk_ref cuzk_poseidon_pair(cuzk_builder *builder, cuzk_poseidon_kind kind, cuzk_ref left,
                                          cuzk_ref right) {
    return cuzk_poseidon_gadget(builder, kind, (const cuzk_ref[]){left, right});
}

#endif
