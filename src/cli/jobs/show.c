#include "cli/jobs/show.h"

#include "base/log.h"
#include "base/utf8.h"
#include "cli/kit/columns.h"
#include "journal/entry.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

enum { SECTORS_WIDTH = 16, CAUSE_WIDTH = 48 };

/* JSON. A later daemon may say more of a job than this program knows, so its members are passed on as they are. */

static void report_scalar(cuzk_report *report, const char *key, yajl_val value) {
    if (YAJL_IS_STRING(value))
        cuzk_report_text(report, key, value->u.string);
    else if (YAJL_IS_TRUE(value) || YAJL_IS_FALSE(value))
        cuzk_report_flag(report, key, YAJL_IS_TRUE(value));
    else
        cuzk_report_literal(report, key, YAJL_IS_NUMBER(value) ? value->u.number.r : "null");
}

static void report_job(cuzk_report *report, yajl_val job) {
    cuzk_report_object(report, NULL);
    for (size_t i = 0; YAJL_IS_OBJECT(job) && i < job->u.object.len; i++) {
        yajl_val value = job->u.object.values[i];
        if (!YAJL_IS_OBJECT(value)) {
            report_scalar(report, job->u.object.keys[i], value);
            continue;
        }
        cuzk_report_object(report, job->u.object.keys[i]);
        for (size_t j = 0; j < value->u.object.len; j++)
            report_scalar(report, value->u.object.keys[j], value->u.object.values[j]);
        cuzk_report_close(report);
    }
    cuzk_report_close(report);
}

static void report_list(cuzk_report *report, yajl_val list, yajl_val jobs) {
    for (const char *const *key = (const char *const[]){"on_disk", "fault", "unlisted_jobs", NULL}; *key; key++)
        report_scalar(report, *key, cuzk_tree_get(list, *key));
    cuzk_report_list(report, "jobs");
    for (size_t i = 0; i < cuzk_tree_length(jobs); i++)
        report_job(report, jobs->u.array.values[i]);
    cuzk_report_close(report);
}

/* Text. The latest job comes last, next to the prompt. */

typedef struct {
    char text[32];
} time_text;

static time_text start_of(const cuzk_job_facts *job) {
    const time_t seconds = job->started_microseconds / 1000000;
    struct tm local;
    time_text start = {"?"};
    if (localtime_r(&seconds, &local)) strftime(start.text, sizeof start.text, "%Y-%m-%d %H:%M:%S", &local);
    return start;
}

static time_text format_seconds(double seconds) {
    time_text length = {"-"};
    if (seconds >= 0) snprintf(length.text, sizeof length.text, "%.*f s", seconds < 1 ? 3 : 1, seconds);
    return length;
}

static void add_start_of(cuzk_columns *table, const char *text, size_t width) {
    const size_t kept = strlen(text) > width ? cuzk_utf8_prefix(text, width - 3) : strlen(text);
    cuzk_columns_add(table, "%.*s%s", (int)kept, text, !*text ? "-" : text[kept] ? "..." : "");
}

static cuzk_status print_table(yajl_val jobs) {
    cuzk_columns table = {
        .headings = (const char *[]){"STARTED", "KIND", "STATE", "TOOK", "MINER", "SECTORS", "JOB", "CAUSE", NULL}};
    bool has_failures = false;
    for (size_t i = cuzk_tree_length(jobs); i--;) {
        cuzk_job_facts job;
        if (!cuzk_facts_read(&job, jobs->u.array.values[i])) continue;
        cuzk_columns_add(&table, "%s", start_of(&job).text);
        cuzk_columns_add(&table, "%s", cuzk_engine_kind_name(job.kind));
        cuzk_columns_add(&table, "%s", cuzk_entry_state_name(job.state));
        cuzk_columns_add(&table, "%s", format_seconds(job.total_seconds).text);
        cuzk_columns_add(&table, "f0%" PRIu64, job.miner_id);
        add_start_of(&table, job.sectors, SECTORS_WIDTH);
        cuzk_columns_add(&table, "%s", job.job_id);
        add_start_of(&table, job.cause, CAUSE_WIDTH);
        has_failures |= cuzk_facts_are_of_failure(&job);
    }
    CUZK_TRY(cuzk_columns_print(&table));
    if (has_failures) puts("\n--failed gives the whole causes, and the saved requests.");
    return CUZK_OK;
}

static void print_line(const char *label, const char *text) {
    if (!*text) return;
    printf("  %-9s", label);
    cuzk_write_escaped(stdout, text, false);
    putchar('\n');
}

static void print_paragraph(const cuzk_job_facts *job, const char *saved_request) {
    printf("%s  %s of f0%" PRIu64 ", %s", start_of(job).text, cuzk_engine_kind_name(job->kind), job->miner_id,
           cuzk_entry_state_name(job->state));
    if (job->total_seconds >= 0) printf(" after %s", format_seconds(job->total_seconds).text);
    putchar('\n');
    print_line("Job", job->job_id);
    print_line("From", job->peer);
    print_line("Circuit", job->circuit);
    print_line("Sectors", job->sectors);
    if (job->total_seconds >= 0) {
        printf("  %-9s", "Seconds");
        for (cuzk_stage stage = 0; stage < CUZK_STAGES; stage++)
            printf("%s %.2f%s", cuzk_stage_name(stage), job->stage_seconds[stage],
                   stage + 1 < CUZK_STAGES ? ", " : "\n");
    }
    print_line("Cause", job->cause);
    print_line("Request", saved_request);
}

static void print_paragraphs(yajl_val jobs) {
    for (size_t i = cuzk_tree_length(jobs); i--;) {
        cuzk_job_facts job;
        if (!cuzk_facts_read(&job, jobs->u.array.values[i])) continue;
        print_paragraph(&job, cuzk_tree_text(jobs->u.array.values[i], "saved_request"));
        if (i) putchar('\n');
    }
}

static cuzk_status print_list(yajl_val list, yajl_val jobs, bool in_full) {
    const int64_t unlisted = cuzk_tree_count(list, "unlisted_jobs");
    const char *fault = cuzk_tree_text(list, "fault");
    if (!cuzk_tree_length(jobs))
        puts("There is no such job.");
    else if (in_full)
        print_paragraphs(jobs);
    else
        CUZK_TRY(print_table(jobs));
    if (unlisted > 0) printf("Earlier jobs that are not shown: %" PRId64 ". See --limit.\n", unlisted);
    if (*fault) {
        fputs("The journal is only in memory for now: ", stdout);
        cuzk_write_escaped(stdout, fault, false);
        putchar('\n');
    } else if (!YAJL_IS_TRUE(cuzk_tree_get(list, "on_disk"))) {
        puts("This goes back only to the daemon's start. Set daemon.state_dir to keep more.");
    }
    return CUZK_OK;
}

cuzk_status cuzk_jobs_show(cuzk_report *report, const char *document, bool in_full) {
    yajl_val list = NULL;
    if (cuzk_tree_parse(&list, document) != CUZK_OK) return CUZK_FAIL(CUZK_ERR_IO, "the answer is not a list of jobs");
    yajl_val jobs = cuzk_tree_get(list, "jobs");
    cuzk_status status = CUZK_OK;
    if (cuzk_report_is_json(report))
        report_list(report, list, jobs);
    else
        status = print_list(list, jobs, in_full);
    yajl_tree_free(list);
    return status;
}
