/* A command's findings, written once and printed as readable lines or as one JSON object, under the same names. Text
 * appears as it comes, and JSON at the end. In a list, `key` is null. */
#ifndef CUZK_CLI_KIT_REPORT_H
#define CUZK_CLI_KIT_REPORT_H

#include "base/status.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct cuzk_report cuzk_report;

cuzk_status cuzk_report_new(cuzk_report **report, bool json);

/* Closes what is open, adds `error` to the JSON unless it is null, prints and frees. `report` may be null. */
void cuzk_report_finish(cuzk_report *report, const char *error);

bool cuzk_report_is_json(const cuzk_report *report);

/* Whether it goes to a terminal as text. Only then may a command lay it out differently, since no script reads it. */
bool cuzk_report_is_for_a_person(const cuzk_report *report);

void cuzk_report_object(cuzk_report *report, const char *key);
void cuzk_report_list(cuzk_report *report, const char *key);
void cuzk_report_close(cuzk_report *report);

/* A value that is spelled the same in both forms. */
void cuzk_report_literal(cuzk_report *report, const char *key, const char *literal);

void cuzk_report_text(cuzk_report *report, const char *key, const char *text);
void cuzk_report_flag(cuzk_report *report, const char *key, bool value);
void cuzk_report_count(cuzk_report *report, const char *key, uint64_t value);
void cuzk_report_bytes(cuzk_report *report, const char *key, uint64_t bytes);
void cuzk_report_real(cuzk_report *report, const char *key, double value);

/* An object with the count, min, median and max of `values`, which it sorts. There must be at least one. */
void cuzk_report_spread(cuzk_report *report, const char *key, double *values, uint64_t count);

/* "valid" or "invalid: REASON"; in JSON, the fields `valid` and `reason`. A null `reason` means valid. */
void cuzk_report_verdict(cuzk_report *report, const char *reason);

/* Prints "error: MESSAGE" on standard error. */
void cuzk_print_error(const char *message);

#endif
