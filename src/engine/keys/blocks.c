/* The pool of pinned memory for witnesses. */
#include "base/units.h"
#include "engine/keys/private.h"
#include "engine/policy/window.h"

#include <stdlib.h>
#include <string.h>

/* Memory that one device has pinned serves them all, and any of them can free it. */
static cuzk_engine_device *pinning_device(cuzk_engine *engine) {
    const cuzk_mask usable = cuzk_usable_devices(engine);
    return &engine->devices[usable ? __builtin_ctz(usable) : 0];
}

/* Charged, and held by the caller, but not yet pinned. */
static cuzk_witness_block *new_block(cuzk_engine *engine, cuzk_key_entry *entry) {
    if (entry->block_bytes > cuzk_budget_available(&engine->budget)) return NULL;
    cuzk_witness_block *block = malloc(sizeof *block);
    if (!block) return NULL;
    *block = (cuzk_witness_block){.entry = entry, .holders = 1, .status = CUZK_ERR_BUSY};
    cuzk_budget_charge(&engine->budget, CUZK_USE_WITNESSES, entry->block_bytes);
    entry->block_count++;
    entry->blocks_in_use++;
    return block;
}

static void pin_unlocking(cuzk_engine *engine, cuzk_witness_block *block) {
    const cuzk_workers workers = cuzk_entry_workers(engine, block->entry);
    const uint64_t bytes = block->entry->block_bytes;
    cuzk_engine_device *device = pinning_device(engine);
    cuzk_device_call call;
    cuzk_device_enter(device, &call);
    const cuzk_status status = device->backend->ops->host_alloc(device->backend, &workers, &block->memory, bytes);
    cuzk_device_leave(device, &call);
    block->status = status;
    engine->history.pinned_allocations += status == CUZK_OK;
    cuzk_note_change(engine);
    if (status == CUZK_OK) return;
    cuzk_error_prefix("pinning %s for witnesses", cuzk_format_size(bytes).text);
    block->message = strdup(cuzk_error_message());
    cuzk_device_failed(device, status);
}

static void pin_task(cuzk_engine *engine, void *block) {
    pin_unlocking(engine, block);
    cuzk_block_release(engine, block);
}

cuzk_witness_block *cuzk_block_take(cuzk_engine *engine, unsigned circuit) {
    cuzk_key_entry *entry = &engine->keys->entries[circuit];
    cuzk_witness_block *block = entry->idle_blocks;
    if (!block) {
        block = new_block(engine, entry);
        if (block) cuzk_task_post(&engine->tasks, &block->task, pin_task, cuzk_block_share(block));
        return block;
    }
    entry->idle_blocks = block->next;
    entry->blocks_in_use++;
    engine->history.pinned_reuses++;
    return cuzk_block_share(block);
}

cuzk_status cuzk_block_status(const cuzk_witness_block *block) {
    if (block->status == CUZK_OK || block->status == CUZK_ERR_BUSY) return block->status;
    return CUZK_FAIL(block->status, "%s", block->message ? block->message : "out of memory");
}

cuzk_witness_block *cuzk_block_share(cuzk_witness_block *block) {
    block->holders++;
    return block;
}

void cuzk_block_release(cuzk_engine *engine, cuzk_witness_block *block) {
    cuzk_key_entry *entry = block->entry;
    if (--block->holders) return;
    entry->blocks_in_use--;
    cuzk_note_memory_freed(engine);
    if (block->status == CUZK_OK) {
        block->next = entry->idle_blocks;
        entry->idle_blocks = block;
        return;
    }
    cuzk_budget_refund(&engine->budget, CUZK_USE_WITNESSES, entry->block_bytes);
    entry->block_count--;
    free(block->message);
    free(block);
}

cuzk_witness cuzk_block_witness(const cuzk_witness_block *block, unsigned partition) {
    const cuzk_key_entry *entry = block->entry;
    const unsigned room = cuzk_circuit_describe(entry->id)->partitions;
    CUZK_INVARIANT(partition < room);
    return cuzk_witness_at(entry->circuit, (char *)block->memory + partition * (entry->block_bytes / room));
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
    bool pinned = true;
    while (pinned && entry->block_count < wanted) {
        if (entry->block_count && another_circuit_is_short_of_memory(engine, entry)) return;
        cuzk_witness_block *block = new_block(engine, entry);
        if (!block) return;
        pin_unlocking(engine, block);
        pinned = block->status == CUZK_OK;
        cuzk_block_release(engine, block);
    }
}

void cuzk_block_drop_idle_unlocking(cuzk_engine *engine, cuzk_key_entry *entry) {
    cuzk_witness_block *block = entry->idle_blocks;
    cuzk_engine_device *device = pinning_device(engine);
    const uint64_t bytes = entry->block_bytes;
    entry->idle_blocks = block->next;
    entry->block_count--;
    engine->keys->unpinning_bytes += bytes;
    cuzk_device_call call;
    cuzk_device_enter(device, &call);
    device->backend->ops->host_free(device->backend, block->memory, bytes);
    free(block);
    cuzk_device_leave(device, &call);
    engine->keys->unpinning_bytes -= bytes;
    cuzk_budget_refund(&engine->budget, CUZK_USE_WITNESSES, bytes);
    cuzk_note_memory_freed(engine);
}
