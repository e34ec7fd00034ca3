/* Queue memory for messages that are still arriving. */
#include "engine/jobs/private.h"

cuzk_status cuzk_engine_reserve(cuzk_engine *engine, uint64_t bytes, int32_t kind) {
    cuzk_lock(engine);
    const cuzk_status status = cuzk_budget_enqueue(&engine->budget, bytes, kind);
    if (status == CUZK_OK) engine->jobs->reserved_bytes += bytes;
    cuzk_unlock(engine);
    return status;
}

void cuzk_engine_unreserve(cuzk_engine *engine, uint64_t bytes) {
    cuzk_lock(engine);
    cuzk_budget_refund(&engine->budget, CUZK_USE_REQUESTS, bytes);
    engine->jobs->reserved_bytes -= bytes;
    cuzk_unlock(engine);
}

void cuzk_engine_count_refusal(cuzk_engine *engine, int32_t kind) {
    if (kind < CUZK_KIND_POREP || kind > CUZK_KIND_WINNING_POST) return;
    cuzk_lock(engine);
    engine->history.kinds[cuzk_kind_index((cuzk_kind)kind)].refused++;
    cuzk_unlock(engine);
}
