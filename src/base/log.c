#include "base/log.h"

#include "base/log_queue.h"
#include "base/numbers.h"
#include "base/utf8.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

/* What a line keeps free behind a text: for the note that it was cut, and the punctuation that follows. */
enum { CUT_NOTE_BYTES = 64 };

static _Atomic cuzk_log_level threshold = CUZK_LOG_INFO;
static _Atomic cuzk_log_format line_format;
static atomic_bool is_queued;

static pthread_mutex_t destination_lock = PTHREAD_MUTEX_INITIALIZER;
static FILE *destination;

static const char *const level_names[] = {"off", "error", "warn", "info", "debug"};

void cuzk_log_configure(cuzk_log_level level, cuzk_log_format format, FILE *stream) {
    threshold = level;
    line_format = format;
    pthread_mutex_lock(&destination_lock);
    destination = stream;
    pthread_mutex_unlock(&destination_lock);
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

/* Writes whole characters, in `room` bytes at most, and returns the rest of the text. The escapes are JSON's. */
static const char *write_escaped_within(FILE *line, const char *text, bool quoted, size_t room) {
    while (*text) {
        uint32_t code;
        char spelling[sizeof "\\ufffd"];
        const unsigned length = cuzk_utf8_read((const unsigned char *)text, &code);
        size_t spelled = length;
        if (length == 0 || moves_the_cursor(code))
            spelled = (size_t)snprintf(spelling, sizeof spelling, "\\u%04x", length ? (uint16_t)code : 0xfffd);
        else if (quoted && (code == '"' || code == '\\'))
            spelled = (size_t)snprintf(spelling, sizeof spelling, "\\%c", (int)code);
        else
            memcpy(spelling, text, length);
        if (spelled > room) break;
        fwrite(spelling, 1, spelled, line);
        room -= spelled;
        text += length ? length : 1;
    }
    return text;
}

void cuzk_write_escaped(FILE *line, const char *text, bool quoted) {
    write_escaped_within(line, text, quoted, SIZE_MAX);
}

/* Cuts the text, and says so, where the line would grow past `line_limit` bytes. */
static void write_field(FILE *line, const char *text, bool quoted, size_t line_limit) {
    const size_t room = line_limit - CUT_NOTE_BYTES - (size_t)ftell(line);
    const char *rest = write_escaped_within(line, text, quoted, room);
    if (*rest) fprintf(line, " [cut: %zu more bytes]", strlen(rest));
}

static void write_line(FILE *line, cuzk_log_level level, const char *job, const char *fields, const char *message) {
    struct timespec now;
    struct tm utc;
    char date[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &utc));
    const bool json = line_format == CUZK_LOG_JSON;
    const size_t limit = is_queued ? CUZK_LOG_LINE_BYTES : SIZE_MAX;
    const long milliseconds = now.tv_nsec / 1000000;
    if (json)
        fprintf(line, "{\"time\":\"%s.%03ldZ\",\"level\":\"%s\",", date, milliseconds, level_names[level]);
    else
        fprintf(line, "%s.%03ldZ %-5s ", date, milliseconds, level_names[level]);
    if (job) {
        fputs(json ? "\"job\":\"" : "job \"", line);
        write_field(line, job, true, limit / 2);
        fputs(json ? "\"," : "\": ", line);
    }
    if (json) fprintf(line, "%s\"message\":\"", fields);
    write_field(line, message, json, limit);
    fputs(json ? "\"}\n" : "\n", line);
}

/* A line is put together first, so that it leaves in one write. The caller frees it. Null when out of memory. */
static char *make_line(cuzk_log_level level, const char *job, const char *fields, const char *message) {
    char *text = NULL;
    size_t length = 0;
    FILE *line = open_memstream(&text, &length);
    if (!line) return NULL;
    write_line(line, level, job, fields, message);
    if (fclose(line) == 0) return text;
    free(text);
    return NULL;
}

void cuzk_log_verbatim(cuzk_log_level level, const char *text, size_t length) {
    if (is_queued) {
        cuzk_log_queue_add(level, text, length);
        return;
    }
    pthread_mutex_lock(&destination_lock);
    FILE *stream = destination ? destination : stderr;
    fwrite(text, 1, length, stream);
    fflush(stream);
    pthread_mutex_unlock(&destination_lock);
}

__attribute__((format(printf, 4, 0))) static void log_line(cuzk_log_level level, const char *job, const char *fields,
                                                           const char *format, va_list arguments) {
    char *message = NULL;
    if (level > threshold || vasprintf(&message, format, arguments) < 0) return;
    char *line = make_line(level, job, fields, message);
    if (line) cuzk_log_verbatim(level, line, strlen(line));
    free(line);
    free(message);
}

void cuzk_log(cuzk_log_level level, const char *job, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    log_line(level, job, "", format, arguments);
    va_end(arguments);
}

void cuzk_log_with_fields(cuzk_log_level level, const char *job, const char *fields, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    log_line(level, job, fields, format, arguments);
    va_end(arguments);
}

static char *make_loss_line(uint64_t lost_lines) {
    char message[128];
    snprintf(message, sizeof message, "log lines dropped: %" PRIu64 "; the log's reader or disk did not take them",
             lost_lines);
    return make_line(CUZK_LOG_WARN, NULL, "", message);
}

cuzk_status cuzk_log_never_block(void) {
    cuzk_status status = CUZK_OK;
    pthread_mutex_lock(&destination_lock);
    if (!is_queued) {
        status = atexit(cuzk_log_flush) == 0 ? CUZK_OK : CUZK_OUT_OF_MEMORY();
        if (status == CUZK_OK)
            status = cuzk_log_queue_start(fileno(destination ? destination : stderr), make_loss_line);
        is_queued = status == CUZK_OK;
    }
    pthread_mutex_unlock(&destination_lock);
    return status;
}
