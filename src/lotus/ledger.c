#include "lotus/ledger.h"

#include "base/file.h"
#include "base/log.h"
#include "base/numbers.h"
#include "net/json.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { FORMAT_VERSION = 1 };

struct cuzk_ledger {
    char *folder;
    DIR *directory;
    pthread_mutex_t lock;
    TAILQ_HEAD(, cuzk_lotus_return) queue;
};

typedef struct {
    char text[PATH_MAX + 64];
} record_path;

/* The file's name is the call's id. */
static record_path path_of(const cuzk_ledger *ledger, const cuzk_lotus_return *record) {
    record_path path;
    snprintf(path.text, sizeof path.text, "%s/%s.json", ledger->folder, record->call.uuid);
    return path;
}

static void free_record(cuzk_lotus_return *record) {
    free(record->miner);
    free(record->proof);
    free(record->error);
    free(record);
}

static cuzk_status store(const cuzk_ledger *ledger, const cuzk_lotus_return *record) {
    cuzk_json_writer writer;
    char *text = NULL;
    CUZK_TRY(cuzk_json_writer_open(&writer, CUZK_JSON_INDENTED));
    cuzk_json_count(writer.json, "version", FORMAT_VERSION);
    cuzk_json_text(writer.json, "miner", record->miner);
    cuzk_json_unsigned(writer.json, "miner_id", record->call.miner_id);
    cuzk_json_unsigned(writer.json, "sector_number", record->call.sector_number);
    cuzk_json_flag(writer.json, "is_snap", record->is_snap);
    cuzk_json_text(writer.json, "proof", record->proof ? record->proof : "");
    cuzk_json_unsigned(writer.json, "error_code", record->proof ? 0 : record->error_code);
    cuzk_json_text(writer.json, "error", record->proof || !record->error ? "" : record->error);
    CUZK_TRY(cuzk_json_writer_finish(&writer, &text, CUZK_OK));
    const cuzk_status status = cuzk_file_replace(path_of(ledger, record).text, text, strlen(text));
    free(text);
    const int folder = dirfd(ledger->directory);
    if (folder >= 0) fsync(folder); /* for the file's name */
    return status;
}

static cuzk_status read_version(void *context, void *target, cuzk_json_scalar value) {
    (void)context, (void)target;
    uint64_t version;
    CUZK_TRY(cuzk_json_to_unsigned(&version, value, UINT64_MAX));
    if (version == FORMAT_VERSION) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_INPUT, "is %" PRIu64 ", and this cuzk reads %d", version, FORMAT_VERSION);
}

/* An empty text stays null. */
static cuzk_status read_text(void *context, void *target, cuzk_json_scalar value) {
    (void)context;
    if (!value.text.length) return CUZK_OK;
    return (*(char **)target = strndup((const char *)value.text.data, value.text.length)) ? CUZK_OK
                                                                                          : CUZK_OUT_OF_MEMORY();
}

#define FIELD(name, rule, field) {name, &(rule), offsetof(cuzk_lotus_return, field), NULL}

static const cuzk_json_rule version_rule = {.scalar = read_version}, text_rule = {.scalar = read_text};
static const cuzk_json_rule record_rule = {.members = (const cuzk_json_member[]){
                                               {"version", &version_rule, 0, NULL},
                                               FIELD("miner", text_rule, miner),
                                               FIELD("miner_id", cuzk_json_u64, call.miner_id),
                                               FIELD("sector_number", cuzk_json_u64, call.sector_number),
                                               FIELD("is_snap", cuzk_json_bool, is_snap),
                                               FIELD("proof", text_rule, proof),
                                               FIELD("error_code", cuzk_json_u64, error_code),
                                               FIELD("error", text_rule, error),
                                               {0},
                                           }};

/* One file that cannot be read must not keep the daemon from proving. */
static cuzk_status load(cuzk_ledger *ledger, const char *name) {
    cuzk_lotus_return *record = calloc(1, sizeof *record);
    if (!record) return CUZK_OUT_OF_MEMORY();
    memcpy(record->call.uuid, name, CUZK_UUID_BYTES - 1);
    const record_path path = path_of(ledger, record);
    uint8_t *text = NULL;
    size_t length = 0;
    cuzk_status status = cuzk_file_read(&text, &length, path.text, CUZK_MIB);
    if (status == CUZK_OK) status = cuzk_json_read(NULL, record, &record_rule, (cuzk_bytes){text, length});
    if (status == CUZK_OK && !record->miner) status = CUZK_FAIL(CUZK_ERR_INPUT, "miner is empty");
    free(text);
    if (status == CUZK_OK) {
        cuzk_log(CUZK_LOG_INFO, NULL, "%s still waits for its call on sector %" PRIu64, record->miner,
                 record->call.sector_number);
        cuzk_ledger_put_back(ledger, record);
    } else {
        cuzk_log(CUZK_LOG_ERROR, NULL, "%s is left alone, so end its call with `lotus-miner sealing abort %s`: %s",
                 path.text, record->call.uuid, cuzk_error_message());
        free_record(record);
    }
    return CUZK_OK;
}

cuzk_status cuzk_ledger_open(cuzk_ledger **out, const char *folder) {
    cuzk_ledger *ledger = *out = malloc(sizeof *ledger);
    if (!ledger) return CUZK_OUT_OF_MEMORY();
    *ledger = (cuzk_ledger){.folder = strdup(folder), .lock = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&ledger->queue);
    if (!ledger->folder) return CUZK_OUT_OF_MEMORY();
    CUZK_TRY(cuzk_directory_make(folder));
    if (access(folder, W_OK) != 0 || !(ledger->directory = opendir(folder)))
        return CUZK_FAIL(CUZK_ERR_IO, "cannot write in %s: %m", folder);
    if (flock(dirfd(ledger->directory), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return CUZK_FAIL(CUZK_ERR_BUSY, "another daemon uses %s, and each needs its own", folder);
    for (const struct dirent *entry; (entry = readdir(ledger->directory));)
        if (strlen(entry->d_name) == CUZK_UUID_BYTES - 1 + strlen(".json") &&
            fnmatch("*-*-*-*-*.json", entry->d_name, 0) == 0)
            CUZK_TRY(load(ledger, entry->d_name));
    return CUZK_OK;
}

void cuzk_ledger_free(cuzk_ledger *ledger) {
    if (!ledger) return;
    for (cuzk_lotus_return *record = TAILQ_FIRST(&ledger->queue), *next; record; record = next) {
        next = TAILQ_NEXT(record, link);
        cuzk_log(CUZK_LOG_WARN, NULL, "%s has not taken its result for sector %" PRIu64 ", which stays in %s",
                 record->miner, record->call.sector_number, ledger->folder);
        free_record(record);
    }
    if (ledger->directory) closedir(ledger->directory);
    free(ledger->folder);
    free(ledger);
}

cuzk_status cuzk_ledger_begin(cuzk_ledger *ledger, cuzk_lotus_return **out, const char *miner,
                              const cuzk_request *request) {
    cuzk_lotus_return *record = malloc(sizeof *record);
    if (!record) return CUZK_OUT_OF_MEMORY();
    *record = (cuzk_lotus_return){.miner = strdup(miner),
                                  .call = {.miner_id = request->miner_id, .sector_number = request->sector_number},
                                  .is_snap = request->proof_kind == CUZK_KIND_SNAP,
                                  .error_code = CUZK_LOTUS_WORKER_RESTARTED,
                                  .error = strdup("cuzk restarted before the proof was done")};
    cuzk_status status = record->miner && record->error ? cuzk_uuid_make(record->call.uuid) : CUZK_OUT_OF_MEMORY();
    if (status == CUZK_OK) status = store(ledger, record);
    if (status == CUZK_OK)
        *out = record;
    else
        free_record(record);
    return status;
}

void cuzk_ledger_end(cuzk_ledger *ledger, cuzk_lotus_return *record) {
    if (store(ledger, record) != CUZK_OK)
        cuzk_log(CUZK_LOG_WARN, NULL, "a restart would lose the result for sector %" PRIu64 ": %s",
                 record->call.sector_number, cuzk_error_message());
    cuzk_ledger_put_back(ledger, record);
}

cuzk_lotus_return *cuzk_ledger_take(cuzk_ledger *ledger, const char *miner) {
    pthread_mutex_lock(&ledger->lock);
    cuzk_lotus_return *record = TAILQ_FIRST(&ledger->queue);
    while (record && strcmp(record->miner, miner) != 0)
        record = TAILQ_NEXT(record, link);
    if (record) TAILQ_REMOVE(&ledger->queue, record, link);
    pthread_mutex_unlock(&ledger->lock);
    return record;
}

void cuzk_ledger_put_back(cuzk_ledger *ledger, cuzk_lotus_return *record) {
    pthread_mutex_lock(&ledger->lock);
    TAILQ_INSERT_TAIL(&ledger->queue, record, link);
    pthread_mutex_unlock(&ledger->lock);
}

void cuzk_ledger_forget(cuzk_ledger *ledger, cuzk_lotus_return *record) {
    unlink(path_of(ledger, record).text);
    free_record(record);
}
