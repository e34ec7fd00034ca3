/* Valid requests of any size, made without a sealed sector. */
#ifndef CUZK_FILECOIN_SAMPLE_H
#define CUZK_FILECOIN_SAMPLE_H

#include "base/pool.h"
#include "filecoin/circuit_id.h"
#include "filecoin/owned_request.h"

/* The request has the fields that Curio sends, and follows from the arguments byte for byte, whatever the workers.
 * `sectors` is 0, or for a WindowPoSt the number of sectors in a short partition. On failure `sample` is left empty. */
cuzk_status cuzk_sample_make(const cuzk_workers *workers, cuzk_owned_request *sample, cuzk_circuit_id circuit,
                             uint64_t seed, uint64_t sectors);

/* A PoRep of a sector with no data. Any other kind is CUZK_ERR_INPUT. */
cuzk_status cuzk_sample_make_empty(const cuzk_workers *workers, cuzk_owned_request *sample, cuzk_circuit_id circuit,
                                   uint64_t seed);

#endif
