/* The fixed offsets of each circuit's derived key. They are part of its file's format, and cannot change. */
#ifndef CUZK_FILECOIN_DERIVED_H
#define CUZK_FILECOIN_DERIVED_H

#include "base/pool.h"
#include "filecoin/circuit_id.h"
#include "r1cs/circuit.h"

/* PoRep and Snap. A PoSt has almost no rows that repeat, so it has no offsets, and saves only two transforms. */
static inline bool cuzk_gains_by_deriving(cuzk_circuit_id id) {
    return id.kind == CUZK_KIND_POREP || id.kind == CUZK_KIND_SNAP;
}

/* As cuzk_circuit_derive, from a sample that no seed gives. PoRep's is of an empty sector, whose data tree is the same
 * for everyone. */
cuzk_status cuzk_circuit_derived_form(const cuzk_workers *workers, cuzk_circuit **derived, const cuzk_circuit *stock,
                                      cuzk_circuit_id id);

#endif
