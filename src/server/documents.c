#include "server/documents.h"

#include <stdlib.h>

cuzk_status cuzk_document_jobs(FILE *out, const cuzk_sources *sources) {
    return cuzk_journal_list(out, sources->journal, sources->engine, &sources->query);
}

cuzk_status cuzk_document_text(char **text, cuzk_document_fn write, const cuzk_sources *sources) {
    size_t length;
    *text = NULL;
    FILE *out = open_memstream(text, &length);
    if (!out) return CUZK_OUT_OF_MEMORY();
    cuzk_status status = write(out, sources);
    const bool cut_short = ferror(out);
    if ((fclose(out) != 0 || cut_short) && status == CUZK_OK) status = CUZK_OUT_OF_MEMORY();
    if (status != CUZK_OK) {
        free(*text);
        *text = NULL;
    }
    return status;
}
