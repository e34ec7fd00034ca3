/* Whether a key is used in its stock form or its derived one. That is settled each time that its image is opened. The
 * stock form is always there to go back to, so no fault of a derived file fails a job. */
#include "base/log.h"
#include "engine/keys/private.h"
#include "filecoin/derived.h"
#include "groth16/setup.h"

static void take_size(cuzk_key_entry *entry, const cuzk_form_size *size) {
    entry->size = size->size;
    entry->making_bytes = size->making_bytes;
}

cuzk_form_size cuzk_form_size_unlocked(const cuzk_engine *engine, cuzk_circuit_id id, const cuzk_circuit *circuit) {
    const cuzk_workers workers = {.pool = engine->pool};
    bool batch_affine = false;
    for (unsigned i = 0; i < engine->device_count; i++)
        batch_affine |= engine->devices[i].backend->batch_affine;
    return (cuzk_form_size){cuzk_key_size_of(id, circuit, engine->devices[0].backend->backend, batch_affine),
                            engine->settings.dev_keys ? cuzk_setup_bytes(&workers, circuit) : 0};
}

void cuzk_form_take_stock_size(cuzk_key_entry *entry, const cuzk_form_size *size) {
    entry->form.stock = *size;
    if (!entry->form.derived) take_size(entry, size);
    entry->sized = true;
}

static bool may_be_derived(const cuzk_engine *engine, const cuzk_key_entry *entry) {
    if (!engine->settings.derived || entry->form.refused || !engine->workload->derive) return false;
    return !engine->settings.dev_keys || cuzk_gains_by_deriving(entry->id);
}

static void refuse(cuzk_key_entry *entry) {
    entry->form.refused = true;
    cuzk_log(CUZK_LOG_WARN, NULL, "going on with the stock key for %s, not the derived one: %s", entry->name,
             cuzk_error_message());
}

/* CUZK_ERR_NOT_FOUND if it has no file. A form takes seconds to work out, so the header is read first. */
static cuzk_status find_unlocking(cuzk_engine *engine, cuzk_derived **file, cuzk_key_entry *entry) {
    if (engine->settings.dev_keys) return CUZK_OK;
    const cuzk_key_file_path path = cuzk_key_path_in(engine->settings.params_dir, entry->id, CUZK_DERIVED_EXTENSION);
    cuzk_entry_enter_files(engine, entry);
    const cuzk_file_stamp stamp = cuzk_file_stamp_of(path.text);
    const cuzk_status status = stamp.inode ? cuzk_derived_open(file, path.text, entry->vk) : CUZK_ERR_NOT_FOUND;
    cuzk_entry_leave_files(engine, entry);
    entry->form.tried = stamp;
    return status;
}

static cuzk_status derive_unlocking(cuzk_engine *engine, cuzk_key_entry *entry, const cuzk_derived *file) {
    const cuzk_workers workers = cuzk_entry_workers(engine, entry);
    cuzk_circuit *derived = NULL;
    cuzk_form_size size;
    cuzk_unlock(engine);
    cuzk_status status = engine->workload->derive(&workers, &derived, entry->circuit, entry->id);
    if (status == CUZK_OK && file) status = cuzk_derived_match(file, derived);
    if (status == CUZK_OK) size = cuzk_form_size_unlocked(engine, entry->id, derived);
    cuzk_lock(engine);
    if (status != CUZK_OK) {
        cuzk_circuit_free(derived);
        return status;
    }
    entry->form.derived = derived;
    take_size(entry, &size);
    /* Its offsets take a few MiB more. */
    status = cuzk_planning_check_size(engine, entry);
    if (status != CUZK_OK) cuzk_form_forget(entry);
    return status;
}

cuzk_derived *cuzk_form_choose_unlocking(cuzk_engine *engine, cuzk_key_entry *entry) {
    cuzk_derived *file = NULL;
    entry->form.file_until = cuzk_min(entry->form.file_until, entry->generation);
    if (!may_be_derived(engine, entry)) return NULL;
    cuzk_status status = find_unlocking(engine, &file, entry);
    if (status == CUZK_OK) status = derive_unlocking(engine, entry, file);
    if (status == CUZK_OK) {
        entry->form.file_since = file ? entry->generation : 0;
        entry->form.file_until = file ? UINT64_MAX : 0;
        return file;
    }
    if (status != CUZK_ERR_NOT_FOUND && status != CUZK_ERR_CANCELLED) refuse(entry);
    cuzk_unlock(engine);
    cuzk_derived_close(file);
    cuzk_lock(engine);
    return NULL;
}

void cuzk_form_forget(cuzk_key_entry *entry) {
    cuzk_circuit_free(entry->form.derived);
    entry->form.derived = NULL;
    take_size(entry, &entry->form.stock);
}

bool cuzk_keys_fall_back(cuzk_engine *engine, unsigned circuit, uint64_t generation) {
    cuzk_key_entry *entry = &engine->keys->entries[circuit];
    if (generation < entry->form.file_since || generation >= entry->form.file_until) return false;
    if (!entry->form.refused) refuse(entry);
    entry->stale |= entry->form.derived != NULL;
    cuzk_note_change(engine);
    return true;
}

/* Opening a key again costs a reading of it, so a file must first be whole and have stopped changing. */
void cuzk_form_take_survey(cuzk_engine *engine, cuzk_key_entry *entry, const cuzk_file_stamp *derived) {
    cuzk_key_form *form = &entry->form;
    const bool settled = derived->inode && cuzk_same_stamp(derived, &form->seen);
    form->seen = *derived;
    if (!settled || cuzk_same_stamp(derived, &form->tried)) return;
    if (form->derived || entry->image_state == CUZK_PART_COMING) return;
    form->tried = *derived;
    form->refused = false;
    if (!entry->image || !may_be_derived(engine, entry)) return;
    cuzk_log(CUZK_LOG_INFO, NULL, "found a derived key for %s", entry->name);
    entry->stale = true;
    cuzk_note_change(engine);
}
