/* The process's log: one line for each event, readable or JSON. Any thread may write. */
#ifndef CUZK_BASE_LOG_H
#define CUZK_BASE_LOG_H

#include "base/status.h"

#include <stdbool.h>
#include <stdio.h>

typedef enum { CUZK_LOG_OFF, CUZK_LOG_ERROR, CUZK_LOG_WARN, CUZK_LOG_INFO, CUZK_LOG_DEBUG } cuzk_log_level;
typedef enum { CUZK_LOG_TEXT, CUZK_LOG_JSON } cuzk_log_format;

/* Until this is called: info, text, standard error. A null `stream` means standard error. */
void cuzk_log_configure(cuzk_log_level level, cuzk_log_format format, FILE *stream);

/* Takes off, error, warn, warning, info, debug and trace, in any case. Also takes a RUST_LOG filter such as
 * "h2=warn,cuzk_core=debug": the most verbose of its cuzk targets counts, or else its bare level, or else info. */
cuzk_status cuzk_log_level_parse(cuzk_log_level *level, const char *text);

/* Takes text (or pretty) and json. */
cuzk_status cuzk_log_format_parse(cuzk_log_format *format, const char *text);

/* `job` may be null. Control characters and bytes that are not UTF-8 are escaped, in the job's name and in the message,
 * so a client's string can neither forge a line nor drive a terminal. The thread's error message is left alone. */
void cuzk_log(cuzk_log_level level, const char *job, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Writes text with those escapes, which are JSON's. `quoted` escapes quotes and backslashes too. */
void cuzk_write_escaped(FILE *line, const char *text, bool quoted);

#endif
