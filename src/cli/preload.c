/* preload and evict: a daemon's keys, in and out of memory. */
#include "cli/kit/bar.h"
#include "cli/kit/command.h"
#include "cli/remote.h"

static const char *circuit;

static const cuzk_option options[] = {
    {"circuit-id", 'c', "CIRCUIT", cuzk_read_text, (void *)&circuit, "another way to name the circuit"},
    {0},
};

static cuzk_status begin(cuzk_client **client, const cuzk_invocation *call) {
    if (call->operand_count + (circuit != NULL) != 1)
        return CUZK_FAIL(CUZK_ERR_INPUT, "name one circuit, such as porep-32g");
    if (!circuit) circuit = call->operands[0];
    return cuzk_remote_client(client, NULL, CUZK_NO_DEADLINE);
}

static cuzk_status preload(cuzk_invocation *call) {
    cuzk_client *client = NULL;
    Cuzk__V1__PreloadSrsResponse *answer = NULL;
    CUZK_TRY(begin(&client, call));
    cuzk_bar_start("Loading the key", 0);
    const cuzk_status status = cuzk_client_preload(client, &answer, circuit);
    cuzk_bar_stop();
    cuzk_client_free(client);
    CUZK_TRY(status);
    cuzk_report_flag(call->report, "already_loaded", answer->already_loaded);
    cuzk_report_count(call->report, "load_time_ms", answer->load_time_ms);
    cuzk_client_release(answer);
    return CUZK_OK;
}

static cuzk_status evict(cuzk_invocation *call) {
    cuzk_client *client = NULL;
    Cuzk__V1__EvictSrsResponse *answer = NULL;
    CUZK_TRY(begin(&client, call));
    const cuzk_status status = cuzk_client_evict(client, &answer, circuit);
    cuzk_client_free(client);
    CUZK_TRY(status);
    cuzk_report_flag(call->report, "was_loaded", answer->was_loaded);
    cuzk_report_bytes(call->report, "freed_bytes", answer->freed_bytes);
    cuzk_client_release(answer);
    return CUZK_OK;
}

const cuzk_command cuzk_command_preload = {
    .name = "preload",
    .usage = "CIRCUIT",
    .max_operands = 1,
    .summary = "Have a daemon load a key before it is needed",
    .details = CUZK_REMOTE_DEFAULT_HELP,
    .example = "cuzk preload porep-32g --addr 127.0.0.1:9820",
    .reports = true,
    .options = {options, cuzk_remote_options},
    .run = preload,
};

const cuzk_command cuzk_command_evict = {
    .name = "evict",
    .usage = "CIRCUIT",
    .max_operands = 1,
    .summary = "Have a daemon free a key that no job is using",
    .details = CUZK_REMOTE_DEFAULT_HELP,
    .example = "cuzk evict snap-32g --addr 127.0.0.1:9820",
    .reports = true,
    .options = {options, cuzk_remote_options},
    .run = evict,
};
