/* The pool of pinned memory for witnesses. */
#include "base/units.h"
#include "engine/keys/private.h"
#include "engine/policy/window.h"

#include <stdlib.h>

/* Memory that one device has pinned serves them all. */
static cuzk_engine_device *pinning_device(cuzk_engine *engine) {
    return &engine->devices[0];
}

cuzk_witness_block *cuzk_block_take(cuzk_engine *engine, unsigned circuit) {
    cuzk_key_entry *entry = &engine->keys->entries[circuit];
    cuzk_witness_block *block = entry->idle_blocks;
    if (!block) return NULL;
    entry->idle_blocks = block->next;
    engine->history.pinned_reuses++;
    return block;
}

void cuzk_block_give_back(cuzk_engine *engine, cuzk_witness_block *block) {
    block->next = block->entry->idle_blocks;
    block->entry->idle_blocks = block;
    cuzk_note_memory_freed(engine);
}

cuzk_witness cuzk_block_witness(const cuzk_witness_block *block, unsigned partition) {
    const cuzk_key_entry *entry = block->entry;
    const unsigned room = cuzk_circuit_describe(entry->id)->partitions;
    CUZK_INVARIANT(partition < room);
    return cuzk_witness_at(entry->circuit, (char *)block->memory + partition * (entry->block_bytes / room));
}

bool cuzk_block_reserve(cuzk_engine *engine, unsigned circuit) {
    cuzk_key_entry *entry = &engine->keys->entries[circuit];
    if (entry->block_bytes > cuzk_budget_available(&engine->budget)) return false;
    cuzk_budget_charge(&engine->budget, CUZK_USE_WITNESSES, entry->block_bytes);
    entry->block_count++;
    return true;
}

cuzk_status cuzk_block_pin_unlocking(cuzk_engine *engine, const cuzk_workers *workers, cuzk_witness_block **out,
                                     unsigned circuit) {
    cuzk_key_entry *entry = &engine->keys->entries[circuit];
    cuzk_engine_device *device = pinning_device(engine);
    const uint64_t bytes = entry->block_bytes;
    cuzk_unlock(engine);
    cuzk_witness_block *block = calloc(1, sizeof *block);
    const cuzk_status status = block ? device->backend->ops->host_alloc(device->backend, workers, &block->memory, bytes)
                                     : CUZK_OUT_OF_MEMORY();
    cuzk_lock(engine);
    if (status == CUZK_OK) {
        engine->history.pinned_allocations++;
        block->entry = entry;
        *out = block;
        return CUZK_OK;
    }
    free(block);
    cuzk_budget_refund(&engine->budget, CUZK_USE_WITNESSES, bytes);
    entry->block_count--;
    cuzk_note_memory_freed(engine);
    cuzk_error_prefix("pinning %s for witnesses", cuzk_format_size(bytes).text);
    cuzk_device_failed(device, status);
    return status;
}

static bool another_circuit_is_short_of_memory(const cuzk_engine *engine, const cuzk_key_entry *entry) {
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++)
        if (i != entry->index && cuzk_demand_for(engine, i).short_of_memory) return true;
    return false;
}

/* Pinning stalls a GPU, so it is done along with the key's load. */
void cuzk_blocks_stock_unlocking(cuzk_engine *engine, cuzk_key_entry *entry) {
    const unsigned holders = cuzk_mask_count(cuzk_copies_in(engine, entry, CUZK_COPIES_PLACED));
    const unsigned partitions = cuzk_circuit_describe(entry->id)->partitions;
    const unsigned wanted = cuzk_policy_window(&engine->settings, entry->id.kind, partitions, holders);
    const cuzk_workers workers = cuzk_entry_workers(engine, entry);
    while (entry->block_count < wanted) {
        if (entry->block_count && another_circuit_is_short_of_memory(engine, entry)) return;
        if (!cuzk_block_reserve(engine, entry->index)) return;
        cuzk_witness_block *block = NULL;
        if (cuzk_block_pin_unlocking(engine, &workers, &block, entry->index) != CUZK_OK) return;
        cuzk_block_give_back(engine, block);
    }
}

void cuzk_block_drop_idle_unlocking(cuzk_engine *engine, cuzk_key_entry *entry) {
    cuzk_witness_block *block = entry->idle_blocks;
    cuzk_device *backend = pinning_device(engine)->backend;
    const uint64_t bytes = entry->block_bytes;
    entry->idle_blocks = block->next;
    entry->block_count--;
    engine->keys->unpinning_bytes += bytes;
    cuzk_unlock(engine);
    backend->ops->host_free(backend, block->memory, bytes);
    free(block);
    cuzk_lock(engine);
    engine->keys->unpinning_bytes -= bytes;
    cuzk_budget_refund(&engine->budget, CUZK_USE_WITNESSES, bytes);
    cuzk_note_memory_freed(engine);
}
