/* Queue memory for messages that are still arriving. Any thread may call these. */
#ifndef CUZK_ENGINE_UPLOADS_H
#define CUZK_ENGINE_UPLOADS_H

#include "base/status.h"

#include <stdint.h>

typedef struct cuzk_engine cuzk_engine;

/* Sets queue memory aside for a message before it is received. `kind` is 0 if it is not known yet; knowing it keeps
 * sealing requests out of PoSt's room even while they arrive. CUZK_ERR_BUSY if it does not fit now, CUZK_ERR_MEMORY if
 * it never can. */
cuzk_status cuzk_engine_reserve(cuzk_engine *engine, uint64_t bytes, int32_t kind);
void cuzk_engine_unreserve(cuzk_engine *engine, uint64_t bytes);

/* Counts a request that was turned away before it was submitted. An unknown kind is not counted. */
void cuzk_engine_count_refusal(cuzk_engine *engine, int32_t kind);

#endif
