/* A list of jobs, as the journal writes it, on standard output. */
#ifndef CUZK_CLI_JOBS_SHOW_H
#define CUZK_CLI_JOBS_SHOW_H

#include "cli/kit/report.h"

/* As text it is a table, or with `in_full` a paragraph for each job. */
cuzk_status cuzk_jobs_show(cuzk_report *report, const char *document, bool in_full);

#endif
