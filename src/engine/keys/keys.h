/* All that the rest of the engine may ask of its keys. A circuit is named by its cuzk_circuit_index. */
#ifndef CUZK_ENGINE_KEYS_KEYS_H
#define CUZK_ENGINE_KEYS_KEYS_H

#include "engine/private.h"
#include "groth16/vk.h"

/* All that the keys know of jobs. The last two come with the thread's message. */
typedef struct {
    cuzk_demand (*demand)(const cuzk_engine *engine, unsigned circuit);
    /* Whether some job will end, and so free memory, without waiting for one of this rank. */
    bool (*may_free_memory)(const cuzk_engine *engine, uint64_t rank);
    /* Orders a preload, whose outcome is to go to cuzk_keys_take_preload. */
    cuzk_status (*preload)(cuzk_engine *engine, unsigned circuit);
    /* These devices could not get the key. */
    void (*load_failed)(cuzk_engine *engine, unsigned circuit, cuzk_mask devices, cuzk_status status);
    /* No device can, so the circuit's jobs must fail. */
    void (*unavailable)(cuzk_engine *engine, unsigned circuit, cuzk_status status);
} cuzk_keys_client;

/* Life. */

cuzk_status cuzk_keys_new(cuzk_engine *engine, const cuzk_keys_client *client);
void cuzk_advance_keys(cuzk_engine *engine);
/* Whether the first look at the keys, or a preload that followed it, is still under way and not stalled. */
bool cuzk_keys_are_starting(const cuzk_engine *engine);
/* A job has left the queue, which may let a load that is short of memory take its key. */
void cuzk_keys_note_demand_fell(cuzk_engine *engine);
/* Once a second. */
void cuzk_keys_keep_up(cuzk_engine *engine);
void cuzk_keys_check_invariants(const cuzk_engine *engine);
void cuzk_keys_report(const cuzk_engine *engine, cuzk_snapshot *snapshot);
/* No task may be left. */
void cuzk_keys_free_unlocking(cuzk_engine *engine);

/* Getting a key. */

/* Unless the key is known to be installed, looks for it now, so that jobs fail at once if it is missing. */
void cuzk_keys_look_for(cuzk_engine *engine, unsigned circuit);
/* Starts what it takes for one of these devices to have the key. Says what is still in the way. */
cuzk_obstacle cuzk_keys_provide(cuzk_engine *engine, unsigned circuit, cuzk_mask devices);
/* When the making of the key last showed life. */
double cuzk_keys_progress(const cuzk_engine *engine, unsigned circuit);
/* Whether a read of its files has stalled. The second fails, with the path, once its jobs should give up. */
bool cuzk_keys_is_stalled(const cuzk_engine *engine, unsigned circuit);
cuzk_status cuzk_keys_check_reading(const cuzk_engine *engine, unsigned circuit);

/* Sets of devices: those that have the key; that can start a step with it now; that are usable and have it or may get
 * it; and whose copy is about to be dropped. */
cuzk_mask cuzk_keys_holders(const cuzk_engine *engine, unsigned circuit);
cuzk_mask cuzk_keys_ready(const cuzk_engine *engine, unsigned circuit);
cuzk_mask cuzk_keys_capable(const cuzk_engine *engine, unsigned circuit);
cuzk_mask cuzk_keys_stale(const cuzk_engine *engine, unsigned circuit);

/* Using a key. These two stay while a job of the circuit is admitted, and are null until there is a key. */

const cuzk_circuit *cuzk_keys_circuit(const cuzk_engine *engine, unsigned circuit);
const cuzk_vk *cuzk_keys_vk(const cuzk_engine *engine, unsigned circuit);

/* For one step, on a device that is ready. */
cuzk_device_key *cuzk_keys_borrow(cuzk_engine *engine, unsigned circuit, unsigned device);
void cuzk_keys_give_back(cuzk_engine *engine, unsigned circuit, unsigned device);

/* Copies of keys are numbered as they are loaded. This is the latest number. */
uint64_t cuzk_keys_generation(const cuzk_engine *engine);
/* Has a device's copy dropped, unless it is of a later generation. */
void cuzk_keys_distrust(cuzk_engine *engine, unsigned circuit, unsigned device, uint64_t generation);

/* Witness memory. A block is pinned memory for all the witnesses of one job. It is kept, and freed, with the key. */

typedef struct cuzk_witness_block cuzk_witness_block;

/* An idle block; else a new one, whose pinning starts; else, if the budget has no room, null. */
cuzk_witness_block *cuzk_block_take(cuzk_engine *engine, unsigned circuit);
/* CUZK_ERR_BUSY while it is being pinned, and then how that went. */
cuzk_status cuzk_block_status(const cuzk_witness_block *block);
/* Starts to free memory for a block. `pressing` lets it take keys that were used lately. Fails, with both numbers, if
 * none can ever come free. */
cuzk_status cuzk_block_seek_memory(cuzk_engine *engine, unsigned circuit, uint64_t rank, bool pressing);
cuzk_witness cuzk_block_witness(const cuzk_witness_block *block, unsigned partition);
/* A block is idle when all who took or shared it have released it. */
cuzk_witness_block *cuzk_block_share(cuzk_witness_block *block);
void cuzk_block_release(cuzk_engine *engine, cuzk_witness_block *block);

/* Preloads and evictions. */

/* Between these two, the key is not taken for another. */
void cuzk_keys_begin_preload(cuzk_engine *engine, unsigned circuit);
void cuzk_keys_end_preload(cuzk_engine *engine, unsigned circuit);
/* Starts what it takes for each of these devices to have the key. */
void cuzk_keys_preload(cuzk_engine *engine, unsigned circuit, cuzk_mask devices);

/* The outcome of a preload that the keys ordered, with the thread's message. */
void cuzk_keys_take_preload(cuzk_engine *engine, unsigned circuit, cuzk_status status);

/* Starts to drop a key, and says how much that frees. CUZK_ERR_BUSY while it is wanted or being loaded. */
cuzk_status cuzk_keys_evict(cuzk_engine *engine, uint64_t *freed_bytes, unsigned circuit);
bool cuzk_keys_eviction_is_over(const cuzk_engine *engine, unsigned circuit);

#endif
