/* Calls that are answered with a document. One may read /proc or wait for the journal, so the loop writes none. */
#include "server/service.h"

#include <stdlib.h>

typedef struct {
    cuzk_services *services;
    cuzk_call *call; /* null once it has ended */
    cuzk_document_fn write;
    cuzk_sources sources;
    void (*reply)(cuzk_call *call, char *text);
    cuzk_letter letter;
    char *text; /* null if memory ran out */
} document_errand;

void cuzk_forget_call(void *call) {
    *(cuzk_call **)call = NULL;
}

static void answer(void *context) {
    document_errand *errand = context;
    if (errand->call && errand->text)
        errand->reply(errand->call, errand->text);
    else if (errand->call)
        cuzk_call_fail(errand->call, CUZK_OUT_OF_MEMORY());
    free(errand->text);
    free(errand);
}

static void write_document(void *context) {
    document_errand *errand = context;
    cuzk_document_text(&errand->text, errand->write, &errand->sources);
    cuzk_mailbox_post(errand->services->loop, &errand->letter, answer, errand);
}

void cuzk_answer_with_document(cuzk_services *services, cuzk_call *call, cuzk_document_fn write,
                               const cuzk_job_query *query, void (*reply)(cuzk_call *call, char *text)) {
    document_errand *errand = malloc(sizeof *errand);
    if (!errand) {
        cuzk_call_fail(call, CUZK_OUT_OF_MEMORY());
        return;
    }
    *errand = (document_errand){.services = services,
                                .call = call,
                                .write = write,
                                .sources = {.engine = services->engine, .journal = services->journal},
                                .reply = reply};
    if (query) errand->sources.query = *query;
    cuzk_call_hold(call, cuzk_forget_call, &errand->call);
    cuzk_mailbox_post(services->documents, &errand->letter, write_document, errand);
}
