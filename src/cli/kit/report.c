#include "cli/kit/report.h"

#include "base/log.h"
#include "base/units.h"
#include "net/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_DEPTH = 8 };

/* As text, each field of the report is a line. So is each item of a list. Objects within those stay on their line. */
typedef struct {
    bool is_list, is_empty;
} level;

struct cuzk_report {
    cuzk_json_writer writer;
    yajl_gen json; /* the writer's; null for text */
    level levels[MAX_DEPTH];
    unsigned depth;
};

cuzk_status cuzk_report_new(cuzk_report **report, bool json) {
    *report = calloc(1, sizeof **report);
    if (!*report) return CUZK_OUT_OF_MEMORY();
    if (!json) return CUZK_OK;
    CUZK_TRY(cuzk_json_writer_open(&(*report)->writer, CUZK_JSON_INDENTED));
    (*report)->json = (*report)->writer.json;
    return CUZK_OK;
}

void cuzk_report_finish(cuzk_report *report, const char *error) {
    if (!report) return;
    while (report->depth)
        cuzk_report_close(report);
    if (report->json) {
        char *text = NULL;
        if (error) cuzk_report_text(report, "error", error);
        if (cuzk_json_writer_finish(&report->writer, &text, CUZK_OK) == CUZK_OK) fputs(text, stdout);
        free(text);
    }
    fflush(stdout);
    free(report);
}

bool cuzk_report_is_json(const cuzk_report *report) {
    return report->json != NULL;
}

bool cuzk_report_is_for_a_person(const cuzk_report *report) {
    return !report->json && isatty(STDOUT_FILENO);
}

static void print_key(cuzk_report *report, const char *key, bool is_list) {
    level *parent = &report->levels[report->depth];
    if (!key) fputs("\n  - ", stdout);
    if (key) printf("%s%s:%s", report->depth && !parent->is_empty ? ", " : "", key, is_list ? "" : " ");
    parent->is_empty = false;
}

static void end_value(const cuzk_report *report) {
    if (report->json || report->depth) return;
    fflush(stderr); /* wipes the progress bar */
    putchar('\n');
    fflush(stdout);
}

static void open_level(cuzk_report *report, const char *key, bool is_list) {
    if (report->json)
        (is_list ? cuzk_json_list : cuzk_json_object)(report->json, key);
    else
        print_key(report, key, is_list);
    if (report->depth + 1 < MAX_DEPTH) report->levels[++report->depth] = (level){is_list, true};
}

void cuzk_report_object(cuzk_report *report, const char *key) {
    open_level(report, key, false);
}

void cuzk_report_list(cuzk_report *report, const char *key) {
    open_level(report, key, true);
}

void cuzk_report_close(cuzk_report *report) {
    const level closed = report->levels[report->depth--];
    if (report->json) (closed.is_list ? yajl_gen_array_close : yajl_gen_map_close)(report->json);
    if (!report->json && closed.is_empty) fputs(" none", stdout);
    end_value(report);
}

void cuzk_report_literal(cuzk_report *report, const char *key, const char *literal) {
    if (report->json) {
        cuzk_json_literal(report->json, key, literal);
        return;
    }
    print_key(report, key, false);
    fputs(literal, stdout);
    end_value(report);
}

/* Either form may reach a terminal, so both take the log's escapes. */
void cuzk_report_text(cuzk_report *report, const char *key, const char *text) {
    char *literal = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&literal, &length);
    if (stream) {
        if (report->json) fputc('"', stream);
        cuzk_write_escaped(stream, text, report->json != NULL);
        if (report->json) fputc('"', stream);
    }
    cuzk_report_literal(report, key, stream && fclose(stream) == 0 ? literal : "null");
    free(literal);
}

void cuzk_report_flag(cuzk_report *report, const char *key, bool value) {
    cuzk_report_literal(report, key, value ? "true" : "false");
}

void cuzk_report_count(cuzk_report *report, const char *key, uint64_t value) {
    char literal[24];
    snprintf(literal, sizeof literal, "%" PRIu64, value);
    cuzk_report_literal(report, key, literal);
}

void cuzk_report_bytes(cuzk_report *report, const char *key, uint64_t bytes) {
    if (report->json || bytes < 1024) {
        cuzk_report_count(report, key, bytes);
        return;
    }
    char literal[64];
    snprintf(literal, sizeof literal, "%" PRIu64 " (%s)", bytes, cuzk_format_size(bytes).text);
    cuzk_report_literal(report, key, literal);
}

void cuzk_report_real(cuzk_report *report, const char *key, double value) {
    char literal[48];
    snprintf(literal, sizeof literal, "%.*f", report->json || fabs(value) < 0.1 ? 6 : 3, value);
    cuzk_report_literal(report, key, isfinite(value) ? literal : "null");
}

static int compare_reals(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

void cuzk_report_spread(cuzk_report *report, const char *key, double *values, uint64_t count) {
    qsort(values, count, sizeof *values, compare_reals);
    cuzk_report_object(report, key);
    cuzk_report_count(report, "count", count);
    cuzk_report_real(report, "min", values[0]);
    cuzk_report_real(report, "median", (values[(count - 1) / 2] + values[count / 2]) / 2);
    cuzk_report_real(report, "max", values[count - 1]);
    cuzk_report_close(report);
}

void cuzk_report_verdict(cuzk_report *report, const char *reason) {
    if (report->json) {
        cuzk_report_flag(report, "valid", !reason);
        if (reason) cuzk_report_text(report, "reason", reason);
    } else if (reason) {
        cuzk_report_text(report, "invalid", reason);
    } else {
        puts("valid");
    }
}

/* By way of the log, so that a daemon's last words follow its other lines, and cannot keep it from ending. */
void cuzk_print_error(const char *message) {
    char *text = NULL;
    size_t length = 0;
    FILE *line = open_memstream(&text, &length);
    if (line) {
        fputs("error: ", line);
        cuzk_write_escaped(line, message, false);
        fputc('\n', line);
    }
    const char *words = line && fclose(line) == 0 ? text : "error: out of memory\n";
    cuzk_log_verbatim(CUZK_LOG_ERROR, words, strlen(words));
    free(text);
}
