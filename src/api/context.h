/* What a context holds. Each part is made when it is first needed, and stays until the context is closed. */
#ifndef CUZK_API_CONTEXT_H
#define CUZK_API_CONTEXT_H

#include "cuzk.h"
#include "engine/engine.h"
#include "groth16/vk.h"

cuzk_status cuzk_context_engine(cuzk_context *context, cuzk_engine **engine);

/* Threads for verifying and aggregating. */
cuzk_status cuzk_context_workers(cuzk_context *context, cuzk_workers *workers);

/* Refuses a key that is not the published one, unless the settings allow it. */
cuzk_status cuzk_context_vk(cuzk_context *context, const cuzk_workers *workers, const cuzk_vk **vk, cuzk_circuit_id id);

/* The same for the SRS. The first gives the caller one for so many partitions; the second keeps what a verifier needs.
 */
cuzk_status cuzk_context_load_srs(const cuzk_context *context, const cuzk_workers *workers, cuzk_srs **srs,
                                  size_t partitions);
cuzk_status cuzk_context_verifying_srs(cuzk_context *context, const cuzk_workers *workers, const cuzk_srs **srs);

#endif
