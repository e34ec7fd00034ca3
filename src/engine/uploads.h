/* Queue memory for messages that are still arriving. Any thread may call these. */
#ifndef CUZK_ENGINE_UPLOADS_H
#define CUZK_ENGINE_UPLOADS_H

#include "base/status.h"

#include <stdint.h>

typedef struct cuzk_engine cuzk_engine;

/* Sets queue memory aside for a message before it is received. `kind` is 0 if it is not known yet; knowing it keeps
 * sealing requests out of PoSt's room even while they arrive. A message of up to 1 MiB, as WinningPoSt's and every
 * other call's are, has room of its own. CUZK_ERR_BUSY if it does not fit now, CUZK_ERR_MEMORY if it never can. */
cuzk_status cuzk_engine_reserve(cuzk_engine *engine, uint64_t bytes, int32_t kind);
void cuzk_engine_unreserve(cuzk_engine *engine, uint64_t bytes);

#endif
