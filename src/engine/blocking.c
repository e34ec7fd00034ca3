/* The calls that wait, for programs with no event loop. */
#include "engine/engine.h"

#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    sem_t answered;
    const cuzk_result *result;
    cuzk_status status;
    char *message;
} answer;

static void wait_for(answer *awaited) {
    while (sem_wait(&awaited->answered) != 0) {
    }
}

static void take_result(void *context, const cuzk_result *result) {
    answer *awaited = context;
    awaited->result = cuzk_result_keep(result);
    sem_post(&awaited->answered);
}

cuzk_status cuzk_engine_prove(cuzk_engine *engine, const cuzk_result **result, const cuzk_request *request) {
    answer awaited = {0};
    sem_init(&awaited.answered, 0, 0);
    const cuzk_submission submission = {.request = *request, .done = take_result, .done_context = &awaited};
    cuzk_receipt receipt;
    const cuzk_status status = cuzk_engine_submit(engine, &receipt, &submission);
    if (status == CUZK_OK) wait_for(&awaited);
    sem_destroy(&awaited.answered);
    *result = awaited.result;
    if (!*result) return status;
    return (*result)->status == CUZK_OK ? CUZK_OK : CUZK_FAIL((*result)->status, "%s", (*result)->message);
}

static void take_outcome(void *context, const cuzk_key_outcome *outcome) {
    answer *awaited = context;
    awaited->status = outcome->status;
    awaited->message = strdup(outcome->message);
    sem_post(&awaited->answered);
}

cuzk_status cuzk_engine_load(cuzk_engine *engine, cuzk_circuit_id circuit) {
    answer awaited = {0};
    sem_init(&awaited.answered, 0, 0);
    cuzk_status status = cuzk_engine_preload(engine, circuit, take_outcome, &awaited);
    if (status == CUZK_OK) wait_for(&awaited);
    sem_destroy(&awaited.answered);
    if (awaited.status != CUZK_OK)
        status = CUZK_FAIL(awaited.status, "%s", awaited.message ? awaited.message : "out of memory");
    free(awaited.message);
    return status;
}
