#include "damocles/processor.h"

#include "base/aside.h"
#include "base/log.h"
#include "base/numbers.h"
#include "base/units.h"
#include "damocles/task.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_TASKS = 64, RETRY_SECONDS = 1 };

typedef struct {
    const cuzk_processor_settings *settings;
    cuzk_kind kind;
} processor;

typedef struct {
    uint8_t *data;
    size_t length;
    bool is_cut;
} line;

static pthread_mutex_t input_lock = PTHREAD_MUTEX_INITIALIZER;

/* False at the end of the input. A line past the limit, or past what memory allows, is read to its end but cut. */
static bool read_line(line *out, uint64_t limit) {
    *out = (line){0};
    size_t capacity = 0;
    int character;
    pthread_mutex_lock(&input_lock);
    while ((character = getc_unlocked(stdin)) != EOF && character != '\n') {
        if (out->length == capacity && !out->is_cut) {
            capacity = cuzk_min(cuzk_max(2 * capacity, 4096), limit);
            uint8_t *larger = capacity > out->length ? realloc(out->data, capacity) : NULL;
            if (larger) out->data = larger;
            out->is_cut = !larger;
        }
        if (!out->is_cut && (out->length || character > ' ')) out->data[out->length++] = (uint8_t)character;
    }
    pthread_mutex_unlock(&input_lock);
    return character != EOF || out->data;
}

static cuzk_status prove_once(const processor *it, Cuzk__V1__AwaitProofResponse **result, const cuzk_request *request) {
    cuzk_client *client = NULL;
    CUZK_TRY(it->settings->new_client(&client));
    const cuzk_status status = cuzk_client_prove(client, result, request);
    cuzk_client_free(client);
    return status;
}

/* Only the pauses count against the patience, since a daemon may die at the end of a long queue. */
static cuzk_status prove(const processor *it, Cuzk__V1__AwaitProofResponse **result, const cuzk_request *request) {
    for (unsigned waited = 0;; waited += RETRY_SECONDS) {
        const cuzk_status status = prove_once(it, result, request);
        if (status == CUZK_OK) break;
        if ((status != CUZK_ERR_UNAVAILABLE && status != CUZK_ERR_BUSY) || waited >= it->settings->patience_seconds)
            return waited ? CUZK_FAIL_WITHIN(status, "after waiting %u s for the daemon", waited) : status;
        if (waited == 0)
            cuzk_log(CUZK_LOG_WARN, request->request_id, "waiting for the daemon: %s", cuzk_error_message());
        poll(NULL, 0, RETRY_SECONDS * 1000);
    }
    if ((*result)->status == CUZK__V1__AWAIT_PROOF_RESPONSE__STATUS__COMPLETED) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_INPUT, "%s",
                     *(*result)->error_message ? (*result)->error_message : "the daemon gave no proof");
}

/* An answer that is lost would hang its sector for ever, whereas damocles fails all the tasks of a child that exits. */
static void answer(const cuzk_damocles_task *task, cuzk_bytes proof, const char *error) {
    char *text = NULL;
    if (cuzk_damocles_answer(&text, task, proof, error) != CUZK_OK || puts(text) == EOF || fflush(stdout) != 0) {
        cuzk_log(CUZK_LOG_ERROR, NULL, "cannot answer task %" PRIu64 ": %m", task->id);
        _exit(2);
    }
    free(text);
}

static void serve_line(const processor *it, line input) {
    cuzk_damocles_task task = {.kind = it->kind};
    Cuzk__V1__AwaitProofResponse *result = NULL;
    cuzk_status status = cuzk_damocles_task_read(&task, (cuzk_bytes){input.data, input.length});
    free(input.data);
    if (input.is_cut)
        status = CUZK_FAIL(CUZK_ERR_INPUT, "the task is longer than --max-task, which is %s, or than memory",
                           cuzk_format_size(it->settings->max_task_bytes).text);
    char name[96];
    cuzk_request *request = &task.owned.request;
    if (it->kind == CUZK_KIND_POREP)
        snprintf(name, sizeof name, "damocles-c2-%" PRIu64 "-%" PRIu64, request->miner_id, request->sector_number);
    else
        snprintf(name, sizeof name, "damocles-snap-%d-%" PRIu64, getpid(), task.id);
    request->request_id = name;
    if (status == CUZK_OK) status = prove(it, &result, request);

    if (!task.has_id) {
        cuzk_log(CUZK_LOG_ERROR, NULL, "a line without an id cannot be answered: %s", cuzk_error_message());
    } else if (status == CUZK_OK) {
        answer(&task, (cuzk_bytes){result->proof.data, result->proof.len}, NULL);
    } else {
        cuzk_log(CUZK_LOG_ERROR, NULL, "task %" PRIu64 " failed: %s", task.id, cuzk_error_message());
        answer(&task, (cuzk_bytes){0}, cuzk_error_message());
    }
    cuzk_client_release(result);
    cuzk_owned_request_free(&task.owned);
}

/* Each thread takes the next line when it is free, so at most MAX_TASKS are in memory. */
static cuzk_status serve_lines(void *context) {
    const processor *it = context;
    for (line input; read_line(&input, it->settings->max_task_bytes);)
        if (input.length || input.is_cut)
            serve_line(it, input);
        else
            free(input.data);
    return CUZK_OK;
}

cuzk_status cuzk_processor_run(const cuzk_processor_settings *settings) {
    const bool is_c2 = strcmp(settings->stage, "c2") == 0;
    if (!is_c2 && strcmp(settings->stage, "snap_prove") != 0)
        return CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is not a stage that cuzk serves: use c2 or snap_prove",
                         settings->stage);
    cuzk_client *trial = NULL; /* so that a bad address stops damocles at its start */
    CUZK_TRY(settings->new_client(&trial));
    cuzk_client_free(trial);
    if (printf("%s processor ready\n", settings->stage) < 0 || fflush(stdout) != 0)
        return CUZK_FAIL(CUZK_ERR_IO, "cannot write to standard output: %m");

    processor it = {settings, is_c2 ? CUZK_KIND_POREP : CUZK_KIND_SNAP};
    cuzk_aside others[MAX_TASKS - 1];
    unsigned count = 0;
    while (count < CUZK_COUNT_OF(others) && cuzk_aside_start(&others[count], serve_lines, &it) == CUZK_OK)
        count++;
    serve_lines(&it);
    while (count > 0)
        cuzk_aside_join(&others[--count], CUZK_OK);
    return ferror(stdin) ? CUZK_FAIL(CUZK_ERR_IO, "cannot read standard input") : CUZK_OK;
}
