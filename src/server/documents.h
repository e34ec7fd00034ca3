/* The engine's state as documents. docs/api.md describes them. */
#ifndef CUZK_SERVER_DOCUMENTS_H
#define CUZK_SERVER_DOCUMENTS_H

#include "engine/engine.h"

#include <stdio.h>

/* A failed write shows in the stream's error flag. */
typedef cuzk_status (*cuzk_document_fn)(FILE *out, cuzk_engine *engine);

cuzk_status cuzk_document_status(FILE *out, cuzk_engine *engine);
cuzk_status cuzk_document_metrics(FILE *out, cuzk_engine *engine);
cuzk_status cuzk_document_trace(FILE *out, cuzk_engine *engine);

/* A document as a string that the caller frees. Null on failure. */
cuzk_status cuzk_document_text(char **text, cuzk_document_fn write, cuzk_engine *engine);

static inline const char *cuzk_backend_label(cuzk_backend backend) {
    return backend == CUZK_BACKEND_CUDA ? "cuda" : "cpu";
}

#endif
