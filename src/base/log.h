/* The process's log: one line for each event, readable or JSON. Any thread may write.
 *
 * At first a line is written before its call returns, whole and in order with the process's other output. That suits a
 * command. A daemon must not wait for its log's reader, and calls cuzk_log_never_block. */
#ifndef CUZK_BASE_LOG_H
#define CUZK_BASE_LOG_H

#include "base/status.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef enum { CUZK_LOG_OFF, CUZK_LOG_ERROR, CUZK_LOG_WARN, CUZK_LOG_INFO, CUZK_LOG_DEBUG } cuzk_log_level;
typedef enum { CUZK_LOG_TEXT, CUZK_LOG_JSON } cuzk_log_format;

/* With its newline. A pipe takes this much in one piece, so the lines of processes that share one never mix. */
enum { CUZK_LOG_LINE_BYTES = 4096 };

/* Until this is called: info, text, standard error. A null `stream` means standard error. It may be called at any time,
 * but after cuzk_log_never_block the stream no longer changes. */
void cuzk_log_configure(cuzk_log_level level, cuzk_log_format format, FILE *stream);

/* From now until the process ends, no call here waits for the stream. Lines are cut to CUZK_LOG_LINE_BYTES and queued
 * for a thread of their own. Those that do not fit the queue, the least severe first, or cannot be written are dropped
 * and counted, and a line says so once the stream takes lines again. exit() flushes. A second call does nothing. */
cuzk_status cuzk_log_never_block(void);

/* Waits for the queue to empty, for two seconds at most. For use before _exit(), but not in a signal handler. */
void cuzk_log_flush(void);

uint64_t cuzk_log_dropped_lines(void);

/* Takes off, error, warn, warning, info, debug and trace, in any case. Also takes a RUST_LOG filter such as
 * "h2=warn,cuzk_core=debug": the most verbose of its cuzk targets counts, or else its bare level, or else info. */
cuzk_status cuzk_log_level_parse(cuzk_log_level *level, const char *text);

/* Takes text (or pretty) and json. */
cuzk_status cuzk_log_format_parse(cuzk_log_format *format, const char *text);

/* `job` may be null. Control characters and bytes that are not UTF-8 are escaped, in the job's name and in the message,
 * so a client's string can neither forge a line nor drive a terminal. The thread's error message is left alone. */
void cuzk_log(cuzk_log_level level, const char *job, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* The same, but a line of JSON also has `fields`: members of our own making, each with a comma after it. */
void cuzk_log_with_fields(cuzk_log_level level, const char *job, const char *fields, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Sends finished lines the way of the log's own, at any threshold. `level`, not off, says how much they matter. */
void cuzk_log_verbatim(cuzk_log_level level, const char *text, size_t length);

/* Writes text with those escapes, which are JSON's. `quoted` escapes quotes and backslashes too. */
void cuzk_write_escaped(FILE *line, const char *text, bool quoted);

#endif
