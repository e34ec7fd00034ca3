/* Looks over the folder of keys every few seconds, on a thread of its own, since the folder may be on a lost server. */
#include "base/log.h"
#include "engine/keys/private.h"

static const double SURVEY_SECONDS = 1.5;
static const char SUBJECT[] = "params";

/* True if the key has come or gone. */
static bool take_files(cuzk_engine *engine, cuzk_key_entry *entry, const cuzk_key_files *files) {
    const cuzk_key_files before = entry->check.files;
    cuzk_form_take_survey(engine, entry, &files->derived);
    if (before.listed == files->listed && cuzk_same_stamp(&before.params, &files->params) &&
        cuzk_same_stamp(&before.vk, &files->vk))
        return false;
    entry->check.files = *files;
    entry->form.refused = false; /* the fault may have been the stock key's */
    entry->installed = files->params.inode && files->vk.inode;
    entry->file_bytes = entry->installed ? files->params.bytes : 0;
    cuzk_check_soon(engine, entry);
    return before.listed != files->listed;
}

static void log_keys(const cuzk_engine *engine) {
    char names[CUZK_CIRCUITS * 16] = "";
    size_t length = 0;
    for (const cuzk_key_entry *entry = engine->keys->entries; entry < engine->keys->entries + CUZK_CIRCUITS; entry++)
        if (entry->check.files.listed)
            length += (size_t)snprintf(names + length, sizeof names - length, " %s", entry->name);
    if (length) cuzk_log(CUZK_LOG_INFO, NULL, "keys in %s:%s", engine->settings.params_dir, names);
}

static void survey_task(cuzk_engine *engine, void *subject) {
    cuzk_survey *survey = subject;
    cuzk_key_files files[CUZK_CIRCUITS];
    cuzk_unlock(engine);
    const cuzk_status status = cuzk_key_folder_survey(files, engine->settings.params_dir);
    cuzk_lock(engine);
    if (status == CUZK_OK)
        cuzk_fault_clear(engine, SUBJECT);
    else if (engine->settings.watch_keys)
        cuzk_fault_set(engine, CUZK_FAULT_KEY_FOLDER, SUBJECT);
    bool news = false;
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++)
        news |= take_files(engine, &engine->keys->entries[i], &files[i]);
    if (news) log_keys(engine);
    survey->running = survey->stalled = false;
    survey->done_once = true;
}

void cuzk_survey_keep_up(cuzk_engine *engine) {
    cuzk_survey *survey = &engine->keys->survey;
    const cuzk_engine_settings *settings = &engine->settings;
    const double now = cuzk_engine_now(engine);
    if (settings->dev_keys) {
        survey->done_once = true;
    } else if (survey->running) {
        if (cuzk_silence_since(engine, survey->began) <= settings->stall_seconds) return;
        survey->stalled = true;
        cuzk_error_set("the folder of keys, %s, does not answer", settings->params_dir);
        cuzk_fault_set(engine, CUZK_FAULT_KEY_FOLDER, SUBJECT);
    } else if (!survey->done_once ||
               (settings->watch_keys && engine->life == CUZK_LIFE_SERVING && now >= survey->began + SURVEY_SECONDS)) {
        survey->running = true;
        survey->began = now;
        cuzk_task_post(&engine->tasks, &survey->task, survey_task, survey);
    }
}
