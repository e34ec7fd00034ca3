/* All that the rest of the engine may ask of its jobs. What callers ask is in engine.h. */
#ifndef CUZK_ENGINE_JOBS_JOBS_H
#define CUZK_ENGINE_JOBS_JOBS_H

#include "engine/keys/keys.h"

extern const cuzk_keys_client cuzk_jobs_as_keys_client;

cuzk_status cuzk_jobs_new(cuzk_engine *engine);
/* No task may be left. */
void cuzk_jobs_free(cuzk_engine *engine);

/* Each starts what it can of its own stage. */
void cuzk_advance_decoding(cuzk_engine *engine);
void cuzk_advance_aggregating(cuzk_engine *engine);
void cuzk_advance_admission(cuzk_engine *engine);
void cuzk_advance_witnesses(cuzk_engine *engine);
void cuzk_advance_lanes(cuzk_engine *engine);
void cuzk_advance_key_calls(cuzk_engine *engine);
void cuzk_advance_delivery(cuzk_engine *engine);

/* Once a second. */
void cuzk_jobs_keep_up(cuzk_engine *engine);

/* With the thread's message. */
void cuzk_jobs_end_all(cuzk_engine *engine, cuzk_status status);

/* Whether a sealing job is still to be answered. */
bool cuzk_jobs_are_sealing(const cuzk_engine *engine);
bool cuzk_jobs_are_all_answered(const cuzk_engine *engine);

/* `advanced_at` is when the last advance began: what has come due since then may still be waiting. */
void cuzk_jobs_check_invariants(cuzk_engine *engine, double advanced_at);

/* The snapshot has its devices, and room for this many jobs. */
size_t cuzk_jobs_report_size(const cuzk_engine *engine);
void cuzk_jobs_report(const cuzk_engine *engine, cuzk_snapshot *snapshot, double now);

#endif
