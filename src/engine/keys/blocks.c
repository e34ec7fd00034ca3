/* The pool of pinned memory for witnesses. */
#include "base/units.h"
#include "engine/keys/private.h"

#include <stdlib.h>
#include <string.h>

static const double PAUSE_SECONDS = 60;

cuzk_engine_device *cuzk_pinning_device(cuzk_engine *engine) {
    const cuzk_mask usable = cuzk_usable_devices(engine);
    return &engine->devices[usable ? __builtin_ctz(usable) : 0];
}

unsigned cuzk_blocks_count(const cuzk_key_entry *entry, bool only_in_use) {
    unsigned count = 0;
    for (const cuzk_witness_block *block = entry->blocks; block; block = block->next)
        count += !only_in_use || block->holders;
    return count;
}

static void pin_task(cuzk_engine *engine, void *subject) {
    cuzk_witness_block *block = subject;
    const cuzk_workers workers = cuzk_entry_workers(engine, block->entry);
    const uint64_t bytes = block->entry->size.block_bytes;
    cuzk_engine_device *device = cuzk_pinning_device(engine);
    cuzk_device_call call;
    cuzk_device_enter(device, &call);
    const cuzk_status status = device->backend->ops->host_alloc(device->backend, &workers, &block->memory, bytes);
    cuzk_device_leave(device, &call);
    block->status = status;
    engine->history.pinned_allocations += status == CUZK_OK;
    if (status == CUZK_OK) return;
    cuzk_error_prefix("pinning %s for witnesses", cuzk_format_size(bytes).text);
    block->message = strdup(cuzk_error_message());
    block->entry->stock_after = cuzk_engine_now(engine) + PAUSE_SECONDS;
    cuzk_device_failed(device, status);
}

static void drop_task(cuzk_engine *engine, void *subject) {
    cuzk_witness_block *block = subject;
    cuzk_key_entry *entry = block->entry;
    const uint64_t bytes = entry->size.block_bytes;
    cuzk_engine_device *device = cuzk_pinning_device(engine);
    cuzk_device_call call;
    cuzk_device_enter(device, &call);
    if (block->status == CUZK_OK) device->backend->ops->host_free(device->backend, block->memory, bytes);
    free(block->message);
    free(block);
    cuzk_device_leave(device, &call);
    entry->blocks_going--;
    cuzk_budget_refund(&engine->budget, CUZK_USE_WITNESSES, bytes);
}

static void drop_surplus(cuzk_engine *engine, cuzk_key_entry *entry, unsigned planned) {
    for (cuzk_witness_block **link = &entry->blocks; *link;) {
        cuzk_witness_block *block = *link;
        const bool idle = !block->holders && block->status != CUZK_ERR_BUSY;
        if (!idle || (block->status == CUZK_OK && cuzk_blocks_count(entry, false) <= planned)) {
            link = &block->next;
            continue;
        }
        *link = block->next;
        entry->blocks_going++;
        cuzk_task_post(&engine->tasks, &block->task, drop_task, block);
        cuzk_note_change(engine);
    }
}

void cuzk_blocks_advance(cuzk_engine *engine, cuzk_key_entry *entry) {
    const unsigned planned = cuzk_target_of(engine, entry)->blocks, count = cuzk_blocks_count(entry, false);
    drop_surplus(engine, entry, planned);
    if (count >= planned || entry->size.block_bytes > cuzk_budget_available(&engine->budget)) return;
    const bool needed = entry->demand.lacks_a_block && count == cuzk_blocks_count(entry, true);
    if (!needed && cuzk_engine_now(engine) < entry->stock_after) return;
    cuzk_witness_block *block = malloc(sizeof *block);
    if (!block) return;
    *block = (cuzk_witness_block){.next = entry->blocks, .entry = entry, .status = CUZK_ERR_BUSY};
    entry->blocks = block;
    cuzk_budget_charge(&engine->budget, CUZK_USE_WITNESSES, entry->size.block_bytes);
    cuzk_task_post(&engine->tasks, &block->task, pin_task, block);
    cuzk_note_change(engine);
}

cuzk_witness_block *cuzk_block_take(cuzk_engine *engine, unsigned circuit) {
    cuzk_witness_block *taken = NULL;
    for (cuzk_witness_block *block = engine->keys->entries[circuit].blocks; block; block = block->next)
        if (!block->holders && (block->status == CUZK_OK || (block->status == CUZK_ERR_BUSY && !taken))) taken = block;
    if (!taken) return NULL;
    engine->history.pinned_reuses += taken->status == CUZK_OK;
    return cuzk_block_share(taken);
}

cuzk_status cuzk_block_status(const cuzk_witness_block *block) {
    if (block->status == CUZK_OK || block->status == CUZK_ERR_BUSY) return block->status;
    return CUZK_FAIL(block->status, "%s", block->message ? block->message : "out of memory");
}

cuzk_witness cuzk_block_witness(const cuzk_witness_block *block, unsigned partition) {
    const cuzk_key_entry *entry = block->entry;
    const unsigned room = cuzk_circuit_describe(entry->id)->partitions;
    CUZK_INVARIANT(partition < room);
    return cuzk_witness_at(entry->circuit, (char *)block->memory + partition * (entry->size.block_bytes / room));
}

cuzk_witness_block *cuzk_block_share(cuzk_witness_block *block) {
    block->holders++;
    return block;
}

void cuzk_block_release(cuzk_engine *engine, cuzk_witness_block *block) {
    block->holders--;
    cuzk_note_change(engine);
}
