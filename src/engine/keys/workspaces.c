/* What steps work in: each lane's VRAM, and the RAM that they hold while they run. */
#include "engine/keys/private.h"

bool cuzk_device_takes_calls(const cuzk_engine *engine, unsigned device) {
    const cuzk_engine_device *asked = &engine->devices[device];
    return !asked->stalled || !cuzk_device_is_replaced(asked) || engine->life == CUZK_LIFE_STOPPED;
}

bool cuzk_vram_allows(const cuzk_engine *engine, unsigned device, uint64_t from_bytes, uint64_t to_bytes) {
    const struct cuzk_keys *keys = engine->keys;
    if (to_bytes <= from_bytes || keys->machine.backend == CUZK_BACKEND_CPU) return true;
    uint64_t charged = CUZK_IDLE_VRAM_BYTES;
    for (const cuzk_workspace *workspace = keys->workspaces[device]; workspace < keys->workspaces[device] + CUZK_LANES;
         workspace++)
        charged += cuzk_max(workspace->bytes, workspace->asked);
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++)
        charged += keys->entries[i].copies[device].vram_bytes;
    return charged + (to_bytes - from_bytes) <= keys->machine.vram_bytes[device];
}

bool cuzk_workspace_serves(const cuzk_engine *engine, const cuzk_key_copy *copy, bool in_full) {
    const struct cuzk_keys *keys = engine->keys;
    const cuzk_key_entry *entry = copy->entry;
    const cuzk_workspace *workspace = &keys->workspaces[copy->device][entry->lane];
    const uint64_t least = entry->size.needs.workspace_vram_bytes[CUZK_WORKSPACE_LEAST];
    const uint64_t planned = in_full ? keys->layout.workspace_bytes[copy->device][entry->lane] : 0;
    return !workspace->moving && workspace->bytes >= cuzk_max(least, planned) &&
           keys->step_ram_bytes[entry->lane] >= entry->step_ram_bytes;
}

static void take_failure_unlocking(cuzk_engine *engine, const cuzk_workspace *workspace, cuzk_status status) {
    if (status == CUZK_ERR_MEMORY) {
        cuzk_planning_ran_out_unlocking(engine, workspace->device);
        return;
    }
    cuzk_error_prefix("taking a workspace on device %u", workspace->device);
    cuzk_device_failed(&engine->devices[workspace->device], status);
    for (cuzk_key_entry *entry = engine->keys->entries; entry < engine->keys->entries + CUZK_CIRCUITS; entry++)
        if (entry->lane == workspace->lane && cuzk_mask_has(cuzk_target_of(engine, entry)->devices, workspace->device))
            cuzk_copy_fail(engine, &entry->copies[workspace->device], status);
}

static void resize_task(cuzk_engine *engine, void *subject) {
    cuzk_workspace *workspace = subject;
    cuzk_engine_device *device = &engine->devices[workspace->device];
    cuzk_device *backend = device->backend;
    cuzk_device_call call;
    cuzk_device_enter(device, &call);
    const cuzk_status status = backend->ops->workspace_resize(backend, workspace->lane, workspace->asked);
    /* What a failure leaves is not known, so none of it is kept. */
    char *message = cuzk_error_set_aside();
    if (status != CUZK_OK) backend->ops->workspace_resize(backend, workspace->lane, 0);
    cuzk_error_restore(message);
    cuzk_device_leave(device, &call);
    if (status != CUZK_OK && workspace->asked)
        take_failure_unlocking(engine, workspace, status);
    else
        cuzk_device_poll_unlocking(device);
    workspace->bytes = workspace->asked = status == CUZK_OK ? workspace->asked : 0;
    workspace->moving = false;
}

static void advance(cuzk_engine *engine, cuzk_workspace *workspace) {
    const uint64_t planned = engine->keys->layout.workspace_bytes[workspace->device][workspace->lane];
    if (workspace->moving || planned == workspace->bytes || engine->devices[workspace->device].working[workspace->lane])
        return;
    if (!cuzk_device_takes_calls(engine, workspace->device) ||
        !cuzk_vram_allows(engine, workspace->device, workspace->bytes, planned))
        return;
    workspace->moving = true;
    workspace->asked = planned;
    cuzk_task_post(&engine->tasks, &workspace->task, resize_task, workspace);
    cuzk_note_change(engine);
}

void cuzk_workspaces_advance(cuzk_engine *engine) {
    struct cuzk_keys *keys = engine->keys;
    for (cuzk_lane lane = 0; lane < CUZK_LANES; lane++) {
        const uint64_t planned = keys->layout.step_ram_bytes[lane];
        if (planned != keys->step_ram_bytes[lane] &&
            cuzk_less(planned, keys->step_ram_bytes[lane]) <= cuzk_budget_available(&engine->budget)) {
            cuzk_budget_adjust(&engine->budget, CUZK_USE_WORKSPACE, &keys->step_ram_bytes[lane], planned);
            cuzk_note_change(engine);
        }
        for (unsigned device = 0; device < engine->device_count; device++)
            advance(engine, &keys->workspaces[device][lane]);
    }
}
