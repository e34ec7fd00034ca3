/* A document on standard output. */
#ifndef CUZK_FLEET_OUTPUT_H
#define CUZK_FLEET_OUTPUT_H

#include "cli/kit/report.h"
#include "fleet/documents.h"

/* Finishes the writer as cuzk_json_writer_finish does, and prints the document. As text, each list is a table. */
cuzk_status cuzk_output(cuzk_report *report, cuzk_json_writer *writer, cuzk_status status);

/* Line by line, with what could drive a terminal escaped. It changes `text`. */
void cuzk_output_lines(char *text);

#endif
