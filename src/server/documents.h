/* The engine's state as documents. docs/api.md describes them. */
#ifndef CUZK_SERVER_DOCUMENTS_H
#define CUZK_SERVER_DOCUMENTS_H

#include "journal/journal.h"

#include <stdio.h>

typedef struct {
    cuzk_engine *engine;
    cuzk_journal *journal;
    cuzk_job_query query; /* for the list of jobs */
} cuzk_sources;

/* A failed write shows in the stream's error flag. */
typedef cuzk_status (*cuzk_document_fn)(FILE *out, const cuzk_sources *sources);

cuzk_status cuzk_document_status(FILE *out, const cuzk_sources *sources);
cuzk_status cuzk_document_metrics(FILE *out, const cuzk_sources *sources);
cuzk_status cuzk_document_trace(FILE *out, const cuzk_sources *sources);
cuzk_status cuzk_document_jobs(FILE *out, const cuzk_sources *sources);

/* A document as a string that the caller frees. Null on failure. */
cuzk_status cuzk_document_text(char **text, cuzk_document_fn write, const cuzk_sources *sources);

static inline const char *cuzk_backend_label(cuzk_backend backend) {
    return backend == CUZK_BACKEND_CUDA ? "cuda" : "cpu";
}

#endif
