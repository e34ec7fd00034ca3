/* The fleet's memory, in SQLite. A handle belongs to one thread, and several processes may each have some. */
#ifndef CUZK_FLEET_STORE_H
#define CUZK_FLEET_STORE_H

#include "base/clock.h"
#include "fleet/config.h"

#include <sqlite3.h>

typedef struct {
    const cuzk_fleet *fleet;
    sqlite3 *database;
    int lock_file;
} cuzk_store;

/* Makes the state folder and all in it, if need be. Close the store even if this fails. */
cuzk_status cuzk_store_open(cuzk_store *store, const cuzk_fleet *fleet);

/* `store` may be all zero. */
void cuzk_store_close(cuzk_store *store);

/* Whether a store was ever opened for this fleet. */
bool cuzk_store_exists(const cuzk_fleet *fleet);

/* Whoever changes instances holds this, from reading the service's list until the change is recorded. Readers never
 * need it. A process that dies lets go of it. */
cuzk_status cuzk_store_lock(cuzk_store *store);
void cuzk_store_unlock(cuzk_store *store);

typedef cuzk_status (*cuzk_row_fn)(void *context, sqlite3_stmt *row);

/* What a statement's parameter, such as ":label", stands for. */
typedef struct {
    const char *name;
    int type; /* SQLITE_INTEGER, SQLITE_FLOAT or SQLITE_TEXT */
    int64_t integer;
    double real;
    const char *text;
} cuzk_sql_value;

static inline cuzk_sql_value cuzk_sql_integer(const char *name, int64_t value) {
    return (cuzk_sql_value){.name = name, .type = SQLITE_INTEGER, .integer = value};
}

static inline cuzk_sql_value cuzk_sql_real(const char *name, double value) {
    return (cuzk_sql_value){.name = name, .type = SQLITE_FLOAT, .real = value};
}

static inline cuzk_sql_value cuzk_sql_text(const char *name, const char *value) {
    return (cuzk_sql_value){.name = name, .type = SQLITE_TEXT, .text = value};
}

#define CUZK_SQL_VALUES(...) ((const cuzk_sql_value[]){__VA_ARGS__, {0}})

/* Runs one statement, which is on disk when this returns. `values` has one for each of its parameters and then one with
 * no name, or is null if there are none. `visit` may be null. */
cuzk_status cuzk_store_query(cuzk_store *store, cuzk_row_fn visit, void *context, const char *sql,
                             const cuzk_sql_value *values);

static inline cuzk_status cuzk_store_run(cuzk_store *store, const char *sql, const cuzk_sql_value *values) {
    return cuzk_store_query(store, NULL, NULL, sql, values);
}

/* Visitors that keep the first column in a double, or in a string that the caller frees. They pass over NULL. */
cuzk_status cuzk_row_real(void *value, sqlite3_stmt *row);
cuzk_status cuzk_row_copy(void *text, sqlite3_stmt *row);

/* A row's columns, by name. Text is never null. */
int64_t cuzk_column_integer(sqlite3_stmt *row, const char *name);
double cuzk_column_real(sqlite3_stmt *row, const char *name);
const char *cuzk_column_text(sqlite3_stmt *row, const char *name);

/* Adds to the manager's log, and to the process's. */
void cuzk_store_note(cuzk_store *store, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
