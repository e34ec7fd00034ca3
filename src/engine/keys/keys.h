/* All that the rest of the engine may ask of its keys. A circuit is named by its cuzk_circuit_index. */
#ifndef CUZK_ENGINE_KEYS_KEYS_H
#define CUZK_ENGINE_KEYS_KEYS_H

#include "engine/private.h"
#include "groth16/vk.h"

/* All that the keys know of jobs. The last two come with the thread's message. */
typedef struct {
    cuzk_demand (*demand)(const cuzk_engine *engine, unsigned circuit);
    /* Orders a preload, whose outcome is to go to cuzk_keys_take_preload. */
    cuzk_status (*preload)(cuzk_engine *engine, unsigned circuit);
    /* These devices could not get the key. */
    void (*load_failed)(cuzk_engine *engine, unsigned circuit, cuzk_mask devices, cuzk_status status);
    /* No device can, so the circuit's jobs must fail. */
    void (*unavailable)(cuzk_engine *engine, unsigned circuit, cuzk_status status);
} cuzk_keys_client;

/* Life. */

cuzk_status cuzk_keys_new(cuzk_engine *engine, const cuzk_keys_client *client);
/* Gets what the jobs' demand calls for. Once the engine has stopped, it drops everything. */
void cuzk_advance_keys(cuzk_engine *engine);
/* Whether the first look at the keys, or a preload that followed it, is still under way and not stalled. */
bool cuzk_keys_are_starting(const cuzk_engine *engine);
/* Once a second. */
void cuzk_keys_keep_up(cuzk_engine *engine);
void cuzk_keys_check_invariants(const cuzk_engine *engine);
void cuzk_keys_report(const cuzk_engine *engine, cuzk_snapshot *snapshot);
/* The engine has stopped, and no task is left. */
void cuzk_keys_free(cuzk_engine *engine);

/* Getting a key. */

/* One more job has come for it. */
void cuzk_keys_count_use(cuzk_engine *engine, unsigned circuit);
/* What keeps a job for these devices from being admitted or, if it has been, from its next step. */
cuzk_obstacle cuzk_keys_obstacle(const cuzk_engine *engine, unsigned circuit, cuzk_mask devices, bool admitted);
/* When the making of the key last showed life. */
double cuzk_keys_progress(const cuzk_engine *engine, unsigned circuit);
/* Whether a read of its files has stalled. The second fails, with the path, once its jobs should give up. */
bool cuzk_keys_is_stalled(const cuzk_engine *engine, unsigned circuit);
cuzk_status cuzk_keys_check_reading(const cuzk_engine *engine, unsigned circuit);

/* Sets of devices: those that have the key; that can start a step with it now; that are usable and are to have it; and
 * on which work that was done with it cannot be finished. */
cuzk_mask cuzk_keys_holders(const cuzk_engine *engine, unsigned circuit);
cuzk_mask cuzk_keys_ready(const cuzk_engine *engine, unsigned circuit);
cuzk_mask cuzk_keys_capable(const cuzk_engine *engine, unsigned circuit);
cuzk_mask cuzk_keys_stale(const cuzk_engine *engine, unsigned circuit);

/* Whether a pass over the key, on a device that is ready, would read a good part of it from the file. */
bool cuzk_keys_streams_from_file(const cuzk_engine *engine, unsigned circuit, unsigned device);

/* Using a key. These two stay while a job of the circuit is admitted, and are null until there is a key. */

const cuzk_circuit *cuzk_keys_circuit(const cuzk_engine *engine, unsigned circuit);
const cuzk_vk *cuzk_keys_vk(const cuzk_engine *engine, unsigned circuit);

/* For one step, on a device that is ready. `status` is the step's, with the thread's message. */
cuzk_device_key *cuzk_keys_borrow(cuzk_engine *engine, unsigned circuit, unsigned device);
void cuzk_keys_give_back(cuzk_engine *engine, unsigned circuit, unsigned device, cuzk_status status);

/* For each checkpoint of a call that may read the key's file. `*heard_at` is when the call last was not waiting for it.
 * CUZK_ERR_TIMEOUT means that the file has hung: the key then takes no steps until it answers. */
cuzk_status cuzk_keys_watch_file(cuzk_engine *engine, unsigned circuit, const cuzk_traffic *traffic, double *heard_at);

/* Images and copies of keys are numbered as they come. This is the latest number. */
uint64_t cuzk_keys_generation(const cuzk_engine *engine);
/* Each has something dropped and got afresh, unless it is of a later generation: a device's copy, or all of a key. */
void cuzk_keys_distrust_copy(cuzk_engine *engine, unsigned circuit, unsigned device, uint64_t generation);
void cuzk_keys_distrust(cuzk_engine *engine, unsigned circuit, uint64_t generation);
/* Work in that generation has failed, with the thread's message. If it used a derived file, this has the stock key
 * take its place, and returns true: the work can then simply be done again. */
bool cuzk_keys_fall_back(cuzk_engine *engine, unsigned circuit, uint64_t generation);

/* Witness memory. A block is pinned memory for all the witnesses of one job. The layout says how many a key has. */

typedef struct cuzk_witness_block cuzk_witness_block;

/* An idle block, which may still be being pinned, or null. */
cuzk_witness_block *cuzk_block_take(cuzk_engine *engine, unsigned circuit);
/* CUZK_ERR_BUSY while it is being pinned, and then how that went. */
cuzk_status cuzk_block_status(const cuzk_witness_block *block);
cuzk_witness cuzk_block_witness(const cuzk_witness_block *block, unsigned partition);
/* A block is idle when all who took or shared it have released it. */
cuzk_witness_block *cuzk_block_share(cuzk_witness_block *block);
void cuzk_block_release(cuzk_engine *engine, cuzk_witness_block *block);

/* Preloads and evictions. */

/* Between these two the key is wanted, and the room that it is given is filled. */
void cuzk_keys_begin_preload(cuzk_engine *engine, unsigned circuit);
void cuzk_keys_end_preload(cuzk_engine *engine, unsigned circuit);
/* Whether all that the layout gives it is there. */
bool cuzk_keys_is_loaded(const cuzk_engine *engine, unsigned circuit);
/* The outcome of a preload that the keys ordered, with the thread's message. */
void cuzk_keys_take_preload(cuzk_engine *engine, unsigned circuit, cuzk_status status);

/* Starts to drop a key, and says how much that frees. CUZK_ERR_BUSY while it is wanted. */
cuzk_status cuzk_keys_evict(cuzk_engine *engine, bool *was_loaded, uint64_t *freed_bytes, unsigned circuit);
bool cuzk_keys_eviction_is_over(const cuzk_engine *engine, unsigned circuit);

#endif
