#include "fleet/store.h"

#include "base/file.h"
#include "base/log.h"
#include "fleet/identity.h"
#include "fleet/text.h"
#include "fleet/web.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define DATABASE_FILE "fleet.db"

enum { SCHEMA_VERSION = 1, KEPT_NOTES = 2000, BUSY_MILLISECONDS = 30000 };

static const char schema[] =
    "PRAGMA journal_mode = WAL;"
    "BEGIN;"
    "CREATE TABLE instances (serial INTEGER PRIMARY KEY, label TEXT NOT NULL, state TEXT NOT NULL, instance_id INTEGER,"
    " offer_id INTEGER, machine_id INTEGER, host_id INTEGER, card TEXT, card_count INTEGER, price_per_hour REAL,"
    " rented_at REAL, state_since REAL, missing_since REAL, address TEXT, prover_port INTEGER, report_port INTEGER,"
    " proofs_per_hour REAL, reason TEXT, at_fault INTEGER, log TEXT);"
    "CREATE TABLE rates (machine_id INTEGER, card TEXT, card_count INTEGER, circuit TEXT, proofs_per_hour REAL,"
    " measured_at REAL, PRIMARY KEY (machine_id, card, card_count, circuit));"
    "CREATE TABLE bad_hosts (host_id INTEGER PRIMARY KEY, reason TEXT, since REAL);"
    "CREATE TABLE notes (serial INTEGER PRIMARY KEY, time REAL, message TEXT);"
    "PRAGMA user_version = 1;"
    "COMMIT;";

static cuzk_status failure(const cuzk_store *store) {
    return CUZK_FAIL(CUZK_ERR_IO, "%s/" DATABASE_FILE ": %s", store->fleet->state_dir, sqlite3_errmsg(store->database));
}

static int bind_value(sqlite3_stmt *statement, const cuzk_sql_value *value) {
    const int index = sqlite3_bind_parameter_index(statement, value->name);
    if (value->type == SQLITE_INTEGER) return sqlite3_bind_int64(statement, index, value->integer);
    if (value->type == SQLITE_FLOAT) return sqlite3_bind_double(statement, index, value->real);
    return sqlite3_bind_text(statement, index, value->text, -1, SQLITE_STATIC);
}

/* SQLite would take a parameter that was forgotten as NULL. */
static cuzk_status bind_values(const cuzk_store *store, sqlite3_stmt *statement, const cuzk_sql_value *values) {
    int count = 0;
    for (; values && values[count].name; count++)
        if (bind_value(statement, &values[count]) != SQLITE_OK) return failure(store);
    if (count == sqlite3_bind_parameter_count(statement)) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_INTERNAL, "a value is missing for: %s", sqlite3_sql(statement));
}

cuzk_status cuzk_store_query(cuzk_store *store, cuzk_row_fn visit, void *context, const char *sql,
                             const cuzk_sql_value *values) {
    sqlite3_stmt *statement = NULL;
    int result = sqlite3_prepare_v2(store->database, sql, -1, &statement, NULL);
    cuzk_status status = result == SQLITE_OK ? bind_values(store, statement, values) : failure(store);
    while (status == CUZK_OK && (result = sqlite3_step(statement)) == SQLITE_ROW)
        if (visit) status = visit(context, statement);
    if (status == CUZK_OK && result != SQLITE_DONE) status = failure(store);
    sqlite3_finalize(statement);
    return status;
}

/* The row must have such a column. */
static int column_named(sqlite3_stmt *row, const char *name) {
    for (int i = 0; i < sqlite3_column_count(row); i++)
        if (strcmp(sqlite3_column_name(row, i), name) == 0) return i;
    return -1;
}

int64_t cuzk_column_integer(sqlite3_stmt *row, const char *name) {
    return sqlite3_column_int64(row, column_named(row, name));
}

double cuzk_column_real(sqlite3_stmt *row, const char *name) {
    return sqlite3_column_double(row, column_named(row, name));
}

const char *cuzk_column_text(sqlite3_stmt *row, const char *name) {
    const unsigned char *text = sqlite3_column_text(row, column_named(row, name));
    return text ? (const char *)text : "";
}

cuzk_status cuzk_row_real(void *value, sqlite3_stmt *row) {
    if (sqlite3_column_type(row, 0) != SQLITE_NULL) *(double *)value = sqlite3_column_double(row, 0);
    return CUZK_OK;
}

cuzk_status cuzk_row_copy(void *text, sqlite3_stmt *row) {
    const char *found = (const char *)sqlite3_column_text(row, 0);
    if (!found) return CUZK_OK;
    return (*(char **)text = strdup(found)) ? CUZK_OK : CUZK_OUT_OF_MEMORY();
}

static cuzk_status take(int file, const char *folder) {
    while (flock(file, LOCK_EX | LOCK_NB) != 0)
        if (errno != EWOULDBLOCK || !cuzk_web_pause(0.02)) return CUZK_FAIL(CUZK_ERR_IO, "cannot lock %s", folder);
    return CUZK_OK;
}

cuzk_status cuzk_store_lock(cuzk_store *store) {
    return take(store->lock_file, store->fleet->state_dir);
}

void cuzk_store_unlock(cuzk_store *store) {
    flock(store->lock_file, LOCK_UN);
}

static cuzk_status prepare(cuzk_store *store) {
    const cuzk_state_path path = cuzk_state_file(store->fleet->state_dir, DATABASE_FILE);
    if (sqlite3_open(path.text, &store->database) != SQLITE_OK) return failure(store);
    sqlite3_busy_timeout(store->database, BUSY_MILLISECONDS);
    double version = 0;
    CUZK_TRY(cuzk_store_query(store, cuzk_row_real, &version, "PRAGMA user_version", NULL));
    if (version != 0 && version != SCHEMA_VERSION)
        return CUZK_FAIL(CUZK_ERR_INPUT, "%s has schema version %g, and this cuzk knows only version %d", path.text,
                         version, SCHEMA_VERSION);
    CUZK_TRY(cuzk_store_run(store, "PRAGMA synchronous = FULL", NULL));
    if (version == 0 && sqlite3_exec(store->database, schema, NULL, NULL, NULL) != SQLITE_OK) return failure(store);
    return cuzk_identity_prepare(store->fleet);
}

/* Opening locks the folder itself, since the other lock may be held for as long as the service takes. */
cuzk_status cuzk_store_open(cuzk_store *store, const cuzk_fleet *fleet) {
    *store = (cuzk_store){fleet, NULL, -1};
    CUZK_TRY(cuzk_directory_make(fleet->state_dir));
    store->lock_file = open(cuzk_state_file(fleet->state_dir, "lock").text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    const int folder = store->lock_file < 0 ? -1 : open(fleet->state_dir, O_RDONLY | O_CLOEXEC);
    if (folder < 0) return CUZK_FAIL(CUZK_ERR_IO, "%s: %m", fleet->state_dir);
    cuzk_status status = take(folder, fleet->state_dir);
    if (status == CUZK_OK) status = prepare(store);
    close(folder);
    return status;
}

void cuzk_store_close(cuzk_store *store) {
    sqlite3_close(store->database);
    if (store->fleet && store->lock_file >= 0) close(store->lock_file);
    *store = (cuzk_store){0};
}

bool cuzk_store_exists(const cuzk_fleet *fleet) {
    return access(cuzk_state_file(fleet->state_dir, DATABASE_FILE).text, F_OK) == 0;
}

static cuzk_status keep_note(cuzk_store *store, const char *message) {
    CUZK_TRY(
        cuzk_store_run(store, "INSERT INTO notes VALUES (NULL, :time, :message)",
                       CUZK_SQL_VALUES(cuzk_sql_real(":time", cuzk_wall_time()), cuzk_sql_text(":message", message))));
    return cuzk_store_run(store, "DELETE FROM notes WHERE serial <= last_insert_rowid() - :kept",
                          CUZK_SQL_VALUES(cuzk_sql_integer(":kept", KEPT_NOTES)));
}

void cuzk_store_note(cuzk_store *store, const char *format, ...) {
    char message[2 * CUZK_NOTE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    cuzk_log(CUZK_LOG_INFO, NULL, "%s", message);
    if (keep_note(store, message) != CUZK_OK) cuzk_log(CUZK_LOG_ERROR, NULL, "%s", cuzk_error_message());
}
