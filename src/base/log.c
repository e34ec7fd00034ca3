#include "base/log.h"

#include "base/utf8.h"

#include "base/numbers.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic cuzk_log_level threshold = CUZK_LOG_INFO;
static cuzk_log_format line_format;
static FILE *destination;

static const char *const level_names[] = {"off", "error", "warn", "info", "debug"};

void cuzk_log_configure(cuzk_log_level level, cuzk_log_format format, FILE *stream) {
    pthread_mutex_lock(&lock);
    threshold = level;
    line_format = format;
    destination = stream;
    pthread_mutex_unlock(&lock);
}

static bool is_word(const char *text, size_t length, const char *word) {
    return length == strlen(word) && strncasecmp(text, word, length) == 0;
}

static int level_named(const char *text, size_t length) {
    for (size_t i = 0; i < CUZK_COUNT_OF(level_names); i++)
        if (is_word(text, length, level_names[i])) return (int)i;
    if (is_word(text, length, "warning")) return CUZK_LOG_WARN;
    return is_word(text, length, "trace") ? CUZK_LOG_DEBUG : -1;
}

cuzk_status cuzk_log_level_parse(cuzk_log_level *level, const char *text) {
    static const char separators[] = ", \t\r\n";
    int bare = CUZK_LOG_INFO, ours = -1;
    const char *item = text + strspn(text, separators);
    do {
        const size_t length = strcspn(item, separators);
        const char *equals = memchr(item, '=', length);
        const char *name = equals ? equals + 1 : item;
        const int named = level_named(name, length - (size_t)(name - item));
        if (named < 0)
            return CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is no log level: use off, error, warn, info or debug", text);
        if (!equals) bare = named;
        if (equals && strncmp(item, "cuzk", 4) == 0 && named > ours) ours = named;
        item += length + strspn(item + length, separators);
    } while (*item);
    *level = (cuzk_log_level)(ours >= 0 ? ours : bare);
    return CUZK_OK;
}

cuzk_status cuzk_log_format_parse(cuzk_log_format *format, const char *text) {
    if (strcasecmp(text, "json") == 0)
        *format = CUZK_LOG_JSON;
    else if (strcasecmp(text, "text") == 0 || strcasecmp(text, "pretty") == 0)
        *format = CUZK_LOG_TEXT;
    else
        return CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is no log format: use text or json", text);
    return CUZK_OK;
}

/* Controls, line and paragraph separators, and the marks that reorder text. */
static bool moves_the_cursor(uint32_t code) {
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

/* The escapes are JSON's in both formats. */
void cuzk_write_escaped(FILE *line, const char *text, bool quoted) {
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        uint32_t code;
        const unsigned length = cuzk_utf8_read(at, &code);
        if (length == 0)
            fputs("\\ufffd", line);
        else if (moves_the_cursor(code))
            fprintf(line, "\\u%04x", code);
        else if (quoted && (code == '"' || code == '\\'))
            fprintf(line, "\\%c", (int)code);
        else
            fwrite(at, 1, length, line);
        at += length ? length : 1;
    }
}

static void write_line(FILE *line, cuzk_log_level level, const char *job, const char *message) {
    struct timespec now;
    struct tm utc;
    char date[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &utc));
    const bool json = line_format == CUZK_LOG_JSON;
    const long milliseconds = now.tv_nsec / 1000000;
    if (json)
        fprintf(line, "{\"time\":\"%s.%03ldZ\",\"level\":\"%s\",", date, milliseconds, level_names[level]);
    else
        fprintf(line, "%s.%03ldZ %-5s ", date, milliseconds, level_names[level]);
    if (job) {
        fputs(json ? "\"job\":\"" : "job \"", line);
        cuzk_write_escaped(line, job, true);
        fputs(json ? "\"," : "\": ", line);
    }
    if (json) fputs("\"message\":\"", line);
    cuzk_write_escaped(line, message, json);
    fputs(json ? "\"}\n" : "\n", line);
}

void cuzk_log(cuzk_log_level level, const char *job, const char *format, ...) {
    if (level > threshold) return;
    char *message = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int formatted = vasprintf(&message, format, arguments);
    va_end(arguments);
    if (formatted < 0) return;

    /* Standard error is unbuffered, so the line is put together first and leaves in one write. */
    char *text = NULL;
    size_t length = 0;
    FILE *line = open_memstream(&text, &length);
    if (line) {
        pthread_mutex_lock(&lock);
        write_line(line, level, job, message);
        FILE *stream = destination ? destination : stderr;
        if (fclose(line) == 0) fwrite(text, 1, length, stream);
        fflush(stream);
        pthread_mutex_unlock(&lock);
    }
    free(text);
    free(message);
}
